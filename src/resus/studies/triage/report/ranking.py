"""How well the model and its comparators rank patients."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.evaluate.discrimination import Ranking, roc_curve
from resus.evaluate.estimate import Interval
from resus.report import plots
from resus.report.blocks import Block, Figure, Grid, Section
from resus.report.cells import Row, decimal, p_value
from resus.report.plots import LINES
from resus.studies.triage.evaluation import MODEL, Contender, Result, Tested


def section(
    tested: Tested,
    contenders: Mapping[str, Contender],
    results: Mapping[str, Result],
    auprc: Interval | None,
    min_count: int,
) -> Section:
    rows: list[Row] = [
        [
            name, decimal(result.patients, 0), decimal(result.events, 0), decimal(result.auroc),
            "" if name == MODEL else decimal(result.model_lead, signed=True),
            p_value(result.model_lead.p_value if result.model_lead else None),
        ]
        for name, result in results.items()
    ]  # fmt: skip
    note = "Each lead is paired, on the patients in that row."
    if partial := [
        f"{name.split()[0]} " + (f"{n:,}" if n >= min_count else f"under {min_count}")
        for name, result in results.items()
        if (n := result.partial_for)
    ]:
        note += (
            " A partial score adds up only the items that were recorded, so it understates the "
            f"full score. Patients with an item missing: {', '.join(partial)}."
        )
    headers = ["Method", "Patients", "Critical", "AUROC", "This model's lead", "p"]
    blocks: list[Block] = [
        "AUROC is the chance that a patient who needed critical care is ranked above one who did "
        "not: 0.5 is a coin toss and 1 is perfect. The area under the precision-recall curve "
        f"(AUPRC) is {decimal(auprc)}; guessing gives {tested.outcome.mean():.3f}.",
        Grid("comparison", "The model and its comparators", headers, rows, note),
    ]
    if results[MODEL].auroc:
        blocks.append(_figure(tested, contenders, results))
    return Section("How well it ranks patients", blocks)


def _figure(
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
