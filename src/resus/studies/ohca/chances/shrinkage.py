"""Logistic regression whose coefficients change by the minute, shrunk as far as the data ask.

Patients are sorted so that those who count at any one minute are a run of rows. The table of
patients by minutes is then never built, and a fit takes time in step with the registry.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from resus.arrays import Floats, Ints

_MOST_STEPS = 40
# Twice the log-likelihood that a further step would gain.
_SETTLED = 1.0
_PRIOR_UPDATES = 2
# After this many steps the prior stays as it is, so that the fit must converge.
_PRIOR_STEPS = 8
# Where crews follow a fixed rule, the evidence would widen a prior without end.
_WIDEST_VARIANCE = 100.0


@dataclass(frozen=True)
class Minute:
    rows: slice
    outcome: Floats


@dataclass(frozen=True)
class Terms:
    """Each coefficient multiplies one feature by one profile over time."""

    # Ascending.
    feature: Ints
    # (minutes, coefficients)
    profile: Floats
    # A group's coefficients share a prior spread, and a family's groups have similar spreads.
    group: Ints
    family: Ints
    # The prior standard deviation before seeing the data.
    spread: Floats

    def by_minute(self, coefficients: Floats) -> Floats:
        """(minutes, features)"""
        firsts = np.flatnonzero(np.diff(self.feature, prepend=-1))
        return np.add.reduceat(self.profile * coefficients, firsts, axis=1)


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    prior_variance: Floats


def fit(x: Floats, minutes: Sequence[Minute], terms: Terms, start: Fit) -> Fit:
    """Newton's method, with the prior re-estimated from the quadratic model of each step."""
    current, variance = start.coefficients, start.prior_variance
    likelihood, gradient, curvature = _derivatives(x, minutes, terms, current)
    for step in range(_MOST_STEPS):
        pull = curvature @ current + gradient
        target, uncertainty = _posterior(curvature, pull, variance)
        for _ in range(_PRIOR_UPDATES * (step < _PRIOR_STEPS)):
            variance = _prior_variance(terms, target, 1 - uncertainty / variance)
            target, uncertainty = _posterior(curvature, pull, variance)
        move = target - current
        if move @ curvature @ move < _SETTLED + len(move) / 100:
            return Fit(target, variance)
        before = likelihood - (current**2 / variance).sum() / 2
        for _ in range(12):
            likelihood, gradient, curvature = _derivatives(x, minutes, terms, current + move)
            if likelihood - ((current + move) ** 2 / variance).sum() / 2 > before - _SETTLED:
                break
            move = move / 2
        else:
            break
        current = current + move
    return Fit(current, variance)


def chances(x: Floats, minute: Minute, coefficients: Floats) -> Floats:
    logit = x[minute.rows] @ coefficients.astype(x.dtype)
    chance: Floats = 1 / (1 + np.exp(-logit.clip(-15, 15)))
    return chance


def _derivatives(
    x: Floats, minutes: Sequence[Minute], terms: Terms, coefficients: Floats
) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient, and minus its Hessian."""
    likelihood, width = 0.0, x.shape[1]
    slopes, grams = np.zeros((len(minutes), width)), np.zeros((len(minutes), width, width))
    for t, (minute, now) in enumerate(zip(minutes, terms.by_minute(coefficients), strict=True)):
        chance, rows = chances(x, minute, now), x[minute.rows]
        residual = minute.outcome - chance
        likelihood += float(np.log(1 - np.abs(residual)).sum(dtype=np.float64))
        slopes[t] = residual @ rows
        weighted = rows * np.sqrt(chance * (1 - chance))[:, None]
        grams[t] = weighted.T @ weighted
    curvature = np.vstack(
        [
            terms.profile[:, terms.feature == j].T @ (grams[:, j, terms.feature] * terms.profile)
            for j in range(width)
        ]
    )
    return likelihood, (slopes[:, terms.feature] * terms.profile).sum(axis=0), curvature


def _posterior(curvature: Floats, pull: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Each coefficient's mean and variance."""
    # The Gram matrices are summed in single precision, and this keeps their total positive.
    rounding = 4e-6 * np.diag(curvature)
    factor = np.linalg.cholesky(curvature + np.diag(1 / variance + rounding))
    inverse = lapack.dtrtri(factor, lower=True)[0]
    return inverse.T @ (inverse @ pull), np.einsum("ij,ij->j", inverse, inverse)


def _prior_variance(terms: Terms, coefficients: Floats, determined: Floats) -> Floats:
    """MacKay's (1992) evidence update, at two levels: a family leans on the spread that we
    expected, and a group on its family's. So a clear effect is kept whole among idle ones."""

    def pooled(labels: Ints, otherwise: Floats, weight: Floats | float = 1.0) -> Floats:
        squares = np.bincount(labels, weight * coefficients**2)[labels]
        evidence = np.bincount(labels, determined.clip(0))[labels]
        variance: Floats = (squares + otherwise) / (evidence + 1)
        return variance

    family = pooled(terms.family, terms.spread**2)
    # A group that stands out from its family says little about the rest of it.
    family = pooled(
        terms.family, terms.spread**2, np.minimum(1, family / pooled(terms.group, family))
    )
    return np.minimum(pooled(terms.group, family), _WIDEST_VARIANCE)
