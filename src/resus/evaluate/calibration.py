"""Whether predicted risks match what happened."""

import numpy as np
import scipy
from scipy.special import expit, logit

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.discrimination import FEW_EVENTS, rarer_count
from resus.evaluate.estimate import Estimate, Interval, rate
from resus.learn.logistic import fit_logistic, gram

# The least sum of p(1 - p) over the fitted risks. Below it the outcomes are all but separated, and
# in simulation the slope's 95% interval held the truth in under three tests of four.
LEAST_INFORMATION = 1.0


def log_odds(risk: Floats | float) -> Floats:
    return np.asarray(logit(np.clip(risk, 1e-12, 1 - 1e-12)))


def intercept(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate | None:
    """The a of logit P(y = 1) = a + logit(risk) (Cox 1958). Above 0, risks are too low.

    Each argument is (patients,). None if it cannot be estimated.
    """
    if _has_too_few(outcome):
        return None
    logits = log_odds(_off_the_edges(risk))
    shift = best_shift(logits, outcome)
    return _last_coefficient(np.ones((len(risk), 1)), shift, expit(shift + logits), outcome, sites)


def slope(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate | None:
    """The b of logit P(y = 1) = a + b · logit(risk) (Cox 1958). Below 1, risks are too extreme.

    Each argument is (patients,). None if it cannot be estimated.
    """
    logits = log_odds(_off_the_edges(risk))
    if _has_too_few(outcome) or (line := best_line(logits, outcome)) is None:
        return None
    design = _with_intercept(logits)
    return _last_coefficient(design, line[1], expit(design @ line), outcome, sites)


def best_shift(logits: Floats, outcome: Bools) -> float:
    """What to add to the log odds to expect the events observed. Both outcomes must occur."""
    observed = logit(outcome.mean())
    # Newton's method goes astray from risks near 0 or 1, and a bracketed root cannot.
    bracket = observed - logits.max() - 1, observed - logits.min() + 1
    shift = scipy.optimize.brentq(lambda by: expit(by + logits).mean() - outcome.mean(), *bracket)
    return float(shift)


def best_line(logits: Floats, outcome: Bools) -> Floats | None:
    """The intercept and slope of the outcome on the log odds. Both outcomes must occur.

    None under separation, where some cut divides the outcomes and no finite slope fits best.
    """
    of_events, of_others = logits[outcome], logits[~outcome]
    if of_events.min() >= of_others.max() or of_events.max() <= of_others.min():
        return None
    design = _with_intercept(logits)
    line = fit_logistic(design, outcome)
    return line if _is_informative(expit(design @ line)) else None


def observed_over_expected(
    risk: Floats, outcome: Bools, sites: Ints | None = None
) -> Interval | None:
    """mean(y) / mean(risk), with the interval of the numerator: the risks are fixed."""
    observed = rate(outcome, sites)
    return observed and observed.transformed(lambda share: share / risk.mean())


def brier(risk: Floats, outcome: Bools, sites: Ints | None = None) -> Estimate:
    """mean((risk - y)²) (Brier 1950)."""
    return Estimate((risk - outcome) ** 2, sites)


def risk_groups(risk: Floats, outcome: Bools, least: int = 0) -> list[Bools]:
    """Who is in each of up to ten groups of rising risk.

    They are smaller at the top, where the events are. A group with fewer than `least` of either
    outcome joins the next.
    """
    count = int(np.clip(outcome.sum() // 8, 3, 10))
    edges = np.quantile(risk, 1 - np.linspace(1, 0, count + 1)[1:-1] ** 2)
    groups, left = [], np.ones(len(risk), np.bool_)
    for edge in np.unique(edges):
        sides = left & (risk <= edge), risk > edge
        counts = [np.bincount(outcome[side], minlength=2) for side in sides]
        if all(both.any() and both.min() >= least for both in counts):
            groups.append(sides[0])
            left = sides[1]
    return [*groups, left]


def _off_the_edges(risk: Floats) -> Floats:
    """A risk that was rounded to 0 or 1 has infinite log odds, and would decide the slope alone."""
    inside = risk[(risk > 0) & (risk < 1)]
    return np.clip(risk, inside.min(initial=0.5) / 2, (1 + inside.max(initial=0.5)) / 2)


def _has_too_few(outcome: Bools) -> bool:
    return rarer_count(outcome) < FEW_EVENTS


def _with_intercept(logits: Floats) -> Floats:
    return np.column_stack([np.ones(len(logits)), logits])


def _is_informative(fitted: Floats) -> bool:
    return bool(fitted @ (1 - fitted) >= LEAST_INFORMATION)


def _last_coefficient(
    design: Floats, value: float, fitted: Floats, outcome: Bools, sites: Ints | None
) -> Estimate | None:
    """Its influence function, the last entry of I⁻¹x(y - p), gives the sandwich interval."""
    if not _is_informative(fitted):
        return None
    inverse = np.linalg.pinv(gram(design, fitted * (1 - fitted)) / len(outcome))
    return Estimate(value + design @ inverse[-1] * (outcome - fitted), sites)
