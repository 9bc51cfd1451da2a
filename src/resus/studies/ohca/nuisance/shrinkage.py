"""Logistic regression whose coefficients change by the minute, shrunk by empirical Bayes.

Patients are sorted so that those who count at any one minute are a run of rows. The table of
patients by minutes is then never built, and a fit takes time in step with the registry.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, lapack, solve_triangular
from scipy.sparse.linalg import LinearOperator, cg

from resus.arrays import Floats, Ints
from resus.learn.newton import maximise
from resus.model.compute import CHUNK_ROWS

# A fit ends when a step would gain less than half of this in log-likelihood, and a little more is
# allowed for each coefficient.
_TOLERANCE = 1.0
_PRIOR_UPDATES = 2
# After this many steps the prior stays as it is, so that the fit must converge.
_PRIOR_STEPS = 8
# Where crews follow a fixed rule, the evidence would widen a prior without end.
_WIDEST_VARIANCE = 100.0
# The Gram matrices are summed in single precision. Adding this share of their diagonal keeps their
# total positive.
_RIDGE = 4e-6


@dataclass(frozen=True)
class Minute:
    rows: slice
    outcome: Floats


def among(minutes: Sequence[Minute], chosen: Ints) -> list[Minute]:
    """In a table of only the `chosen` rows, which are ascending."""
    starts = [minute.rows.start or 0 for minute in minutes]
    stops = [start + len(minute.outcome) for start, minute in zip(starts, minutes, strict=True)]
    bounds = np.searchsorted(chosen, [starts, stops]).tolist()
    return [
        Minute(slice(first, stop), minute.outcome.take(chosen[first:stop] - start))
        for minute, start, first, stop in zip(minutes, starts, *bounds, strict=True)
    ]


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

    @classmethod
    def of(cls, groups: Sequence[tuple[int, Floats, str, float]]) -> "Terms":
        """Each group is a feature, its (minutes, profiles), its family and its prior spread."""
        feature_of, profiles, family_of, spread_of = zip(*groups, strict=True)
        group = np.repeat(np.arange(len(groups)), [profile.shape[1] for profile in profiles])
        return cls(
            feature=np.array(feature_of)[group],
            profile=np.hstack(profiles),
            group=group,
            family=np.unique(family_of, return_inverse=True)[1][group],
            spread=np.array(spread_of)[group],
        )

    @cached_property
    def _firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.feature, prepend=-1))

    def by_minute(self, coefficients: Floats) -> Floats:
        """(minutes, features)"""
        return np.add.reduceat(self.profile * coefficients, self._firsts, axis=1)

    def by_coefficient(self, slopes: Floats) -> Floats:
        """The chain rule through `by_minute`, for `slopes` of (minutes, features)."""
        gradient: Floats = (slopes[:, self.feature] * self.profile).sum(axis=0)
        return gradient

    def curvature(self, grams: Floats) -> Floats:
        """The same for second derivatives, of (minutes, features, features)."""
        edges = np.searchsorted(self.feature, np.arange(grams.shape[1] + 1))
        matrix = np.zeros((len(self.feature), len(self.feature)))
        for feature, (first, stop) in enumerate(pairwise(edges)):
            later = grams[:, feature, self.feature[first:]] * self.profile[:, first:]
            matrix[first:stop, first:] = block = self.profile[:, first:stop].T @ later
            matrix[first:, first:stop] = block.T
        return matrix


@dataclass(frozen=True)
class Posterior:
    coefficients: Floats
    prior_variance: Floats


class Derivatives(NamedTuple):
    log_likelihood: float
    gradient: Floats
    # Minus the Hessian.
    curvature: Floats


class Sums(NamedTuple):
    """`Derivatives` with respect to each minute's log odds ratios. They add over patients."""

    # 0 unless it was asked for.
    log_likelihood: float
    # (minutes, features)
    slopes: Floats
    # (minutes, features, features)
    grams: Floats


def fit(x: Floats, minutes: Sequence[Minute], terms: Terms, start: Posterior) -> Posterior:
    """Maximises log-likelihood - sum(β² / variance) / 2, for `x` of (patients, features).

    The prior variance is re-estimated from the quadratic model of each of the first Newton steps.
    """
    # With each column in one piece, weighting the rows takes half the time.
    x = np.asfortranarray(x)
    variance, steps = start.prior_variance, 0

    def newton_step(point: Floats, at: Derivatives) -> tuple[Floats, float]:
        nonlocal variance, steps
        steps += 1
        updates = _PRIOR_UPDATES if steps <= _PRIOR_STEPS else 0
        target, variance = solve(
            terms, at.curvature, at.curvature @ point + at.gradient, variance, updates
        )
        # The prior's curvature is left out, since a step that the data cannot see changes nothing.
        move = target - point
        return move, float(move @ at.curvature @ move)

    coefficients = maximise(
        lambda point: derivatives(x, minutes, terms, point),
        lambda point, at: at.log_likelihood - float((point**2 / variance).sum()) / 2,
        newton_step,
        start.coefficients,
        name="a model of ROSC, departure or survival by the minute",
        tolerance=_TOLERANCE + len(variance) / 100,
        slack=_TOLERANCE,
    )
    return Posterior(coefficients, variance)


def solve(
    terms: Terms, curvature: Floats, weighted_target: Floats, variance: Floats, updates: int
) -> tuple[Floats, Floats]:
    """The coefficients under a quadratic likelihood, and their prior variance after `updates`."""
    mode, factor = posterior_mode(curvature, weighted_target, variance)
    for _ in range(updates):
        variance = _prior_variance(terms, mode, 1 - _uncertainty(factor) / variance)
        mode, factor = posterior_mode(curvature, weighted_target, variance)
    return mode, variance


def probabilities(x: Floats, coefficients: Floats) -> Floats:
    logit = x @ coefficients.astype(x.dtype)
    probability: Floats = 1 / (1 + np.exp(-logit.clip(-15, 15)))
    return probability


def derivatives(
    x: Floats, minutes: Sequence[Minute], terms: Terms, coefficients: Floats
) -> Derivatives:
    found = sums(x, minutes, terms.by_minute(coefficients), with_likelihood=True)
    return Derivatives(
        found.log_likelihood, terms.by_coefficient(found.slopes), terms.curvature(found.grams)
    )


def sums(
    x: Floats, minutes: Sequence[Minute], log_odds: Floats, *, with_likelihood: bool = False
) -> Sums:
    """At `log_odds` of (minutes, features)."""
    likelihood, width = 0.0, x.shape[1]
    slopes, grams = np.zeros((len(minutes), width)), np.zeros((len(minutes), width, width))
    for t, (minute, now) in enumerate(zip(minutes, log_odds, strict=True)):
        counted = x[minute.rows]
        for first in range(0, len(counted), CHUNK_ROWS):
            rows = counted[first : first + CHUNK_ROWS]
            probability = probabilities(rows, now)
            outcome = minute.outcome[first : first + CHUNK_ROWS]
            if with_likelihood:
                # An outcome may be a fraction, so both terms count.
                each = outcome * np.log(probability) + (1 - outcome) * np.log1p(-probability)
                likelihood += float(each.sum(dtype=np.float64))
            slopes[t] += (outcome - probability) @ rows
            weighted = rows * np.sqrt(probability * (1 - probability))[:, None]
            grams[t] += weighted.T @ weighted
    return Sums(likelihood, slopes, grams)


def posterior_mode(
    curvature: Floats, weighted_target: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Each coefficient's mean, and the lower Cholesky factor of their precision."""
    precision = curvature.copy().T
    np.fill_diagonal(precision, (1 + _RIDGE) * curvature.diagonal() + 1 / variance)
    # LAPACK itself, since a refit's matrices are so small that SciPy's checks take as long.
    factor, failed = lapack.dpotrf(precision, lower=True, overwrite_a=True)
    if failed:
        raise LinAlgError("A posterior precision is not positive definite.")
    return lapack.dpotrs(factor, weighted_target, lower=True)[0], factor


def posterior_noise(curvature: Floats, variance: Floats, rng: np.random.Generator) -> Floats:
    """A draw from the Laplace approximation, less its mode."""
    _, factor = posterior_mode(curvature, np.zeros_like(variance), variance)
    standard = rng.standard_normal(len(variance))
    return np.asarray(solve_triangular(factor, standard, trans="T", lower=True))


class FixedPrior:
    """`posterior_mode` for parts of one set of patients, whose `grams` are given, under one prior.

    Conjugate gradients (Hestenes and Stiefel 1952) need few steps with the whole set's covariance
    as their preconditioner, and no part's (coefficients, coefficients) matrix is ever built.
    """

    def __init__(self, terms: Terms, grams: Floats, variance: Floats) -> None:
        self._terms, self._variance = terms, variance
        _, factor = posterior_mode(terms.curvature(grams), np.zeros_like(variance), variance)
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        self._covariance = root.T @ root

    def mode(self, grams: Floats, weighted_target: Floats) -> Floats:
        terms, shape = self._terms, self._covariance.shape
        diagonal = (np.einsum("tjj->tj", grams)[:, terms.feature] * terms.profile**2).sum(axis=0)
        added = _RIDGE * diagonal + 1 / self._variance

        def times_precision(coefficients: Floats) -> Floats:
            slopes = np.matvec(grams, terms.by_minute(coefficients))
            return np.asarray(terms.by_coefficient(slopes) + added * coefficients)

        precision = LinearOperator(shape, times_precision, dtype=np.float64)
        mode: Floats = cg(precision, weighted_target, rtol=1e-7, M=self._covariance)[0]
        return mode


def _uncertainty(factor: Floats) -> Floats:
    """Each coefficient's variance. The factor is overwritten."""
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return np.asarray(np.einsum("ij,ij->j", inverse, inverse))


def _prior_variance(terms: Terms, coefficients: Floats, determined: Floats) -> Floats:
    """MacKay's (1992) evidence update, at two levels. For a family or a group of coefficients β,

        variance = (sum(β²) + v) / (sum(determined) + 1)

    A family's v is its initial variance, and a group's v is its family's variance. So a clear
    effect is hardly shrunk, even among many null ones. Each array is (coefficients,), and
    `determined` is 1 less the ratio of posterior to prior variance.
    """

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
