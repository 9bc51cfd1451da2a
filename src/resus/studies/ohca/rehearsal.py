"""The user's arrests and times of leaving, with ROSC and survival redrawn from known models."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from resus.arrays import Ints
from resus.errors import InputError
from resus.evaluate.power import Replicate, patients_for
from resus.model.model import Model
from resus.studies.ohca.analysis import analyse_full_policy
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.plan import AnalysisPlan, plan_for
from resus.studies.ohca.simulator.fitted_courses import (
    FittedCourses,
    TrueProbabilities,
    first_event,
)
from resus.studies.ohca.timeline import LAST_MIN
from resus.studies.planting import Planted, resample_patients
from resus.tables.table import Table

USUAL_GAIN = 0.02
MOST_PATIENTS = 75_000
# A fit averages over many splits into folds. Each replicate has splits of its own, so it needs only
# enough to keep their part of its variance small. From this many arrests, one does.
_ONE_SPLIT_FROM = 50_000
_MOST_SHAPES_TRIED = 3


@dataclass(frozen=True, eq=False)
class PlantedArrests:
    frame: pl.DataFrame
    plan: AnalysisPlan
    courses: FittedCourses
    gain: float
    # When each crew left, or would have.
    left_min: Ints
    # Then every time of leaving is drawn, since the real ones know nothing of the planted sign.
    is_confounded: bool = False

    def world(self, has_effect: bool, rng: np.random.Generator) -> TrueProbabilities:
        """Each effect has a shape of its own. One that cannot carry the gain is drawn again."""
        if not has_effect:
            return self.courses.without_effect
        for _ in range(_MOST_SHAPES_TRIED):
            with suppress(InputError):
                return self.courses.with_effect(self.gain, rng)
        return self.courses.with_effect(self.gain)

    def draw(
        self, probabilities: TrueProbabilities, patients: int, rng: np.random.Generator
    ) -> tuple[pl.DataFrame, Ints, Ints]:
        """A registry, which of the user's patients each row is, and when its crew would leave."""
        who = resample_patients(self.frame.height, patients, rng)
        # Each copy of a patient gets a newly drawn time of leaving.
        is_drawn = (np.diff(who, prepend=-1) == 0) | self.is_confounded
        left_min = self.left_min[who]
        left_min[is_drawn] = first_event(probabilities.leaves[who[is_drawn]], rng)
        rosc_min, stop_min = (
            first_event(h[who], rng) for h in (probabilities.rosc, probabilities.terminated)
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
        world = self.world(has_effect, rng)
        frame, who, left_min = self.draw(world, patients, rng)
        repeats = self.plan.training.repeats or (2 if patients < _ONE_SPLIT_FROM else 1)
        training = self.plan.training.model_copy(update={"repeats": repeats})
        plan = replace(self.plan, patients=patients, training=training)
        estimate = analyse_full_policy(frame, plan, int(rng.integers(2**31))).estimate()
        advised_min = estimate.windows.moved(left_min * 1.0).astype(np.int64)
        gains = world.survival(advised_min, who) - world.survival(left_min, who)
        true_gain = float(gains.mean()) if has_effect else 0.0
        found, habits = Replicate.of(estimate.verdict, estimate.gain, true_gain), estimate.habits
        return replace(found, habit_slope=None if habits.reason == "invalid" else habits.slope)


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
    plan = plan_for(table, frame.height)
    # Survival is the only outcome that is redrawn.
    plan = replace(plan, training=plan.training.model_copy(update={"aim": "survival"}))
    courses = FittedCourses(frame, plan, confounding, table.settings.seed)
    # A gain that is out of reach is refused now, before any replicate.
    courses.with_effect(gain)
    return PlantedArrests(frame, plan, courses, gain, courses.left_min, confounding != 1)
