"""Numbers as a reader sees them. A cell keeps its number too, for `summary.json`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

import numpy as np

from resus.arrays import Floats
from resus.evaluate.estimate import Estimate, Interval, proportion
from resus.report.who import Who

Number = Estimate | Interval | float | None
NOT_ESTIMABLE = "not estimable"
VERDICTS = {
    "benefit": "benefit",
    "association": "association",
    "harm": "harm",
    "not_shown": "no benefit shown",
    "not_estimable": NOT_ESTIMABLE,
}
_PATIENTS_A_STEP = 10


@dataclass(frozen=True)
class Cell:
    text: str
    data: Any
    # The counts of patients that it gives away. It is hidden if one is small, or if a small one
    # could then be had by subtraction. A plain number is one that no subtraction involves.
    reveals: tuple[Who | int, ...] = ()
    # What to show, if that gives less away.
    instead: "Cell | None" = None
    # One that the text does not show.
    unit: str = ""

    def __str__(self) -> str:
        return self.text

    def revealing(self, *counts: Who | int) -> "Cell":
        """For a figure that rests on these counts, or from which they could be worked out."""
        return replace(self, reveals=(*self.reveals, *counts))


BLANK = Cell("", None)
# A string is a label, or an empty place.
Row = list[Cell | str]


def count(patients: Who | int, of: Who | None = None) -> Cell:
    """A count of patients: "1,204", or "1,204 (12.3%)"."""
    number = int(patients)
    alone = Cell(f"{number:,}", number, (patients,))
    if of is None or not int(of):
        return alone
    assert isinstance(patients, Who)
    part = f"{number / int(of):.1%}"
    if 0 < number < int(of):
        part = {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(part, part)
    text, data = f"{number:,} ({part})", {"count": number, "of": int(of)}
    alone = replace(alone, data={**data, "of": None}, instead=_roughly(number, int(of)))
    return Cell(text, data, (patients, of - patients), alone)


def share(patients: Who, of: Who) -> Cell:
    """With Wilson's interval: "12.3% (11.7 to 13.0)"."""
    cell = percent(proportion(int(patients), int(of))).revealing(patients, of - patients)
    return replace(cell, instead=_roughly(int(patients), int(of)))


def _roughly(patients: int, of: int) -> Cell | None:
    """A large share, in steps too coarse to subtract, so that a few unknowns do not cost it."""
    for steps in (100, 20):
        if of >= steps * _PATIENTS_A_STEP and 0 < (step := round(steps * patients / of)) < steps:
            return Cell(f"about {step / steps:.0%}", None, (patients, of - patients))
    if of >= 10 * _PATIENTS_A_STEP and 0 < (step := round(10 * patients / of)) < 10:
        return Cell(f"{10 * step - 5}% to {10 * step + 5}%", None, (patients, of - patients))
    return None


def decimal(number: Number, digits: int = 3, *, signed: bool = False) -> Cell:
    """ "0.867 (0.841 to 0.893)"."""
    return _shown(number, 1, f"{'+' if signed else ''},.{digits}f", "")


def percent(number: Number, digits: int = 1) -> Cell:
    """A proportion: "9.6% (9.2 to 10.0)"."""
    return _shown(number, 100, f".{digits}f", "%")


def per_100(number: Number, digits: int = 1) -> Cell:
    """A proportion, under a label that gives its unit: "9.6 (9.2 to 10.0)"."""
    return _shown(number, 100, f".{digits}f", "")


def points(number: Number, digits: int = 1) -> Cell:
    """A difference of proportions, in percentage points: "+1.2 (+0.4 to +2.0)"."""
    return replace(_shown(number, 100, f"+.{digits}f", ""), unit="points")


def in_all(total: Interval | None, *, signed: bool = False) -> Cell:
    """In whole numbers, unless a service is so small that those would all be 0 or 1."""
    is_small = total is not None and max(abs(total.low), abs(total.high)) < 10
    return decimal(total, int(is_small), signed=signed)


def limits(interval: Interval | None, shown: Callable[[Number], Cell]) -> Cell:
    """Without the value, as for a prediction interval: "0.81 to 0.88"."""
    if interval is None:
        return shown(None)
    return Cell(f"{shown(interval.low)} to {shown(interval.high)}", interval.as_dict())


def verdict_cell(verdict: str) -> Cell:
    return Cell(VERDICTS[verdict].capitalize(), verdict)


def in_points(gain: Estimate | Interval) -> str:
    """For a sentence: "+1.2 points (95% interval +0.4 to +2.0)"."""
    return f"{points(gain.value)} points (95% interval {points(gain.low)} to {points(gain.high)})"


def p_value(p: float | None) -> Cell:
    if p is None or not isfinite(p):
        return BLANK
    return Cell("<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}", float(p))


def figures_in(rows: Sequence[Sequence[Cell | str]], column: int, key: str = "value") -> Floats:
    """A table's column, for a figure: each cell's number, or its `key`. NaN where it has none."""
    found = (cell.data if isinstance(cell := row[column], Cell) else None for row in rows)
    return np.array([data[key] if isinstance(data, dict) else data for data in found], float)


def estimates_in(rows: Sequence[Sequence[Cell | str]], column: int) -> list[Floats]:
    """The same, for a column of intervals: their values, lower limits and upper limits."""
    return [figures_in(rows, column, key) for key in ("value", "low", "high")]


def forest_rows(rows: Sequence[Sequence[Cell | str]], column: int) -> dict[str, Interval | str]:
    """By the label of its row, each interval of a column, or else what the cell says."""
    cells = {str(row[0]): row[column] for row in rows}
    return {
        label: Interval(**cell.data) if isinstance(cell, Cell) and cell.data else str(cell)
        for label, cell in cells.items()
    }


def _shown(number: Number, scale: float, pattern: str, unit: str) -> Cell:
    def written(value: float) -> str:
        text = format(value * scale, pattern)
        # What rounds to zero has no sign.
        return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")

    if isinstance(number, Estimate | Interval):
        if all(isfinite(value) for value in number.as_dict().values()):
            limits = f"{written(number.low)} to {written(number.high)}"
            return Cell(f"{written(number.value)}{unit} ({limits})", number.as_dict())
    elif number is not None and isfinite(number):
        return Cell(written(number) + unit, float(number))
    return Cell(NOT_ESTIMABLE, None)
