"""The tables of the policies: their gains, their costs, and the data that support them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.evaluate import groups
from resus.report.blocks import Grid
from resus.report.cells import Cell, Row, count, decimal, percent, points, share
from resus.report.policy.exhibits import overlap_shown
from resus.report.who import who
from resus.studies.ohca.evaluation.costs import SceneCosts
from resus.studies.ohca.evaluation.gains import PolicyEstimate
from resus.studies.ohca.evaluation.who_changes import NO_ADVICE
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL, PROTOCOL
from resus.studies.ohca.report.gains import (
    gain_cells,
    gain_headers,
    gains_table,
    survival_and_gains,
)
from resus.studies.ohca.result import OhcaResult
from resus.studies.ohca.timeline import timeline

NAMES = {
    FULL: "Individual advice",
    PROTOCOL: "Protocol",
    BEST_FIXED: "Fixed time chosen in training",
}
INDIVIDUAL = (FULL, PROTOCOL)
IN_ECPR_DISTRICT = pl.col("ecpr_district").fill_null(False)

_HEADLINE, _PAPERS_OWN = "Doubly robust (sets the verdict)", "The paper's own estimator"
_RELIES_ON = {
    _HEADLINE: "Either the propensity model or the outcome models",
    "Weighted importance sampling": "The propensity model",
    "Fitted Q-evaluation": "Linear outcome models, cycle by cycle",
    _PAPERS_OWN: "Its networks; their error is left out of the interval",
}
_SWAPPED = {
    "sex": "The other sex",
    "urban": "Urban for rural, or the reverse",
    "ecpr_district": "An ECPR district for another, or the reverse",
    "site": "An average site",
}
_FACTORS = {
    "Sex": groups.SEX,
    "Region": groups.yes_no("urban", "Urban", "Rural"),
    "Rhythm and district": {
        "Shockable, ECPR district": pl.col("shockable") & IN_ECPR_DISTRICT,
        "Shockable, no known ECPR": pl.col("shockable") & ~IN_ECPR_DISTRICT,
        "Not shockable": ~pl.col("shockable"),
    },
}


def protocol(result: OhcaResult) -> Grid:
    frame, course = result.evaluated, timeline(result.evaluated)
    rows: list[Row] = []
    for number, row in enumerate(result.facts.protocol):
        minutes, inside = row.leave_at_min, result.protocol_row == number
        patients = count(who(frame, inside), who(frame))
        if minutes is None:
            rows.append([str(number + 1), row.words, "", "Local protocol", patients, ""])
            continue
        left_then = count(who(frame, inside & course.left_at_about(minutes)))
        then = "Leave, on CPR" if row.then == "leave" else "Local protocol"
        stay = Cell(f"{minutes} min", minutes)
        rows.append([str(number + 1), row.words, stay, then, patients, left_then])
    headers = ["Row", "Patient", "Stay for", "Then", "Patients", "Crews who left then"]
    return Grid("protocol", headers, rows)


def gains(result: OhcaResult) -> Grid:
    policies = {NAMES[name]: policy for name, policy in result.policies.items()}
    return gains_table("gains", "Policy", result, policies)


def fixed_times(result: OhcaResult) -> Grid:
    rows: list[Row] = [
        [
            f"{minutes} min",
            *survival_and_gains(result, policy),
            decimal(policy.overlap.effective_patients, 0),
        ]
        for minutes, policy in result.fixed_times.items()
    ]
    headers = ["Leave at", "Survival", *gain_headers(result), "Effective sample"]
    return Grid("fixed_times", headers, rows)


def moved(result: OhcaResult) -> Grid:
    frame, rows = result.evaluated, list[Row]()
    headers = ["Advice", "Patients", "Usual time, min", "Advised time, min", *gain_headers(result)]
    for label, group in result.moved.items():
        row: Row = [label, count(who(frame, group.members), who(frame))]
        if label == NO_ADVICE:
            rows.append([*row, *("" for _ in headers[2:])])
            continue
        times = (result.usual_min, result.full.windows.stay_min)
        medians = [_median(minutes[group.members]) for minutes in times]
        rows.append([*row, *medians, *gain_cells(result, group.gain, group.recovery_gain)])
    return Grid("moved", headers, rows)


def _median(minutes: Floats) -> Cell | str:
    return decimal(float(np.median(minutes)), 0).revealing(len(minutes)) if len(minutes) else ""


def costs(result: OhcaResult) -> Grid:
    def cells(found: SceneCosts, *, signed: bool) -> list[Cell]:
        amounts = (
            (found.minutes, 1, 1),
            (found.minutes, 1000 / 60, 0),
            (found.transports, 1000, 0),
        )
        return [
            decimal(each.interval.scaled(scale), digits, signed=signed)
            for each, scale, digits in amounts
        ]

    rows: list[Row] = [["Usual care", *cells(result.usual_costs, signed=False)]]
    for name, label in NAMES.items():
        if change := result.change_in_costs[name]:
            rows.append([f"Change: {label.lower()}", *cells(change, signed=True)])
    headers = ["", "Minutes on scene, per arrest", "Unit-hours on scene, per 1,000 arrests"]
    return Grid("costs", [*headers, "Transports under CPR, per 1,000 arrests"], rows)


def advice_by_group(result: OhcaResult) -> Grid:
    frame, rows, headers = result.evaluated, list[Row](), ["", "Patients"]
    for name in INDIVIDUAL:
        headers += [f"{NAMES[name]}: median, min", f"{NAMES[name]}: told to leave"]
    for factor, levels in groups.members(frame, _FACTORS).items():
        rows.append([factor, *("" for _ in headers[1:])])
        for level, inside in levels.items():
            patients = who(frame, inside)
            row: Row = [f"  {level}", count(patients)]
            for windows in (result.policies[name].saved for name in INDIVIDUAL):
                row.append(_median(windows.stay_min[inside & windows.advised]))
                row.append(count(who(frame, inside & windows.must_leave), patients))
            rows.append(row)
    return Grid("advice_by_group", headers, rows)


def swaps(result: OhcaResult) -> Grid:
    sample = result.swaps.sample
    rows: list[Row] = [
        [_SWAPPED[column], *(share(who(sample, changed[name]), who(sample)) for name in INDIVIDUAL)]
        for column, changed in result.swaps.changed.items()
    ]
    headers = ["The same patient, but for", *(NAMES[name] for name in INDIVIDUAL)]
    return Grid("advice_by_sex_and_place", headers, rows)


def estimators(result: OhcaResult) -> Grid:
    estimates = {_HEADLINE: result.gain, **result.other_estimates}
    if result.paper is not None:
        estimates[_PAPERS_OWN] = result.paper.own_gain
    rows: list[Row] = [[name, points(gain), _RELIES_ON[name]] for name, gain in estimates.items()]
    return Grid("estimators", ["Estimator", "Gain, points", "It relies on"], rows)


def share_advised(frame: pl.DataFrame, policy: PolicyEstimate) -> Cell:
    advised = policy.windows.advised
    instead = Cell("over 99%", None) if advised.mean() > 0.99 else None
    cell = replace(percent(float(advised.mean())), instead=instead)
    return cell.revealing(who(frame, advised), who(frame, ~advised))


def overlap(result: OhcaResult, advised: Mapping[str, Cell]) -> Grid:
    min_count = result.table.settings.report.min_count
    rows: list[Row] = [
        [
            NAMES[name],
            advised[name],
            overlap_shown(policy.overlap, min_count)["followed"],
            decimal(policy.overlap.effective_patients, 0),
            decimal(policy.overlap.mean_weight, 2),
            percent(policy.overlap.unsupported_share),
        ]
        for name, policy in result.policies.items()
    ]
    headers = ["Policy", "Advised", "Followed it", "Effective sample", "Mean weight", "Unsupported"]
    return Grid("overlap", headers, rows)
