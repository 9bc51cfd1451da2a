"""The models of ROSC, termination and survival once more, for an estimate that rests on them alone.

The nuisance models shrink and select, which suits a prediction, but pulls an estimate read off
them toward 0 and hides its error. Here nothing is selected, and the priors are wide and fixed:

    logit P(event at minute t | x) = f(t) + sum over features j of x_j · f_j(t)

For the registry as a whole, for the rhythm and for each group that a rule names, f is a parabola
plus a random walk, on a clock that slows as the arrest goes on. For other features it is a line.
Where no crew leaves, the walk's variance grows with the distance, and so does the estimate's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import linalg

from resus.arrays import Floats, Ints
from resus.learn.newton import maximise
from resus.studies.ohca.nuisance import shrinkage
from resus.studies.ohca.nuisance.features import Kind
from resus.studies.ohca.nuisance.pooled_logistic import crude_start
from resus.studies.ohca.nuisance.shrinkage import Derivatives, Minute, Terms
from resus.studies.ohca.timeline import CYCLE_MIN, HORIZON_MIN

Role = Kind | Literal["everyone", "group"]

# The prior standard deviation of a feature's level, trend, bend and random walk, in log odds.
_SPREADS: dict[Role, tuple[float, ...]] = {
    "everyone": (5.0, 3.0, 2.0, 0.6),
    "group": (1.5, 2.0, 1.0, 0.6),
    "interaction": (1.0, 1.0),
    "main": (0.5, 0.3),
    "bend": (0.3,),
    "gap": (0.5,),
    "setting": (0.3,),
    "by_rhythm": (0.3,),
}
# Survival falls as an arrest goes on. A prior centred on no trend would flatter every long stay.
_SURVIVAL_TREND = -1.5
# Recorded times heap on round minutes, and a local rule can end many scenes on one.
_HEAP_SPREAD = 0.5
# A fit ends when no estimate can be a third of its standard error from the optimum. One more
# Newton step is then taken.
_TOLERANCE = 0.1

# Longer than the nuisance models' follow-up, since a user's rule may name a late time.
FOLLOWED_MIN = np.arange(61)
_MIDDLE_MIN = 12
_CLOCK = np.log((FOLLOWED_MIN + 10) / (_MIDDLE_MIN + 10))[:, None]
_KNOTS = _CLOCK[np.r_[0:HORIZON_MIN:CYCLE_MIN, HORIZON_MIN : len(FOLLOWED_MIN) : 6], 0]
# A ramp from each knot to the next, so that the walk's variance is the distance from the middle.
_WALK = (_CLOCK.clip(_KNOTS[:-1], _KNOTS[1:]) - np.clip(0, _KNOTS[:-1], _KNOTS[1:])) / np.sqrt(
    np.diff(_KNOTS)
)
_PROFILES = (np.ones_like(_CLOCK), _CLOCK, _CLOCK**2, _WALK)


class FittingError(NamedTuple):
    """What fitting does to a total, with g its gradient and H the posterior precision."""

    # (patients,): g'H⁻¹ times each patient's score.
    influence: Floats
    # g'H⁻¹g
    posterior_variance: float
    # The part of that which is the prior's, and which no patient's influence shows.
    prior_variance: float


@dataclass(frozen=True, eq=False)
class WideModel:
    """A posterior mode, and the Laplace approximation around it."""

    # (patients, features), in the order of the patients' endings.
    x: Floats
    minutes: Sequence[Minute]
    terms: Terms
    coefficients: Floats
    # The lower Cholesky factor of the posterior precision.
    factor: Floats

    @cached_property
    def _log_odds(self) -> Floats:
        return self.terms.by_minute(self.coefficients).astype(self.x.dtype)

    def probabilities(self, patients: Ints, minutes: int) -> Floats:
        """(patients, minutes), from minute 0."""
        return shrinkage.probabilities(self.x[patients], self._log_odds[:minutes].T)

    def error(self, patients: Ints, slopes: Floats) -> FittingError:
        """Of a total over those patients, by the delta method. `slopes` is (patients, minutes):
        the total's derivative by each of their log odds."""
        later = len(self.minutes) - slopes.shape[1]
        by_minute = np.pad(slopes.T @ self.x[patients], ((0, later), (0, 0)))
        gradient = self.terms.by_coefficient(by_minute)
        direction = linalg.cho_solve((self.factor, True), gradient)
        pulls, influence = self.terms.by_minute(direction), np.zeros(len(self.x))
        for minute, now, pull in zip(self.minutes, self._log_odds, pulls, strict=True):
            x = self.x[minute.rows]
            residual = minute.outcome - shrinkage.probabilities(x, now)
            influence[minute.rows] += residual * (x @ pull.astype(x.dtype))
        from_prior = ((direction / self.terms.spread) ** 2).sum()
        return FittingError(influence, float(gradient @ direction), float(from_prior))


def fit_wide_model(
    x: Floats,
    roles: Sequence[Role],
    minutes: Sequence[Minute],
    *,
    hazard: bool,
    start: WideModel | None = None,
) -> WideModel:
    """`x` is (patients, roles), and begins with ones. It may `start` from a model of its first
    columns, which saves time and changes nothing else."""
    groups = [(0, np.eye(len(FOLLOWED_MIN)), "heaps", _HEAP_SPREAD)] if hazard else []
    terms = Terms.of(
        groups
        + [
            (feature, profile, role, spread)
            for feature, role in enumerate(roles)
            for profile, spread in zip(_PROFILES, _SPREADS[role], strict=False)
        ]
    )
    variance = terms.spread**2
    factor: Floats = np.empty(0)
    # In an outcome model, the first two coefficients are everyone's level and trend.
    centre = np.zeros_like(variance)
    centre[1] = 0 if hazard else _SURVIVAL_TREND

    def newton_step(point: Floats, at: Derivatives) -> tuple[Floats, float]:
        nonlocal factor
        target, factor = shrinkage.posterior_mode(
            at.curvature, at.curvature @ point + at.gradient + centre / variance, variance
        )
        move = target - point
        return move, float(move @ at.curvature @ move + move @ (move / variance))

    first = (start or crude_start(minutes, terms)).coefficients
    coefficients = maximise(
        lambda point: shrinkage.derivatives(x, minutes, terms, point),
        lambda point, at: at.log_likelihood - float(((point - centre) ** 2 / variance).sum()) / 2,
        newton_step,
        np.pad(first, (0, len(variance) - len(first))),
        name="a model of ROSC, termination or survival by the minute",
        tolerance=_TOLERANCE,
        slack=_TOLERANCE,
    )
    return WideModel(x, minutes, terms, coefficients, factor)
