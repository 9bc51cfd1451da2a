"""A description's control charts and its funnel plot. Each shows only what its table does."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator

from resus.evaluate.description import Description, Trend
from resus.report.blocks import Grid, TableFigure
from resus.report.cells import figures_in
from resus.report.charts import control_chart
from resus.report.plots import BLUE, GREY, ORANGE, PALE, REFERENCE, as_percent, mark_hidden

_MOST_NAMED = 12


def control_charts(result: Description, table: Grid, trends: Sequence[Trend]) -> TableFigure:
    assert result.volume is not None
    usual, volume = result.volume
    periods = trends[0].periods if trends else usual
    panels = [("Patients", volume, 1)] if periods.unit == usual.unit else []
    panels += [(t.measure.label, t.chart, column) for column, t in enumerate(trends, start=2)]
    places = (periods.position(np.datetime64(event.given.date)) for event in result.events)
    marks = {str(number): at for number, at in enumerate(places, start=1) if at is not None}

    def draw(canvas: Canvas, shown: Grid) -> None:
        drawn = []
        for title, chart, column in panels:
            # A cell may hold a count, a share or both, so the table says only what is shown.
            values = np.where(
                np.isfinite(figures_in(shown.rows, column, "count")), chart.values, np.nan
            )
            if chart is not volume:
                values[np.isnan(figures_in(shown.rows, column, "of"))] = np.nan
            drawn += [(title, chart, values)] if np.isfinite(values).sum() > 1 else []
        down = max(-(-len(drawn) // 2), 1)
        canvas.set_figheight(1.8 * down + 0.3)
        for place, (title, chart, values) in enumerate(drawn, start=1):
            axes = canvas.add_subplot(down, min(len(drawn), 2), place, title=title)
            control_chart(axes, chart, periods.labels, shown=values, marks=marks)
            if chart is not volume:
                as_percent(axes)
        if hidden := [p[0] for p in panels if p[0] not in [title for title, *_ in drawn]]:
            canvas.supxlabel(
                f"Too many small counts to draw: {'; '.join(hidden)}", size=7.5, wrap=True
            )

    return TableFigure(table.name, table.name, draw, most_hidden=1)


def funnel(result: Description) -> TableFigure:
    sites = result.sites
    assert sites is not None

    def draw(canvas: Canvas, table: Grid) -> None:
        axes = canvas.add_subplot(xscale="log", xlabel="Number expected")
        has_expected, has_observed = (
            np.isfinite(figures_in(table.rows, c, "count")) for c in (3, 2)
        )
        expected = np.where(has_expected & (sites.expected >= 0.1), sites.expected, np.nan)
        ratio = np.where(has_observed, sites.observed, np.nan) / expected
        order = np.argsort(expected)
        low, high = (np.maximum(limit, 0) / expected for limit in (sites.low, sites.high))
        axes.fill_between(expected[order], low[order], high[order], color=PALE, linewidth=0)
        axes.plot([expected] * 2, [low, high], "_", color=GREY, markersize=5, markeredgewidth=0.6)
        axes.axhline(1, **REFERENCE)
        is_outlier = sites.signals != 0
        axes.plot(expected[~is_outlier], ratio[~is_outlier], "o", color=BLUE, markersize=3.5)
        axes.plot(expected[is_outlier], ratio[is_outlier], "D", color=ORANGE, markersize=5)
        mark_hidden(axes, expected[np.isnan(ratio)], GREY)
        named = np.flatnonzero((is_outlier | (len(ratio) <= _MOST_NAMED)) & np.isfinite(ratio))
        for place in named if len(named) <= _MOST_NAMED else ():
            name, point = result.site_names[place][:24], (expected[place], ratio[place])
            axes.annotate(name, point, (5, 3), textcoords="offset points", size=7.5)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter("")
        left, right = (
            max(sites.expected[sites.patients > 0].min(), 0.1),
            max(sites.expected.max(), 0.1),
        )
        reach = 1.15 * np.nanmax([0.01, *abs(ratio - 1), *(1 - low), *np.minimum(high - 1, 2)])
        bottom, top = max(1 - reach, 0), 1 + reach
        axes.set(
            ylim=(bottom, top), xlim=(left / 1.5, right * 1.5), ylabel="Observed over expected"
        )

    return TableFigure("funnel", "sites", draw, most_hidden=0.7)
