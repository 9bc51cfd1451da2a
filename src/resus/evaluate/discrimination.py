"""How well a score ranks patients. A higher score means a higher risk."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import expit, logit

from resus.arrays import Array, Bools, Floats, Ints
from resus.evaluate.estimate import Z_95, Estimate, Interval

# With fewer events than this, their own spread says too little about the AUROC's.
FEW_EVENTS = 10
# The bootstrap pools neighbouring scores beyond this many, which moves its spread by under 1%.
MAX_BOOTSTRAP_STEPS = 128
_ROC_POINTS = 400


@dataclass(frozen=True)
class Ranking:
    """The number of events and non-events at each distinct score, lowest first."""

    events: Array
    others: Array
    # Each patient's place among those scores.
    place: Ints
    outcome: Bools

    @classmethod
    def of(cls, score: Array, outcome: Bools) -> "Ranking":
        _, place = np.unique(score, return_inverse=True)
        return cls(np.bincount(place, outcome), np.bincount(place, ~outcome), place, outcome)

    @property
    def has_both_outcomes(self) -> bool:
        return bool(self.events.any() and self.others.any())


def auroc(ranking: Ranking, sites: Ints | None = None) -> Estimate:
    """P(an event's score > a non-event's), with ties counting half (DeLong et al. 1988).

    With p the event rate, and V a patient's placement (the share of patients of the other outcome
    against whom they are ranked rightly), the influence function is (V - AUROC) / p for an event,
    and (V - AUROC) / (1 - p) for a non-event. `sites` and the estimate's scores are (patients,).
    """
    beats, beaten_by = _share_below(ranking.others), 1 - _share_below(ranking.events)
    value = ranking.events @ beats / ranking.events.sum()
    rate = ranking.outcome.mean()
    as_event, as_other = (beats - value) / rate, (beaten_by - value) / (1 - rate)
    influence = np.where(ranking.outcome, as_event[ranking.place], as_other[ranking.place])
    return Estimate(value + influence, sites)


def reported_auroc(ranking: Ranking, sites: Ints | None = None) -> Estimate | None:
    """`auroc`, with limits that lie within 0 to 1. None unless both outcomes occur.

    They are DeLong's, or Newcombe's (2006, method 5) where DeLong's would be falsely narrow.
    """
    if not ranking.has_both_outcomes:
        return None
    estimate = auroc(ranking, sites)
    events, others, value = ranking.events.sum(), ranking.others.sum(), estimate.value
    if min(events, others) >= FEW_EVENTS and estimate.standard_error > 1e-12:
        is_within = estimate.low >= 0 and estimate.high <= 1
        clipped = (max(0.0, estimate.low), min(1.0, estimate.high))
        return estimate if is_within else replace(estimate, limits=clipped)

    def outside(true: float) -> float:
        return float((value - true) ** 2 - Z_95**2 * auroc_variance(true, events, others))

    inner = np.clip(value, 1e-9, 1 - 1e-9)
    low = scipy.optimize.brentq(outside, 0, inner) if value > 1e-9 else 0.0
    high = scipy.optimize.brentq(outside, inner, 1) if value < 1 - 1e-9 else 1.0
    return replace(estimate, limits=(low, high))


def auroc_variance(true: float, events: float, others: float) -> float:
    """Of an estimate, given the true AUROC: Hanley and McNeil's, as Newcombe (2006) amends it."""
    shape = 1 + ((events + others) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    return true * (1 - true) * shape / (events * others)


def bootstrap_auroc(ranking: Ranking, resamples: int, rng: np.random.Generator) -> Interval:
    """The percentile interval. Resampling patients is the same as resampling counts by score."""
    counts = _pooled(ranking)
    filled = np.flatnonzero(counts)
    patients = len(ranking.outcome)
    values = []
    for size in np.diff([*range(0, resamples, 500), resamples]):
        drawn = np.zeros((size, counts.size))
        drawn[:, filled] = rng.multinomial(patients, counts.ravel()[filled] / patients, size)
        values.append(_auroc_of_counts(*np.split(drawn, 2, axis=1)))
    value = float(_auroc_of_counts(ranking.events, ranking.others))
    pooling_shift = value - _auroc_of_counts(*counts)
    low, high = np.nanquantile(np.concatenate(values) + pooling_shift, [0.025, 0.975])
    return Interval(value, low, high)


def average_precision(ranking: Ranking) -> Interval | None:
    """The area under the precision-recall curve, with the logit interval of Boyd et al. (2013).

    It is the mean, over the n events, of the precision at each one's risk. On the logit scale its
    standard error is 1 / sqrt(n · value · (1 - value)).
    """
    if not ranking.has_both_outcomes:
        return None
    events, found = ranking.events[::-1], np.cumsum(ranking.events[::-1])
    value = float(events @ (found / (found + np.cumsum(ranking.others[::-1]))) / found[-1])
    if value > 1 - 1e-12:
        return Interval(1.0, float(found[-1] / (found[-1] + Z_95**2)), 1.0)
    half = Z_95 / np.sqrt(found[-1] * value * (1 - value))
    return Interval(value, expit(logit(value) - half), expit(logit(value) + half))


def roc_curve(ranking: Ranking) -> tuple[Floats, Floats]:
    """False and true positive rates, thinned for drawing."""
    false, true = (
        np.append(0, np.cumsum(counts[::-1])) / counts.sum()
        for counts in (ranking.others, ranking.events)
    )
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2 - 1e-12, _ROC_POINTS)))
    return false[kept], true[kept]


def _share_below(counts: Floats) -> Floats:
    """Ties count half."""
    return np.asarray((np.cumsum(counts, axis=-1) - counts / 2) / counts.sum(-1, keepdims=True))


def _auroc_of_counts(events: Floats, others: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray((events * _share_below(others)).sum(-1) / events.sum(-1))


def _pooled(ranking: Ranking) -> Floats:
    """Events and non-events (rows), with each run of scores that has one outcome as one step."""
    kind = np.sign(ranking.events) - np.sign(ranking.others)
    step = np.cumsum(np.append(False, (np.diff(kind) != 0) | (kind[1:] == 0)))
    if step[-1] >= MAX_BOOTSTRAP_STEPS:
        along_roc = (_share_below(ranking.events) + _share_below(ranking.others)) / 2
        step = (along_roc * MAX_BOOTSTRAP_STEPS).astype(np.intp)
    return np.array([np.bincount(step, ranking.events), np.bincount(step, ranking.others)])


def rarer_count(outcome: Bools) -> int:
    """The number of events or of non-events, whichever is smaller."""
    return int(min(outcome.sum(), (~outcome).sum()))
