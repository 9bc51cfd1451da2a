"""Tables of the patients: who they were, how their arrests ended, and whom a rule would flag."""

from itertools import pairwise

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.clinical.termination import FUTILE_SURVIVAL
from resus.evaluate import groups
from resus.evaluate.estimate import exact_interval, proportion
from resus.evaluate.small_counts import any_small
from resus.report.baseline import baseline
from resus.report.blocks import Grid, TableFigure
from resus.report.cells import Cell, Row, count, decimal, figures_in, percent, share
from resus.report.plots import BLUE, ORANGE, as_percent, mark_hidden
from resus.report.who import who
from resus.studies.ohca.comparison import OhcaComparison
from resus.studies.ohca.description import COMPARATOR
from resus.studies.ohca.result import OhcaResult
from resus.studies.ohca.termination import TerminationAudit
from resus.studies.ohca.timeline import (
    CYCLE_MIN,
    HORIZON_MIN,
    LEFT,
    RESUSCITATION_MIN,
    ROSC,
    TERMINATED,
    TIMES_MIN,
    Timeline,
    timeline,
)

# A rate from fewer patients is noise.
FEWEST_FOR_A_RATE = 20
_FEWEST_DESCRIBED = 50
_BEYOND_MIN = HORIZON_MIN + CYCLE_MIN
_DERIVED = {
    "rosc_on_scene": pl.col("rosc_min").is_not_null(),
    "resuscitation_min": RESUSCITATION_MIN,
}
# Empty where the event did not happen, which a table of patients would show as unknown.
_TIMES_OF_EVENTS = ("rosc_min", "ecpr_min", "pci_min")
# From Table 1 of the paper. Its crews transport every patient on whom they attempt resuscitation.
_IN_KOREA = {
    "good_neuro": ("Good neurological recovery", percent(0.050)),
    "shockable": ("Shockable rhythm", percent(0.170)),
    "rosc_on_scene": ("ROSC on scene", percent(0.094)),
    "terminated": ("Terminated in the field", percent(0.0)),
    "ecpr_district": ("In an ECPR district", percent(0.522)),
    "ecpr": ("Had ECPR", percent(0.006)),
    "response_min": ("Response time, median min", decimal(7, 0)),
    "resuscitation_min": ("To ROSC or departure, median min", decimal(13, 0)),
    "transport_min": ("Transport time, median min", decimal(6, 0)),
}


def by_outcome(result: OhcaResult | OhcaComparison) -> Grid:
    roles = ("predictor", "course", "description")
    columns = [
        c for c in result.table.columns if c.role in roles and c.name not in _TIMES_OF_EVENTS
    ]
    frame = result.evaluated.with_columns(**_DERIVED)
    outcomes = {"Survived": frame.filter(survived=True), "Died": frame.filter(survived=False)}
    return baseline("patients", outcomes, columns, compare=False)


def by_advice(result: OhcaResult) -> Grid | None:
    """None with fewer than two groups that are large enough to describe."""
    frame = result.evaluated
    described = {
        label: frame.filter(group.members)
        for label, group in result.moved.items()
        if group.members.sum() >= max(frame.height / 100, _FEWEST_DESCRIBED)
    }
    if len(described) < 2:
        return None
    return baseline("moved_patients", described, result.plan.predictors, compare=False)


def system(result: OhcaResult) -> Grid:
    """Beside the paper's registry, where the model was learned by the paper's method."""
    frame = result.evaluated.with_columns(**_DERIVED)

    def here(values: pl.Series) -> Cell | str:
        if not values.count():
            return "not recorded"
        if values.dtype == pl.Boolean:
            return share(who(frame, values), who(frame, values.is_not_null()))
        return decimal(values.quantile(0.5, "linear"), 0).revealing(values.count())

    rows: list[Row] = [
        ["Patients", count(who(frame)), decimal(73_905, 0)],
        ["Survived to discharge", percent(result.usual_care), percent(0.095)],
    ]
    rows += [[label, here(frame[name]), there] for name, (label, there) in _IN_KOREA.items()]
    if (utstein := groups.holds(frame, COMPARATOR)).any():
        group, lived = who(frame, utstein), who(frame, utstein & frame["survived"].to_numpy())
        rows.append(["Utstein comparator group", count(group, who(frame)), "not given"])
        rows.append(["  survived to discharge", share(lived, group), "not given"])
    headers = ["", "These patients", "The paper's Korean registry"]
    shown = len(headers) if result.model.method == "paper" else -1
    return Grid("system", headers[:shown], [row[:shown] for row in rows])


def by_cycle(frame: pl.DataFrame, min_count: int) -> Grid:
    course, survived = timeline(frame, CYCLE_MIN), frame["survived"].to_numpy()
    terminates = (course.ending == TERMINATED).any()
    rows: list[Row] = []
    for start, stop in pairwise([*_row_starts(course, min_count), np.inf]):
        now, last = (course.minute >= start) & (course.minute < stop), stop - CYCLE_MIN
        label = f"{start}" + ("" if last == start else " on" if last == np.inf else f" to {last}")
        row: Row = [label, count(who(frame, course.minute >= start))]
        for ending in (ROSC, LEFT):
            ended = now & (course.ending == ending)
            row += [
                count(who(frame, ended)),
                count(who(frame, ended & survived), who(frame, ended)),
            ]
        if terminates:
            row.append(count(who(frame, now & (course.ending == TERMINATED))))
        rows.append(row)
    headers = ["Minute", "Still in arrest", "ROSC", "Survived ROSC", "Left under CPR"]
    headers += ["Survived transport", "Terminated"] if terminates else ["Survived transport"]
    return Grid("by_cycle", headers, rows)


def _row_starts(course: Timeline, min_count: int) -> list[int]:
    """Pooling keeps more of a small registry than hiding would."""
    starts = [0]
    for minute in range(CYCLE_MIN, _BEYOND_MIN + 1, CYCLE_MIN):
        later = course.minute >= minute
        sides = (later, ~later & (course.minute >= starts[-1]))
        counts = [n for side in sides for n in np.bincount(course.ending[side])]
        if later.any() and not any_small(*counts, min_count=min_count):
            starts.append(minute)
    return starts


def course_figure(frame: pl.DataFrame, min_count: int) -> TableFigure:
    """Of the table `by_cycle`, without its last row, which has no end."""
    starts = np.array(_row_starts(timeline(frame, CYCLE_MIN), min_count))
    cycles = np.diff(starts) / CYCLE_MIN
    minutes = starts[:-1] + (cycles - 1) * CYCLE_MIN / 2
    series = {"Left under CPR": (4, BLUE, "o", -0.4), "ROSC on scene": (2, ORANGE, "s", 0.4)}

    def draw(canvas: Canvas, table: Grid) -> None:
        rows = table.rows[:-1]
        numbers, rates = canvas.subplots(1, 2, sharex=True)
        for label, (column, colour, marker, shift) in series.items():
            patients, survivors = (figures_in(rows, c, "count") for c in (column, column + 1))
            numbers.bar(minutes + shift, np.nan_to_num(patients / cycles), 0.8, color=colour)
            mark_hidden(numbers, (minutes + shift)[np.isnan(patients)])
            rate = survivors / np.where(patients >= FEWEST_FOR_A_RATE, patients, np.nan)
            rates.plot(minutes, rate, marker=marker, markersize=3.5, color=colour, label=label)
        numbers.set(title="Patients in a cycle", xlabel="Minutes", xticks=TIMES_MIN[::2])
        rates.set(title="Survival", xlabel="Minutes", ylim=(0, 1))
        as_percent(rates)
        canvas.legend(loc="outside lower center", ncols=2)

    return TableFigure("course", "by_cycle", draw, (7, 3))


def flagged_survivors(audit: TerminationAudit, min_count: int) -> Grid:
    frame = audit.patients
    survived, rows = frame["survived"].to_numpy(), list[Row]()
    for name, flagged in audit.flags.items():
        everyone, lived = who(frame, flagged), who(frame, flagged & survived)
        row: Row = [name, count(everyone), "", ""]
        if total := int(everyone):
            # The limit for the most that a small count could be gives no count away.
            is_small = any_small(lived, min_count=min_count)
            at_most = min(total, min_count - 1) if is_small else int(lived)
            limit = percent(exact_interval(at_most, total).high, 2).revealing(everyone)
            behind = () if is_small else (lived, everyone - lived)
            row[2:] = count(lived, everyone), limit.revealing(*behind)
        rows.append([*row, audit.conclusions[name]])
    return Grid(
        "termination_survivors",
        ["Rule", "Flagged", "Survived", "Upper limit", f"Under {FUTILE_SURVIVAL:.0%}?"],
        rows,
    )


def rule_accuracy(audit: TerminationAudit) -> Grid:
    frame = audit.patients
    survived, rows = frame["survived"].to_numpy(), list[Row]()
    for name, flagged in audit.flags.items():
        shares = (
            (flagged, ~survived),
            (~flagged, survived),
            (~flagged, survived & audit.transported),
            (~survived, flagged),
            (survived, ~flagged),
        )
        row: Row = [name]
        for holds, among in shares:
            part, whole = who(frame, holds & among), who(frame, among)
            row.append(decimal(proportion(int(part), int(whole))).revealing(part, whole - part))
        rows.append(row)
    return Grid(
        "termination_accuracy",
        ["Rule", "Sensitivity", "Specificity", "Specificity, without ROSC", "PPV", "NPV"],
        rows,
    )
