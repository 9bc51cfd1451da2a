"""The variance of an estimate: what its influence scores show, and what they leave out.

Every interval around a mean of scores is worked out here, for all the studies. With s the plain
standard error and t Student's 97.5% quantile, the adjusted standard error and 95% interval are

    v = s² + between_splits²
    SE = max(sqrt(v + min(instability², v) + calibration²), floor)
    value ± (t · SE + bias_bound)

Where the scores are skewed by a few heavy weights, the limit on that side is further off.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from resus.arrays import Floats, Ints

# With fewer sites than this, the spread between them is too noisy to base an interval on.
ENOUGH_SITES = 10


class SamplingError(NamedTuple):
    standard_error: float
    degrees_of_freedom: float

    @property
    def half_width(self) -> float:
        """Of the 95% interval."""
        return float(special.stdtrit(self.degrees_of_freedom, 0.975) * self.standard_error)


@dataclass(frozen=True)
class Adjustment:
    """The errors that influence scores leave out. Each is in the units of the estimate."""

    # A cross-fitted policy is learned from the other folds' outcomes, so the folds' scores are
    # correlated unless the policy is the same in every fold. This at most doubles the variance.
    instability: float = 0.0
    # The standard error that comes of a factor which was estimated apart from the scores.
    calibration: float = 0.0
    # The least standard error to report. The paired scores of a policy close to usual care
    # vanish, but the error of the nuisance models behind them does not.
    floor: float = 0.0
    # The worst-case bias from actions that usual care almost never takes (Manski 1990).
    bias_bound: float = 0.0
    # What averaging over splits into folds took out of the scores. It is put back, since the saved
    # policy is one policy and not that average (Chernozhukov et al. 2018, section 3.4).
    between_splits: float = 0.0
    # Whether the scores hold inverse probability weights, so that `skew_allowance` applies.
    is_weighted: bool = False

    def __add__(self, other: "Adjustment") -> "Adjustment":
        """For a difference of two estimates, whose errors at worst point opposite ways."""
        return Adjustment(
            self.instability + other.instability,
            self.calibration + other.calibration,
            max(self.floor, other.floor),
            self.bias_bound + other.bias_bound,
            self.between_splits + other.between_splits,
            self.is_weighted or other.is_weighted,
        )

    def applied_to(self, plain: SamplingError) -> SamplingError:
        variance = plain.standard_error**2 + self.between_splits**2
        variance += min(self.instability**2, variance) + self.calibration**2
        return plain._replace(standard_error=max(float(np.sqrt(variance)), self.floor))


def sampling_error(scores: Floats, sites: Ints | None = None) -> SamplingError:
    """The plain error of a mean of n scores: by patient, or clustered by site if that is wider.

    By patient it is sd / sqrt(n). `scores` and `sites` are (patients,).
    """
    patients = len(scores)
    if patients < 2:
        return SamplingError(np.inf, 1)
    by_patient = SamplingError(float(scores.std(ddof=1) / np.sqrt(patients)), patients - 1)
    if sites is None or np.count_nonzero(np.bincount(sites)) < ENOUGH_SITES:
        return by_patient
    share = np.bincount(sites) / patients
    totals = np.bincount(sites, scores - scores.mean())
    by_site = clustered_error(totals / patients, share)
    return max(by_patient, by_site, key=lambda error: error.half_width)


def clustered_error(deviations: Floats, shares: Floats) -> SamplingError:
    """Bell and McCaffrey's (2002) CR2 estimator, sqrt(sum of d² / (1 - w)), of a weighted mean.

    A site has the share w of the weight, and adds d to the mean of the centred values. Both are
    (sites,). Satterthwaite's degrees of freedom keep a few large sites from passing for many.
    """
    odds = shares**2 / (1 - shares)
    return SamplingError(
        float(np.sqrt((deviations**2 / (1 - shares)).sum())),
        float(1 / (shares @ shares + odds.sum() ** 2 - odds @ odds)),
    )


def skew_allowance(scores: Floats) -> float:
    """How far to move the 95% limit on the side of the scores' long tail, with its sign.

    A sample that lacks its share of heavily weighted survivors has a low mean and a low standard
    error together. With ψ the centred scores, Hall's (1992) Edgeworth correction for that is

        (2z² + 1) / 6 · sum(ψ³) / (n · sum(ψ²))

    The other limit stays where it is, so this never makes a claim easier. `scores` is (patients,).
    """
    centred = scores - scores.mean()
    if not (squares := centred @ centred) > 0:
        return 0.0
    return float(
        (2 * special.ndtri(0.975) ** 2 + 1) / 6 * (centred**2 @ centred) / squares / len(scores)
    )


def jackknife_variance(left_out: ArrayLike) -> Floats:
    """(k - 1) / k · sum of (estimate - their mean)², over k estimates that each omit one group.

    `left_out` is (k, ...), and the result has the shape of one estimate.
    """
    estimates = np.asarray(left_out)
    return np.asarray((len(estimates) - 1) * estimates.var(axis=0))


def policy_instability(out_of_fold: Floats, refitted: Floats) -> Adjustment:
    """The standard errors that come of which policy happened to be learned.

    `out_of_fold` is (splits, patients): the scores under each fold's own policy. `refitted` is
    (patients,), under the policy of everyone. The variance due to one policy is half that of
    their difference.
    """
    return Adjustment(
        instability=float(np.sqrt(np.var(out_of_fold - refitted) / 2 / len(refitted))),
        between_splits=float(np.sqrt(out_of_fold.var(axis=0).mean() / len(refitted))),
    )
