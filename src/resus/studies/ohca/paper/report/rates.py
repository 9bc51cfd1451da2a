"""Observed rates along a line, as the paper's Figures 3 and 4 draw them."""

from matplotlib.axes import Axes

from resus.arrays import Array
from resus.evaluate.binned import Binned
from resus.evaluate.estimate import proportion
from resus.report.plots import BLUE, as_percent


def draw_rates(axes: Axes, places: Array, rates: Binned, colour: str = BLUE) -> None:
    """Each with its 95% interval."""
    found = filter(None, map(proportion, rates.means * rates.sizes, rates.sizes))
    limits = [(rate.low, rate.high) for rate in found]
    lows, highs = [low for low, _ in limits], [high for _, high in limits]
    axes.vlines(places, lows, highs, color=colour, linewidth=0.8)
    axes.plot(places, rates.means, "o-", color=colour, markersize=3, linewidth=1)
    as_percent(axes)
