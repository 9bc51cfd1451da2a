"""The outcome and the alerts at each recorded triage level."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.report import plots
from resus.report.blocks import Block, Figure, Grid, Section
from resus.report.cells import Row, count, figures_in, share
from resus.report.who import who
from resus.studies.triage.evaluation import TRIAGE_LEVELS, Tested


def sections(tested: Tested) -> list[Section]:
    frame = tested.frame
    blocks: list[Block] = []
    for column, name in TRIAGE_LEVELS.items():
        level = frame[column].to_numpy()
        rows: list[Row] = []
        for value in np.unique(level[~np.isnan(level)]):
            patients, events, alerted = (
                who(frame, (level == value) & also) for also in (True, tested.outcome, tested.alert)
            )
            rows.append(
                [f"{value:.0f}", count(patients), count(events).revealing(patients - events),
                 share(events, patients), share(alerted, patients)]
            )  # fmt: skip
        if rows:
            headers = ["Level", "Patients", "Critical", "Share critical", "Alerted by the model"]
            title, figure = f"Outcome by {name} level", partial(_figure, name)
            blocks.append(Grid(f"by_{column}", title, headers, rows, drawn=figure))
    words = (
        "Staff see what the model cannot, so it must never lower their level. The methods named "
        "“Model with” a scale, above, alert for levels 1 and 2 whatever the model says."
    )
    return [Section("The recorded triage level", [words, *blocks])] if blocks else []


def _figure(name: str, table: Grid) -> Figure:
    levels = np.array([int(str(row[0])) for row in table.rows])
    patients, events = (figures_in(table.rows, column) for column in (1, 2))
    value, low, high = (figures_in(table.rows, 3, key) for key in ("value", "low", "high"))

    def draw(canvas: Canvas) -> None:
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
            axes.set(xlabel=f"{name} level (1 is the most urgent)", xticks=range(1, 6))
        canvas.legend(loc="outside lower center", ncols=2)

    note = "With 95% intervals, from the table below. A cross marks a hidden count."
    return Figure(f"by_{name.lower()}", f"Patients by {name} level", draw, note, (7.0, 3.0))
