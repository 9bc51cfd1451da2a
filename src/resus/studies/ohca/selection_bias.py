"""Selection bias: whether the arrests lost to gaps and faults in the record are like the rest."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl
import scipy

from resus.tables.flow import Cohort

# Where timing does nothing, each tenth of the patients with ROSC who are lost adds about 0.4 points
# of false gain, since staying seems to work less often than it does.
MOST_UNEVEN = 0.1
_FEWEST_LOST = 10
# Gaps that fall at random bias nothing, and in a small group they often fall unevenly.
_SIGNIFICANCE_LEVEL = 0.001
_HAS_ROSC = pl.col("rosc_on_scene").fill_null(False) | pl.col("rosc_min").is_not_null()
_CONTRASTS = (
    {"with ROSC on scene": _HAS_ROSC, "with no ROSC on scene": ~_HAS_ROSC},
    {"who survived": pl.col("survived"), "who died": ~pl.col("survived")},
    {"terminated in the field": pl.col("terminated"), "transported": ~pl.col("terminated")},
)


class _Stratum(NamedTuple):
    name: str
    eligible: int
    # One for each patient who was lost.
    reasons: pl.Series

    @property
    def share_lost(self) -> float:
        return len(self.reasons) / self.eligible

    @property
    def counts(self) -> list[int]:
        return [len(self.reasons), self.eligible - len(self.reasons)]

    def __str__(self) -> str:
        return f"{len(self.reasons):,} of the {self.eligible:,} patients {self.name}"


def selection_bias(cohort: Cohort, unusable: Collection[str]) -> str | None:
    """Why no gain can be estimated, if those reasons fall unevenly by course or by outcome."""
    lost = cohort.excluded.filter(pl.col("reason").is_in(list(unusable)))
    most, found = MOST_UNEVEN, None
    for contrast in _CONTRASTS if lost.height >= _FEWEST_LOST else ():
        groups = []
        for name, holds in contrast.items():
            reasons = lost.filter(holds)["reason"]
            kept = cohort.included.select(holds.sum()).item()
            groups.append(_Stratum(name, kept + len(reasons), reasons))
        if not all(group.eligible for group in groups):
            continue
        less, more = sorted(groups, key=lambda group: group.share_lost)
        is_uneven = len(more.reasons) >= _FEWEST_LOST and more.share_lost - less.share_lost > most
        counts = [more.counts, less.counts]
        if is_uneven and scipy.stats.fisher_exact(counts).pvalue < _SIGNIFICANCE_LEVEL:
            most = more.share_lost - less.share_lost
            found = (
                f'the record is unusable for {more} (mostly "{more.reasons.mode().sort()[0]}"), '
                f"against {less}, and leaving them out biases any estimate"
            )
    return found
