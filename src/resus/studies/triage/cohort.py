"""Who is studied, and who is scored."""

from collections.abc import Sequence

import polars as pl

from resus.model import graph
from resus.model.compute import compute
from resus.model.model import Refusal
from resus.studies.triage.inputs import Input, inputs_of, unknown
from resus.studies.triage.settings import ADULT_YEARS
from resus.tables.flow import Cohort, exclude
from resus.tables.table import Table

OUTCOME = "critical_care"
NO_AGE, CHILD = "Age unknown", f"Under {ADULT_YEARS} years old"
INCOMPLETE = "Incomplete record"


def cohort(table: Table) -> Cohort:
    return eligible(table, refusals(inputs_of(table), table.settings.method))


def eligible(table: Table, refused: Sequence[Refusal]) -> Cohort:
    """The patients whom the model scores, who arrived alive and whose outcome is known."""
    holds = compute(graph.join([refusal.when for refusal in refused]), table.frame) > 0
    rules = {
        NO_AGE: pl.lit(pl.Series(holds[:, 0])),
        CHILD: pl.lit(pl.Series(holds[:, 1])),
        "Dead on arrival": pl.col("dead_on_arrival"),
        "Outcome unknown": pl.col(OUTCOME).is_null(),
    }
    if len(refused) > 2:
        rules[INCOMPLETE] = pl.lit(pl.Series(holds[:, 2:].sum(axis=1) > 0))
    return exclude(table.frame, rules)


def refusals(inputs: Sequence[Input], method: str) -> tuple[Refusal, ...]:
    """No age, a child, and then for the paper's method each input that is missing."""
    age = graph.number("age")
    found = [
        Refusal("not_scored", f"{NO_AGE}: the model is for adults", graph.is_unknown(age)),
        Refusal("not_scored", f"{CHILD}: the model is for adults", age < ADULT_YEARS),
    ]
    if method == "paper":
        reason = f"{INCOMPLETE}: the paper's method needs {{}}"
        found += [Refusal("not_scored", reason.format(i.label), unknown([i])) for i in inputs]
    return tuple(found)
