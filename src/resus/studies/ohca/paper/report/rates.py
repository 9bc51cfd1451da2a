"""Observed rates along a line, as the paper's Figures 3 and 4 draw them."""

from matplotlib.axes import Axes

from resus.arrays import Array
from resus.evaluate.binned import Binned
from resus.evaluate.estimate import proportion
from resus.report.plots import BLUE, as_percent


def draw_rates(
    axes: Axes, places: Array, rates: Binned, min_count: int, colour: str = BLUE
) -> None:
    """Each with its 95% interval, but none that would give away a small count."""
    xs, shown = [], []
    for place, mean, size in zip(places, rates.means, rates.sizes, strict=True):
        events = round(mean * size)
        is_small = any(0 < count < min_count for count in (events, size - events))
        if not is_small and (rate := proportion(events, size)):
            xs.append(place)
            shown.append(rate)
    axes.vlines(xs, [r.low for r in shown], [r.high for r in shown], color=colour, linewidth=0.8)
    axes.plot(xs, [r.value for r in shown], "o-", color=colour, markersize=3, linewidth=1)
    as_percent(axes)
