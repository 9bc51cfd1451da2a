"""The exclusion flow: every row is either included or counted under one reason."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

# `load` adds this Boolean column where study.toml has a `[select]`.
NOT_SELECTED = "not_selected"


@dataclass(frozen=True)
class Cohort:
    included: pl.DataFrame
    # The rows left out, each with its first `reason`.
    excluded: pl.DataFrame
    # Every reason in the order applied, with its count.
    flow: Mapping[str, int]

    @property
    def read(self) -> int:
        return self.included.height + sum(self.flow.values())


def exclude(
    frame: pl.DataFrame, rules: Mapping[str, pl.Expr], *, whole_patients: bool = False
) -> Cohort:
    """Apply each rule, a reason and the rows that it removes, in order. Unknown removes nobody.

    With `whole_patients`, a rule that holds on any row removes the patient, and the flow counts
    rows still. Rows outside the `[select]` of study.toml go first.
    """
    if NOT_SELECTED in frame.columns:
        rules = {"Outside the selection in study.toml": pl.col(NOT_SELECTED), **rules}
    reason = pl.lit(None, pl.Enum(list(rules)))
    for text, applies in reversed(list(rules.items())):
        applies = applies.any().over("patient_id") if whole_patients else applies
        reason = pl.when(applies).then(pl.lit(text, pl.Enum(list(rules)))).otherwise(reason)
    marked = frame.with_columns(reason=reason)
    excluded = marked.filter(pl.col("reason").is_not_null())
    counts = dict(excluded["reason"].value_counts().iter_rows())
    return Cohort(
        included=marked.filter(pl.col("reason").is_null()).drop("reason"),
        excluded=excluded,
        flow={text: counts.get(text, 0) for text in rules},
    )
