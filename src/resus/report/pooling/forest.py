"""The forest plot of a meta-analysis."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from resus.evaluate.estimate import Interval
from resus.evaluate.pooling.measures import BySite
from resus.report import cells
from resus.report.blocks import Figure
from resus.report.cells import Cell, Number, decimal, points
from resus.report.plots import BLUE, INK, ORANGE, PALE, REFERENCE

_LONGEST_LABEL = 30
# The axis shows this many times the sites' own range at most, and a wider interval runs off it.
_MOST_ROOM = 2


@dataclass(frozen=True)
class PlottedMeasure:
    label: str
    shown: Callable[[Number], Cell]
    # No effect, or perfect agreement.
    reference: float | None
    scale: float = 1


MEASURES = {
    "gain": PlottedMeasure("Gain in survival, points", points, 0, 100),
    "model_gain": PlottedMeasure("Gain by the outcome models alone, points", points, 0, 100),
    "recovery_gain": PlottedMeasure("Gain in good recovery, points", points, 0, 100),
    "lead_over_control": PlottedMeasure("Gain less the negative control's, points", points, 0, 100),
    "auroc": PlottedMeasure("AUROC", decimal, None),
    "observed_over_expected": PlottedMeasure("Observed over expected", lambda n: decimal(n, 2), 1),
    "calibration_intercept": PlottedMeasure("Calibration intercept", lambda n: decimal(n, 2), 0),
    "calibration_slope": PlottedMeasure("Calibration slope", lambda n: decimal(n, 2), 1),
}


def forest_figure(
    name: str,
    found: BySite,
    measure: PlottedMeasure,
    every_site: list[str],
    hollow: Collection[str] = (),
) -> Figure:
    """A square for each site, with an area that follows its weight, and a diamond for them all."""
    rows = {_label(site, every_site.index(site) + 1): one for site, one in found.sites.items()}
    count = len(rows)
    summaries = {"All sites": found.overall, "A new site": found.prediction}
    last = {label: one for label, one in summaries.items() if one}
    heights = [*range(count), *(count + 0.5 + np.arange(len(last)))]
    texts = [measure.shown(one).text for one in (*rows.values(), found.overall)]
    texts += [cells.limits(found.prediction, measure.shown).text] if found.prediction else []

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for height, (site, one) in enumerate(found.sites.items()):
            size = 3 + 5 * np.sqrt(found.weights[height] / max(found.weights))
            value, *limits = _scaled(one, measure)
            axes.plot(limits, [height] * 2, color=BLUE, linewidth=1.1)
            face = "white" if site in hollow else BLUE
            axes.plot(value, height, "s", color=BLUE, markerfacecolor=face, markersize=size)
        value, low, high = _scaled(found.overall, measure)
        corners = heights[count] + np.array([0, -0.36, 0, 0.36])
        axes.fill([low, value, high, value], corners, color=ORANGE, zorder=3)
        if found.prediction:
            limits = _scaled(found.prediction, measure)[1:]
            axes.plot(limits, [heights[-1]] * 2, color=ORANGE, linewidth=4, solid_capstyle="butt")
        if measure.reference is not None:
            axes.axvline(measure.reference * measure.scale, **REFERENCE)
        _fit_to_sites(axes, found, measure)
        axes.axhline(count - 0.25, color=PALE, linewidth=1)
        axes.set(ylim=(heights[-1] + 0.7, -0.7), xlabel=measure.label)
        axes.set_yticks(heights, [*rows, *last])
        numbers = axes.secondary_yaxis("right")
        numbers.set_yticks(heights, texts)
        for side in (axes, numbers):
            side.tick_params(axis="y", length=0, labelcolor=INK)
            side.spines[["left", "right"]].set_visible(False)
            side.get_yticklabels()[count].set_fontweight("bold")

    return Figure(name, draw, (7.0, 0.8 + 0.23 * len(heights)))


def _scaled(interval: Interval, measure: PlottedMeasure) -> list[float]:
    return [measure.scale * number for number in (interval.value, interval.low, interval.high)]


def _fit_to_sites(axes: Axes, found: BySite, measure: PlottedMeasure) -> None:
    ends = [end for one in (*found.sites.values(), found.overall) for end in _scaled(one, measure)]
    ends += [] if measure.reference is None else [measure.reference * measure.scale]
    room = (max(ends) - min(ends)) * (_MOST_ROOM - 1) / 2 or 1
    low, high = axes.get_xlim()
    axes.set_xlim(max(low, min(ends) - room), min(high, max(ends) + room))


def _label(site: str, number: int) -> str:
    """Its number in the table of sites tells apart long names that begin alike."""
    return site if len(site) <= _LONGEST_LABEL else f"{site[: _LONGEST_LABEL - 6]}… ({number})"
