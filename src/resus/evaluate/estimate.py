"""Values with 95% intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from resus.arrays import Array, Bools, Floats, Ints
from resus.evaluate.variance import Adjustment, SamplingError, sampling_error, skew_allowance

Z_95 = float(special.ndtri(0.975))


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @staticmethod
    def from_dict(limits: Mapping[str, float] | None) -> "Interval | None":
        """The reverse of `as_dict`. A missing interval stays missing."""
        return Interval(**limits) if limits else None

    def as_dict(self) -> dict[str, float]:
        return {"value": float(self.value), "low": float(self.low), "high": float(self.high)}

    def transformed(self, increasing: Callable[[float], float]) -> "Interval":
        return Interval(increasing(self.value), increasing(self.low), increasing(self.high))

    def scaled(self, factor: float) -> "Interval":
        """By a factor of 0 or more."""
        return self.transformed(lambda value: value * factor)

    def __sub__(self, other: object) -> NoReturn:
        raise TypeError("An interval has no patients' scores to pair. Subtract two `Estimate`s.")


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The mean of one score per patient, with its 95% interval.

    Any smooth statistic fits: a patient's score is its value plus the influence function at that
    patient. The scores are kept, so a difference of two estimates has a paired interval.

    >>> treated, untreated = Estimate(np.array([1.0, 1, 0, 1])), Estimate(np.array([1.0, 0, 0, 1]))
    >>> treated - untreated
    Estimate(value=0.25, low=-0.5456, high=1.046)
    """

    # (patients,)
    scores: Floats
    # Each patient's site, numbered from 0.
    sites: Ints | None = None
    adjustment: Adjustment = field(default_factory=Adjustment)
    # Limits found in another way, where a symmetric interval would mislead.
    limits: tuple[float, float] | None = None
    # Names the patients, where it is known, so that two sets of one size are never paired.
    sample: str | None = None

    @cached_property
    def value(self) -> float:
        return float(self.scores.mean())

    @property
    def low(self) -> float:
        return self.limits[0] if self.limits else self.value - self._half_width + min(self._skew, 0)

    @property
    def high(self) -> float:
        return self.limits[1] if self.limits else self.value + self._half_width + max(self._skew, 0)

    @property
    def standard_error(self) -> float:
        """With the `adjustment` for what the scores leave out."""
        return self._adjusted_error.standard_error

    @property
    def plain_standard_error(self) -> float:
        """From the scores alone, allowing for sites."""
        return self._plain_error.standard_error

    @property
    def influence(self) -> Floats:
        """The influence function at each patient. Its mean is 0."""
        return self.scores - self.value

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        error, freedom = self._adjusted_error
        toward_zero = max(-np.sign(self.value) * self._skew, 0)
        distance = max(abs(self.value) - self.adjustment.bias_bound - toward_zero, 0)
        if error == 0:
            return float(distance == 0)
        return float(2 * special.stdtr(freedom, -distance / error))

    @property
    def interval(self) -> Interval:
        """Without the patients' scores."""
        return Interval(self.value, self.low, self.high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        if not isinstance(other, Estimate):
            return NotImplemented
        samples = {self.sample, other.sample} - {None}
        if self.scores.shape != other.scores.shape or len(samples) > 1:
            raise ValueError("Only estimates on the same patients can be paired.")
        adjustment = self.adjustment + other.adjustment
        return Estimate(self.scores - other.scores, self.sites, adjustment, sample=self.sample)

    def __repr__(self) -> str:
        return f"Estimate(value={self.value:.4g}, low={self.low:.4g}, high={self.high:.4g})"

    def adjusted(self, adjustment: Adjustment) -> "Estimate":
        return replace(self, adjustment=self.adjustment + adjustment)

    def among(self, patients: ArrayLike) -> "Estimate":
        """The mean score in a subgroup. Its variance is inflated as much as the whole's is."""
        chosen = np.asarray(patients)
        part = Estimate(self.scores[chosen], None if self.sites is None else self.sites[chosen])
        if not 0 < self.plain_standard_error < np.inf:
            return part.adjusted(self.adjustment)
        inflation = self.standard_error / self.plain_standard_error
        floor = inflation * part.plain_standard_error
        return part.adjusted(
            Adjustment(
                floor=floor,
                bias_bound=self.adjustment.bias_bound,
                is_weighted=self.adjustment.is_weighted,
            )
        )

    def as_dict(self) -> dict[str, float]:
        return self.interval.as_dict()

    @property
    def _half_width(self) -> float:
        return self._adjusted_error.half_width + self.adjustment.bias_bound

    @cached_property
    def _skew(self) -> float:
        return skew_allowance(self.scores) if self.adjustment.is_weighted else 0.0

    @property
    def _adjusted_error(self) -> SamplingError:
        return self.adjustment.applied_to(self._plain_error)

    @cached_property
    def _plain_error(self) -> SamplingError:
        return sampling_error(self.scores, self.sites)


def weighted_mean(values: Array, weights: Floats, sites: Ints | None = None) -> Estimate:
    """sum(w·y) / sum(w), whose influence function is w·(y - value) / mean(w)."""
    value = np.average(values, weights=weights)
    return Estimate(value + weights / weights.mean() * (values - value), sites)


def proportion(count: float, total: float) -> Interval | None:
    """With Wilson's interval. None if there is nobody to count."""
    if total == 0:
        return None
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * np.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return Interval(count / total, max(0.0, centre - half), min(1.0, centre + half))


def exact_interval(count: int, total: int) -> Interval:
    """Clopper and Pearson's, which keeps its coverage where the count is 0 or close to it."""
    low = special.betaincinv(count, total - count + 1, 0.025) if count else 0
    high = special.betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return Interval(count / total, float(low), float(high))


def rate(happened: Bools, sites: Ints | None = None) -> Interval | None:
    """The share that is true, with Wilson's interval on the effective number of patients.

    That is their number over the design effect: (width by site / width by patient)².
    """
    if sites is None or len(happened) < 2 or happened.all() or not happened.any():
        return proportion(happened.sum(), len(happened))
    by_patient, by_site = Estimate(happened * 1.0), Estimate(happened * 1.0, sites)
    design_effect = ((by_site.high - by_site.low) / (by_patient.high - by_patient.low)) ** 2
    return proportion(happened.sum() / design_effect, len(happened) / design_effect)


def to_two_figures(number: float) -> float:
    """For a size or a time that is only a guide."""
    return float(f"{number:.2g}")
