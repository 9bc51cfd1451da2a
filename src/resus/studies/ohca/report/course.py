"""How the arrests ended, cycle by cycle."""

from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.arrays import Ints
from resus.report.blocks import Block, Figure, Grid
from resus.report.cells import Row, count, figures_in
from resus.report.plots import BLUE, ORANGE, as_percent, mark_hidden
from resus.report.who import who
from resus.studies.ohca.timeline import (
    CYCLE_MIN,
    HORIZON_MIN,
    LEFT,
    ROSC,
    TERMINATED,
    TIMES_MIN,
    Timeline,
    timeline,
)

# A rate from fewer patients is noise.
_FEWEST_FOR_A_RATE = 20
_BEYOND_MIN = HORIZON_MIN + CYCLE_MIN


def course_blocks(frame: pl.DataFrame, min_count: int) -> list[Block]:
    course, survived = timeline(frame, CYCLE_MIN), frame["survived"].to_numpy()
    terminates, starts = bool((course.ending == TERMINATED).any()), _row_starts(course, min_count)
    rows: list[Row] = []
    for start, stop in pairwise([*starts, np.inf]):
        now, last = (course.minute >= start) & (course.minute < stop), stop - CYCLE_MIN
        label = f"{start}" + ("" if last == start else " on" if last == np.inf else f" to {last}")
        row: Row = [label, count(who(frame, course.minute >= start))]
        for ending in (ROSC, LEFT):
            ended = now & (course.ending == ending)
            row += [
                count(who(frame, ended)),
                count(who(frame, ended & survived), who(frame, ended)),
            ]
        rows.append(row + [count(who(frame, now & (course.ending == TERMINATED)))] * terminates)
    headers = ["Minute", "Still in arrest", "ROSC", "Survived ROSC", "Left under CPR"]
    headers += ["Survived transport"] + ["Terminated"] * terminates
    note = (
        "A ROSC counts at the decision that it precedes, and a departure at the nearest. Cycles "
        f"are pooled where under {min_count} arrests ended in one way."
    )
    figure = partial(_figure, np.array(starts)) if len(starts) > 2 else None
    return [
        "Long scenes look deadly in any registry, because a patient whose heart restarts leaves "
        "sooner. The raw rates below therefore say nothing on when to leave. The evaluation "
        "compares only patients who are still in arrest at the same minute.",
        Grid("by_cycle", "How the arrests ended, cycle by cycle", headers, rows, note, figure),
    ]


def _row_starts(course: Timeline, min_count: int) -> list[int]:
    """Pooling keeps more of a small registry than hiding would."""
    starts = [0]
    for minute in range(CYCLE_MIN, _BEYOND_MIN + 1, CYCLE_MIN):
        later = course.minute >= minute
        sides = (later, ~later & (course.minute >= starts[-1]))
        counts = [n for side in sides for n in np.bincount(course.ending[side])]
        if later.any() and all(not 0 < n < min_count for n in counts):
            starts.append(minute)
    return starts


def _figure(starts: Ints, table: Grid) -> Figure:
    """Without the last row, which has no end."""
    rows, cycles = table.rows[:-1], np.diff(starts) / CYCLE_MIN
    minutes = starts[:-1] + (cycles - 1) * CYCLE_MIN / 2
    series = {"Left under CPR": (4, BLUE, "o", -0.4), "ROSC on scene": (2, ORANGE, "s", 0.4)}

    def draw(canvas: Canvas) -> None:
        numbers, rates = canvas.subplots(1, 2, sharex=True)
        for label, (column, colour, marker, shift) in series.items():
            patients, survivors = (figures_in(rows, c, "count") for c in (column, column + 1))
            numbers.bar(minutes + shift, np.nan_to_num(patients / cycles), 0.8, color=colour)
            mark_hidden(numbers, (minutes + shift)[np.isnan(patients)])
            rate = survivors / np.where(patients >= _FEWEST_FOR_A_RATE, patients, np.nan)
            rates.plot(minutes, rate, marker=marker, markersize=3.5, color=colour, label=label)
        numbers.set(title="Patients in a cycle", xlabel="Minutes", xticks=TIMES_MIN[::2])
        rates.set(title="Survival", xlabel="Minutes", ylim=(0, 1))
        as_percent(rates)
        canvas.legend(loc="outside lower center", ncols=2)

    note = (
        "Unadjusted, from the table below, with pooled cycles at their middle. A cross is a hidden "
        f"count. A rate needs {_FEWEST_FOR_A_RATE} patients."
    )
    return Figure("course", "ROSC, departure and survival, by time on scene", draw, note, (7, 3))
