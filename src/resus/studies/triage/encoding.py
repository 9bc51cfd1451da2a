"""The inputs as plain numbers, for the paper's network and for logistic regression."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from resus.model import graph
from resus.model.compute import compute
from resus.model.graph import Node
from resus.studies.triage.inputs import Input, whole_texts


def z_scores(inputs: Sequence[Input], frame: pl.DataFrame) -> Node:
    """All but the text. A category becomes a column for each level after its first."""
    values = graph.join(
        [
            graph.lookup(one.value, np.eye(len(one.column.levels))[:, 1:])
            if one.column.kind == "category"
            else one.value
            for one in inputs
            if one.column.kind != "text"
        ]
    )
    seen = np.ma.masked_invalid(compute(values, frame))
    mean, spread = seen.mean(axis=0).filled(0), seen.std(axis=0).filled(0)
    return graph.fill((values - mean) / np.where(spread > 1e-9, spread, 1), 0)


def complaint_level(inputs: Sequence[Input], frame: pl.DataFrame) -> tuple[Node, int]:
    """The position among the common complaints, from 1, and the number of levels. 0 is other."""
    common = whole_texts(frame, "complaint") if any(i.name == "complaint" for i in inputs) else []
    if not common:
        return graph.constant(0), 1
    return graph.mentions("complaint", common, np.arange(len(common))[:, None] + 1), len(common) + 1
