"""The same analysis with a marker that nobody sets as the action."""

from typing import Any

from resus.report import cells
from resus.report.blocks import Caution, Grid, Section
from resus.report.cells import Cell
from resus.studies.tbi.evaluation.chart import Chart
from resus.studies.tbi.evaluation.estimator import unadjusted
from resus.studies.tbi.evaluation.gains import Evaluation
from resus.studies.tbi.recommended.analysis import analyse
from resus.studies.tbi.report.words import NOT_TREATMENTS
from resus.studies.tbi.vitals import Vital, marker
from resus.tables.table import Table

# No brain-injury protocol sets a target for these. The first that is recorded often is used.
MARKERS = ("heart_rate", "resp_rate", "wbc", "lactate", "creatinine", "bun", "sofa", "gcs")
MARKER_READINGS_PER_PATIENT = 2


def marker_section(table: Table, evaluation: Evaluation) -> tuple[Section, dict[str, Any] | None]:
    title, stays = "A marker can mimic an effect", evaluation.chart.stays
    vital = _marker(table, evaluation.chart)
    mimic = None if vital is None else analyse(evaluation.chart, [vital], compare=False).evaluation
    if vital is None or mimic is None or mimic.shortfall:
        lacking = (
            "These data record no marker, such as the pulse, often enough to repeat the analysis "
            "with it in place of temperature and MAP."
        )
        return Section(title, [Caution(NOT_TREATMENTS), lacking]), None

    (shift,), gain = mimic.shifts, mimic.gain()
    crude = unadjusted(stays, shift)
    rows: list[list[Cell | str]] = [
        [part.vital.label, cells.points(unadjusted(stays, part)),
         cells.points(evaluation.gain(only=part))]
        for part in evaluation.shifts
    ]  # fmt: skip
    rows.append([f"{vital.label} (the marker)", cells.points(crude), cells.points(gain)])
    reading = (
        "The marker shows a gain even after adjustment. That may be chance, or the chart may lack "
        "something that drives both the vital signs and death. The gain above could arise in the "
        "same way."
        if mimic.verdict == "association"
        else "After adjustment the marker shows no clear gain. That is some comfort, and no proof."
    )
    words = (
        f"The same analysis was run with a marker that nobody sets ({vital.label.lower()}) "
        f"as the action, to show what a mere sign of illness can do. {reading} This "
        "illustration never changes the verdict."
    )
    grid = Grid(
        "marker",
        "The same analysis with a marker as the action",
        ["Action", "Unadjusted: inside the band minus outside", "Adjusted: odds doubled"],
        rows,
        "Percentage points of survival. The first column compares readings as they stand, and the "
        "second is this report's gain, so they differ in scale as well as in bias.",
    )
    facts = {
        "column": vital.column,
        "label": vital.label,
        "gain": gain,
        "unadjusted": crude,
        "verdict": mimic.verdict,
    }
    return Section(title, [Caution(NOT_TREATMENTS), words, grid]), facts


def _marker(table: Table, chart: Chart) -> Vital | None:
    declared = {column.name: column for column in table.predictors}
    for name in filter(declared.__contains__, MARKERS):
        enough = MARKER_READINGS_PER_PATIENT * chart.stays.patients
        if len(chart.stays.measured_next(name)) >= enough and (
            vital := marker(declared[name], chart.stays.values(name))
        ):
            return vital
    return None
