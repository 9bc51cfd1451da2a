"""The triage report's tables. The templates give their titles and notes."""

from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np
import polars as pl

from resus.arrays import Bools
from resus.evaluate.small_counts import any_small
from resus.model.facts.triage import CaseMixMeasure
from resus.report.baseline import baseline
from resus.report.blocks import Grid
from resus.report.cells import BLANK, Cell, Row, count, decimal, p_value, percent, share
from resus.report.prespecified import factors_table
from resus.report.who import Who, who
from resus.studies.triage.cohort import INCOMPLETE, NO_OUTCOME, OUTCOME
from resus.studies.triage.performance import (
    MODEL,
    TRIAGE_LEVELS,
    Accuracy,
    ComparatorPerformance,
    ModelPerformance,
    PaperBootstrap,
    Performance,
    ScoredVisits,
    SubgroupMetrics,
)
from resus.studies.triage.result import CaseMixShift, LearnedEffects, Recalibration, TriageResult
from resus.tables.column import Column
from resus.tables.mapping.scores import is_score
from resus.tables.table import Table

_ACCURACY = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_COUNTS = ["Patients", "Critical"]


def comparison(comparisons: Mapping[str, ComparatorPerformance]) -> Grid:
    headers = ["Method", *_COUNTS, "AUROC", "This model's lead", "p"]
    rows: list[Row] = []
    for name, one in comparisons.items():
        lead = "" if name == MODEL else decimal(one.model_lead, signed=True)
        p = p_value(one.model_lead.p_value if one.model_lead else None)
        counts = (decimal(one.patients, 0), decimal(one.events, 0))
        rows.append([name, *counts, decimal(one.auroc), lead, p])
    width = None if MODEL in comparisons else -2
    return Grid("comparison", headers[:width], [row[:width] for row in rows])


def triage_errors(comparisons: Mapping[str, ComparatorPerformance]) -> Grid:
    shown = {"alert_rate": "Alerted", "under_triage": "Under-triage", "over_triage": "Over-triage"}
    rows: list[Row] = [
        [name, one.comparator.rule, *(percent(one.accuracy[key]) for key in shown)]
        for name, one in comparisons.items()
        if one.accuracy
    ]
    return Grid("triage_errors", ["Method", "Alerts when", *shown.values()], rows)


def accuracy(comparisons: Mapping[str, ComparatorPerformance]) -> Grid:
    rows = [[name, *_accuracy(one.accuracy)] for name, one in comparisons.items() if one.accuracy]
    return Grid("accuracy", ["Method", *_ACCURACY.values(), "F1"], rows)


def thresholds(performance: Performance, in_words: Callable[[float], str], min_count: int) -> Grid:
    visits, listed = performance.visits, performance.thresholds
    everyone, events = _who(visits, np.ones_like(visits.outcome))
    rows: list[Row] = []
    for one, between in zip(listed, _between_rows(performance, min_count), strict=True):
        alerted, found = _who(visits, one.alert)
        missed, per_100 = events - found, 100 * int(alerted) / int(everyone)
        finds = [
            count(found),
            count(missed),
            share(found, events),
            decimal(int(alerted) / int(found), 1) if int(found) else BLANK,
        ]
        step, step_events = _who(visits, between)
        behind = (found, missed, alerted - found, step_events, step - step_events)
        rows.append(
            [
                in_words(one.value) + (" (in use)" if one.is_in_use else ""),
                decimal(per_100, 1).revealing(alerted, everyone - alerted, step),
                *(cell.revealing(*behind) for cell in finds),
            ]
        )
    headers = ["Alerts at", "Alerts per 100", "Found", "Missed", "Share found", "Alerts per find"]
    return Grid("thresholds", headers, rows)


def _between_rows(performance: Performance, min_count: int) -> list[Bools]:
    """For each threshold, whom a reader could count by subtracting the nearest row that is shown.

    That is the nearest toward the threshold in use, whose counts the report gives anyway.
    """
    listed, outcome = performance.thresholds, performance.visits.outcome
    start = next((place for place, one in enumerate(listed) if one.is_in_use), None)
    between = [np.zeros_like(outcome)] * len(listed)
    for places in (range(start or 0, len(listed)), reversed(range(start or 0))):
        shown = np.zeros_like(outcome) if start is None else listed[start].alert
        for place in places:
            between[place] = listed[place].alert ^ shown
            counts = np.bincount(outcome[between[place]], minlength=2)
            if not any_small(*counts, min_count=min_count):
                shown = listed[place].alert
    return between


def trade_off(performance: Performance) -> Grid:
    headers = [
        "In place of",
        "More alerts, per 1,000 visits",
        "More critical patients found, per 1,000",
        "Extra alerts for each extra patient found",
    ]
    rows: list[Row] = []
    for name, one in performance.trade_offs.items():
        more = decimal(one.more_alerts, 0, signed=True), decimal(one.more_found, 1, signed=True)
        rows.append([name, *more, decimal(one.alerts_per_find, 1) if one.alerts_per_find else ""])
    return Grid("trade_off", headers, rows)


def without_rules(performance: ModelPerformance) -> Grid:
    both = (performance.metrics, performance.without_rules)
    rows: list[Row] = [
        ["AUROC", *(decimal(one.auroc) for one in both)],
        ["Patients alerted", *(percent(one.accuracy["alert_rate"]) for one in both)],
        ["Critical patients found", *(percent(one.accuracy["sensitivity"]) for one in both)],
        ["Alerts that were right", *(percent(one.accuracy["ppv"]) for one in both)],
        ["Observed over expected", *(decimal(one.observed_over_expected, 2) for one in both)],
        ["Calibration slope", *(decimal(one.calibration_slope, 2) for one in both)],
        ["Brier score", *(decimal(one.brier, 4) for one in both)],
    ]
    return Grid("without_rules", ["Measure", "With the rules", "The model alone"], rows)


def rules(result: TriageResult) -> Grid:
    visits, matches = result.performance.visits, result.performance.rules
    by_risk = f"the model's own risk is {result.threshold:.2%} or more"
    alerts = {by_risk: matches.own_risk, **matches.alerts}
    has_one_alert = np.sum(list(alerts.values()), axis=0) == 1
    rows: list[Row] = []
    for name, holds in {**alerts, **matches.cautions}.items():
        label = name[0].upper() + name[1:]
        if name in matches.unrecorded:
            rows.append([label, "not recorded", "", "", ""])
        else:
            own = _counts(visits, holds & has_one_alert) if name in alerts else ["", ""]
            rows.append([label, *_counts(visits, holds), *own])
    return Grid("rules", ["Rule", *_COUNTS, "Its own alerts", "Its own finds"], rows)


def signs(performance: ModelPerformance, min_count: int) -> Grid:
    rows = [
        [name, *_counts(performance.visits, holds)]
        for name, holds in performance.rules.signs.items()
        if holds.sum() >= min_count
    ]
    return Grid("signs", ["Sign", *_COUNTS], rows)


def calibration(performance: Performance) -> Grid:
    metrics, rate = performance.metrics, performance.visits.outcome.mean()
    values = {
        "Observed over expected events": decimal(metrics.observed_over_expected, 2),
        "Calibration intercept": decimal(metrics.calibration_intercept, 2),
        "Calibration slope": decimal(metrics.calibration_slope, 2),
        "Brier score": decimal(metrics.brier, 4),
    }
    how_to_read = [
        "1 is right. Above 1, the risks are too low.",
        "0 is right. Above 0, the risks are too low.",
        "1 is right. Below 1, the risks are too extreme.",
        f"Lower is better. One risk for everyone gives {rate * (1 - rate):.4f}.",
    ]
    rows = list(zip(values, values.values(), how_to_read, strict=True))
    return Grid("calibration", ["Measure", "Value", "How to read it"], rows)


def risk_groups(performance: Performance) -> Grid:
    visits, rows = performance.visits, []
    for inside in performance.risk_groups:
        patients, events = _who(visits, inside)
        predicted = percent(float(visits.risk[inside].mean()), 2).revealing(int(patients))
        rows.append([predicted, *_counts(visits, inside), share(events, patients)])
    return Grid("risk_groups", ["Mean predicted", *_COUNTS, "Observed"], rows)


def prespecified(performance: Performance) -> Grid:
    visits, headers = performance.visits, (_COUNTS[1], "AUROC")
    return factors_table(
        "prespecified", performance.prespecified, visits.frame, visits.outcome, headers, decimal
    )


def subgroups(performance: Performance) -> Grid:
    labelled = {f"{group.factor}: {group.level}": group for group in performance.subgroups}
    return of_groups("subgroups", "Group", labelled, performance.visits)


def of_groups(
    name: str, header: str, groups: Mapping[str, SubgroupMetrics], visits: ScoredVisits
) -> Grid:
    rows = []
    for label, group in groups.items():
        patients, events = _who(visits, group.rows)
        alerted, found = _who(visits, group.rows & visits.alert)
        outcomes = (events, patients - events)
        cells = [
            decimal(group.auroc).revealing(*outcomes),
            decimal(group.observed_over_expected, 2).revealing(*outcomes),
            percent(group.under_triage, 0).revealing(events - found, found),
            percent(group.alert_rate, 0).revealing(alerted, patients - alerted),
        ]
        rows.append([label, *_counts(visits, group.rows), *cells])
    headers = [header, *_COUNTS, "AUROC", "Observed / expected", "Missed", "Alerted"]
    applies = [True] * 4 + [visits.is_risk, visits.has_alert, visits.has_alert]
    kept = [list(compress(row, applies)) for row in rows]
    return Grid(name, list(compress(headers, applies)), kept)


def triage_levels(result: TriageResult) -> dict[str, Grid]:
    """A table for each triage scale that was recorded, by the scale's name."""
    visits, grids = result.performance.visits, {}
    headers = ["Level", *_COUNTS, "Share critical", "Alerted by the model"]
    for column, name in TRIAGE_LEVELS.items():
        level, rows = visits.frame[column].to_numpy(), []
        for value in np.unique(level[~np.isnan(level)]):
            patients, events = _who(visits, inside := level == value)
            alerted = who(visits.frame, inside & visits.alert)
            shares = share(events, patients), share(alerted, patients)
            rows.append([f"{value:.0f}", *_counts(visits, inside), *shares])
        if rows:
            grids[name] = Grid(f"by_{column}", headers, rows)
    return grids


def paper_bootstrap(paper: PaperBootstrap) -> Grid:
    rows = [
        [name, decimal(area), *_accuracy(paper.accuracy[name])]
        for name, area in paper.auroc.items()
    ]
    return Grid("paper_bootstrap", ["Method", "AUROC", *_ACCURACY.values(), "F1"], rows)


def against_ensemble(paper: PaperBootstrap) -> Grid:
    rows: list[Row] = [
        [name, decimal(lead, signed=True), p_value(lead.p_value if lead else None)]
        for name, lead in paper.ensemble_lead.items()
    ]
    return Grid("paper_against_ensemble", ["Against", "Lead in AUROC", "p"], rows)


def complaints(effects: LearnedEffects) -> Grid:
    rows: list[Row] = [[name, count(n), decimal(odds, 2)] for name, n, odds in effects.complaints]
    return Grid("complaints", ["Complaint", "Patients", "Odds ratio"], rows)


def patients(result: TriageResult) -> Grid:
    """By set in a fit, and by outcome in a validation."""
    frame = result.performance.visits.frame
    if not result.development:
        return by_outcome(frame, result.table)
    groups = {"Training": result.development.training, "Test": frame}
    return baseline("baseline", groups, _described(result.table, "outcome"), unit="Visits")


def by_outcome(frame: pl.DataFrame, table: Table) -> Grid:
    groups = {"Critical care": frame.filter(OUTCOME), "Others": frame.filter(~frame[OUTCOME])}
    return baseline("baseline", groups, _described(table), unit="Visits")


def included_and_excluded(result: TriageResult) -> Grid | None:
    for_gaps = pl.col("reason").cast(pl.String).is_in([INCOMPLETE, NO_OUTCOME])
    left_out = result.cohort.excluded.filter(for_gaps)
    if left_out.is_empty():
        return None
    groups = {"Included": result.cohort.included, "Excluded": left_out}
    return baseline(
        "included_and_excluded", groups, _described(result.table, "outcome"), unit="Visits"
    )


def case_mix(shift: CaseMixShift, result: TriageResult) -> tuple[Grid, dict[str, Cell]]:
    """The table, and its cell for the difference in each measure that has shifted."""
    frame, shifted = result.performance.visits.frame, {}
    rows: list[Row] = []
    for key, one in shift.measures.items():
        if one.here.mean is None:
            rows.append([one.label, _mean(one.in_training), "not recorded", ""])
            continue
        values = frame.select(one.values).to_series()
        behind: list[Who | int] = [values.count()]
        if one.here.is_share:
            behind = [who(frame, values == 1), who(frame, values == 0)]
        size = one.standardised_difference
        difference = (BLANK if size is None else decimal(size, 2, signed=True)).revealing(*behind)
        if one.has_shifted:
            shifted[key] = difference
        here = _mean(one.here).revealing(*behind)
        rows.append([one.label, _mean(one.in_training), here, difference])
    headers = ["", "Training patients", "These patients", "Std. difference"]
    return Grid("case_mix", headers, rows), shifted


def recalibration(change: Recalibration) -> Grid:
    rows: list[Row] = []
    for name, one in (("As fitted", change.before), ("Recalibrated", change.cross_validated)):
        ratios = decimal(one.observed_over_expected, 2), decimal(one.slope, 2)
        rows.append([name, percent(one.mean_risk, 2), *ratios, decimal(one.brier, 4)])
    headers = ["Model", "Mean risk", "Observed / expected", "Slope", "Brier score"]
    return Grid("recalibration", headers, rows)


def _accuracy(measured: Accuracy) -> Row:
    return [*(percent(measured[key]) for key in _ACCURACY), decimal(measured["f1"])]


def _who(visits: ScoredVisits, rows: Bools) -> tuple[Who, Who]:
    """Those patients, and the critical ones among them."""
    return who(visits.frame, rows), who(visits.frame, rows & visits.outcome)


def _counts(visits: ScoredVisits, rows: Bools) -> Row:
    everyone, events = _who(visits, rows)
    return [count(everyone), count(events).revealing(everyone - events)]


def _mean(measure: CaseMixMeasure) -> Cell:
    return percent(measure.mean) if measure.is_share else decimal(measure.mean, 1)


def _described(table: Table, *more_roles: str) -> list[Column]:
    roles = {"predictor", "comparator", "description", *more_roles}
    return [column for column in table.columns if column.role in roles and not is_score(column)]
