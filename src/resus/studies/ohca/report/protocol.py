"""The protocol to sign, and whom it is for."""

from resus.model.compute import compute
from resus.report.blocks import Block, Caution, Grid, Section
from resus.report.cells import Cell, Row, count
from resus.report.who import who
from resus.studies.ohca.recommended.advice import PROTOCOL
from resus.studies.ohca.report.run import Run
from resus.studies.ohca.report.words import of_trial
from resus.studies.ohca.timeline import timeline


def section(run: Run) -> Section:
    trial, limits = run.trials[PROTOCOL], run.plan.limits
    scope = (
        "For adults in cardiac arrest of a medical cause, before transport, with no "
        "do-not-resuscitate order. It gives the longest time on scene if there is no return of "
        f"spontaneous circulation (ROSC), within your limits of {limits.min_scene_min} to "
        f"{limits.max_scene_min} minutes. ROSC ends the advice. It never advises stopping "
        "resuscitation. It knows nothing of pregnancy, hypothermia or any other exception that "
        "is not listed under “Exclusions and data quality”."
    )
    result = f"Against usual care: {of_trial(trial)}."
    if run.is_cross_fitted and trial.shortfall is None:
        result += (
            " That figure is for protocols drawn up in the same way without the patient being "
            "scored. Their rows can differ from these, which used every patient."
        )
    blocks: list[Block] = [scope, _rows(run), result]
    if trial.verdict != "benefit":
        blocks.insert(0, Caution("This protocol has shown no benefit. Its rows may be chance."))
    return Section("The protocol", blocks)


def _rows(run: Run) -> Grid:
    frame = run.evaluation.frame
    position, course = compute(run.model.parts["protocol_row"], frame)[:, 0], timeline(frame)
    rows: list[Row] = []
    for number, row in enumerate(run.model.facts["protocol"]):
        minutes, inside = row["leave_at_min"], position == number
        patients = count(who(frame, inside), who(frame))
        if minutes is None:
            rows.append([str(number + 1), row["words"], "Crew's choice", patients, ""])
            continue
        left_then = count(who(frame, inside & course.left_at_about(minutes)))
        leave_by = Cell(f"{minutes} min", minutes)
        rows.append([str(number + 1), row["words"], leave_by, patients, left_then])
    note = (
        "Use the first row whose conditions all hold. An unknown answer meets no condition. "
        "Minutes run from the start of EMS resuscitation to departure, so allow for carrying the "
        "patient out. The last column is the evidence for each row: its departures under CPR "
        "within a minute of that time."
    )
    headers = ["Row", "Patient", "Leave by", "Patients", "Crews who left then"]
    return Grid("protocol", "When to leave if there is no ROSC", headers, rows, note)
