"""A registry with a known effect planted in it, and what the studies share in planting one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from resus.arrays import Array, Floats, Ints
from resus.errors import InputError
from resus.evaluate.power import Replicate
from resus.learn.boosting import Loss, fit_boosted

_STRENGTHS = 0.5 * 2.0 ** np.arange(7)
_MOST_TREE_ROWS = 100_000


@dataclass(frozen=True)
class Planted:
    patients: int
    # The true gain of the best advice, as a proportion, in the world that has an effect.
    gain: float
    # From (whether there is an effect, patients, a random generator). It is pure, and can be
    # pickled for a cluster.
    replicate: Callable[[bool, int, np.random.Generator], Replicate]
    # With fewer patients, the analysis may have too few events to give an estimate.
    fewest_patients: int
    # A larger registry takes too long to rehearse, unless it is the user's own.
    most_patients: int
    # Whether the study can ever give a verdict of benefit.
    can_confirm: bool = False


def resample_patients(own: int, patients: int, rng: np.random.Generator) -> Ints:
    """Indices that fill a registry of that size, using the `own` patients equally often."""
    return np.sort(np.resize(rng.permutation(own), patients))


def strength_for(gain: float, gain_at: Callable[[float], float]) -> float:
    """How strong an effect must be to give that gain. `gain_at(0)` is 0."""
    from scipy.optimize import brentq

    weaker, most = 0.0, 0.0
    for strength in map(float, _STRENGTHS):
        most = max(most, gain_at(strength))
        if most >= gain:
            return float(brentq(lambda s: gain_at(s) - gain, weaker, strength, rtol=1e-4))
        weaker = strength
    remedy = (
        "Give a smaller --gain."
        if most >= 0.001
        else "Usual care varies too little within the run's [limits] for advice to change "
        "anything. Add patients, or widen the limits and fit again."
    )
    raise InputError(
        f"--gain: {100 * gain:g} points cannot be planted in these patients. The strongest "
        f"effect gives {100 * most:.1f}. {remedy}"
    )


def boosted_correction(
    features: Floats,
    target: Array,
    offset: Floats,
    patient: Ints,
    objective: Loss,
) -> Floats:
    """What boosted trees add to `offset` on each row: the registry's own thresholds and
    interactions, which the analysis has no terms for. `target` may have gaps.

    The trees are cross-fitted in two halves, so none predicts a row that it learned from.
    """
    known = np.flatnonzero(~np.isnan(target))
    if not len(known):
        return np.zeros(len(target))
    rows = np.random.default_rng(0).permutation(known)[:_MOST_TREE_ROWS]
    learned = np.full(len(target), np.nan)
    learned[rows] = target[rows]
    trees = fit_boosted(features, learned, offset, patient % 2, learning_rate=0.15, loss=objective)
    return trees.out_of_fold
