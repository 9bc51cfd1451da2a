"""Dividing patients among calendar months, quarters or years."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from resus.arrays import Array, Bools, Floats, Ints

Unit = Literal["month", "quarter", "year"]
MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
# A longer chart cannot be read, and a shorter one shows no pattern.
MOST_PERIODS, FEWEST_PERIODS = 84, 4
# Dates that lie over a year from all the rest are mistyped, if they are this rare.
_STRAY_SHARE, _STRAY_GAP_DAYS = 0.02, 366
# A gap at either end is no accident if this many patients were to be expected in it.
_EXPECTED_IN_A_GAP = 5


@dataclass(frozen=True, eq=False)
class Periods:
    """Consecutive periods, with any empty ones between the first and the last."""

    unit: Unit
    # (periods + 1,) The first day of each, and the day after the last.
    edges: Array
    # (patients,) Each one's period, or -1 where the date is unknown or a stray.
    index: Ints
    # (periods,) The days that the data cover. The first and the last may be cut short.
    days: Floats

    def __len__(self) -> int:
        return len(self.days)

    @property
    def per_year(self) -> int:
        return 12 // MONTHS[self.unit]

    @property
    def labels(self) -> list[str]:
        """Such as "2024-09", "2024-Q3" or "2024"."""
        form = {"month": "{0}-{1:02}", "quarter": "{0}-Q{2}", "year": "{0}"}[self.unit]
        return [form.format(d.year, d.month, (d.month + 2) // 3) for d in self.edges[:-1].tolist()]

    @property
    def is_partial(self) -> Bools:
        return np.asarray(self.days < np.diff(self.edges).astype(float))

    def total(self, values: Array | None = None) -> Floats:
        """Each period's sum of a value for each patient, or else its number of patients."""
        return np.bincount(self.index + 1, values, len(self) + 1)[1:].astype(np.float64)

    def position(self, day: np.datetime64) -> float | None:
        """On an axis with period i from i - 0.5 to i + 0.5. None if it is outside them all."""
        if not self.edges[0] <= day < self.edges[-1]:
            return None
        places = np.arange(len(self.edges)) - 0.5
        return float(np.interp(day.astype("M8[D]").astype(float), self.edges.astype(float), places))


def by_size(frame: pl.DataFrame, patients: float) -> Periods | None:
    """The shortest periods that hold that many `patients` on average. None if nobody is dated.

    Longer ones are taken only while enough of them are left for a chart.
    """
    chosen = None
    for unit in MONTHS:
        if (found := divided(frame, unit)) is None:
            continue
        if chosen is None or len(found) >= FEWEST_PERIODS or len(chosen) > MOST_PERIODS:
            chosen = found
        if chosen.total().mean() >= patients and len(chosen) <= MOST_PERIODS:
            break
    return chosen


def divided(frame: pl.DataFrame, unit: Unit) -> Periods | None:
    """By `date`. Where that is mostly unknown, `year` serves, for years alone."""
    dates, has_days = frame["date"], frame["date"].count() > frame["year"].count() / 2
    if not has_days:
        dates = frame.select(pl.date("year", 1, 1)).to_series()
    if not dates.count() or not (has_days or unit == "year"):
        return None
    days = _without_strays(dates.to_numpy())
    is_dated = ~np.isnat(days)
    first, last = days[is_dated].min(), days[is_dated].max()
    start, end = (day.astype("M8[M]").astype(int) // MONTHS[unit] for day in (first, last))
    edges = (np.arange(start, end + 2) * MONTHS[unit]).astype("M8[M]").astype("M8[D]")
    covered = edges.copy()
    if has_days:
        a_day = is_dated.sum() / (last + 1 - first).astype(float)
        for side, seen in ((0, first), (-1, last + 1)):
            if a_day * abs(edges[side] - seen).astype(float) > _EXPECTED_IN_A_GAP:
                covered[side] = seen
    index = np.where(is_dated, np.searchsorted(edges, days, side="right") - 1, -1)
    return Periods(unit, edges, index, np.diff(covered).astype(float))


def _without_strays(days: Array) -> Array:
    distinct, counts = np.unique(days[~np.isnat(days)], return_counts=True)
    run = np.cumsum(np.diff(distinct, prepend=distinct[0]).astype(float) > _STRAY_GAP_DAYS)
    sizes = np.bincount(run, counts)
    kept = distinct[(sizes >= min(_STRAY_SHARE * counts.sum(), sizes.max()))[run]]
    return np.where((days >= kept[0]) & (days <= kept[-1]), days, np.datetime64("NaT"))
