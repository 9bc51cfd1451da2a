"""Whether predicted risks match what happened."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.discrimination import FEW_EVENTS
from resus.evaluate.estimate import Estimate, Interval, proportion, rate
from resus.learn.logistic import fit_logistic, gram


@dataclass(frozen=True)
class RiskGroup:
    patients: int
    events: int
    predicted: float
    observed: Interval


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(np.clip(risk, 1e-12, 1 - 1e-12)))


def intercept(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate | None:
    """With the slope held at 1. Above 0, risks are too low."""
    return _last_coefficient(np.ones((len(risk), 1)), log_odds(risk), outcome, sites)


def slope(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate | None:
    """Below 1, risks are too extreme."""
    if not np.ptp(risk):
        return None
    design = np.column_stack([np.ones(len(risk)), log_odds(risk)])
    return _last_coefficient(design, np.zeros(len(risk)), outcome, sites)


def observed_over_expected(
    risk: Floats, outcome: Bools, sites: Ints | None = None
) -> Interval | None:
    observed = rate(outcome, sites)
    if observed is None:
        return None
    return Interval(*(value / risk.mean() for value in observed.as_dict().values()))


def brier(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate:
    return Estimate((risk - outcome) ** 2, sites)


def risk_groups(risk: Floats, outcome: Bools) -> list[RiskGroup]:
    """Up to ten groups of rising risk. They are smaller at the top, where the events are."""
    count = int(np.clip(outcome.sum() // 8, 3, 10))
    edges = np.quantile(risk, 1 - np.linspace(1, 0, count + 1)[1:-1] ** 2)
    group = np.searchsorted(np.unique(edges), risk)
    totals = zip(*(np.bincount(group, w) for w in (None, outcome, risk)), strict=True)
    return [
        RiskGroup(int(patients), int(events), predicted / patients, observed)
        for patients, events, predicted in totals
        if (observed := proportion(events, patients))
    ]


def _last_coefficient(
    design: Floats, offset: Floats, outcome: Bools, sites: Ints | None
) -> Estimate | None:
    if min(outcome.sum(), (~outcome).sum()) < FEW_EVENTS:
        return None
    coefficients = fit_logistic(design, outcome, offset=offset)
    fitted = expit(design @ coefficients + offset)
    inverse = np.linalg.pinv(gram(design, fitted * (1 - fitted)) / len(outcome))
    return Estimate(coefficients[-1] + design @ inverse[-1] * (outcome - fitted), sites)
