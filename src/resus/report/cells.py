"""Numbers as a reader sees them. A cell keeps its number too, for `summary.json`."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from resus.evaluate.estimate import Estimate, Interval

Number = Estimate | Interval | float | None
NOT_ESTIMABLE = "not estimable"


@dataclass(frozen=True)
class Cell:
    text: str
    data: Any
    # Counts of patients that the cell gives away. If one is small, the cell is hidden.
    reveals: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.text

    def hidden_with(self, other: "Cell") -> "Cell":
        """For a figure from which the other cell's count could be worked out."""
        return Cell(self.text, self.data, (*self.reveals, *other.reveals))


def count(patients: int, of: int | None = None) -> Cell:
    """A count of patients: "1,204", or "1,204 (12.3%)"."""
    patients = int(patients)
    if not of:
        return Cell(f"{patients:,}", patients, (patients,))
    data = {"count": patients, "of": int(of)}
    return Cell(f"{patients:,} ({patients / of:.1%})", data, (patients, int(of) - patients))


def decimal(number: Number, digits: int = 3, *, signed: bool = False) -> Cell:
    """ "0.867 (0.841 to 0.893)"."""
    return _shown(number, 1, f"{'+' if signed else ''}z,.{digits}f", "")


def percent(number: Number, digits: int = 1) -> Cell:
    """A proportion: "9.6% (9.2 to 10.0)"."""
    return _shown(number, 100, f"z.{digits}f", "%")


def points(number: Number, digits: int = 1) -> Cell:
    """A difference of proportions, in percentage points: "+1.2 (+0.4 to +2.0)"."""
    return _shown(number, 100, f"+z.{digits}f", "")


def p_value(p: float | None) -> Cell:
    if p is None or not isfinite(p):
        return Cell("", None)
    return Cell("<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}", float(p))


def _shown(number: Number, scale: float, pattern: str, unit: str) -> Cell:
    def written(value: float) -> str:
        return format(value * scale, pattern).replace("-", "−")

    if isinstance(number, Estimate | Interval):
        if all(isfinite(value) for value in number.as_dict().values()):
            limits = f"{written(number.low)} to {written(number.high)}"
            return Cell(f"{written(number.value)}{unit} ({limits})", number.as_dict())
    elif number is not None and isfinite(number):
        return Cell(written(number) + unit, float(number))
    return Cell(NOT_ESTIMABLE, None)
