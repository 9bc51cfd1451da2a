"""Shewhart control charts of shares and of counts, with exact binomial limits."""

from dataclasses import dataclass

import numpy as np
import scipy

from resus.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ControlChart:
    """Each array is (periods,), and NaN where a period has nobody."""

    values: Floats
    centre: Floats
    low: Floats
    high: Floats

    @property
    def signals(self) -> Ints:
        return outside_limits(self.values, self.low, self.high)


def outside_limits(values: Floats, low: Floats, high: Floats) -> Ints:
    """1 above the limits, -1 below them, and otherwise 0."""
    return (values > high).astype(np.int64) - (values < low)


def p_chart(
    events: Floats,
    trials: Floats,
    false_alarm: float,
    *,
    centre: Floats | float | None = None,
    unknown: Floats | None = None,
) -> ControlChart:
    """A p chart of events / trials, about `centre`, or else about the share over all periods.

    The limits are the quantiles of Binomial(trials, centre) at a / 2k and 1 - a / 2k, for k
    periods. So a steady process gives any signal with a probability of at most a, the
    `false_alarm`. Where a period has more than the usual share of `unknown` answers, as when
    outcomes are still to come, the limits widen by as many.
    """
    if centre is None:
        centre = float(events.sum() / max(trials.sum(), 1))
    tail = false_alarm / (2 * max(int(np.count_nonzero(trials)), 1))
    slack = 0 if unknown is None else excess_unknown(trials, unknown)
    low = np.maximum(scipy.stats.binom.ppf(tail, trials, centre) - slack, 0)
    high = np.minimum(scipy.stats.binom.isf(tail, trials, centre) + slack, trials)
    of = np.where(trials > 0, trials, np.nan)
    return ControlChart(events / of, centre * np.ones(len(of)), low / of, high / of)


def count_chart(counts: Floats, days: Floats, false_alarm: float) -> ControlChart:
    """Of patients in each period, if they come at one rate a day. The total is taken as given."""
    total = np.full(len(counts), counts.sum())
    shares = p_chart(counts, total, false_alarm, centre=days / days.sum())
    low, high = (np.round(limit * total) for limit in (shares.low, shares.high))
    return ControlChart(counts, shares.centre * total, low, high)


def lasting_shift(
    events: Floats, trials: Floats, unknown: Floats, false_alarm: float
) -> tuple[int, int] | None:
    """The period from which the share is higher (1) or lower (-1) than before, if it is.

    The best split into earlier and later periods gets Fisher's exact test, with Bonferroni's
    correction for all splits. The most extreme period is left out of the test, so that one spike
    is no lasting change. A gradual change is found too.
    """
    excess = events - trials * events.sum() / trials.sum()
    earlier = trials.cumsum()[:-1]
    split = 1 + int(np.argmax(excess.cumsum()[:-1] ** 2 / (1 + earlier * (trials.sum() - earlier))))
    is_later = np.arange(len(events)) >= split
    is_kept = np.arange(len(events)) != np.argmax(excess**2 / np.maximum(trials, 1))
    yes, known, gaps = (np.bincount(is_later, n * is_kept) * 1.0 for n in (events, trials, unknown))
    if not known.all():
        return None
    side, slack = 1 if excess[split:].sum() > 0 else -1, round(excess_unknown(known, gaps).max())
    null = scipy.stats.hypergeom(int(known.sum()), int(yes.sum()), int(known[1]))
    tail = null.sf(yes[1] - slack - 1) if side > 0 else null.cdf(yes[1] + slack)
    return (split, side) if tail < false_alarm / (2 * len(earlier)) else None


def excess_unknown(known: Floats, unknown: Floats) -> Floats:
    """Each group's unknown answers, beyond those that the share in all other groups would give."""
    patients = known + unknown
    elsewhere = (unknown.sum() - unknown) / np.maximum(patients.sum() - patients, 1)
    return np.asarray(np.maximum(unknown - elsewhere * patients, 0))
