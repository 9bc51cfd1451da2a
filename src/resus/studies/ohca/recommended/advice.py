"""From training patients to frozen policies: the full one, the protocol and the best fixed time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats
from resus.evaluate.offpolicy import MINIMUMS
from resus.learn.folds import take_rows
from resus.model import graph
from resus.model.compute import Precomputed, compute
from resus.model.graph import Node
from resus.model.model import Refusal
from resus.studies.ohca.nuisance.features import unlike_registry
from resus.studies.ohca.nuisance.models import NuisanceModels
from resus.studies.ohca.plan import AnalysisPlan
from resus.studies.ohca.recommended import policy
from resus.studies.ohca.recommended.leaving import LEAST_ADVANTAGE, shown_advantage
from resus.studies.ohca.recommended.policy import CHOICE_MIN, MUST_LEAVE, Options
from resus.studies.ohca.recommended.protocol import Answers, Protocol, distil
from resus.studies.ohca.recommended.sample import sampled_rows
from resus.studies.ohca.timeline import CYCLE_MIN, TIMES_MIN, timeline
from resus.studies.ohca.windows import window

FULL, PROTOCOL, BEST_FIXED = "full", "protocol", "best_fixed"
UNLIKE = "This patient is unlike any in the registry"
UNSUPPORTED = "Too few crews in the registry left at a suitable time with such a patient"
UNSUPPORTED_AT_SITE = "Too few crews at this site leave at the suitable time with such a patient"

# Enough to choose a price and a few rows on, however large the registry.
_SAMPLE_PATIENTS = 8_000
# A protocol's row covers many kinds of patient, and the full policy covers many sites. So for one
# patient or one site, `min_support` is divided by this. A protocol pays a cost for rarer times.
_SLACK = 2
_COST_OF_UNSUPPORTED = 0.05
_COST_OF_NO_ADVICE = 0.01
_RULED_OUT = -10.0
# In survival, where a protocol is to follow another method's advice.
_COST_OF_A_MINUTE_OFF = 0.001
_REASONS = [
    "Leaving at that time is shown to offer more than staying",
    "The chance of ROSC on scene is worth staying for, and leaving then is not shown to help",
    "Leaving at a set time is not shown to help such a patient",
]
_LATE_MIN = 24


@dataclass(frozen=True)
class FullPolicy:
    leave_at_min: Node
    # Otherwise that time is only a minimum.
    must_leave: Node
    abstentions: tuple[Refusal, ...]

    @property
    def policies(self) -> dict[str, Node]:
        """Each policy's window, unknown where it leaves the time to the crew."""
        return {FULL: unless(self.abstentions, window(self.leave_at_min, self.must_leave))}


@dataclass(frozen=True)
class LearnedAdvice(FullPolicy):
    explanation: Node | None
    protocol: Protocol
    best_fixed_min: int | None

    @property
    def policies(self) -> dict[str, Node]:
        others = {PROTOCOL: self.protocol.window, BEST_FIXED: for_everyone(self.best_fixed_min)}
        return super().policies | others


@dataclass(frozen=True)
class _Evidence:
    """What one set of training patients says of each choice."""

    choices: Options[Node]
    # `Options.support` at the patient's own site, if sites differ.
    local_support: Node | None
    # As `shown_advantage` gives it.
    shown: float
    # Which of the learner's sample are training patients. The next two have a row for each.
    is_sampled: Bools
    sampled: Options[Floats]
    allowed: Floats


def for_everyone(leave_at_min: int | None) -> Node:
    return graph.constant(np.nan if leave_at_min is None else leave_at_min)


def unless(refusals: Sequence[Refusal], minutes: Node) -> Node:
    return reduce(lambda kept, refusal: graph.where(refusal.when, np.nan, kept), refusals, minutes)


class Learner:
    """It learns from all or part of a `frame`, and works out once what no outcome can change.

    `models` is any fit to that frame, since all of them have the same features and conditions.
    """

    def __init__(self, models: NuisanceModels, frame: pl.DataFrame, plan: AnalysisPlan) -> None:
        self._plan, self._course, self._allowed = plan, timeline(frame), policy.allowed(plan)
        nothing_known = graph.is_unknown(graph.number("age")) & graph.is_unknown(
            graph.number("shockable")
        )
        self._refusals = (
            Refusal("usual_care", "Neither the age nor the rhythm is known", nothing_known),
            Refusal("usual_care", UNLIKE, unlike_registry(frame, plan.deciding)),
        )
        blind_to = [frozenset[str](), plan.adjust_only | {"year"}]
        self._by_site = "site" in plan.adjust_only and any(
            feature.column == "site" for feature in models.features
        )
        if self._by_site:
            blind_to.append(blind_to[-1] - {"site"})
        self.patients = Precomputed(
            frame,
            [*map(models.inputs.node, blind_to), *(refusal.when for refusal in self._refusals)],
        )
        deciding = ["age", *(column.name for column in plan.deciding)]
        self._sample = sampled_rows(frame, list(dict.fromkeys(deciding)), _SAMPLE_PATIENTS)
        statements = [c for c in models.conditions if c.column not in plan.adjust_only]
        self._answers = Answers.of(frame[self._sample], statements)

    def learn(
        self, models: NuisanceModels, held_out: Bools | None = None, given: Node | None = None
    ) -> LearnedAdvice:
        """`models` was fitted without those `held_out`. With `given`, another method's minutes are
        the full policy, which abstains only where nothing could be said of it."""
        plan, seen = self._plan, self._evidence(models, held_out)
        sampled, allowed = seen.sampled, seen.allowed
        loosely_open = sampled.open_times(allowed, plan.min_support / _SLACK)
        if given is None:
            full, price = self._best_advice(seen)
            explanation = _explanation(full.leave_at_min, full.must_leave)
            worth = _if_justified(sampled.worth(price), sampled, seen.shown)
            wanted = _for_protocol(worth, loosely_open, sampled.usual_care, allowed)
        else:
            full, explanation = self._given_advice(seen, given), None
            given_min = compute(given, self.patients.frame[self._sample[seen.is_sampled]])
            wanted = _following(given_min, sampled, allowed, seen.shown)
        protocol = distil(wanted, self._answers.among(seen.is_sampled))
        fixed = _for_protocol(sampled.value, loosely_open, sampled.usual_care, allowed)
        return LearnedAdvice(
            **vars(full),
            explanation=explanation,
            protocol=protocol.kept_to(plan.limits.no_ecpr_min),
            best_fixed_min=_best_fixed(fixed, plan),
        )

    def full_policy(self, models: NuisanceModels, held_out: Bools | None = None) -> FullPolicy:
        """That of `learn`, without the time that the other policies take."""
        return self._best_advice(self._evidence(models, held_out))[0]

    def _evidence(self, models: NuisanceModels, held_out: Bools | None) -> _Evidence:
        plan, patients = self._plan, self.patients
        is_training = np.ones(patients.frame.height, np.bool_) if held_out is None else ~held_out
        training, is_sampled = np.flatnonzero(is_training), is_training[self._sample]
        course = take_rows(self._course, training)
        choices = policy.options(models, course, plan.aim, plan.adjust_only)
        local = None
        if self._by_site:
            local = policy.options(models, course, plan.aim, plan.adjust_only - {"site"}).support
        return _Evidence(
            choices=choices,
            local_support=local,
            shown=shown_advantage(models, patients, self._course, training, plan),
            is_sampled=is_sampled,
            sampled=choices.on(patients, self._sample[is_sampled]),
            allowed=patients.compute([self._allowed], self._sample[is_sampled])[0],
        )

    def _best_advice(self, seen: _Evidence) -> tuple[FullPolicy, float]:
        """With the price of variance at which it was chosen."""
        plan, choices, sampled = self._plan, seen.choices, seen.sampled
        is_open = sampled.open_times(seen.allowed, plan.min_support) * sampled.justified(seen.shown)
        price = policy.price_of_variance(sampled, is_open, plan.patients, plan.training.caution)
        open_to = choices.open_times(self._allowed, plan.min_support)
        open_to = open_to * choices.justified(seen.shown)
        minutes, must_leave = policy.best_choice(choices.worth(price), open_to)
        unsupported = ~graph.apply("max", open_to)
        abstentions = self._abstentions(seen, minutes, unsupported, plan.min_support / _SLACK)
        return FullPolicy(minutes, must_leave, abstentions), price

    def _given_advice(self, seen: _Evidence, minutes: Node) -> FullPolicy:
        must_leave = policy.on_leaving_at(minutes, seen.choices.justified(seen.shown))
        unsupported = policy.on_leaving_at(minutes, seen.choices.support) < MINIMUMS.support
        abstentions = self._abstentions(seen, minutes, unsupported, MINIMUMS.support)
        return FullPolicy(minutes, must_leave, abstentions)

    def _abstentions(
        self, seen: _Evidence, minutes: Node, unsupported: Node, least_at_site: float
    ) -> tuple[Refusal, ...]:
        anywhere = (*self._refusals, Refusal("usual_care", UNSUPPORTED, unsupported))
        if seen.local_support is None:
            return anywhere
        is_rare = policy.on_leaving_at(minutes, seen.local_support) < least_at_site
        return (*anywhere, Refusal("usual_care", UNSUPPORTED_AT_SITE, is_rare))


def _best_fixed(worth: Floats, plan: AnalysisPlan) -> int | None:
    """The one time at which everyone would best leave, or None if usual care is better."""
    totals = worth.sum(axis=0)
    times = np.flatnonzero(MUST_LEAVE & np.isin(CHOICE_MIN, plan.times_for_everyone))
    best = times[totals[times].argmax()]
    return int(CHOICE_MIN[best]) if totals[best] >= totals[-1] else None


def _if_justified(worth: Floats, sampled: Options[Floats], shown: float) -> Floats:
    """Where leaving is not shown to help, it is worth no more than the minimum stay, and each
    departure that it hastens has a cost. So a row says to leave only for the sake of the others."""
    as_minimum = worth[:, np.tile(np.flatnonzero(~MUST_LEAVE), 2)]
    unjustified = np.minimum(worth, as_minimum) - LEAST_ADVANTAGE * sampled.hastened
    return np.where(sampled.justified(shown), worth, unjustified)


def _following(
    given_min: Floats, sampled: Options[Floats], allowed: Floats, shown: float
) -> Floats:
    # To stay on past a time at which leaving helps counts as being a cycle off.
    stays_on = ~MUST_LEAVE & (sampled.advantage >= shown)
    likeness = -(np.abs(given_min - CHOICE_MIN) + CYCLE_MIN * stays_on) * _COST_OF_A_MINUTE_OFF
    no_advice = np.full_like(given_min, -_COST_OF_A_MINUTE_OFF * TIMES_MIN[-1])
    is_open = sampled.open_times(allowed, MINIMUMS.support)
    return _for_protocol(_if_justified(likeness, sampled, shown), is_open, no_advice, allowed)


def _for_protocol(worth: Floats, is_open: Floats, usual_care: Floats, allowed: Floats) -> Floats:
    """What each of the protocol's `CHOICES` is worth to each patient."""
    unsupported = np.minimum(worth, usual_care).clip(-1) - _COST_OF_UNSUPPORTED
    by_time = np.where(allowed, np.where(is_open > 0, worth, unsupported), _RULED_OUT)
    return np.hstack([by_time, usual_care - _COST_OF_NO_ADVICE])


def _explanation(minutes: Node, must_leave: Node) -> Node:
    holds = graph.join([2 * must_leave, minutes >= _LATE_MIN, 0.5])
    return graph.apply("name_highest", holds, labels=_REASONS, count=1)
