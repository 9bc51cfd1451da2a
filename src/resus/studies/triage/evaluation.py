"""One evaluation, for both methods, of a frozen model on patients that it did not learn from."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from resus import progress
from resus.arrays import Bools, Ints
from resus.evaluate import calibration, groups
from resus.evaluate.alerts import accuracy
from resus.evaluate.discrimination import FEW_EVENTS, Ranking, average_precision, reported_auroc
from resus.evaluate.estimate import Estimate, Interval, rate
from resus.evaluate.sample_size import to_validate
from resus.evaluate.subgroups import Factor, compared
from resus.evaluate.variance import ENOUGH_SITES
from resus.model import graph
from resus.model.compute import columns_read, compute_all
from resus.model.facts.triage import TriageFacts
from resus.model.model import Model
from resus.studies import prespecified
from resus.studies.triage import comparators, thresholds, workload
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.performance import (
    MODEL,
    Comparator,
    ModelPerformance,
    OwnScore,
    RiskMetrics,
    RuleMatches,
    ScoredVisits,
    ScorePerformance,
    SubgroupMetrics,
)
from resus.studies.triage.rules import alerts_of, cautions_of
from resus.studies.triage.scores import own_scores
from resus.studies.triage.settings import Training
from resus.studies.triage.vitals import SCORES
from resus.tables.split import patient_index, site_index
from resus.tables.table import Table

MOST_GROUPS = 200
_AGE = pl.col("age")
_AGES = {
    "18 to 39": _AGE < 40,
    "40 to 64": _AGE.is_between(40, 65, "left"),
    "65 to 79": _AGE.is_between(65, 80, "left"),
    "80 and over": _AGE >= 80,
}
_VITAL_SIGNS = ("sbp_mmhg", "dbp_mmhg", "heart_rate", "resp_rate", "temp_c", "spo2")
_SIGNS = {"extremes": "Extreme", "danger_signs": "Dangerous", "presentations": "Time-critical"}


def evaluate(model: Model, frame: pl.DataFrame, table: Table) -> ModelPerformance:
    """`frame` has the rows of `table` to test on."""
    settings, least = table.settings, table.settings.report.min_count
    facts, advice = TriageFacts.of(model.facts), model.policies["full"].advice
    nodes = {
        **{name: advice[name] for name in ("risk", "alert")},
        **{name: model.parts[name] for name in ("logistic", *(score.name for score in SCORES))},
        "own_risk": graph.apply("sigmoid", model.parts["log_odds"]),
    }
    with progress.stage("Testing"):
        parts = dict(zip(nodes, compute_all(list(nodes.values()), frame), strict=True))
        risk, own_risk = parts["risk"][:, 0], parts["own_risk"][:, 0]
        outcome = frame[OUTCOME].to_numpy()
        visits = ScoredVisits(frame, outcome, risk, parts["alert"][:, 0] > 0, *clusters_in(frame))
        alerting = np.where(workload.unassessed(model, frame), -np.inf, own_risk)
        alone = replace(visits, risk=own_risk, alert=alerting >= facts.threshold)
        methods, metrics = comparators.listed(model, visits, parts), metrics_of(visits)
        own = own_scores(table, frame, taken=methods)
        methods |= {score.label: score.comparator for score in own}
        by_rule = workload.alerted_by_rule(model, frame)
        rivals = {name: method for name, method in methods.items() if not method.uses_model}
        found = ModelPerformance(
            visits=visits,
            metrics=metrics,
            without_rules=metrics_of(alone),
            alerts_per_find=_reciprocal(metrics.accuracy["ppv"]),
            comparisons={name: comparators.compare(one, visits) for name, one in methods.items()},
            trade_offs=comparators.trade_offs(rivals, visits),
            thresholds=thresholds.listed(alerting, facts.threshold, by_rule, is_risk=True),
            decision_curves=comparators.decision_curves({MODEL: methods[MODEL], **rivals}, outcome),
            rules=_rule_matches(model, alone),
            scores={score.name: of_a_score(score, {}, visits, table) for score in own},
            risk_groups=calibration.risk_groups(risk, outcome, least),
            subgroups=_subgroups(visits, facts.case_mix_columns),
            prespecified=_prespecified(visits, table),
            visits_advised=to_validate(outcome.mean()) if 0 < outcome.mean() < 0.5 else None,
            paper=None,
        )
    if model.method != "paper" or metrics.auroc is None:
        return found
    resamples = Training(**model.settings["training"]).resamples
    with progress.stage("Bootstrapping"):
        by_risk = replace(visits, alert=risk >= facts.threshold)
        paper = comparators.as_in_the_paper(methods, by_risk, resamples, settings.seed)
    return replace(found, paper=paper)


def of_a_score(
    score: OwnScore, others: Mapping[str, Comparator], everyone: ScoredVisits, table: Table
) -> ScorePerformance:
    """On the patients who have the score, and paired with the `others` on those who have both."""
    rows = score.comparator.applies
    own = score.comparator.among(rows)
    visits = replace(
        everyone.among(rows),
        risk=own.score,
        alert=own.alert,
        is_risk=own.is_risk,
        has_alert=bool(own.rule),
    )
    rivals = {name: one.among(rows) for name, one in others.items() if name != score.label}
    rivals = {name: one for name, one in rivals.items() if one.applies.any()}
    least = table.settings.report.min_count
    return ScorePerformance(
        score=score,
        visits=visits,
        metrics=metrics_of(visits),
        comparisons={name: comparators.compare(one, visits) for name, one in rivals.items()},
        trade_offs=comparators.trade_offs(rivals, visits),
        thresholds=thresholds.listed(own.score, score.alert_from, is_risk=own.is_risk),
        risk_groups=calibration.risk_groups(own.score, visits.outcome, least)
        if own.is_risk
        else [],
        subgroups=_subgroups(visits, table.present),
        prespecified=_prespecified(visits, table),
    )


def clusters_in(frame: pl.DataFrame) -> tuple[Literal["site", "patient"] | None, Ints | None]:
    if frame["site"].drop_nulls().n_unique() >= ENOUGH_SITES:
        return "site", site_index(frame)
    if frame["patient_id"].n_unique() < frame.height:
        return "patient", patient_index(frame)
    return None, None


def metrics_of(visits: ScoredVisits) -> RiskMetrics:
    ranking = Ranking.of(visits.risk, visits.outcome)
    measured = (visits.risk, visits.outcome, visits.clusters)
    of_ranks = RiskMetrics(
        auroc=reported_auroc(ranking, visits.clusters),
        auprc=average_precision(ranking),
        accuracy=accuracy(visits.alert, visits.outcome, visits.clusters)
        if visits.has_alert
        else {},
    )
    if not visits.is_risk:
        return of_ranks
    return replace(
        of_ranks,
        observed_over_expected=calibration.observed_over_expected(*measured),
        calibration_intercept=calibration.intercept(*measured),
        calibration_slope=calibration.slope(*measured),
        brier=calibration.brier(*measured),
    )


def _reciprocal(share: Interval | None) -> Interval | None:
    if share is None or share.value == 0:
        return None
    return Interval(1 / share.value, 1 / share.high, 1 / share.low)


def _rule_matches(model: Model, alone: ScoredVisits) -> RuleMatches:
    """`alone` has the alerts that the model's own risk raises."""
    alerts, cautions, frame = alerts_of(model), cautions_of(model), alone.frame
    rules = alerts | cautions
    lists = {name: model.parts[name] for name in _SIGNS if name in model.parts}
    nodes = rules | lists
    holds = dict(zip(nodes, compute_all(list(nodes.values()), frame, np.bool_), strict=True))
    recorded = {column.name for column in model.columns if frame[column.name].count()}
    return RuleMatches(
        own_risk=alone.alert,
        alerts={name: holds[name][:, 0] for name in alerts},
        cautions={name: holds[name][:, 0] for name in cautions},
        unrecorded=frozenset(
            name
            for name, rule in rules.items()
            if not holds[name].any() and recorded.isdisjoint(columns_read([rule]))
        ),
        signs={
            f"{_SIGNS[name]}: {words}": rows
            for name in lists
            for words, rows in zip(getattr(model.facts, name), holds[name].T, strict=True)
            if rows.any()
        },
    )


def _prespecified(visits: ScoredVisits, table: Table) -> tuple[Factor, ...]:
    def auroc_among(rows: Bools) -> Estimate | None:
        ranking = Ranking.of(visits.risk[rows], visits.outcome[rows])
        # With fewer events, DeLong's standard error is too small to test by.
        if min(ranking.events.sum(), ranking.others.sum()) < FEW_EVENTS:
            return None
        return reported_auroc(ranking, visits.clusters_of(rows))

    return compared(prespecified.divisions(table, visits.frame), auroc_among)


def _subgroups(visits: ScoredVisits, inputs: Collection[str]) -> list[SubgroupMetrics]:
    known = [pl.col(name).is_not_null() for name in _VITAL_SIGNS if name in inputs]
    complete = pl.all_horizontal(_AGE.is_not_null(), *known)
    factors = {
        "Age": _AGES,
        "Sex": {name.lower(): rule for name, rule in groups.SEX.items()},
        "Trauma": groups.yes_no("trauma", "yes", "no"),
        "Vital signs": {"all recorded": complete, "some unknown": ~complete},
        "Year": groups.largest(visits.frame, "year", MOST_GROUPS),
        "Site": groups.largest(visits.frame, "site", MOST_GROUPS),
    }
    return [
        subgroup(factor, level.lower() if level == groups.THE_REST else level, rows, visits)
        for factor, levels in groups.members(visits.frame, factors).items()
        for level, rows in levels.items()
    ]


def subgroup(factor: str, level: str, rows: Bools, visits: ScoredVisits) -> SubgroupMetrics:
    risk, outcome, alert = visits.risk[rows], visits.outcome[rows], visits.alert[rows]
    clusters = visits.clusters_of(rows)
    area = reported_auroc(Ranking.of(risk, outcome), clusters)
    return SubgroupMetrics(
        factor,
        level,
        rows,
        events=int(outcome.sum()),
        auroc=area.interval if area else None,
        observed_over_expected=calibration.observed_over_expected(risk, outcome, clusters)
        if visits.is_risk and risk.any()
        else None,
        under_triage=rate(~alert[outcome], visits.clusters_of(rows & visits.outcome)),
        alert_rate=rate(alert, clusters),
    )
