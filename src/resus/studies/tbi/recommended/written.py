"""A learned policy as the rows of `[[rules.NAME]]`, as nearly as age and the GCS can give it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.clinical.tbi_limits import BANDS, SEVERE_GCS
from resus.columns.common import ADULT_YEARS
from resus.columns.tbi import GCS
from resus.model.compute import columns_read
from resus.model.model import Model
from resus.studies import user_rules
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.gains import edges_on
from resus.studies.tbi.rules import BandRow, Rule, advised_bands, at_floors
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.vitals import advised
from resus.tables.table import Table

# Rows stand for a policy if they give its very bands in this share of the windows.
LEAST_AGREEMENT = 0.8
_AGES = np.arange(ADULT_YEARS, 101)
_SEVERE, _MILD = 3, 15
_KEYS = [key for edges in BANDS.values() for key in edges]


@dataclass(frozen=True, eq=False)
class WrittenPolicy:
    rows: Sequence[Mapping[str, Any]]
    rule: Rule
    # The same under the higher MAP floor, which a GCS over 8 may have too.
    severe: Rule
    # The share of the windows with advice in which the rows give the policy's own two bands.
    agreement: float


def written_policies(model: Model, table: Table, stays: Stays) -> dict[str, WrittenPolicy]:
    """The "constant" target, and the "advised" bands if they differ and rows can stand for them."""
    constant, own = (_as_written(model, table, stays, n) for n in ("constant", "advised"))
    found = {"constant": constant} if constant else {}
    is_faithful = own and own.agreement >= LEAST_AGREEMENT
    if own and is_faithful and not (constant and constant.rows == own.rows):
        found["advised"] = own
    return found


def _as_written(model: Model, table: Table, stays: Stays, name: str) -> WrittenPolicy | None:
    """None if the policy advises nobody, or takes many rows."""
    severe, mild = (_by_age(_on_made_up_patients(model, stays, name, g)) for g in (_SEVERE, _MILD))
    rows = list(severe)
    if mild != severe and "gcs" in table.present:
        rows[:0] = [row | {"when": {"gcs": {"above": SEVERE_GCS}} | row["when"]} for row in mild]
    rows = [{key: value for key, value in row.items() if value} for row in rows]
    if len(rows) > user_rules.MOST_ROWS or all(row.keys() <= {"when"} for row in rows):
        return None
    rule = user_rules.of_rows(name, rows, table, BandRow)
    own = _bands(model, stays, name)
    vitals = _, pressure = advised(Limits(**table.settings.limits))
    nodes = dict(zip(BANDS, advised_bands(rule, vitals), strict=True))
    agrees = (np.hstack(list(edges_on(stays, nodes).values())) == own).all(axis=1)
    agreement = float(agrees.sum() / max(np.isfinite(own[:, 0]).sum(), 1))
    return WrittenPolicy(rows, rule, at_floors(rule, pressure)[1], agreement)


def _bands(model: Model, stays: Stays, name: str) -> Floats:
    """(rows, 4)"""
    nodes = {column: model.parts[f"{column} {name}"] for column in BANDS}
    return np.hstack(list(edges_on(stays, nodes).values()))


def _on_made_up_patients(model: Model, stays: Stays, name: str, gcs: int) -> Floats:
    """One of each age, of whom nothing else is known, so that no row tells of a real patient."""
    read = columns_read(model.parts[f"{column} {name}"] for column in BANDS)
    blank = stays.frame.select("patient_id", *read).clear(len(_AGES))
    frame = blank.with_columns(patient_id=_AGES, age=1.0 * _AGES, hour=0.0, gcs=float(gcs))
    frame = frame.with_columns(pl.lit(False).alias(GCS.unobtainable_flag))
    return _bands(model, Stays(frame), name)


def _by_age(bands: Floats) -> list[dict[str, Any]]:
    """A row for each run of ages with the same bands. The first row that fits applies."""
    rows, below = [], ADULT_YEARS
    for edges, run in groupby(np.nan_to_num(bands).tolist()):
        below += len(list(run))
        when = {"age": {"below": below}} if below <= _AGES[-1] else {}
        tidy = [int(edge) if edge.is_integer() else edge for edge in edges]
        rows.append({"when": when, **dict(zip(_KEYS, tidy, strict=True))})
    return rows
