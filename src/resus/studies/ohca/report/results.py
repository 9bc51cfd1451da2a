"""The sections on what the advice is, what it gains, and whom it moves."""

import numpy as np

from resus.model.compute import compute
from resus.report.baseline import baseline
from resus.report.blocks import Block, Caution, Grid, Section
from resus.report.cells import Cell, count, decimal, percent, points
from resus.studies.ohca.cohort import RECOVERED
from resus.studies.ohca.evaluation.gains import Trial
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL, PROTOCOL
from resus.studies.ohca.report import figures
from resus.studies.ohca.report.run import NAMES, Run
from resus.studies.ohca.report.words import VERDICTS, against_fixed_time, verdict_words
from resus.studies.ohca.timeline import CYCLE_MIN, LEFT, timeline

Row = list[Cell | str]


def sections(run: Run) -> list[Section]:
    return [
        Section("The protocol", _protocol(run)),
        Section("Gains over usual care", _gains(run)),
        Section("Who would be moved, and at what cost", _moved(run)),
    ]


def _protocol(run: Run) -> list[Block]:
    trial, frame = run.trials[PROTOCOL], run.evaluation.frame
    position = compute(run.model.parts["protocol_row"], frame)[:, 0]
    course, rows = timeline(frame), list[Row]()
    for number, row in enumerate(run.model.facts["protocol"]):
        minutes, inside = row["leave_at_min"], position == number
        left_min = course.minute[inside & (course.ending == LEFT)]
        rows.append(
            [
                str(number + 1),
                row["words"],
                "Crew's choice" if minutes is None else Cell(f"{minutes} min", minutes),
                count(inside.sum(), len(inside)),
                "" if minutes is None else count((np.abs(left_min - minutes) <= 1).sum()),
            ]
        )
    note = (
        "Use the first row whose conditions all hold. An unknown answer meets no condition. "
        "Minutes run from the start of EMS resuscitation to departure, so allow for carrying the "
        "patient out. The last column counts departures under CPR within a minute of that time."
    )
    headers = ["Row", "Patient", "Leave by", "Patients", "Crews who left then"]
    blocks: list[Block] = [
        "For adults in cardiac arrest of a medical cause. It gives the longest time on scene if "
        "there is no return of spontaneous circulation (ROSC). ROSC ends the advice. It never "
        "advises stopping resuscitation.",
        Grid("protocol", "When to leave if there is no ROSC", headers, rows, note),
        f"Against usual care: {verdict_words(trial)}."
        + (
            " That figure is for protocols drawn up in the same way without the patient being "
            "scored. Their rows can differ from these, which used every patient."
            if run.is_cross_fitted
            else ""
        ),
    ]
    if trial.verdict != "benefit":
        blocks.insert(0, Caution("This protocol has shown no benefit. Its rows may be chance."))
    return blocks


def _gains(run: Run) -> list[Block]:
    evaluation = run.evaluation
    outcomes = list(evaluation.scores.doubly_robust)
    recovery = ["Gain in good recovery"] * (RECOVERED in outcomes)

    def row(label: str, trial: Trial) -> Row:
        gains = [points(trial.gain(outcome)) for outcome in outcomes]
        return [label, percent(trial.value()), *gains]

    headers = ["Survival", "Gain in survival", *recovery]
    usual: Row = ["Usual care", percent(evaluation.observed()), *[""] * (len(outcomes) + 1)]
    rows = [
        [*row(NAMES[name], trial), VERDICTS[trial.verdict]] for name, trial in run.trials.items()
    ]
    note = "Gains are in percentage points, paired with usual care in the same patients."
    if recovery:
        note += f" Good recovery under usual care is {percent(evaluation.observed(RECOVERED))}."
    fixed = [
        [*row(f"{minutes} min", trial), decimal(trial.overlap.effective_patients, 0)]
        for minutes, trial in run.checks.fixed_times.items()
    ]
    return [
        Grid(
            "gains", "Each policy against usual care", ["Policy", *headers, "Verdict"],
            [usual, *rows], f"{note} The fixed time was chosen without the patients scored.",
        ),
        against_fixed_time(run),
        *([figures.fixed_times(run)] if run.trials[FULL].shortfall is None else []),
        Grid(
            "fixed_times", "One time for everyone", ["Leave at", *headers, "Effective sample"],
            fixed,
            "Not estimable where crews too seldom leave at that time. The intervals make no "
            "allowance for looking at many times, so the highest row flatters itself.",
        ),
    ]  # fmt: skip


def _moved(run: Run) -> list[Block]:
    trial, scores, frame = run.trials[FULL], run.evaluation.scores, run.evaluation.frame
    shift_min = trial.leave_at_min - scores.usual_min
    groups = {
        "Leave earlier": shift_min < -CYCLE_MIN,
        "About the same": np.abs(shift_min) <= CYCLE_MIN,
        "Stay longer": shift_min > CYCLE_MIN,
        "No advice": ~trial.advised,
    }
    rows: list[Row] = []
    for label, inside in groups.items():
        if inside.any():
            advised, usual = (
                decimal(float(np.median(minutes[inside])), 0) if label != "No advice" else ""
                for minutes in (trial.leave_at_min, scores.usual_min)
            )
            gain = run.evaluation.among(inside).of(FULL).gain()
            shown = "" if label == "No advice" else points(gain)
            rows.append([label, count(inside.sum(), len(inside)), usual, advised, shown])
    headers = ["Advice", "Patients", "Usual time, min", "Advised time, min", "Gain in survival"]
    note = (
        "Medians. The usual time is when crews leave, on average, with such a patient and no ROSC. "
        f"About the same is within {CYCLE_MIN} minutes of it. The gain is within the group."
    )
    described = {name: frame.filter(own) for name, own in groups.items() if own.mean() >= 0.01}
    blocks: list[Block] = [Grid("moved", "Who would leave earlier or later", headers, rows, note)]
    if trial.advised.any():
        title = "The patients in each group"
        blocks += [
            figures.advice(run),
            baseline("moved_patients", title, described, run.plan.predictors, compare=False),
        ]
    return [*blocks, _costs(run)]


def _costs(run: Run) -> Grid:
    scores, rows = run.evaluation.scores, list[Row]()
    for name in (FULL, PROTOCOL, BEST_FIXED):
        trial = run.trials[name]
        minutes = float(trial.pick(scores.extra_scene_min, 0).mean())
        transports = float(trial.pick(scores.extra_transport, 0).mean())
        amounts = ((minutes, 1), (1000 * minutes / 60, 0), (1000 * transports, 0))
        shown = [decimal(None if trial.shortfall else a, d, signed=True) for a, d in amounts]
        rows.append([NAMES[name], *shown])
    return Grid(
        "costs", "The change from usual care",
        ["Policy", "Minutes on scene, per arrest", "Hours on scene, per 1,000",
         "Transports under CPR, per 1,000"],
        rows, "From the fitted models, with no interval. Time on scene after ROSC is not counted.",
    )  # fmt: skip
