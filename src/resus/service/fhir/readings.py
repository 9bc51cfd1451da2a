"""A timed value of one of the declared columns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from resus.tables import words
from resus.tables.column import Column

UNOBTAINABLE = "unobtainable"
# The parts of one pressure or one GCS may be charted this far apart.
TOGETHER = timedelta(minutes=5)
# Of two values that a vital sign may have, the one farther from this is the one to act on.
HEALTHY = {
    "sbp_mmhg": 130, "dbp_mmhg": 80, "map_mmhg": 90, "heart_rate": 80, "resp_rate": 16,
    "temp_c": 37, "spo2": 100, "gcs": 15, "gcs_eye": 4, "gcs_verbal": 5, "gcs_motor": 6,
}  # fmt: skip


@dataclass(frozen=True)
class Reading:
    column: Column
    time: datetime
    # A number in the declared unit, or a word. It is empty if nothing could be read.
    value: float | str
    references: tuple[str, ...]
    # What the chart says, where `value` only stands for it: "<70".
    as_charted: str = ""
    # Why no advice may rest on it.
    problem: str = ""
    # Of a GCS or a part of one: something could not be tested, and counts as 1.
    is_partial: bool = False
    # Of a mean pressure that was not charted: the pressure that it comes of, as "70/40".
    estimated_from: str = ""
    # Of a saturation: what its text says, as "94% on 2L" does.
    on_oxygen: bool | None = None

    @property
    def cell(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:.12g}"

    @property
    def number(self) -> float | None:
        return None if isinstance(self.value, str) else self.value

    @property
    def amount(self) -> str:
        """Without its unit."""
        if isinstance(self.value, str):
            return self.problem or words.shown(self.value)
        return self.as_charted or f"{round(self.value, 2):g}"

    def is_within(self, low: float, high: float) -> bool:
        return self.number is not None and low <= self.number <= high

    def in_words(self, at: datetime) -> str:
        shown = self.amount if self.number is None else f"{self.amount} {self.column.unit}".strip()
        shown += " (not fully tested)" if self.is_partial else ""
        shown += f" (estimated from {self.estimated_from})" if self.estimated_from else ""
        return f"{self.column.label}: {shown}, {ago(self.time, at)}"


def ago(time: datetime, at: datetime) -> str:
    minutes = max(0, int((at - time).total_seconds() // 60))
    if minutes >= 48 * 60:
        return f"{minutes // (24 * 60):,} days ago"
    return f"{minutes} min ago" if minutes < 120 else f"{minutes // 60} h ago"


def of_column(readings: Iterable[Reading], name: str) -> list[Reading]:
    return [one for one in readings if one.column.name == name]


def around(readings: Sequence[Reading], time: datetime) -> Sequence[Reading]:
    """Of readings in time order, those that were charted together with that time."""
    first = bisect_left(readings, time - TOGETHER, key=lambda one: one.time)
    return readings[first : bisect_right(readings, time + TOGETHER, key=lambda one: one.time)]


def abnormality(one: Reading) -> float:
    """For choosing among readings of one column. Any number ranks above a word."""
    if one.number is None:
        return -1
    return abs(one.number - HEALTHY.get(one.column.name, one.number))
