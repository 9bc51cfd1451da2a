"""The triage report's figures."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.evaluate import alerts, calibration
from resus.evaluate.discrimination import Ranking, roc_curve
from resus.report import plots
from resus.report.blocks import Figure
from resus.studies.triage.evaluation import MODEL, Contender, Result, Subgroup, Tested

LINES = ("-", "--", "-.", ":")


def roc(
    tested: Tested, contenders: Mapping[str, Contender], results: Mapping[str, Result]
) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot([0, 1], [0, 1], color=plots.PALE, linewidth=1)
        for place, (name, contender) in enumerate(contenders.items()):
            result, rows = results[name], ~np.isnan(contender.score)
            found, cleared = result.accuracy["sensitivity"], result.accuracy["specificity"]
            if not (result.auroc and found and cleared):
                continue
            false, true = roc_curve(Ranking.of(contender.score[rows], tested.outcome[rows]))
            label, first = f"{name}: {result.auroc.value:.3f}", name == MODEL
            (line,) = axes.plot(
                false,
                true,
                LINES[place % 4],
                label=label,
                lw=2.2 if first else 1.1,
                zorder=2 + first,
            )
            axes.plot(1 - cleared.value, found.value, "o", color=line.get_color(), markersize=5)
        axes.set(xlim=(0, 1), ylim=(0, 1.01), aspect="equal")
        axes.set_xlabel("Alerted among those who did not need critical care")
        axes.set_ylabel("Alerted among those who did (sensitivity)")
        plots.as_percent(axes, "xy")
        axes.legend(title="AUROC", loc="lower left", bbox_to_anchor=(1.03, 0), alignment="left")

    note = "A curve nearer the top left is better. Each dot is that method's own alert rule."
    return Figure("roc", "ROC curves", draw, note, inches=(7.0, 4.2))


def reliability(tested: Tested) -> Figure:
    groups = calibration.risk_groups(tested.risk, tested.outcome)
    predicted = np.array([group.predicted for group in groups])
    value, low, high = np.array([list(g.observed.as_dict().values()) for g in groups]).T

    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2)
        top = 1.05 * max(high.max(), predicted.max())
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


def decision_curves(tested: Tested, contenders: Mapping[str, Contender], highest: float) -> Figure:
    thresholds = np.linspace(highest / 60, highest, 60)
    odds, outcome = thresholds / (1 - thresholds), tested.outcome

    def of_risk(risk: np.ndarray) -> list[float]:
        return [100 * alerts.net_benefit(risk >= t, outcome, t).value for t in thresholds]

    def of_rule(alert: np.ndarray) -> np.ndarray:
        return np.asarray(100 * ((alert & outcome).mean() - odds * (alert & ~outcome).mean()))

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for place, (name, contender) in enumerate(contenders.items()):
            curve = of_risk(contender.score) if place < 2 else of_rule(contender.alert)
            axes.plot(thresholds, curve, LINES[place % 4], label=name, lw=1.1 + (name == MODEL))
        axes.plot(thresholds, of_rule(outcome | True), color=plots.GREY, lw=0.8, label="Alert all")
        axes.axhline(0, color=plots.INK, linewidth=0.8, label="Alert none")
        axes.set(xlim=(0, highest), ylim=(-15 * outcome.mean(), 105 * outcome.mean()))
        axes.set_xlabel("The risk at which you would want an alert")
        axes.set_ylabel("Net benefit per 100 patients")
        plots.as_percent(axes, "x")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))

    note = (
        "Net benefit counts the critical patients found, less the false alerts weighed at the odds "
        "of the chosen risk. The highest line at your own threshold is the best choice. The two "
        "models alert at that risk, and the scores by their fixed rules, with no alert if unknown."
    )
    return Figure("decision_curves", "Decision curves", draw, note)


def by_level(name: str, level: np.ndarray, tested: Tested) -> Figure:
    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2)
        levels = np.arange(1, 6)
        events, others = (
            np.array([(rows & (level == k)).sum() for k in levels])
            for rows in (tested.outcome, ~tested.outcome)
        )
        left.bar(levels, events, color=plots.ORANGE, label="Critical care")
        left.bar(levels, others, bottom=events, color=plots.SKY, label="No critical care")
        left.set(ylabel="Patients", title="Patients at each level")
        left.set_ylim(0, 1.25 * (events + others).max())
        left.legend(loc="upper left")
        right.bar(levels, events / np.maximum(events + others, 1), color=plots.ORANGE)
        right.set(ylabel="Needed critical care", title="Risk at each level")
        plots.as_percent(right)
        for axes in (left, right):
            axes.set(xlabel=f"{name} level (1 is the most urgent)", xticks=levels)

    return Figure(f"by_{name.lower()}", f"Patients by {name} level", draw, inches=(7.0, 2.8))


def subgroup_forest(groups: Mapping[str, Subgroup], overall: Result) -> Figure:
    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2, sharey=True)
        missed = overall.accuracy["under_triage"]
        aurocs = {name: group.auroc for name, group in groups.items()}
        plots.forest(left, aurocs, reference=overall.auroc.value if overall.auroc else None)
        under = {name: group.under_triage for name, group in groups.items()}
        plots.forest(right, under, reference=missed.value if missed else None)
        left.set_xlabel("AUROC")
        right.set_xlabel("Critical patients missed")
        plots.as_percent(right, "x")

    note = "The dashed lines are the figures for all patients."
    return Figure("subgroups", "Subgroups", draw, note, inches=(7.0, 0.8 + 0.21 * len(groups)))
