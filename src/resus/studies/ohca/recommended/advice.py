"""From training patients to frozen policies: the full one, the protocol and the best fixed time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.evaluate.offpolicy import MINIMUMS
from resus.model import graph
from resus.model.compute import compute_all
from resus.model.graph import Node
from resus.model.model import Refusal
from resus.studies.ohca.chances.features import unlike_registry
from resus.studies.ohca.chances.process import Process
from resus.studies.ohca.limits import Limits
from resus.studies.ohca.recommended import policy
from resus.studies.ohca.recommended.policy import Options
from resus.studies.ohca.recommended.protocol import CHOICES, EARLY_MIN, Protocol, distil
from resus.studies.ohca.timeline import TIMES_MIN
from resus.studies.ohca.training import Training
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


@dataclass(frozen=True)
class Advice:
    leave_at_min: Node
    abstentions: tuple[Refusal, ...]
    explanation: Node | None
    protocol: Protocol
    best_fixed_min: int | None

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
    open_to = policy.open_times(choices, plan.limits.allowed, plan.min_support)
    price = policy.price_of_variance(choices, open_to, sample, plan.patients, plan.training.caution)
    worth = choices.survival - price * choices.variance
    tolerated = policy.open_times(choices, plan.limits.allowed, plan.min_support / _PROTOCOL_SLACK)
    by_survival = _for_protocol(
        choices.survival, tolerated, choices.usual_care, sample, plan.limits
    )
    fixed = CHOICES[int(by_survival.sum(axis=0).argmax())]
    if given is None:
        minutes, unsupported = policy.best_time(worth, open_to), ~graph.apply("max", open_to)
        explanation = _explanation(minutes)
        wanted = _for_protocol(worth, tolerated, choices.usual_care, sample, plan.limits)
    else:
        minutes, explanation = given, None
        unsupported = policy.at_time(choices.support, given) < MINIMUMS.support
        wanted = _following(given, choices, sample, plan.limits)
    nothing_known = graph.is_unknown(graph.number("age")) & graph.is_unknown(
        graph.number("shockable")
    )
    abstentions = (
        Refusal("usual_care", "Neither the age nor the rhythm is known", nothing_known),
        Refusal("usual_care", UNLIKE, unlike_registry(frame, plan.predictors)),
        Refusal("usual_care", UNSUPPORTED, unsupported),
    )
    return Advice(
        minutes, abstentions, explanation, distil(wanted, sample, process.conditions), fixed
    )


def _following(given: Node, choices: Options, sample: pl.DataFrame, limits: Limits) -> Floats:
    off_min = given - TIMES_MIN * 1.0
    likeness = graph.apply("minimum", off_min, 0 - off_min) * _COST_OF_A_MINUTE_OFF
    open_to = policy.open_times(choices, limits.allowed, MINIMUMS.support)
    no_advice = graph.constant(-_COST_OF_A_MINUTE_OFF * TIMES_MIN[-1])
    return _for_protocol(likeness, open_to, no_advice, sample, limits)


def _for_protocol(
    worth: Node, open_to: Node, usual_care: Node, sample: pl.DataFrame, limits: Limits
) -> Floats:
    by_time, is_open, usual = compute_all([worth, open_to, usual_care], sample)
    by_time = np.where(
        is_open > 0, by_time, np.minimum(by_time, usual).clip(-1) - _COST_OF_UNSUPPORTED
    )
    return np.hstack([np.where(limits.allowed, by_time, _RULED_OUT), usual - _COST_OF_NO_ADVICE])


def _explanation(minutes: Node) -> Node:
    holds = graph.join([minutes <= EARLY_MIN, minutes >= _LATE_MIN, 0.5])
    return graph.apply("name_highest", holds, labels=_REASONS, count=1)
