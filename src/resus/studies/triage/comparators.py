"""The model beside logistic regression, early warning scores and recorded triage levels."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from resus.arrays import Bools, Floats
from resus.evaluate import alerts
from resus.evaluate.discrimination import (
    FEW_EVENTS,
    Ranking,
    auroc,
    bootstrap_auroc,
    rarer_count,
    reported_auroc,
    roc_curve,
)
from resus.evaluate.estimate import Estimate, Interval
from resus.model.facts.triage import TriageFacts
from resus.model.model import Model
from resus.studies.triage.performance import (
    ENSEMBLE,
    LOGISTIC,
    MODEL,
    TRIAGE_LEVELS,
    AlertTradeOff,
    Comparator,
    ComparatorPerformance,
    DecisionCurves,
    PaperBootstrap,
    ScoredVisits,
)
from resus.studies.triage.rules import alerts_of
from resus.studies.triage.vitals import SCORES

THRESHOLDS = 60


def listed(
    model: Model, visits: ScoredVisits, parts: Mapping[str, Floats]
) -> dict[str, Comparator]:
    """The model, and each comparator that these data allow. `parts` are the model's, computed."""
    facts, logistic = TriageFacts.of(model.facts), parts["logistic"][:, 0]
    rule = f"risk {facts.threshold:.2%} or more" + (", or by rule" if alerts_of(model) else "")
    cut = facts.logistic_threshold
    found = {
        MODEL: Comparator(visits.risk, visits.alert, rule, is_risk=True, uses_model=True),
        LOGISTIC: Comparator(logistic, logistic >= cut, f"risk {cut:.2%} or more", is_risk=True),
    }
    return found | early_warning(parts) | triage_levels(visits)


def early_warning(parts: Mapping[str, Floats]) -> dict[str, Comparator]:
    """Each score that some patient has an item of. `parts` are from `vitals.early_warning`."""
    found: dict[str, Comparator] = {}
    for score in SCORES:
        lowest, _, known, items = parts[score.name].T
        if not known.any():
            continue
        partial = int(((known > 0) & (known < items)).sum())
        name = f"{score.name} (partial)" if partial else score.name
        points, rule = np.where(known > 0, lowest, np.nan), f"{score.trigger} points or more"
        for twin, one in found.items():
            if one.rule == rule and np.array_equal(one.score, points, equal_nan=True):
                found[twin] = replace(one, same_as=(*one.same_as, name))
                break
        else:
            found[name] = Comparator(points, lowest >= score.trigger, rule, partial_for=partial)
    return found


def compare(comparator: Comparator, visits: ScoredVisits) -> ComparatorPerformance:
    rows = comparator.applies
    outcome, clusters = visits.outcome[rows], visits.clusters_of(rows)
    ranking = Ranking.of(comparator.score[rows], outcome)
    area, is_model = reported_auroc(ranking, clusters), comparator.score is visits.risk
    return ComparatorPerformance(
        comparator,
        patients=len(outcome),
        events=int(outcome.sum()),
        auroc=area.interval if area else None,
        roc=roc_curve(ranking) if area else None,
        model_lead=None if is_model else auroc_difference(visits.risk, comparator.score, visits),
        accuracy=alerts.accuracy(comparator.alert[rows], outcome, clusters)
        if comparator.rule
        else {},
    )


def trade_offs(rivals: Mapping[str, Comparator], visits: ScoredVisits) -> dict[str, AlertTradeOff]:
    return {
        name: _trade_off(one, visits)
        for name, one in rivals.items()
        if visits.has_alert and one.rule and visits.outcome[one.applies].sum() >= FEW_EVENTS
    }


def _trade_off(rival: Comparator, visits: ScoredVisits) -> AlertTradeOff:
    """With d the model's alert less the rival's, and y the outcome: mean(d) and mean(d·y).

    Their ratio has the delta method's interval, on the log scale.
    """
    rows = rival.applies
    change = 1000.0 * visits.alert[rows] - 1000.0 * rival.alert[rows]
    clusters = visits.clusters_of(rows)
    sent, found = Estimate(change, clusters), Estimate(change * visits.outcome[rows], clusters)
    ratio = None
    if min(sent.low, found.low) > 0:
        error = Estimate(sent.scores / sent.value - found.scores / found.value, clusters)
        ratio = Interval(*(sent.value / found.value * np.exp([0, error.low, error.high])))
    return AlertTradeOff(sent.interval, found.interval, ratio)


def decision_curves(methods: Mapping[str, Comparator], outcome: Bools) -> DecisionCurves | None:
    """A risk alerts from each threshold in turn, and the others by their fixed rules."""
    methods = {name: method for name, method in methods.items() if method.is_risk or method.rule}
    if not (methods and outcome.any()):
        return None
    highest = float(np.clip(round(5 * outcome.mean(), 1), 0.1, 0.5))
    thresholds = np.linspace(highest / THRESHOLDS, highest, THRESHOLDS)

    def curve(method: Comparator) -> Floats:
        if not method.is_risk:
            return alerts.net_benefit(method.alert, outcome, thresholds)
        return np.array([alerts.net_benefit(method.score >= t, outcome, t) for t in thresholds])

    return DecisionCurves(
        thresholds,
        {name: curve(method) for name, method in methods.items()},
        alerts.net_benefit(np.ones_like(outcome), outcome, thresholds),
    )


def as_in_the_paper(
    methods: Mapping[str, Comparator], by_risk: ScoredVisits, resamples: int, seed: int
) -> PaperBootstrap:
    """`by_risk` alerts from the threshold and by no rule, as the paper's network does."""
    ours = replace(methods[MODEL], alert=by_risk.alert)
    methods = {**methods, MODEL: ours, **triage_levels(by_risk)}
    rng, areas, accuracy = np.random.default_rng(seed), {}, {}
    for name, method in methods.items():
        rows = method.applies
        alert, outcome = method.alert[rows], by_risk.outcome[rows]
        ranking = Ranking.of(method.score[rows], outcome)
        if ranking.has_both_outcomes and method.rule:
            accuracy[name] = alerts.bootstrap_accuracy(alert, outcome, resamples, rng)
            areas[name] = bootstrap_auroc(ranking, resamples, rng)
    leads = {
        name: auroc_difference(methods[ENSEMBLE].score, method.score, by_risk)
        for name, method in methods.items()
        if ENSEMBLE in methods and name != ENSEMBLE
    }
    return PaperBootstrap(resamples, areas, accuracy, leads)


def triage_levels(visits: ScoredVisits) -> dict[str, Comparator]:
    """Each level alone, and the paper's ensemble, which ranks level 3 by the model's risk."""
    found = {}
    for column, name in TRIAGE_LEVELS.items():
        if visits.frame[column].count():
            level = visits.frame[column].to_numpy()
            found[name] = Comparator(-level, level <= 2, "level 1 or 2")
            found[f"Model with {name}"] = Comparator(
                -level + (level == 3) * (visits.risk - 0.5),
                (level <= 2) | ((level == 3) & visits.alert),
                "level 1 or 2, or level 3 and the model alerts",
                uses_model=True,
            )
    return found


def auroc_difference(score: Floats, other: Floats, visits: ScoredVisits) -> Estimate | None:
    """Paired, on the patients who have both scores."""
    rows = ~np.isnan(score + other)
    outcome, clusters = visits.outcome[rows], visits.clusters_of(rows)
    if rarer_count(outcome) < FEW_EVENTS:
        return None
    ours, theirs = (auroc(Ranking.of(each[rows], outcome), clusters) for each in (score, other))
    return ours - theirs
