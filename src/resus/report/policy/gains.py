"""A gain that can be taken again in any part of the patients, and the figure of several gains."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.arrays import Bools
from resus.evaluate.estimate import Estimate, Interval
from resus.report.blocks import Figure, Section
from resus.report.plots import forest

AXIS = "Gain in survival, percentage points"
NO_GAIN_TO_PROBE = Section(
    "Hidden confounding and subgroups",
    [
        "With no gain estimated, there is none for a hidden factor to explain, and none to divide "
        "among subgroups, which have fewer patients still."
    ],
)


@dataclass(frozen=True)
class Evaluated:
    # One row a patient, with `row`, `site`, `year` and whatever the subgroups read.
    patients: pl.DataFrame
    survived: Bools
    gain: Estimate
    # None where those patients fall short of the estimator's minimums.
    gain_among: Callable[[Bools], Estimate | None]


def gain_figure(name: str, title: str, rows: Mapping[str, Estimate | Interval | None]) -> Figure:
    """The first row is stressed."""

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        forest(axes, rows, reference=0, scale=100, stress=next(iter(rows)))
        axes.set_xlabel(AXIS)

    note = "With 95% intervals. The dashed line is usual care."
    return Figure(name, title, draw, note, (7.0, 0.8 + 0.24 * len(rows)))
