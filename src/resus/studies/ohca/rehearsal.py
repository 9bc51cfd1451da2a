"""The user's arrests and times of leaving, with ROSC and survival redrawn from known models."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.special import expit, logit

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.power import Replicate, patients_for
from resus.model import graph
from resus.model.compute import compute_all
from resus.model.model import Model
from resus.studies.ohca.analysis import SURVIVAL, analyse_full_policy
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.evaluation.habits import units_of
from resus.studies.ohca.nuisance.models import fit_nuisance_models
from resus.studies.ohca.plan import AnalysisPlan, plan_for
from resus.studies.ohca.recommended import policy
from resus.studies.ohca.timeline import (
    LAST_MIN,
    LEFT,
    MINUTES,
    ROSC,
    TERMINATED,
    TIMES_MIN,
    timeline,
)
from resus.studies.planting import (
    Planted,
    boosted_correction,
    resample_patients,
    strength_for,
)
from resus.tables.table import Table

USUAL_GAIN = 0.02
MOST_PATIENTS = 75_000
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

    def survival(self, patients: Ints, leave_min: Ints) -> float:
        return float(self.if_leaving[patients, np.minimum(leave_min, LAST_MIN)].mean(dtype=float))

    def with_effect(self, strength: float) -> "TrueProbabilities":
        """At 0, leaving at any minute is worth what staying to the last is. At 1, as fitted."""
        neutral = self.after_transport.copy()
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

    def scaled(self, factor: float) -> "TrueProbabilities":
        survival = (np.minimum(factor * s, 1) for s in (self.after_rosc, self.after_transport))
        return TrueProbabilities(self.rosc, self.terminated, self.leaves, *survival)


@dataclass(frozen=True, eq=False)
class PlantedArrests:
    frame: pl.DataFrame
    plan: AnalysisPlan
    # When each crew left, or would have.
    left_min: Ints
    # By whether there is an effect.
    probabilities: dict[bool, TrueProbabilities]
    # Then every time of leaving is drawn, since the real ones know nothing of the planted sign.
    is_confounded: bool = False

    def draw(
        self, has_effect: bool, patients: int, rng: np.random.Generator
    ) -> tuple[pl.DataFrame, Ints, Ints]:
        """A registry, which of the user's patients each row is, and when its crew would leave."""
        probabilities = self.probabilities[has_effect]
        who = resample_patients(self.frame.height, patients, rng)
        # Each copy of a patient gets a newly drawn time of leaving.
        is_drawn = (np.diff(who, prepend=-1) == 0) | self.is_confounded
        left_min = np.where(is_drawn, _first(probabilities.leaves[who], rng), self.left_min[who])
        rosc_min, stop_min = (
            _first(h[who], rng) for h in (probabilities.rosc, probabilities.terminated)
        )
        end_min = np.minimum.reduce([rosc_min, stop_min, left_min])
        rosc = (rosc_min == end_min) & (end_min <= LAST_MIN)
        terminated = (stop_min == end_min) & (end_min <= LAST_MIN) & ~rosc
        at = who, np.minimum(end_min, LAST_MIN)
        probability = np.where(
            rosc, probabilities.after_rosc[at], ~terminated * probabilities.after_transport[at]
        )
        frame = self.frame[who].with_columns(
            patient_id=np.arange(patients),
            scene_min=end_min * 1.0,
            rosc_min=pl.Series(np.where(rosc, rosc_min, np.nan), nan_to_null=True),
            terminated=terminated,
            survived=rng.random(patients) < probability,
        )
        return frame, who, left_min

    def replicate(self, has_effect: bool, patients: int, rng: np.random.Generator) -> Replicate:
        frame, who, left_min = self.draw(has_effect, patients, rng)
        # Each replicate has splits of its own, so more would only steady what is averaged anyway.
        training = self.plan.training.model_copy(
            update={"repeats": self.plan.training.repeats or 2}
        )
        plan = replace(self.plan, patients=patients, training=training)
        estimate = analyse_full_policy(frame, plan, int(rng.integers(2**31))).estimate()
        advised_min = estimate.windows.moved(left_min * 1.0).astype(np.int64)
        survival = partial(self.probabilities[has_effect].survival, who)
        true_gain = survival(advised_min) - survival(left_min) if has_effect else 0.0
        return Replicate.of(estimate.verdict, estimate.gain, true_gain)


def plant(model: Model, table: Table, gain: float | None, confounding: float = 1) -> Planted:
    gain = gain or USUAL_GAIN
    made = worlds(table, gain, confounding)
    survival = float(made.frame["survived"].to_numpy().mean())
    return Planted(
        patients=made.frame.height,
        gain=gain,
        replicate=made.replicate,
        fewest_patients=patients_for(FEWEST_EVENTS, survival),
        most_patients=MOST_PATIENTS,
        can_confirm=True,
    )


def worlds(table: Table, gain: float, confounding: float = 1) -> PlantedArrests:
    frame = cohort(table).included
    plan, everyone = plan_for(table, frame.height), np.arange(frame.height)
    # Survival is the only outcome that is redrawn.
    plan = replace(plan, training=plan.training.model_copy(update={"aim": "survival"}))
    fitted, left_min, is_open = _fit(frame, plan)
    if confounding != 1:
        rng = np.random.default_rng(table.settings.seed)
        has_sign = rng.permutation(frame.height) % 2
        fitted = fitted.with_hidden_sign(np.log(confounding) * (has_sign - 0.5))
        left_min = _first(fitted.leaves, rng)
    observed = float(frame["survived"].to_numpy().mean())

    def world(strength: float) -> TrueProbabilities:
        factor = observed / fitted.with_effect(strength).survival(everyone, left_min)
        return fitted.scaled(factor).with_effect(strength)

    def best_gain(strength: float) -> float:
        probabilities = world(strength)
        best = TIMES_MIN[
            np.where(is_open, probabilities.if_leaving[:, TIMES_MIN], -1).argmax(axis=1)
        ]
        best = np.where(is_open.any(axis=1), best, left_min)
        return probabilities.survival(everyone, best) - probabilities.survival(everyone, left_min)

    strength = strength_for(gain, best_gain)
    by_effect = {False: world(0), True: world(strength)}
    return PlantedArrests(frame, plan, left_min, by_effect, is_confounded=confounding != 1)


def _fit(frame: pl.DataFrame, plan: AnalysisPlan) -> tuple[TrueProbabilities, Ints, Bools]:
    """The fitted probabilities, each crew's minute, and which of `TIMES_MIN` may be advised."""
    models, everyone = (
        fit_nuisance_models(frame, plan.predictors, SURVIVAL),
        np.arange(frame.height),
    )
    inputs = graph.join([1.0, *(feature.node for feature in models.features)])
    fitted = [models.hazards[ending] for ending in (ROSC, TERMINATED, LEFT)]
    fitted += [models.outcomes["survived"][ending] for ending in (ROSC, LEFT)]
    choices = policy.options(models, timeline(frame), plan.aim, plan.adjust_only)
    open_to = choices.open_times(policy.allowed(plan), plan.training.min_support)
    features, is_open, *by_minute = compute_all(
        [inputs, open_to, *(model.node(inputs, {}) for model in fitted)], frame, np.float32
    )
    by_minute[2] = _with_habits(frame, by_minute[2])
    smooth, course = TrueProbabilities(*by_minute), timeline(frame)
    later = _first(smooth.leaves * (course.minute[:, None] <= MINUTES), np.random.default_rng(0))
    left_min = np.where(course.ending == LEFT, course.minute, later)

    expected = _log_odds(smooth.if_leaving[everyone, np.minimum(left_min, LAST_MIN)])
    survived = frame["survived"].to_numpy() * 1.0
    correction = boosted_correction(features, survived, expected, everyone, "binary")
    by_boosting = correction.astype(np.float32)[:, None]
    survival = (expit(_log_odds(probability) + by_boosting) for probability in by_minute[3:])
    return TrueProbabilities(*by_minute[:3], *survival), left_min, is_open[:, policy.MUST_LEAVE] > 0


def _with_habits(frame: pl.DataFrame, leaves: Floats) -> Floats:
    """Times each crew's observed over expected departures, shrunk by empirical Bayes."""
    course = timeline(frame)
    left = (course.ending == LEFT) & (course.minute <= LAST_MIN)
    excess = course.residuals(LEFT, leaves).sum(axis=1, dtype=float)
    if (units := units_of(frame, excess, left - excess)) is None:
        return leaves
    left = left[units.patients]
    excess = units.centred(excess[units.patients], (left - excess[units.patients]))
    seen, expected = (np.bincount(units.unit, part) for part in (left, left - excess))
    beyond_chance = ((seen - expected) ** 2).sum() - (excess**2 * units.own_share).sum()
    variance = max(beyond_chance / max((expected**2).sum(), 1), 0)
    habit = np.zeros(frame.height, np.float32)
    habit[units.patients] = np.log((1 + variance * seen) / (1 + variance * expected.clip(0)))[
        units.unit
    ]
    return _shifted(leaves, habit[:, None])


def _shifted(probability: Floats, log_ratio: Floats) -> Floats:
    """In its odds. What was impossible stays so."""
    raised = probability * np.exp(log_ratio)
    return np.asarray(raised / (1 - probability + raised))


def _first(hazard: Floats, rng: np.random.Generator) -> Ints:
    """The minute of each patient's event, or one past the last."""
    not_yet = np.cumprod(1 - hazard, axis=1) > rng.random((len(hazard), 1))
    return np.asarray(not_yet.sum(axis=1))


def _log_odds(probability: Floats) -> Floats:
    return np.asarray(logit(probability.clip(_TINY, 1 - _TINY)))
