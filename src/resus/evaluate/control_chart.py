"""Shewhart control charts of shares and of counts, with limits that follow the season."""

from dataclasses import dataclass

import numpy as np
import scipy

from resus.arrays import Floats, Ints
from resus.evaluate.common_cause import common_cause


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
    per_year: int = 1,
) -> ControlChart:
    """A p chart of events / trials, about `centre`, or else about the share over all periods.

    The limits are the quantiles of Binomial(trials, centre) at a / 2k and 1 - a / 2k, for k
    periods. So a steady process gives any signal with a probability of at most a, the
    `false_alarm`. The centre follows the season, for periods of which there are `per_year`, and
    the limits widen by any overdispersion. Where a period has more than the usual share of
    `unknown` answers, as when outcomes are still to come, they widen by as many.
    """
    if centre is None:
        centre = float(events.sum() / max(trials.sum(), 1))
    usual = common_cause(events, trials, centre * np.ones(len(trials)), per_year)
    tail = false_alarm / (2 * max(int(np.count_nonzero(trials)), 1))
    slack = 0 if unknown is None else excess_unknown(trials, unknown)
    null, stretch = scipy.stats.binom(trials, usual.centre), usual.widening(tail) - 1
    low, high = (
        n + stretch * (n - trials * usual.centre) for n in (null.ppf(tail), null.isf(tail))
    )
    low, high = np.maximum(low - slack, 0), np.minimum(high + slack, trials)
    of = np.where(trials > 0, trials, np.nan)
    return ControlChart(events / of, usual.centre, low / of, high / of)


def count_chart(
    counts: Floats, days: Floats, false_alarm: float, per_year: int = 1
) -> ControlChart:
    """Of patients in each period, if they come at one rate a day. The total is taken as given."""
    total = np.full(len(counts), counts.sum())
    shares = p_chart(counts, total, false_alarm, centre=days / days.sum(), per_year=per_year)
    low, high = (np.round(limit * total) for limit in (shares.low, shares.high))
    return ControlChart(counts, shares.centre * total, low, high)


def lasting_shift(
    events: Floats, trials: Floats, unknown: Floats, false_alarm: float, per_year: int = 1
) -> tuple[int, int] | None:
    """The period from which the share is higher (1) or lower (-1) than before, if it is.

    The best split into earlier and later periods gets Fisher's exact test, with Bonferroni's
    correction for all splits. The most extreme period is left out of the test, so that one spike
    is no lasting change. A gradual change is found too. The season is taken out of the counts
    first, and overdispersion reduces them to their effective size.
    """
    overall = np.full(len(trials), events.sum() / max(trials.sum(), 1))
    usual = common_cause(events, trials, overall, per_year)
    excess = events - trials * usual.centre
    events = (trials * overall + excess).clip(0, trials)
    earlier = trials.cumsum()[:-1]
    split = 1 + int(np.argmax(excess.cumsum()[:-1] ** 2 / (1 + earlier * (trials.sum() - earlier))))
    is_later = np.arange(len(events)) >= split
    is_kept = np.arange(len(events)) != np.argmax(excess**2 / np.maximum(trials, 1))
    level = false_alarm / (2 * len(earlier))
    yes, known, gaps = (
        np.round(np.bincount(is_later, n * is_kept) / usual.widening(level) ** 2)
        for n in (events, trials, unknown)
    )
    if not known.all():
        return None
    side, slack = 1 if excess[split:].sum() > 0 else -1, round(excess_unknown(known, gaps).max())
    null = scipy.stats.hypergeom(int(known.sum()), int(yes.sum()), int(known[1]))
    tail = null.sf(yes[1] - slack - 1) if side > 0 else null.cdf(yes[1] + slack)
    return (split, side) if tail < level else None


def excess_unknown(known: Floats, unknown: Floats) -> Floats:
    """Each group's unknown answers, beyond those that the share in all other groups would give."""
    patients = known + unknown
    elsewhere = (unknown.sum() - unknown) / np.maximum(patients.sum() - patients, 1)
    return np.asarray(np.maximum(unknown - elsewhere * patients, 0))
