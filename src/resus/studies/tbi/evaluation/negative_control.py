"""Whether a gain is clearly above what a vital sign that nobody sets shows in the same patients.

An unrecorded crisis moves the pulse as well as temperature and MAP. So the same analysis, with the
pulse as the action, shows a gain that no treatment of the pulse caused. The test is on the paired

    lead = gain - k · the control's gain,

whose lower limit must be above 0. The weight k uses no outcome. It comes of the correlations r
between the three residuals, given the history, of readings taken in one window. If one hidden
factor moves all three, it moves vital sign v by r(v, u) / r(control, u) times as much as the
control, where u is the other vital sign (Spearman's triad). So k is the sum of those ratios over
the vital signs that the policy steers, and is at least 1. It falls below 1 only where neither moves
with the control at all, since whatever gives the control its gain then does not reach them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from resus.arrays import Floats
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.variance import Adjustment
from resus.studies.tbi.evaluation import estimator
from resus.studies.tbi.evaluation.estimator import Shift
from resus.studies.tbi.evaluation.prepared import PreparedStays
from resus.studies.tbi.vitals import Vital

# Imperfect nuisance models alone leave residuals correlated by up to about a third of this.
FAINT_CORRELATION = 0.015
# A larger weight would rest on a control that the crises hardly move.
MOST_WEIGHT = 4.0


@dataclass(frozen=True, eq=False)
class ControlCheck:
    """One policy's gain, set against the negative control's in the windows that it advises."""

    vital: Vital
    gain: Estimate
    # Survival over the control's readings in its band, less that over those outside it.
    unadjusted: Estimate
    # k, and the policy's gain less k times the control's.
    weight: float
    lead: Estimate

    @property
    def accounts_for(self) -> Interval:
        """The part of the policy's gain that hidden illness could give, going by the control."""
        return self.gain.interval.scaled(self.weight)

    @property
    def is_passed(self) -> bool:
        return self.lead.low > 0


@dataclass(frozen=True, eq=False)
class NegativeControl:
    """The control's own cross-fitted bands, which serve for any policy on these patients."""

    shift: Shift
    # Each advised vital sign's `Shift.reading_residual`, by column.
    residuals: Mapping[str, Floats]

    def check(self, prepared: PreparedStays, shifts: Sequence[Shift]) -> ControlCheck:
        stays, history = prepared.stays, prepared.history
        same_windows = self.shift.outcome_residual * estimator.has_target(shifts)[self.shift.rows]
        own = estimator.gain(stays, history, [replace(self.shift, outcome_residual=same_windows)])
        steered = [part.vital.column for part in shifts]
        weight = control_weight(self.shift.reading_residual, self.residuals, steered)
        lead = _less(estimator.gain(stays, history, shifts), weight, own)
        unadjusted = estimator.unadjusted(stays, self.shift)
        return ControlCheck(self.shift.vital, own, unadjusted, weight, lead)


def control_weight(
    control: Floats, residuals: Mapping[str, Floats], steered: Sequence[str]
) -> float:
    """k. The arrays are (rows,), and NaN where there is no reading. `residuals` has two."""
    first, second = residuals.values()
    between, _ = _correlation(first, second)
    with_control, variance = np.transpose([_correlation(control, r) for r in (first, second)])
    # Sampling error counts as correlation, so that few readings never excuse the control.
    least = min(1.0, (with_control**2 + variance).sum() / FAINT_CORRELATION**2)
    # One common factor cannot give three correlations whose product is negative.
    shared = abs(between) * (between * with_control.prod() > 0)
    # A ratio is drawn toward 0 where its denominator is faint.
    others = np.abs(with_control[::-1])
    ratios = shared * others / (others**2 + FAINT_CORRELATION**2)
    # A factor that the control does not share says nothing of how to weigh it.
    total = least * ratios[np.isin(list(residuals), steered)].sum()
    return float(np.clip(total, least, MOST_WEIGHT))


def _correlation(left: Floats, right: Floats) -> tuple[float, float]:
    """Over the rows that have both, and its sampling variance. Residuals have a mean of 0."""
    both = ~np.isnan(left + right)
    left, right = left[both], right[both]
    spread = np.sqrt((left @ left) * (right @ right))
    return (float(left @ right / spread), 1 / len(left)) if spread else (0.0, np.inf)


def _less(gain: Estimate, weight: float, control: Estimate) -> Estimate:
    """The two have their own bands and calibration factors, whose errors are independent."""
    ours, its = gain.adjustment, control.adjustment
    adjustment = Adjustment(
        instability=float(np.hypot(ours.instability, weight * its.instability)),
        calibration=float(np.hypot(ours.calibration, weight * its.calibration)),
    )
    return Estimate(gain.scores - weight * control.scores, gain.sites, adjustment)
