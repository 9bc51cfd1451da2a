"""Drawing a control chart."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from resus.arrays import Floats
from resus.evaluate.control_chart import ControlChart
from resus.report.plots import BLUE, GREEN, ORANGE, PALE, REFERENCE, mark_hidden

_MOST_TICKS = 5


def control_chart(
    axes: Axes,
    chart: ControlChart,
    labels: Sequence[str],
    *,
    shown: Floats | None = None,
    marks: Mapping[str, float] | None = None,
) -> None:
    """`shown` are the values as a table shows them, with NaN for a hidden one, which gets a cross
    on the axis. `marks` are labelled lines, each at a `Periods.position`."""
    values = chart.values if shown is None else shown
    places, edges = np.arange(len(labels)), np.arange(len(labels) + 1) - 0.5
    is_hidden = np.isnan(values) & ~np.isnan(chart.values)
    # Limits would give away the size of a hidden period.
    low, high = (np.where(is_hidden, np.nan, limit) for limit in (chart.low, chart.high))
    axes.fill_between(np.repeat(edges, 2)[1:-1], low.repeat(2), high.repeat(2), color=PALE, lw=0)
    axes.stairs(chart.centre, edges, baseline=None, **REFERENCE)
    axes.plot(places, values, "o-", color=BLUE, markersize=2.5, linewidth=1)
    signals = chart.signals != 0
    axes.plot(places[signals], values[signals], "D", color=ORANGE, markersize=5)
    if is_hidden.any():
        mark_hidden(axes, places[is_hidden])
    on_axis = axes.get_xaxis_transform()
    for label, place in (marks or {}).items():
        axes.axvline(place, color=GREEN, linewidth=1)
        axes.text(place, 0.99, f" {label}", transform=on_axis, va="top", color=GREEN, size=8)
    # A step of whole years, where there are several, keeps the ticks at one time of year.
    least = -(-len(labels) // _MOST_TICKS)
    step = next((s for s in (1, 2, 3, 4, 6, 12, 24) if s >= least), least)
    axes.set_xticks(places[::step], labels[::step], size=8)
    axes.set_xlim(edges[0], edges[-1])
