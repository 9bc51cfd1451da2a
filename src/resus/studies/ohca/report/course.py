"""How the arrests ended, cycle by cycle."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.report.blocks import Block, Figure, Grid
from resus.report.cells import Row, count, figures_in
from resus.report.plots import BLUE, ORANGE, as_percent
from resus.report.who import who
from resus.studies.ohca.timeline import (
    CYCLE_MIN,
    HORIZON_MIN,
    LEFT,
    ROSC,
    TERMINATED,
    TIMES_MIN,
    timeline,
)

# A rate from fewer patients is noise.
_FEWEST_FOR_A_RATE = 20
_BEYOND_MIN = HORIZON_MIN + CYCLE_MIN


def course_blocks(frame: pl.DataFrame) -> list[Block]:
    course, survived = timeline(frame, CYCLE_MIN), frame["survived"].to_numpy()
    terminates = bool((course.ending == TERMINATED).any())
    minute, rows = np.minimum(course.minute, _BEYOND_MIN), list[Row]()
    for now in range(0, int(minute.max()) + 1, CYCLE_MIN):
        row: Row = [f"{now}{' on' * (now == _BEYOND_MIN)}", count(who(frame, minute >= now))]
        for ending in (ROSC, LEFT):
            ended = (minute == now) & (course.ending == ending)
            row += [
                count(who(frame, ended)),
                count(who(frame, ended & survived), who(frame, ended)),
            ]
        if terminates:
            row.append(count(who(frame, (minute == now) & (course.ending == TERMINATED))))
        rows.append(row)
    headers = ["Minute", "Still in arrest", "ROSC", "Survived ROSC", "Left under CPR"]
    headers += ["Survived transport"] + ["Terminated"] * terminates
    note = "A ROSC counts at the decision that it precedes, and a departure at the nearest."
    return [
        "Long scenes look deadly in any registry, because a patient whose heart restarts leaves "
        "sooner. The raw rates below therefore say nothing on when to leave. The evaluation "
        "compares only patients who are still in arrest at the same minute.",
        Grid("by_cycle", "How the arrests ended, cycle by cycle", headers, rows, note, _figure),
    ]


def _figure(table: Grid) -> Figure:
    rows = table.rows[: len(TIMES_MIN)]
    minutes = TIMES_MIN[: len(rows)]
    series = {"Left under CPR": (4, BLUE, "o", -0.4), "ROSC on scene": (2, ORANGE, "s", 0.4)}

    def draw(canvas: Canvas) -> None:
        numbers, rates = canvas.subplots(1, 2, sharex=True)
        for label, (column, colour, marker, shift) in series.items():
            patients, survivors = (figures_in(rows, c, "count") for c in (column, column + 1))
            numbers.bar(minutes + shift, np.nan_to_num(patients), 0.8, color=colour)
            rate = survivors / np.where(patients >= _FEWEST_FOR_A_RATE, patients, np.nan)
            rates.plot(minutes, rate, marker=marker, markersize=3.5, color=colour, label=label)
        numbers.set(title="Patients", xlabel="Minutes", xticks=TIMES_MIN[::2])
        rates.set(title="Survival", xlabel="Minutes", ylim=(0, 1))
        as_percent(rates)
        canvas.legend(loc="outside lower center", ncols=2)

    note = (
        f"Unadjusted, from the table below, less what it hides. A rate needs {_FEWEST_FOR_A_RATE} "
        "patients."
    )
    return Figure("course", "ROSC, departure and survival, by time on scene", draw, note, (7, 3))
