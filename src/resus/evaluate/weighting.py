"""Weights for unknown answers: the known stand for the unknown of their own site and stratum."""

from dataclasses import dataclass

import numpy as np

from resus.arrays import Array, Bools, Floats, Ints

# Where more are unknown, too much would rest on their being like the known.
MOST_UNKNOWN = 0.5
# Those whose answer is certain without follow-up, those who need it, and those who may.
CERTAIN, FOLLOWED_UP, UNSURE = range(3)


@dataclass(frozen=True, eq=False)
class Weighted:
    # (patients,) One over the probability of being known, and 0 for the unknown.
    weights: Floats
    # (groups,) NaN where it cannot be told.
    share: Floats
    # (groups,) The size of a plain sample that would be as precise. 0 where it cannot be told.
    effective_size: Floats


def post_stratified(
    answers: tuple[Bools, Bools, Bools], stratum: Ints, site: Ints, group: Ints, groups: int
) -> Weighted:
    """Each group's share, with inverse-probability weights by site and stratum within the group.

    Where the known are too few to stand for their site's stratum, those of all sites do. A group
    has no share where they are too few for all who need follow-up, and others' answers are certain.

    Of n patients with the share P, it has the variance (nP(1 - P) + sum(w(w - 1)p(1 - p))) / n²,
    where w is a known patient's weight and p is the share in that patient's stratum.

    `answers` are who says yes, who is known and who is unknown. They and the rest are (patients,),
    and a `site` or `group` of -1 is none.
    """
    shape = (groups + 1, 3, site.max() + 2)
    cell = np.ravel_multi_index((group + 1, stratum, site + 1), shape)
    yes, known, unknown = (np.bincount(cell, a, np.prod(shape)).reshape(shape) for a in answers)
    weight = _inverse_probability(known, known, unknown)
    weight *= _inverse_probability(
        *(n.sum(2, keepdims=True) for n in (weight * known, known, unknown))
    )

    size, events = (weight * known).sum(2), (weight * yes).sum(2)
    total, own = size.sum(1), _ratio(events, size)
    share = _ratio(events.sum(1), total)
    added = ((weight * (weight - 1) * known).sum(2) * own * (1 - own)).sum(1)
    effective = total / (1 + _ratio(added, total * share * (1 - share)))
    effective = np.where(added > 0, effective, known.sum((1, 2)))

    gaps, followed = (n[:, CERTAIN + 1 :].sum((1, 2)) for n in (unknown, known + unknown))
    is_told = (total > 0) & ((gaps <= MOST_UNKNOWN * followed) | (size[:, CERTAIN] == 0))
    share, effective = np.where(is_told, share, np.nan), effective * is_told
    return Weighted(weight.ravel()[cell] * answers[1], share[1:], effective[1:])


def _inverse_probability(counted: Array, known: Array, unknown: Array) -> Floats:
    """What brings those `counted` so far up to everybody, or 1 where too few are known."""
    everybody = known + unknown
    return np.where(unknown <= MOST_UNKNOWN * everybody, _ratio(everybody, counted), 1.0)


def _ratio(part: Array, whole: Array) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, 1))
