"""The triage report's figures. The templates give their titles and notes."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.report import plots
from resus.report.blocks import Figure, Grid, TableFigure
from resus.report.cells import estimates_in, figures_in, forest_rows
from resus.report.plots import LINES
from resus.studies.triage.performance import (
    ComparatorPerformance,
    DecisionCurves,
    ModelPerformance,
    ScoredVisits,
)
from resus.studies.triage.result import LearnedEffects

PANELS_PER_ROW = 4
# The column of the share critical, in the tables by risk and by triage level.
_OBSERVED = 3


def roc(comparisons: Mapping[str, ComparatorPerformance]) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot([0, 1], [0, 1], color=plots.PALE, linewidth=1)
        for place, (name, one) in enumerate(comparisons.items()):
            found, cleared = one.accuracy.get("sensitivity"), one.accuracy.get("specificity")
            if not (one.auroc and one.roc):
                continue
            width, order = (2.2, 3) if place == 0 else (1.1, 2)
            label = f"{name}: {one.auroc.value:.3f}"
            (line,) = axes.plot(*one.roc, LINES[place % 4], label=label, lw=width, zorder=order)
            if found and cleared:
                axes.plot(1 - cleared.value, found.value, "o", color=line.get_color(), markersize=5)
        axes.set(xlim=(0, 1), ylim=(0, 1.01), aspect="equal")
        axes.set_xlabel("Alerted among those who did not need critical care")
        axes.set_ylabel("Alerted among those who did (sensitivity)")
        plots.as_percent(axes, "xy")
        axes.legend(title="AUROC", loc="lower left", bbox_to_anchor=(1.03, 0), alignment="left")

    return Figure("roc", draw, (7.0, 4.2))


def decision_curves(curves: DecisionCurves, event_rate: float) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes, thresholds = canvas.subplots(), curves.thresholds
        for place, (name, curve) in enumerate(curves.by_method.items()):
            width = 2.1 if place == 0 else 1.1
            axes.plot(thresholds, 100 * curve, LINES[place % 4], label=name, lw=width)
        axes.plot(
            thresholds, 100 * curves.alerting_all, color=plots.GREY, lw=0.8, label="Alert all"
        )
        axes.axhline(0, color=plots.INK, linewidth=0.8, label="Alert none")
        axes.set(xlim=(0, thresholds[-1]), ylim=(-15 * event_rate, 105 * event_rate))
        axes.set_xlabel("The risk at which you would want an alert")
        axes.set_ylabel("Net benefit per 100 patients")
        plots.as_percent(axes, "x")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))

    return Figure("decision_curves", draw)


def calibration(visits: ScoredVisits, threshold: float | None) -> TableFigure:
    def draw(canvas: Canvas, table: Grid) -> None:
        left, right = canvas.subplots(1, 2)
        predicted, (value, low, high) = (
            figures_in(table.rows, 0),
            estimates_in(table.rows, _OBSERVED),
        )
        top = 1.05 * np.nanmax([*high, *predicted, 0.01])
        left.plot([0, top], [0, top], "--", color=plots.GREY, linewidth=0.8)
        left.vlines(predicted, low, high, color=plots.BLUE, linewidth=1)
        left.plot(predicted, value, "o", markersize=4)
        left.set(xlim=(0, top), ylim=(0, top), title="Predicted against observed")
        left.set(xlabel="Predicted risk", ylabel="Needed critical care")
        plots.as_percent(left, "xy")

        edges = np.geomspace(1e-4, 1, 33)
        kinds = {"No critical care": ~visits.outcome, "Critical care": visits.outcome}
        for style, (label, rows) in zip(LINES, kinds.items(), strict=False):
            counts = np.histogram(np.clip(visits.risk[rows], 1e-4, 1), edges)[0]
            right.stairs(counts / max(rows.sum(), 1), edges, label=label, lw=1.4, linestyle=style)
        if threshold is not None:
            right.axvline(threshold, color=plots.GREY, lw=0.8, ls=":", label="Threshold")
        right.set(xscale="log", xlabel="Predicted risk", ylabel="Share of that group")
        right.set(title="Spread of the predictions", ylim=(0, 1.35 * right.get_ylim()[1]))
        right.set_xticks([1e-4, 1e-3, 1e-2, 1e-1, 1], ["≤0.01%", "0.1%", "1%", "10%", "100%"])
        right.legend(loc="upper left")
        plots.as_percent(right)

    return TableFigure("calibration", "risk_groups", draw, (7.0, 3.3))


def subgroups(performance: ModelPerformance) -> TableFigure:
    metrics = performance.metrics
    overall = {"AUROC": metrics.auroc, "Missed": metrics.accuracy["under_triage"]}

    def draw(canvas: Canvas, table: Grid) -> None:
        left, right = canvas.subplots(1, 2, sharey=True)
        for axes, (header, of_all) in zip((left, right), overall.items(), strict=True):
            shown = forest_rows(table.rows, table.headers.index(header))
            plots.forest(axes, shown, reference=of_all.value if of_all else None)
        left.set_xlabel("AUROC")
        right.set_xlabel("Critical patients missed")
        plots.as_percent(right, "x")

    height = 0.8 + 0.21 * len(performance.subgroups)
    return TableFigure("subgroups", "subgroups", draw, (7.0, height))


def triage_level(scale: str, table_name: str) -> TableFigure:
    def draw(canvas: Canvas, table: Grid) -> None:
        levels = np.array([int(str(row[0])) for row in table.rows])
        patients, events = (figures_in(table.rows, column) for column in (1, 2))
        value, low, high = estimates_in(table.rows, _OBSERVED)
        left, right = canvas.subplots(1, 2, sharex=True)
        left.bar(levels, np.nan_to_num(patients), color=plots.SKY, label="All patients")
        left.bar(levels, np.nan_to_num(events), color=plots.ORANGE, label="Needed critical care")
        plots.mark_hidden(left, levels[np.isnan(patients + events)])
        left.set(ylabel="Patients", title="Patients at each level")
        right.vlines(levels, low, high, color=plots.ORANGE)
        right.plot(levels, value, "o", color=plots.ORANGE, markersize=4.5)
        right.set(ylabel="Needed critical care", title="Risk at each level", ylim=(0, None))
        plots.as_percent(right)
        for axes in (left, right):
            axes.set(xlabel=f"{scale} level (1 is the most urgent)", xticks=range(1, 6))
        canvas.legend(loc="outside lower center", ncols=2)

    return TableFigure(table_name, table_name, draw, (7.0, 3.0))


def effects(learned: LearnedEffects) -> Figure:
    rows = math.ceil(len(learned.curves) / PANELS_PER_ROW)

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(rows, PANELS_PER_ROW, sharey=True, squeeze=False).ravel()
        for axes, (column, values, odds_ratios) in zip(panels, learned.curves, strict=False):
            axes.axhline(1, color=plots.PALE)
            axes.plot(values, odds_ratios)
            axes.set(yscale="log", xlabel=f"{column.label[:24]}\n{column.printed_unit}".strip())
            if len(values) and values[-1] > 1000 and values[0] >= 0:
                axes.set_xscale("symlog", linthresh=10)
                axes.xaxis.set_major_formatter("{x:g}")
                axes.set_xticks(10.0 ** np.arange(1, int(np.log10(values[-1])) + 1, 2))
        for axes in panels[len(learned.curves) :]:
            axes.set_visible(False)
        low, high = panels[0].get_ylim()
        ticks = [tick for tick in (0.1, 0.25, 0.5, 1, 2, 4, 10, 25) if low <= tick <= high]
        panels[0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        panels[0].minorticks_off()
        canvas.supylabel("Odds ratio", size=9)

    return Figure("effects", draw, (7.0, 0.3 + 1.7 * rows))
