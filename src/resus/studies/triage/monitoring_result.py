"""What monitoring finds: each measure by month, and the signals of drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from resus.arrays import Bools, Floats
from resus.evaluate.change_points import Episode, Series
from resus.evaluate.periods import Periods
from resus.evaluate.results import RiskResult
from resus.studies.triage.performance import SubgroupMetrics
from resus.tables.column import Column

# In the order in which one explains another.
Aspect = Literal[
    "visits", "impossible", "missing", "level", "share", "one_value", "not_scored", "alerts",
    "calibration", "auroc",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Watched:
    """A measure by month. Its value is total / size, and each is (months,)."""

    aspect: Aspect
    label: str
    total: Floats
    size: Floats
    # What is scanned for a change, which for a number is its mean rank.
    series: Series | None
    column: Column | None = None
    # Otherwise it is charted only with a signal.
    is_routine: bool = True
    episodes: Sequence[Episode] = ()
    # The standard deviation of a number.
    spread: float = 0

    @property
    def is_usual(self) -> Bools:
        months = np.arange(len(self.size))
        inside = [(one.first <= months) & (months <= one.last) for one in self.episodes]
        return np.asarray(~np.any([months < 0, *inside], axis=0))


@dataclass(frozen=True)
class Signal:
    measure: Watched
    episode: Episode
    # The unit that its values then look like, in words, if it is not the one that was read.
    looks_like: str | None


@dataclass(frozen=True)
class Monitoring:
    months: Periods
    measures: Sequence[Watched]
    signals: Sequence[Signal]
    # (months,) The visits with an outcome, and whether that is all that are likely to have one.
    outcomes_in: Floats
    is_complete: Bools
    # Of the complete months, in periods long enough to chart. `rows` are among the tested visits.
    performance: Sequence[SubgroupMetrics]

    @property
    def undated(self) -> int:
        return int((self.months.index < 0).sum())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonitoringResult(RiskResult):
    """Of a validation on dated patients, none of whom has an outcome yet."""

    monitoring: Monitoring
