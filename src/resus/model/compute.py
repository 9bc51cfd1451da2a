"""Running a graph on a table."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from resus.arrays import Array, Bools
from resus.model.graph import Node
from resus.model.operations import OVER_TIME, READERS, ROW_BY_ROW

# Rows at a time: enough to spread Python's overhead, and few enough to stay in cache.
CHUNK_ROWS = 8192


def compute(node: Node, frame: pl.DataFrame, dtype: DTypeLike | None = None) -> Array:
    """The node's matrix, with a row for each of the frame's."""
    return compute_all([node], frame, dtype)[0]


def compute_all(
    nodes: Sequence[Node], frame: pl.DataFrame, dtype: DTypeLike | None = None
) -> list[Array]:
    """Each node's matrix. Where a node looks back in time, a patient's rows must be in order."""
    steps = in_order(nodes)
    if any(step.op in OVER_TIME for step in steps):
        patient = frame["patient_id"]
        starts = patient.ne_missing(patient.shift(1)).to_numpy()
    else:
        starts = np.ones(frame.height, dtype=np.bool_)
    results: list[Array] = []
    for rows in _chunks(starts):
        values = _run(steps, nodes, frame[rows], starts[rows])
        results = results or [
            np.empty((frame.height, v.shape[1]), dtype or v.dtype) for v in values
        ]
        for result, value in zip(results, values, strict=True):
            result[rows] = value
    return results


def in_order(nodes: Iterable[Node]) -> list[Node]:
    """The nodes and all that they need, each once and after its inputs."""
    ordered: dict[Node, None] = {}
    pending = [(node, False) for node in reversed(list(nodes))]
    while pending:
        node, inputs_done = pending.pop()
        if inputs_done:
            ordered[node] = None
        elif node not in ordered:
            pending.append((node, True))
            pending.extend((needed, False) for needed in reversed(node.inputs))
    return list(ordered)


def columns_read(nodes: Iterable[Node]) -> set[str]:
    return {step.settings["column"] for step in in_order(nodes) if step.op in READERS}


def _run(
    steps: list[Node], wanted: Sequence[Node], frame: pl.DataFrame, starts: Bools
) -> list[Array]:
    last_user = {needed: step for step in steps for needed in step.inputs if needed not in wanted}
    values: dict[Node, Array] = {}
    with np.errstate(all="ignore"):
        for step in steps:
            inputs = [values[needed] for needed in step.inputs]
            if step.op in READERS:
                values[step] = READERS[step.op](frame, **step.settings)
            elif step.op in OVER_TIME:
                full = [np.broadcast_to(v, (frame.height, v.shape[1])) for v in inputs]
                values[step] = OVER_TIME[step.op](starts, *full, **step.settings)
            else:
                values[step] = ROW_BY_ROW[step.op](*inputs, **step.settings)
            for needed in step.inputs:
                if last_user.get(needed) is step:
                    values.pop(needed, None)
    return [values[node] for node in wanted]


def _chunks(starts: Bools) -> Iterator[slice]:
    """Runs of rows that divide no patient."""
    cuts = np.append(np.flatnonzero(starts), len(starts))
    first = 0
    while True:
        last = int(cuts[min(np.searchsorted(cuts, first + CHUNK_ROWS), len(cuts) - 1)])
        yield slice(first, last)
        first = last
        if first == len(starts):
            return
