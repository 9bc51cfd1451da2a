"""Who is studied, and who is scored."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from resus.columns.common import ADULT_YEARS
from resus.model import graph
from resus.model.compute import columns_read, compute
from resus.model.model import Refusal
from resus.studies.triage.extremes import refuse_zeros_for_unknown
from resus.studies.triage.inputs import Input, inputs_of, unknown
from resus.tables.flow import Cohort, exclude
from resus.tables.table import Table

OUTCOME = "critical_care"
NO_AGE, CHILD = "Age unknown", f"Under {ADULT_YEARS} years old"
DEAD, INCOMPLETE = "Dead on arrival", "Incomplete record"
NO_OUTCOME, PARTLY_IN = "Outcome unknown", "In a month with only some of its outcomes"


def cohort(table: Table) -> Cohort:
    found = eligible(table, refusals(inputs_of(table), table.settings.method))
    refuse_zeros_for_unknown(found.included, OUTCOME, table.name)
    return found


def eligible(
    table: Table, refused: Sequence[Refusal], partly_in: pl.Series | None = None
) -> Cohort:
    """The patients whom the model scores, and whose outcome is known, less the rows `partly_in`."""
    holds = compute(graph.join([r.when for r in refused]), table.frame, np.bool_)
    rules: dict[str, pl.Expr] = {}
    for refusal, applies in zip(refused, holds.T, strict=True):
        # Where the data lack what a refusal reads, the flow must not claim to have checked it.
        is_answered = applies.any() or not table.present.isdisjoint(columns_read([refusal.when]))
        answer = pl.lit(pl.Series(applies)) if is_answered else pl.lit(None, pl.Boolean)
        # Reasons that start alike are counted together.
        reason = refusal.reason.partition(":")[0]
        rules[reason] = rules.get(reason, pl.lit(False)) | answer
    rules[NO_OUTCOME] = pl.col(OUTCOME).is_null()
    if partly_in is not None:
        rules[PARTLY_IN] = pl.col("row").is_in(partly_in.implode())
    return exclude(table.frame, rules)


def refusals(inputs: Sequence[Input], method: str) -> tuple[Refusal, ...]:
    age = graph.number("age")
    found = [
        Refusal("not_scored", f"{NO_AGE}: the model is for adults", graph.is_unknown(age)),
        Refusal("not_scored", f"{CHILD}: the model is for adults", age < ADULT_YEARS),
        Refusal("not_scored", DEAD, graph.number("dead_on_arrival") > 0),
    ]
    if method == "paper":
        reason = f"{INCOMPLETE}: the paper's method needs every input"
        found.append(Refusal("not_scored", reason, graph.any_of([unknown(inputs)])))
    return tuple(found)
