"""The section that describes the patients, and how their arrests ended."""

from itertools import pairwise

import numpy as np
import polars as pl

from resus.report.baseline import baseline
from resus.report.blocks import Grid, Section
from resus.report.cells import Cell, count
from resus.studies.ohca.report import figures
from resus.studies.ohca.report.run import Run
from resus.studies.ohca.timeline import (
    CYCLE_MIN,
    HORIZON_MIN,
    LEFT,
    ROSC,
    TERMINATED,
    Timeline,
    timeline,
)

# Empty where the event did not happen, which a table of patients would show as unknown.
_TIMES_OF_EVENTS = ("rosc_min", "ecpr_min", "pci_min")


def section(run: Run) -> Section:
    frame, roles = run.evaluation.frame, ("predictor", "course", "description")
    columns = [c for c in run.table.columns if c.role in roles and c.name not in _TIMES_OF_EVENTS]
    frame = frame.with_columns(rosc_on_scene=pl.col("rosc_min").is_not_null())
    groups = {"Survived": frame.filter(survived=True), "Died": frame.filter(survived=False)}
    min_count = run.table.settings.report.min_count
    return Section(
        "The patients",
        [
            baseline("patients", "The patients evaluated", groups, columns, compare=False),
            "Long scenes look deadly in any registry, because a patient whose heart restarts "
            "leaves sooner. The raw rates below therefore say nothing on when to leave. The "
            "evaluation compares only patients who are still in arrest at the same minute.",
            figures.course(frame, min_count),
            by_cycle(frame, min_count),
        ],
    )


def by_cycle(frame: pl.DataFrame, min_count: int) -> Grid:
    course, survived = timeline(frame, CYCLE_MIN), frame["survived"].to_numpy()
    terminates = bool((course.ending == TERMINATED).any())
    rows: list[list[Cell | str]] = []
    for start, stop in pairwise([*_row_starts(course, min_count), np.inf]):
        now = (course.minute >= start) & (course.minute < stop)
        last = stop - CYCLE_MIN
        label = f"{start}" + ("" if last == start else " on" if last == np.inf else f" to {last}")
        row: list[Cell | str] = [label, count((course.minute >= start).sum())]
        for ending in (ROSC, LEFT):
            ended = now & (course.ending == ending)
            row += [count(ended.sum()), count(survived[ended].sum(), ended.sum())]
        rows.append(row + [count((now & (course.ending == TERMINATED)).sum())] * terminates)
    headers = ["Minute", "Still in arrest", "ROSC", "Survived ROSC", "Left under CPR"]
    headers += ["Survived transport"] + ["Terminated"] * terminates
    note = (
        "A ROSC counts at the decision that it precedes, and a departure at the nearest. Cycles "
        f"are pooled where under {min_count} arrests ended in one way."
    )
    return Grid("by_cycle", "How the arrests ended, cycle by cycle", headers, rows, note)


def _row_starts(course: Timeline, min_count: int) -> list[int]:
    """Hiding a small count would not do: the fall in those still in arrest gives it away."""
    starts = [0]
    for minute in range(CYCLE_MIN, HORIZON_MIN + 2 * CYCLE_MIN, CYCLE_MIN):
        later = course.minute >= minute
        sides = (later, ~later & (course.minute >= starts[-1]))
        if all(not 0 < n < min_count for side in sides for n in np.bincount(course.ending[side])):
            starts.append(minute)
    return starts
