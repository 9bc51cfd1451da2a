"""What repeated analyses of a known truth say of false claims, power and the size needed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from resus.evaluate.estimate import Z_95, Estimate, Interval, proportion
from resus.evaluate.results import Result
from resus.evaluate.verdict import Verdict

CLAIMS: tuple[Verdict, ...] = ("benefit", "association")
# A 95% interval lies wholly above a true 0 this often.
EXPECTED_FALSE_CLAIMS = 0.025
WANTED_POWER = 0.8
# The standard errors by which a gain must lie above 0 to be shown that often.
WANTED_SIGNAL = Z_95 + float(ndtri(WANTED_POWER))
# By default, a rate of claims is as precise as a count of this many verdicts.
COUNTED = 40
# With this many replicates, a rehearsal looks at whether it has that precision already.
LOOKS = (16, 20, 24, 28, COUNTED)
# Half of the last digit that a report gives.
_RATE_ROUNDING, _GAIN_ROUNDING = 0.005, 0.0005
# Of Shapiro and Wilk's test.
_NORMALITY_LEVEL = 0.02
_QUANTILES = (np.arange(1000) + 0.5) / 1000


@dataclass(frozen=True)
class Replicate:
    """One analysis of one made-up registry."""

    verdict: Verdict
    gain: Interval | None
    # Of the advice that the analysis learned and tested.
    true_gain: float
    # The gain less what a negative control accounts for, where a claim needs that above 0 too.
    lead_over_control: Interval | None = None
    # Of the check by crews' habits, where that was valid and so could have contradicted the gain.
    habit_slope: Interval | None = None

    @classmethod
    def of(cls, verdict: Verdict, gain: Estimate | None, true_gain: float) -> "Replicate":
        """Without the patients' scores."""
        return cls(verdict, None if gain is None else gain.interval, true_gain)

    @property
    def signal(self) -> float:
        """The true gain in standard errors. It varies far less than the estimate does."""
        if self.gain is None or self.gain.value == self.gain.low:
            return 0.0
        gain = self.gain
        tested = [gain, self.lead_over_control or gain]
        return min(_in_errors(self.true_gain - gain.value + each.value, each) for each in tested)

    @property
    def clearance(self) -> float:
        """The standard errors by which it passed the closest test of a claim, or NaN with no
        estimate. It is above 0 just where a gain was claimed."""
        if self.gain is None or self.gain.value == self.gain.low:
            return math.nan
        tested = (self.gain, self.lead_over_control or self.gain)
        passed = [_in_errors(each.low, each) for each in tested]
        if slope := self.habit_slope:
            passed.append(_in_errors(max(slope.low, slope.high - 1), slope))
        return min(passed)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RehearsalResult(Result):
    planted_gain: float
    without_effect: Sequence[Replicate]
    # By the number of patients. The registry's own comes first.
    with_effect: Mapping[int, Sequence[Replicate]]
    patients_needed: Interval
    # The odds ratio of a planted sign that no column holds. At 1 there is none.
    confounding: float = 1
    # Whether the study can ever give a verdict of benefit.
    can_confirm: bool = False

    @property
    def replicates(self) -> int:
        """With no effect."""
        return len(self.without_effect)

    @property
    def false_claim_rate(self) -> Interval:
        return claim_rate(self.without_effect)

    @property
    def power(self) -> Interval:
        return claim_rate(self.with_effect[self.patients])

    @property
    def false_benefit_rate(self) -> Interval:
        """A benefit is one kind of claim, so it can be no commoner."""
        counted = share(self.without_effect, "benefit")
        return replace(
            counted, high=max(counted.value, min(counted.high, self.false_claim_rate.high))
        )

    @property
    def benefit_rate(self) -> Interval:
        return share(self.with_effect[self.patients], "benefit")

    @property
    def learned_gain(self) -> Interval | None:
        """The mean true gain of the advice that was learned, at the registry's own size."""
        return mean([replicate.true_gain for replicate in self.with_effect[self.patients]])

    @property
    def not_estimable_rate(self) -> Interval:
        return share([*self.without_effect, *self.with_effect[self.patients]], "not_estimable")


def share(replicates: Sequence[Replicate], *verdicts: Verdict) -> Interval:
    found = proportion(sum(r.verdict in verdicts for r in replicates), len(replicates))
    if found is None:
        raise ValueError("There are no replicates.")
    return found


def claim_rate(replicates: Sequence[Replicate]) -> Interval:
    """How often the analysis claims a gain, with its 95% Monte Carlo interval.

    It is a count, unless `_by_normal_law` can do better. That law is trusted no further into its
    tails than a count of `COUNTED` verdicts could see, so the interval is at least that wide.
    """
    modelled = _by_normal_law(replicates)
    if modelled is None:
        return share(replicates, *CLAIMS)
    counted = _as_if_counted(modelled.value)
    return Interval(
        modelled.value, min(modelled.low, counted.low), max(modelled.high, counted.high)
    )


def is_precise(replicates: Sequence[Replicate]) -> bool:
    """Whether, to a report's rounding, the `claim_rate` is as precise as a count of `COUNTED`
    verdicts, and the mean true gain is exact."""
    modelled, learned = _by_normal_law(replicates), mean([r.true_gain for r in replicates])
    if modelled is None or learned is None:
        return False
    counted = _as_if_counted(modelled.value)
    wider_by = max(counted.low - modelled.low, modelled.high - counted.high)
    return wider_by <= _RATE_ROUNDING and learned.high - learned.value <= _GAIN_ROUNDING


def coverage(replicates: Sequence[Replicate]) -> Interval | None:
    held = [r.gain.low <= r.true_gain <= r.gain.high for r in replicates if r.gain]
    return proportion(sum(held), len(held))


def mean(values: Sequence[float]) -> Interval | None:
    return Estimate(np.array(values)).interval if len(values) > 1 else None


def patients_needed(by_size: Mapping[int, Sequence[Replicate]], fewest: int) -> Interval:
    """For the wanted power, with its Monte Carlo interval. Infinite where nothing was learned.

    Under `fewest` patients the analysis gives no estimate, however large the gain.
    """
    signals = {size: _steady_signal(done) for size, done in by_size.items()}
    # The strongest signal needs the fewest patients.
    value, low, high = (
        max(fewest, _crossing({size: getattr(s, end) for size, s in signals.items()}))
        for end in ("value", "high", "low")
    )
    return Interval(value, low, high)


def patients_for(events: float, rate: float) -> int:
    """Enough to be sure of that many with the outcome, and that many without."""
    return math.ceil(to_be_sure_of(events) / min(rate, 1 - rate))


def to_be_sure_of(count: float) -> float:
    """The expected count at which a Poisson count is two standard deviations clear of that one."""
    return (math.sqrt(count) + 1) ** 2


def _in_errors(amount: float, interval: Interval) -> float:
    """A claim turns on the lower limit alone, however far a long tail moves the upper one."""
    return amount * Z_95 / (interval.value - interval.low)


def _by_normal_law(replicates: Sequence[Replicate]) -> Interval | None:
    """A near miss says more than its verdict does. If clearances are normal, with mean m and
    standard deviation s, the rate of claims is Φ(m / s). The t statistic of n clearances then has
    the noncentral t distribution with parameter sqrt(n) · m / s, which gives exact limits.

    None if there are too few to tell or enough to count, or if that law does not fit.
    """
    count, clearances = len(replicates), np.array([r.clearance for r in replicates])
    if not LOOKS[0] <= count < COUNTED or not clearances.std() > 0:
        return None
    # They are slow to import, and most commands have no use for them.
    from scipy.optimize import brentq
    from scipy.stats import shapiro

    explains = (clearances > 0) == [replicate.verdict in CLAIMS for replicate in replicates]
    if not explains.all() or shapiro(clearances).pvalue < _NORMALITY_LEVEL:
        return None
    # The distribution as a mixture of normal ones, since SciPy's inverse fails near a mean of 0.
    scales = np.sqrt(chdtri(count - 1, _QUANTILES) / (count - 1))
    ratios = clearances.mean() / clearances.std(ddof=1) * scales

    def limit(level: float) -> float:
        def excess(ratio: float) -> float:
            return float(ndtr((ratio - ratios) * math.sqrt(count)).mean() - level)

        return float(ndtr(brentq(excess, ratios.min() - 1, ratios.max() + 1)))

    return Interval(limit(0.5), limit(0.025), limit(0.975))


def _as_if_counted(rate: float) -> Interval:
    found = proportion(rate * COUNTED, COUNTED)
    assert found is not None
    return found


def _steady_signal(replicates: Sequence[Replicate]) -> Estimate:
    """The mean signal, less what its spread costs in power.

    Some studies learn worse advice than others, or give no estimate. With m and s the signals' mean
    and standard deviation, the power is Φ((m - 1.96) / sqrt(1 + s²)).
    """
    signals = np.array([replicate.signal for replicate in replicates])
    return Estimate(signals - (WANTED_SIGNAL - Z_95) * (math.hypot(1, signals.std()) - 1))


def _crossing(signals: Mapping[int, float]) -> float:
    """The signal is linear in the root of the size between the sizes tried, and in proportion to
    it outside them."""
    root, signal = 0.0, 0.0
    for size, reached in sorted(signals.items()):
        if reached >= WANTED_SIGNAL:
            return float(np.interp(WANTED_SIGNAL, [signal, reached], [root, math.sqrt(size)]) ** 2)
        root, signal = math.sqrt(size), reached
    return (root * WANTED_SIGNAL / signal) ** 2 if signal > 0 else math.inf
