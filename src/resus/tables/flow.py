"""The exclusion flow: every row is either included or counted under one reason."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

_MARK = "excluded: "


@dataclass(frozen=True)
class Cohort:
    included: pl.DataFrame
    # The rows left out, each with its first `reason`.
    excluded: pl.DataFrame
    # Every reason in the order applied, with its count.
    flow: Mapping[str, int]
    # Why those who are left cannot stand for the eligible. It completes "No estimate, since ...".
    bias: str | None = None
    # What to look into among the included.
    notes: tuple[str, ...] = ()

    @property
    def reasons(self) -> str:
        """For a message: how many rows each reason excluded."""
        return "; ".join(f"{rows:,} ({reason})" for reason, rows in self.flow.items() if rows)

    @property
    def read(self) -> int:
        return self.included.height + sum(self.flow.values())


def marker(reason: str) -> str:
    """The name of a Boolean column whose true rows every cohort leaves out, for that reason."""
    return _MARK + reason


def exclude(frame: pl.DataFrame, rules: Mapping[str, pl.Expr]) -> Cohort:
    """Apply each rule, a reason and the rows that it removes, in order. Unknown removes nobody.

    The rows that have a `marker` go first.
    """
    own = {n.removeprefix(_MARK): pl.col(n) for n in frame.columns if n.startswith(_MARK)}
    rules = own | {why: own[why] | rule if why in own else rule for why, rule in rules.items()}
    reason = pl.lit(None, pl.Enum(list(rules)))
    for text, applies in reversed(list(rules.items())):
        reason = pl.when(applies).then(pl.lit(text, pl.Enum(list(rules)))).otherwise(reason)
    marked = frame.with_columns(reason=reason)
    excluded = marked.filter(pl.col("reason").is_not_null())
    counts = dict(excluded["reason"].value_counts().iter_rows())
    return Cohort(
        included=marked.filter(pl.col("reason").is_null()).drop("reason"),
        excluded=excluded,
        flow={text: counts.get(text, 0) for text in rules},
    )
