"""Several sites' estimates as one: their mean, their spread, and what a new site may expect.

Site i reports y_i, with sampling variance v_i, about a true value of its own. The true values vary
between sites with standard deviation tau. The weights w_i are the sites' sizes, scaled to sum to 1.
They are never 1 / v_i, since a small site's estimated variance rises and falls with its estimate,
and weighting by it biases the mean.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import special

from resus.arrays import Floats
from resus.evaluate.estimate import Z_95, Interval
from resus.evaluate.variance import SamplingError, clustered_error

# On which the limits are symmetric: "log" keeps them above 0, and "logit" within 0 to 1.
Scale = Literal["identity", "log", "logit"]
# The probabilities at which tau's distribution is taken, for the prediction interval.
_GRID = (np.arange(1000) + 0.5) / 1000


@dataclass(frozen=True)
class Pooled:
    # The weighted mean of these sites' true values.
    overall: Interval
    # Tau, in the units of the estimate. This and `prediction` are None for a single site.
    spread: Interval | None
    # Holds the true value at 95% of new sites that are like these.
    prediction: Interval | None
    # Each site's share of the weight.
    weights: tuple[float, ...]

    @property
    def sites_differ(self) -> bool:
        return self.spread is not None and self.spread.low > 0


def meta_analysis(
    values: ArrayLike,
    errors: ArrayLike,
    sizes: ArrayLike,
    *,
    scale: Scale = "identity",
    floor: float = 0.0,
) -> Pooled:
    """The mean, sum(w·y), with its 95% interval, the spread and a prediction interval.

    The mean's variance is the larger of W = sum(w²·v) and the variance clustered by site,
    B = sum(w²·(y - mean)² / (1 - w)) (Bell and McCaffrey 2002). W alone is right for these sites,
    however few they are. Only the excess of B rests on their number, so Satterthwaite's degrees of
    freedom are those of B times (B / (B - W))². W is never less than `floor`².

    `values`, their standard `errors` and the `sizes` are (sites,), all on the estimate's own scale,
    where a small site's estimate has least bias. A size is whatever precision grows with: patients
    for a gain, events · non-events / patients for an AUROC, and expected events for their ratio.

    >>> found = meta_analysis([0.01, 0.02, 0.03], [0.01, 0.01, 0.01], [1000, 1000, 2000])
    >>> round(found.overall.value, 4), round(found.overall.low, 4)
    (0.0225, 0.0098)
    """
    y, variance = np.asarray(values, float), np.asarray(errors, float) ** 2
    w = np.asarray(sizes, float) / np.sum(sizes)
    mean, within = float(w @ y), max(float(w**2 @ variance), floor**2)
    half = Z_95 * np.sqrt(within)
    if len(y) == 1:
        return Pooled(_around(mean, half, scale), None, None, (1.0,))

    error, freedom = clustered_error(w * (y - mean), w)
    if (between := error**2) > within:
        freedom *= (between / (between - within)) ** 2
        half = max(half, SamplingError(error, freedom).half_width)
    spread, tau = _heterogeneity(y, variance, w)
    half_for_new_site = _mixture_half_width(np.sqrt(within + (1 + w @ w) * tau**2))
    return Pooled(
        overall=_around(mean, half, scale),
        spread=spread,
        prediction=_around(mean, max(half, half_for_new_site), scale),
        weights=tuple(w.tolist()),
    )


def _heterogeneity(y: Floats, variance: Floats, w: Floats) -> tuple[Interval, Floats]:
    """Tau by restricted maximum likelihood, and its posterior's quantiles at `_GRID`.

    With u = 1 / (v + tau²), and d the values less their u-weighted mean,

        2 · log likelihood = sum(log u) - log sum(u) - sum(u·d²)

    The lower limit is the profile likelihood's, which is 0 unless the sites differ. That method's
    upper limit is too low for a few sites, so it is the posterior's under Jeffreys's prior,
    tau · sqrt(sum(u²)) (Bodnar et al. 2017).
    """
    # Halfway to what is usual for its size, since a small site's own may be far too low.
    steadied = (variance + w * (1 - w) @ variance / (len(y) - 1) / w) / 2 + 1e-30
    tau = np.append(0, np.sqrt(y.var() + steadied.min()) * np.geomspace(1e-3, 1e4, 2000))
    u = 1 / (steadied + tau[:, None] ** 2)
    deviation = y - (u @ y / u.sum(axis=1))[:, None]
    deviance = np.log(u.sum(axis=1)) + (u * deviation**2 - np.log(u)).sum(axis=1)
    deviance -= deviance.min()
    # One more factor of tau, since the points are evenly spaced in its logarithm.
    mass = np.exp(-deviance / 2) * tau**2 * np.linalg.norm(u, axis=1)
    below = (mass.cumsum() - mass / 2) / mass.sum()
    low, high = tau[np.argmax(deviance < Z_95**2)], np.interp(0.975, below, tau)
    spread = Interval(float(tau[deviance.argmin()]), float(low), float(high))
    return spread, np.interp(_GRID, below, tau)


def _mixture_half_width(deviations: Floats) -> float:
    """Of the central 95% of an even mixture of normal errors with these standard deviations.

    Mixing over tau allows for its being uncertain, as in Nagashima, Noma and Furukawa (2019).
    """
    deviations = np.maximum(deviations, 1e-15)
    return float(
        scipy.optimize.brentq(
            lambda half: special.ndtr(half / deviations).mean() - 0.975, 0, 3 * deviations.max()
        )
    )


def _around(value: float, half: float, scale: Scale) -> Interval:
    """The half-width is carried to the `scale` by the delta method. At an edge it is cut off."""
    sides = np.array([-half, half])
    if scale == "log" and value > 0:
        low, high = value * np.exp(np.minimum(sides / value, 50))
    elif scale == "logit" and 0 < value < 1:
        low, high = special.expit(special.logit(value) + sides / (value * (1 - value)))
    else:
        edges = {"identity": (-np.inf, np.inf), "log": (0, np.inf), "logit": (0, 1)}[scale]
        low, high = np.clip(value + sides, *edges)
    return Interval(value, float(low), float(high))
