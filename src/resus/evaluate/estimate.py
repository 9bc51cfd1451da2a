"""No bare numbers: values with 95% intervals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from resus.arrays import Array, Bools, Floats, Ints

Z_95 = float(special.ndtri(0.975))
# With fewer sites than this, the spread between them is too noisy to base an interval on.
ENOUGH_SITES = 10
# Scores that spread less than this, against others, hold nothing but rounding error.
_NO_WIDTH = 1e-9


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def as_dict(self) -> dict[str, float]:
        return {"value": float(self.value), "low": float(self.low), "high": float(self.high)}


@dataclass(frozen=True, eq=False)
class Estimate:
    """The mean of one score per patient. It keeps them, so `learned - usual_care` is paired.

    Any smooth statistic fits: its scores are its value plus each patient's influence on it.
    """

    scores: Floats
    # Each patient's site, numbered from 0.
    sites: Ints | None = None

    @cached_property
    def value(self) -> float:
        return float(self.scores.mean())

    @property
    def standard_error(self) -> float:
        return self._spread[0]

    @property
    def low(self) -> float:
        return self.value - self._half_width

    @property
    def high(self) -> float:
        return self.value + self._half_width

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        error, freedom = self._spread
        if error == 0:
            return float(self.value == 0)
        return float(2 * special.stdtr(freedom, -abs(self.value) / error))

    def __sub__(self, other: "Estimate") -> "Estimate":
        if self.scores.shape != other.scores.shape:
            raise ValueError("Only estimates on the same patients can be paired.")
        return replace(self, scores=self.scores - other.scores)

    def among(self, patients: ArrayLike) -> "Estimate":
        """The mean score in a subgroup."""
        chosen = np.asarray(patients)
        return Estimate(self.scores[chosen], None if self.sites is None else self.sites[chosen])

    def widened(self, factor: float) -> "Estimate":
        """The same value, with an interval that many times as wide."""
        return replace(self, scores=self.value + (self.scores - self.value) * factor)

    def no_surer_than(self, observed: "Estimate") -> "Estimate":
        """For a gain. Near usual care its paired scores vanish, but the error of the models behind
        them does not. That error is taken to be small beside the observed mean's, and no more."""
        if self._half_width >= observed._half_width:
            return self
        if self._half_width < _NO_WIDTH * observed._half_width:
            return replace(self, scores=self.value + (observed.scores - observed.value))
        return self.widened(observed._half_width / self._half_width)

    @property
    def interval(self) -> Interval:
        """Without the patients' scores."""
        return Interval(self.value, self.low, self.high)

    def as_dict(self) -> dict[str, float]:
        return self.interval.as_dict()

    @property
    def _half_width(self) -> float:
        error, freedom = self._spread
        return float(special.stdtrit(freedom, 0.975) * error)

    @cached_property
    def _spread(self) -> tuple[float, float]:
        """The standard error and its degrees of freedom: by patient, or by site if wider."""
        patients = len(self.scores)
        if patients < 2:
            return np.inf, 1
        by_patient = float(self.scores.std(ddof=1) / np.sqrt(patients)), patients - 1.0
        if self.sites is None or np.count_nonzero(np.bincount(self.sites)) < ENOUGH_SITES:
            return by_patient
        # Bell and McCaffrey's (2002) correction for a mean, with Satterthwaite's degrees of
        # freedom, so that a few large sites do not pass for many.
        share = np.bincount(self.sites) / patients
        totals = np.bincount(self.sites, self.scores - self.value)
        error = float(np.sqrt((totals**2 / (1 - share)).sum()) / patients)
        odds = share**2 / (1 - share)
        freedom = float(1 / ((share**2).sum() + odds.sum() ** 2 - (odds**2).sum()))
        return max(by_patient, (error, freedom), key=lambda s: s[0] * special.stdtrit(s[1], 0.975))


def weighted_mean(values: Array, weights: Floats, sites: Ints | None = None) -> Estimate:
    """With the influence of a ratio of means as scores."""
    value = np.average(values, weights=weights)
    return Estimate(value + weights / weights.mean() * (values - value), sites)


def proportion(count: float, total: float) -> Interval | None:
    """With Wilson's interval. None if there is nobody to count."""
    if total == 0:
        return None
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * np.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return Interval(count / total, max(0.0, centre - half), min(1.0, centre + half))


def rate(happened: Bools, sites: Ints | None = None) -> Interval | None:
    """The share that is true. Wilson's interval, on fewer patients where sites differ."""
    if sites is None or len(happened) < 2 or happened.all() or not happened.any():
        return proportion(happened.sum(), len(happened))
    by_patient, by_site = Estimate(happened * 1.0), Estimate(happened * 1.0, sites)
    worth = ((by_patient.high - by_patient.low) / (by_site.high - by_site.low)) ** 2
    return proportion(happened.sum() * worth, len(happened) * worth)
