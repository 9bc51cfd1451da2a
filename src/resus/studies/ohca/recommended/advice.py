"""From training patients to frozen policies: the full one, the protocol and the best fixed time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.clinical.scene_time import EARLY_MIN
from resus.evaluate.offpolicy import MINIMUMS
from resus.model import graph
from resus.model.compute import compute
from resus.model.graph import Node
from resus.model.model import Refusal
from resus.studies.ohca.chances.features import unlike_registry
from resus.studies.ohca.chances.process import Process
from resus.studies.ohca.recommended import no_ecpr, policy
from resus.studies.ohca.recommended.policy import Options
from resus.studies.ohca.recommended.protocol import CHOICES, Protocol, distil
from resus.studies.ohca.settings import Limits, Training
from resus.studies.ohca.timeline import TIMES_MIN
from resus.tables.column import Column

FULL, PROTOCOL, BEST_FIXED = "full", "protocol", "best_fixed"
UNLIKE = "This patient is unlike any in the registry"
UNSUPPORTED = "Too few crews in the registry left at a suitable time with such a patient"

# Enough to choose a price and a few rows on, however large the registry.
_SAMPLE_PATIENTS = 10_000
# A protocol cannot make an exception of one patient, so it may go to times with this many times
# less support. Beyond those, it is steered away by a cost in survival.
_PROTOCOL_SLACK = 2
_COST_OF_UNSUPPORTED = 0.05
_COST_OF_NO_ADVICE = 0.01
_RULED_OUT = -10.0
# In survival, where a protocol is to follow another method's advice.
_COST_OF_A_MINUTE_OFF = 0.001
_REASONS = [
    "Early transport offers more than staying",
    "The chance of ROSC on scene is worth staying for",
    "The best of the times that the registry supports for such a patient",
]
_LATE_MIN = 24


@dataclass(frozen=True)
class Plan:
    """The same in every fold."""

    predictors: Sequence[Column]
    limits: Limits
    training: Training
    # In the whole evaluation.
    patients: int

    @property
    def min_support(self) -> float:
        """Higher in a small registry, which needs commoner times to keep its effective size."""
        return min(0.1, max(self.training.min_support, MINIMUMS.effective_patients / self.patients))

    @property
    def no_ecpr_min(self) -> int:
        """That limit as a time within the others. 0 if the registry does not say who has ECPR."""
        if not any(column.name == "ecpr_district" for column in self.predictors):
            return 0
        times = TIMES_MIN[self.limits.allowed]
        return int(times[times >= self.limits.min_scene_no_ecpr_min].min(initial=times[-1]))

    @property
    def earliest_min(self) -> Node:
        return no_ecpr.earliest_min(self.no_ecpr_min) if self.no_ecpr_min else graph.constant(0)

    @property
    def allowed(self) -> Node:
        """Whether each of `TIMES_MIN` is within all the limits, for each patient."""
        return (self.earliest_min <= TIMES_MIN * 1.0) * (self.limits.allowed * 1.0)


@dataclass(frozen=True)
class Advice:
    leave_at_min: Node
    abstentions: tuple[Refusal, ...]
    explanation: Node | None
    protocol: Protocol
    best_fixed_min: int | None
    no_ecpr_min: int

    @property
    def policies(self) -> dict[str, Node]:
        """Each policy's minutes, unknown where it leaves the time to the crew."""
        fixed = np.nan if self.best_fixed_min is None else self.best_fixed_min
        return {
            FULL: unless(self.abstentions, self.leave_at_min),
            PROTOCOL: self.protocol.leave_at_min,
            BEST_FIXED: graph.constant(fixed),
        }


def unless(refusals: Sequence[Refusal], minutes: Node) -> Node:
    return reduce(lambda kept, refusal: graph.where(refusal.when, np.nan, kept), refusals, minutes)


def learn(process: Process, frame: pl.DataFrame, plan: Plan, given: Node | None = None) -> Advice:
    """`process` was fitted on `frame`. With `given`, another method's minutes are the full policy,
    which abstains only where nothing could be said of it."""
    choices = policy.options(process, frame)
    sample = frame.sample(min(frame.height, _SAMPLE_PATIENTS), seed=0)
    sampled, allowed = choices.on(sample), compute(plan.allowed, sample)
    price = policy.price_of_variance(
        sampled, sampled.open_times(allowed, plan.min_support), plan.patients, plan.training.caution
    )
    tolerated = sampled.open_times(allowed, plan.min_support / _PROTOCOL_SLACK)
    by_survival = _for_protocol(sampled.survival, tolerated, sampled.usual_care, allowed)
    fixed = CHOICES[int(by_survival.sum(axis=0).argmax())]
    if given is None:
        open_to = choices.open_times(plan.allowed, plan.min_support)
        minutes, unsupported = (
            policy.best_time(choices.worth(price), open_to),
            ~graph.apply("max", open_to),
        )
        explanation = _explanation(minutes)
        wanted = _for_protocol(sampled.worth(price), tolerated, sampled.usual_care, allowed)
    else:
        minutes, explanation = graph.apply("maximum", given, plan.earliest_min), None
        unsupported = policy.at_time(choices.support, minutes) < MINIMUMS.support
        wanted = _following(compute(minutes, sample), sampled, allowed)
    nothing_known = graph.is_unknown(graph.number("age")) & graph.is_unknown(
        graph.number("shockable")
    )
    abstentions = (
        Refusal("usual_care", "Neither the age nor the rhythm is known", nothing_known),
        Refusal("usual_care", UNLIKE, unlike_registry(frame, plan.predictors)),
        Refusal("usual_care", UNSUPPORTED, unsupported),
    )
    protocol = no_ecpr.kept_to(plan.no_ecpr_min, distil(wanted, sample, process.conditions))
    return Advice(minutes, abstentions, explanation, protocol, fixed, plan.no_ecpr_min)


def _following(given_min: Floats, sampled: Options[Floats], allowed: Floats) -> Floats:
    likeness = -np.abs(given_min - TIMES_MIN) * _COST_OF_A_MINUTE_OFF
    no_advice = np.full_like(given_min, -_COST_OF_A_MINUTE_OFF * TIMES_MIN[-1])
    return _for_protocol(
        likeness, sampled.open_times(allowed, MINIMUMS.support), no_advice, allowed
    )


def _for_protocol(worth: Floats, is_open: Floats, usual_care: Floats, allowed: Floats) -> Floats:
    """What each of `CHOICES` is worth to each patient."""
    unsupported = np.minimum(worth, usual_care).clip(-1) - _COST_OF_UNSUPPORTED
    by_time = np.where(allowed, np.where(is_open > 0, worth, unsupported), _RULED_OUT)
    return np.hstack([by_time, usual_care - _COST_OF_NO_ADVICE])


def _explanation(minutes: Node) -> Node:
    holds = graph.join([minutes <= EARLY_MIN, minutes >= _LATE_MIN, 0.5])
    return graph.apply("name_highest", holds, labels=_REASONS, count=1)
