"""A model's record by month, and its signals of drift.

A month has many small counts, so each is rounded to a multiple of the least that may be shown.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from resus.arrays import Bools, Floats
from resus.evaluate.control_chart import ControlChart
from resus.evaluate.small_counts import rounded
from resus.report import plots, prose
from resus.report.blocks import Figure, Findings, Grid, TableFigure
from resus.report.cells import BLANK, Cell, Row, decimal, estimates_in, per_100, percent
from resus.report.charts import control_chart
from resus.studies.triage import monitoring as rules
from resus.studies.triage.monitoring_result import (
    Aspect,
    Monitoring,
    MonitoringResult,
    Signal,
    Watched,
)
from resus.studies.triage.performance import ScoredVisits
from resus.studies.triage.report import first_page, tables
from resus.studies.triage.report.own_scores import PACKAGE

PANELS_PER_ROW = 3
_MEANS = ("level", "auroc")
_NOT_SHARES = (*_MEANS, "calibration", "visits")
# A chart of a share reaches this high at least, so that a few missing values look like few.
_LEAST_TOP = 0.1
# Likewise for a mean, in standard deviations on either side.
_LEAST_DEVIATIONS = 0.4


def tell(result: MonitoringResult) -> Findings:
    found, min_count = result.monitoring, result.table.settings.report.min_count
    told = prose.report(PACKAGE, "monitoring.md", result=result, **context(found, min_count))
    alerted = _overall(_named(found, "alerts"), min_count)
    return Findings(
        told,
        key_figures={
            **first_page.threshold(result.threshold),
            first_page.ALERTS: per_100(alerted, 0),
            "Months": decimal(len(found.months), 0),
            "Signals of drift": decimal(len(found.signals), 0),
        },
        summary={"auroc": None, "threshold": result.threshold, **summary(found, min_count)},
        guideline="TRIPOD+AI",
    )


def context(found: Monitoring | None, min_count: int) -> dict[str, Any]:
    if found is None:
        return {"monitoring": None}
    labels, visits = np.array(found.months.labels), found.months.total()
    return {
        "monitoring": found,
        "months": found.months.labels,
        "signals": _signals(found, min_count),
        "partly_in": labels[(found.outcomes_in > 0) & ~found.is_complete].tolist(),
        "followed": _spans(found.months.labels, found.is_complete),
        "none_in": labels[(found.outcomes_in == 0) & (visits > 0)].tolist(),
        "by_month": lambda: _by_month(found, min_count),
        "charts": lambda name, *aspects: _charts(name, aspects, found, min_count),
        "by_period": lambda tested: _by_period(found, tested),
        "performance_chart": _performance_chart(),
        "min_count": min_count,
        "drift_rules": rules,
    }


def _spans(labels: Sequence[str], is_chosen: Bools) -> list[str]:
    """Each run of consecutive months, in words."""
    edges = np.flatnonzero(np.diff(is_chosen, prepend=False, append=False)).reshape(-1, 2)
    return [
        " to ".join(dict.fromkeys([labels[first], labels[after - 1]])) for first, after in edges
    ]


def summary(found: Monitoring | None, min_count: int) -> dict[str, Any]:
    if found is None:
        return {"drift": [], "monitoring": None}
    charted = [one for one in found.measures if one.aspect not in ("calibration", "auroc")]
    return {
        "drift": _signals(found, min_count),
        "monitoring": {
            "periods": found.months.labels,
            "has_its_outcomes": found.is_complete,
            "measures": [
                {"aspect": one.aspect, "label": one.label, "values": _values(one, min_count)}
                for one in charted
            ],
        },
    }


def _signals(found: Monitoring, min_count: int) -> list[dict[str, Any]]:
    return [_signal(signal, found, min_count) for signal in found.signals]


def _signal(signal: Signal, found: Monitoring, min_count: int) -> dict[str, Any]:
    measure, episode, labels = signal.measure, signal.episode, found.months.labels
    months = np.arange(len(labels))
    during = (episode.first <= months) & (months <= episode.last)
    values = [_overall(measure, min_count, chosen) for chosen in (during, measure.is_usual)]
    is_over = bool(measure.size[episode.last + 1 :].any())
    [section] = prose.sections(
        PACKAGE,
        "signal.md",
        measure=measure,
        signal=signal,
        now=_cell(measure, values[0]),
        usually=_cell(measure, values[1]) if measure.is_usual.any() else None,
        last=labels[episode.last] if is_over else None,
    )
    return {
        "period": labels[episode.first],
        "what": section.blocks[0],
        "until": labels[episode.last] if is_over else None,
        "aspect": measure.aspect,
        "column": measure.column.name if measure.column else None,
    }


def _value(measure: Watched, total: Floats, size: Floats, min_count: int) -> Floats:
    if measure.aspect == "visits":
        return rounded(total, min_count) / np.maximum(size, 1)
    if measure.aspect == "calibration":
        return rounded(total, min_count) / np.where(size > 0, size, np.nan)
    if measure.aspect not in _MEANS:
        total, size = rounded(total, min_count), rounded(size, min_count)
    return np.asarray(total / np.where(size >= max(min_count, 1e-9), size, np.nan))


def _values(measure: Watched, min_count: int) -> Floats:
    return _value(measure, measure.total, measure.size, min_count)


def _overall(measure: Watched, min_count: int, months: Bools | slice = np.s_[:]) -> float:
    return float(
        _value(measure, measure.total[months].sum(), measure.size[months].sum(), min_count)
    )


def _cell(measure: Watched, value: float) -> Cell:
    if measure.aspect not in _NOT_SHARES:
        return percent(value, 0 if value >= 0.1 or value == 0 else 1)
    return decimal(value, {"visits": 0, "level": 1, "calibration": 2, "auroc": 2}[measure.aspect])


def _named(found: Monitoring, aspect: Aspect) -> Watched:
    return next(one for one in found.measures if one.aspect == aspect)


def _by_month(found: Monitoring, min_count: int) -> Grid:
    shown = [one for one in found.measures if one.aspect in ("visits", "alerts", "not_scored")]
    visits = rounded(found.months.total(), min_count)
    known = rounded(found.outcomes_in, min_count) / np.where(visits > 0, visits, np.nan)
    columns = [[_cell(one, value) for value in _values(one, min_count)] for one in shown]
    columns.append([percent(value, 0) for value in known])
    rows: list[Row] = [
        [label, *(BLANK if cell.data is None else cell for cell in cells)]
        for label, *cells in zip(found.months.labels, *columns, strict=True)
    ]
    return Grid("by_month", ["Month", *(one.label for one in shown), "Outcome known"], rows)


def _charts(
    name: str, aspects: Sequence[Aspect], found: Monitoring, min_count: int
) -> Figure | None:
    shown = [
        one for one in found.measures if one.aspect in aspects and (one.is_routine or one.episodes)
    ]
    rows = math.ceil(len(shown) / PANELS_PER_ROW)

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(rows, PANELS_PER_ROW, squeeze=False).ravel()
        for axes, measure in zip(panels, shown, strict=False):
            usual = _overall(measure, min_count, measure.is_usual)
            _panel(axes, _values(measure, min_count), usual, found.months.labels)
            title = (
                f"{measure.label}: impossible" if measure.aspect == "impossible" else measure.label
            )
            axes.set_title(title[:28], size=8.5)
            for one in measure.episodes:
                axes.axvspan(one.first - 0.5, one.last + 0.5, color=plots.ORANGE, alpha=0.18, lw=0)
            if measure.aspect == "level":
                room = usual + np.array([-1, 1]) * (_LEAST_DEVIATIONS * measure.spread or 1)
                axes.set_ylim(np.fmin(room, axes.get_ylim())[0], np.fmax(room, axes.get_ylim())[1])
            else:
                axes.set_ylim(0, max(1.1 * axes.get_ylim()[1], _LEAST_TOP))
            if measure.aspect not in _NOT_SHARES:
                axes.set_ylim(top=min(axes.get_ylim()[1], 1.05))
                plots.as_percent(axes)
        for axes in panels[len(shown) :]:
            axes.set_visible(False)

    return Figure(name, draw, (7.0, 0.2 + 1.45 * rows)) if shown else None


def _panel(axes: Axes, values: Floats, centre: float, labels: Sequence[str]) -> None:
    """With no limits, since a signal is of a run of months and not of one."""
    no_limits = np.full(len(values), np.nan)
    chart = ControlChart(values, np.full(len(values), centre), no_limits, no_limits)
    control_chart(axes, chart, labels)
    step = math.ceil(len(labels) / 3)
    axes.set_xticks(range(0, len(labels), step), labels[::step])
    axes.tick_params(labelsize=7.5)


def _by_period(found: Monitoring, tested: ScoredVisits) -> Grid:
    periods = {group.level: group for group in found.performance}
    return tables.of_groups("by_period", found.performance[0].factor.title(), periods, tested)


def _performance_chart() -> TableFigure:
    def draw(canvas: Canvas, table: Grid) -> None:
        labels = [str(row[0]) for row in table.rows]
        for axes, column, centre in zip(canvas.subplots(1, 2), (3, 4), (np.nan, 1), strict=True):
            value, low, high = estimates_in(table.rows, column)
            axes.vlines(range(len(labels)), low, high, color=plots.SKY, linewidth=1)
            _panel(axes, value, centre, labels)
            axes.set_title(table.headers[column], size=8.5)

    return TableFigure("by_period", "by_period", draw, (7.0, 2.3))
