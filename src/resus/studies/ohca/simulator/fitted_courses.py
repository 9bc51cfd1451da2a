"""The courses of a real registry's arrests, as known probabilities with an effect to order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, logit

from resus.arrays import Bools, Floats, Ints
from resus.learn.folds import take_rows
from resus.model.compute import Precomputed
from resus.studies.ohca.analysis import SURVIVAL
from resus.studies.ohca.evaluation.habits import units_of
from resus.studies.ohca.nuisance.models import NuisanceFit, NuisanceModels
from resus.studies.ohca.plan import AnalysisPlan
from resus.studies.ohca.recommended import policy
from resus.studies.ohca.timeline import (
    LAST_MIN,
    LEFT,
    MINUTES,
    ROSC,
    TERMINATED,
    TIMES_MIN,
    Timeline,
    timeline,
)
from resus.studies.planting import boosted_correction, strength_for

# Enough to set an effect's strength to about 1%, when they are spread evenly over its size.
_SAMPLE_PATIENTS = 4000
# Of patients whose crews are expected to stay about as long, among whom a donor is found.
_STRATUM_PATIENTS = 300
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class TrueProbabilities:
    """A row for each patient, and a column for each of `MINUTES`."""

    # Hazards.
    rosc: Floats
    terminated: Floats
    leaves: Floats
    # Survival.
    after_rosc: Floats
    after_transport: Floats

    @cached_property
    def if_leaving(self) -> Floats:
        undecided = np.cumprod((1 - self.rosc) * (1 - self.terminated), axis=1)
        before = np.hstack([np.ones_like(undecided[:, :1]), undecided[:, :-1]])
        through_rosc = (before * self.rosc * self.after_rosc).cumsum(axis=1)
        return np.asarray(through_rosc + undecided * self.after_transport)

    def survival(self, leave_min: Ints, patients: Ints | None = None) -> Floats:
        """Of those patients, or of everyone, if each crew is to leave at that minute."""
        patients = np.arange(len(leave_min)) if patients is None else patients
        return self.if_leaving[patients, np.minimum(leave_min, LAST_MIN)].astype(np.float64)

    def best_gains(self, left_min: Ints, is_open: Bools) -> Floats:
        """Each patient's, from the best of `TIMES_MIN` that is open, if any is."""
        best = np.where(is_open, self.if_leaving[:, TIMES_MIN], -1).max(axis=1)
        return np.where(is_open.any(axis=1), best - self.survival(left_min), 0)

    def with_effect(self, strength: float) -> "TrueProbabilities":
        """At 0, leaving at any minute is worth what staying to the last is. At 1, as fitted."""
        neutral = self.after_transport.copy(order="K")
        for now in MINUTES[:0:-1]:
            going_on = (1 - self.terminated[:, now]) * neutral[:, now]
            neutral[:, now - 1] = going_on + self.rosc[:, now] * (
                self.after_rosc[:, now] - going_on
            )
        if strength:
            start = _log_odds(neutral)
            neutral = expit(start + strength * (_log_odds(self.after_transport) - start))
        return replace(self, after_transport=neutral)

    def with_hidden_sign(self, log_ratio: Floats) -> "TrueProbabilities":
        """Each patient's odds of staying, of ROSC and of surviving transport rise by that much."""
        shift = log_ratio.astype(np.float32)[:, None]
        return replace(
            self,
            leaves=_shifted(self.leaves, -shift),
            rosc=_shifted(self.rosc, shift),
            after_transport=_shifted(self.after_transport, shift),
        )

    def with_better_survival(self, log_ratio: Floats) -> "TrueProbabilities":
        shift = log_ratio.astype(np.float32)[:, None]
        survival = (_shifted(s, shift) for s in (self.after_rosc, self.after_transport))
        return TrueProbabilities(self.rosc, self.terminated, self.leaves, *survival)

    def scaled(self, factor: float) -> "TrueProbabilities":
        survival = (np.minimum(factor * s, 1) for s in (self.after_rosc, self.after_transport))
        return TrueProbabilities(self.rosc, self.terminated, self.leaves, *survival)


class FittedCourses:
    """The nuisance models, with crews' habits, boosted trees and any hidden sign on top."""

    def __init__(
        self, frame: pl.DataFrame, plan: AnalysisPlan, confounding: float, seed: int
    ) -> None:
        self._fit = NuisanceFit(frame, plan.predictors, SURVIVAL)
        models, course, everyone = self._fit.models, timeline(frame), np.arange(frame.height)
        features = models.inputs.node(frozenset())
        self._patients = Precomputed(frame, [features])
        self._survived = frame["survived"].to_numpy() * 1.0

        smooth = self._smooth(models)
        self._habits = _habits(frame, smooth.leaves)
        leaves = _shifted(smooth.leaves, self._habits)
        # When each crew left, or would have.
        self.left_min = times_of_leaving(course, leaves, np.random.default_rng(0))

        choices = policy.options(models, course, plan.aim, plan.adjust_only)
        open_to = choices.open_times(policy.allowed(plan), plan.training.min_support)
        x, is_open = self._patients.compute([features, open_to], everyone)
        self._is_open = is_open[:, policy.MUST_LEAVE] > 0
        expected = _log_odds(smooth.survival(self.left_min))
        self._by_boosting = boosted_correction(x, self._survived, expected, everyone, "binary")

        self._hidden_sign: Floats | None = None
        if confounding != 1:
            rng = np.random.default_rng(seed)
            self._hidden_sign = np.log(confounding) * (rng.permutation(frame.height) % 2 - 0.5)
            self.left_min = first_event(self._completed(smooth).leaves, rng)
        fitted = self._completed(smooth)
        by_gain = np.argsort(fitted.best_gains(self.left_min, self._is_open), kind="stable")
        count = min(_SAMPLE_PATIENTS, frame.height)
        self._sample = by_gain[(2 * np.arange(count) + 1) * frame.height // (2 * count)]
        self.without_effect = self._planted(fitted, 0, everyone)

    def with_effect(self, gain: float, rng: np.random.Generator | None = None) -> TrueProbabilities:
        """In which the best advice has that gain. With `rng`, the models are a posterior draw.

        The fit itself is shrunk, and so lacks what is hardest to learn: the effects in rare
        patients and at rare times. Scaled up to the same gain, it would be too easy to find.
        """
        models = self._fit.models if rng is None else self._fit.drawn(rng)
        shape = self._completed(self._smooth(models))
        rows, few = self._sample, take_rows(shape, self._sample)

        def best_gain(strength: float) -> float:
            world = self._planted(few, strength, rows)
            return float(world.best_gains(self.left_min[rows], self._is_open[rows]).mean())

        return self._planted(shape, strength_for(gain, best_gain), np.arange(len(self.left_min)))

    def _planted(self, shape: TrueProbabilities, strength: float, rows: Ints) -> TrueProbabilities:
        """With the registry's own survival. `shape` is of those `rows`."""
        usual = shape.with_effect(strength).survival(self.left_min[rows]).mean()
        return shape.scaled(float(self._survived.mean() / usual)).with_effect(strength)

    def _smooth(self, models: NuisanceModels) -> TrueProbabilities:
        fitted = [models.hazards[ending] for ending in (ROSC, TERMINATED, LEFT)]
        fitted += [models.outcomes["survived"][ending] for ending in (ROSC, LEFT)]
        nodes = [model.node(models.inputs.node(frozenset()), {}) for model in fitted]
        return TrueProbabilities(*self._patients.compute(nodes, np.arange(len(self._survived))))

    def _completed(self, smooth: TrueProbabilities) -> TrueProbabilities:
        found = replace(smooth, leaves=_shifted(smooth.leaves, self._habits))
        found = found.with_better_survival(self._by_boosting)
        return found if self._hidden_sign is None else found.with_hidden_sign(self._hidden_sign)


def times_of_leaving(course: Timeline, leaves: Floats, rng: np.random.Generator) -> Ints:
    """The real minute, or one that is imputed where ROSC or a termination hid it.

    Times drawn from the model would suit the analysis too well. They would lack the surprisingly
    long stays, whose heavy weights widen a real interval. So each time is put on the scale of its
    modelled probability of being exceeded, and a hidden one is that of a random similar patient who
    was followed further. That is risk score imputation (Hsu and Taylor 2009).
    """
    stays_past = np.cumprod(1 - leaves, axis=1, dtype=np.float64)
    everyone, is_seen = (
        np.arange(len(leaves)),
        (course.ending == LEFT) & (course.minute <= LAST_MIN),
    )
    before = np.where(course.minute > 0, stays_past[everyone, course.minute - 1], 1)
    hazard = leaves[everyone, np.minimum(course.minute, LAST_MIN)]
    tail = before * (1 - is_seen * hazard * rng.random(len(leaves)))

    stratum = stays_past.sum(axis=1).argsort().argsort() // _STRATUM_PATIENTS
    order = np.lexsort((tail, stratum))
    further, is_hidden = everyone % _STRATUM_PATIENTS, ~is_seen[order]
    donor = np.where(is_hidden, everyone - np.ceil(further * rng.random(len(order))), everyone)
    donor = donor.astype(np.intp)
    # A donor's own time may be hidden too. Past the last of a stratum, only the model is left.
    while (donor != donor[donor]).any():
        donor = donor[donor]
    tail[order] = tail[order[donor]] * np.where(is_hidden[donor], rng.random(len(order)), 1)
    imputed = (stays_past > tail[:, None]).sum(axis=1)
    return np.where(course.ending == LEFT, course.minute, np.maximum(imputed, course.minute))


def _habits(frame: pl.DataFrame, leaves: Floats) -> Floats:
    """(patients, 1): the log of each crew's observed over expected departures, shrunk by empirical
    Bayes."""
    course = timeline(frame)
    left = (course.ending == LEFT) & (course.minute <= LAST_MIN)
    excess = course.residuals(LEFT, leaves).sum(axis=1, dtype=float)
    if (units := units_of(frame, excess, left - excess)) is None:
        return np.zeros((frame.height, 1), np.float32)
    left = left[units.patients]
    excess = units.centred(excess[units.patients], (left - excess[units.patients]))
    seen, expected = (np.bincount(units.unit, part) for part in (left, left - excess))
    beyond_chance = ((seen - expected) ** 2).sum() - (excess**2 * units.own_share).sum()
    variance = max(beyond_chance / max((expected**2).sum(), 1), 0)
    habit = np.zeros(frame.height, np.float32)
    habit[units.patients] = np.log((1 + variance * seen) / (1 + variance * expected.clip(0)))[
        units.unit
    ]
    return habit[:, None]


def _shifted(probability: Floats, log_ratio: Floats) -> Floats:
    """In its odds. What was impossible stays so."""
    raised = probability * np.exp(log_ratio)
    return np.asarray(raised / (1 - probability + raised))


def first_event(hazard: Floats, rng: np.random.Generator) -> Ints:
    """The minute of each patient's event, or one past the last."""
    not_yet = np.cumprod(1 - hazard, axis=1) > rng.random((len(hazard), 1))
    return np.asarray(not_yet.sum(axis=1))


def _log_odds(probability: Floats) -> Floats:
    return np.asarray(logit(probability.clip(_TINY, 1 - _TINY)))
