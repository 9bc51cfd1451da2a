"""Predictors that seem to have been recorded after the outcome."""

from collections.abc import Iterable

import polars as pl

from resus.errors import InputError
from resus.evaluate import leakage
from resus.tables.column import Column
from resus.tables.flow import Cohort
from resus.tables.table import Table

_MOST_PATIENTS = 500_000


def suspects(predictors: Iterable[Column], cohort: Cohort, outcome: str) -> dict[str, str]:
    """Each suspect predictor, with the reason. A patient's first row stands for them."""
    if not (names := [column.name for column in predictors]):
        return {}
    patients = cohort.included.filter(pl.col("patient_id").is_first_distinct()).drop_nulls(outcome)
    patients = patients.gather_every(patients.height // _MOST_PATIENTS + 1)
    if patients.is_empty():
        return {}
    had_outcome = patients[outcome].to_numpy()
    reasons = {name: leakage.suspicion(patients[name], had_outcome) for name in names}
    return {name: reason for name, reason in reasons.items() if reason}


def refuse_own(table: Table, cohort: Cohort, outcome: str) -> None:
    """The study's own predictors come before the decision by definition. A registry's may not."""
    declared = table.settings.predictors
    unvouched = (c for c in table.predictors if c.own and not declared[c.name].known_before)
    if found := suspects(unvouched, cohort, outcome):
        raise InputError(
            *(
                f"study.toml, [predictors.{name}]: {reason}, so it seems to be recorded after the "
                "decision, and would flatter the model. Remove it, or if it is truly known by "
                "then, set known_before = true there."
                for name, reason in found.items()
            )
        )
