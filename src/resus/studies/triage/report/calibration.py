"""Whether the risks can be taken at face value."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.arrays import Bools
from resus.evaluate import calibration
from resus.report import plots
from resus.report.blocks import Figure, Grid, Section
from resus.report.cells import Row, count, decimal, figures_in, percent, share
from resus.report.plots import LINES
from resus.report.who import who
from resus.studies.triage.evaluation import Tested


def section(tested: Tested, summary: Mapping[str, Any], min_count: int) -> Section:
    rate = tested.outcome.mean()
    measures: list[Row] = [
        ["Observed over expected events", decimal(summary["observed_over_expected"], 2),
         "1 is right. Above 1, the risks are too low."],
        ["Calibration intercept", decimal(summary["calibration_intercept"], 2),
         "0 is right. Above 0, the risks are too low."],
        ["Calibration slope", decimal(summary["calibration_slope"], 2),
         "1 is right. Below 1, the risks are too extreme."],
        ["Brier score", decimal(summary["brier"], 4),
         f"Lower is better. One risk for everyone gives {rate * (1 - rate):.4f}."],
    ]  # fmt: skip
    rows: list[Row] = []
    for inside in _risk_groups(tested, min_count):
        patients, events = who(tested.frame, inside), who(tested.frame, inside & tested.outcome)
        predicted = percent(float(tested.risk[inside].mean()), 2).revealing(int(patients))
        critical = count(events).revealing(patients - events)
        rows.append([predicted, count(patients), critical, share(events, patients)])
    return Section(
        "Whether its risks can be taken at face value",
        [
            Grid("calibration", "Measures of calibration",
                 ["Measure", "Value", "How to read it"], measures),
            Grid("risk_groups", "Patients by predicted risk",
                 ["Mean predicted", "Patients", "Critical", "Observed"], rows,
                 drawn=partial(_figure, tested)),
        ],
    )  # fmt: skip


def _risk_groups(tested: Tested, min_count: int) -> list[Bools]:
    """A group with too few of either outcome joins the next, so that the figure loses nobody."""
    groups = calibration.risk_groups(tested.risk, tested.outcome)
    so_far = np.cumsum([(g.events, g.patients - g.events) for g in groups], axis=0)
    ordered, tops, pooled = np.sort(tested.risk), [], np.zeros(2)
    for outcomes in so_far[:-1]:
        if min(*(outcomes - pooled), *(so_far[-1] - outcomes)) >= min_count:
            tops.append(ordered[outcomes.sum() - 1])
            pooled = outcomes
    place = np.searchsorted(tops, tested.risk)
    return [place == number for number in range(len(tops) + 1)]


def _figure(tested: Tested, table: Grid) -> Figure:
    predicted = figures_in(table.rows, 0)
    value, low, high = (figures_in(table.rows, 3, key) for key in ("value", "low", "high"))

    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2)
        top = 1.05 * np.nanmax([*high, *predicted, 0.01])
        left.plot([0, top], [0, top], "--", color=plots.GREY, linewidth=0.8)
        left.vlines(predicted, low, high, color=plots.BLUE, linewidth=1)
        left.plot(predicted, value, "o", markersize=4)
        left.set(xlim=(0, top), ylim=(0, top), title="Predicted against observed")
        left.set(xlabel="Predicted risk", ylabel="Needed critical care")
        plots.as_percent(left, "xy")

        edges = np.geomspace(1e-4, 1, 33)
        kinds = {"No critical care": ~tested.outcome, "Critical care": tested.outcome}
        for style, (label, rows) in zip(LINES, kinds.items(), strict=False):
            counts = np.histogram(np.clip(tested.risk[rows], 1e-4, 1), edges)[0]
            right.stairs(counts / max(rows.sum(), 1), edges, label=label, lw=1.4, linestyle=style)
        right.axvline(tested.threshold, color=plots.GREY, lw=0.8, ls=":", label="Threshold")
        right.set(xscale="log", xlabel="Predicted risk", ylabel="Share of that group")
        right.set(title="Spread of the predictions", ylim=(0, 1.35 * right.get_ylim()[1]))
        right.set_xticks([1e-4, 1e-3, 1e-2, 1e-1, 1], ["≤0.01%", "0.1%", "1%", "10%", "100%"])
        right.legend(loc="upper left")
        plots.as_percent(right)

    note = (
        "Left: groups of patients by rising risk, with 95% intervals. On the line, risks are right."
    )
    return Figure("calibration", "Calibration", draw, note, inches=(7.0, 3.3))
