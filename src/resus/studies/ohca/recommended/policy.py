"""The best of the choices that the registry supports, for each patient.

Nothing but the clock changes while there is no ROSC, so backward induction over the 16 decisions
comes to this: work out the outcome under each choice, and take the best.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from resus.arrays import Floats, Ints
from resus.model import graph
from resus.model.compute import Precomputed
from resus.model.graph import Node
from resus.studies.ohca.evaluation import grace_period
from resus.studies.ohca.nuisance.models import NuisanceModels, running_sum
from resus.studies.ohca.plan import AnalysisPlan
from resus.studies.ohca.timeline import LEFT, MINUTES, TIMES_MIN, Timeline

Values = TypeVar("Values", Node, Floats)

# The choices are each of `TIMES_MIN` as a minimum stay, and then each as a time to leave.
CHOICE_MIN = np.tile(TIMES_MIN, 2)
MUST_LEAVE = np.repeat([False, True], len(TIMES_MIN))
# No time is advised at which fewer crews of the whole registry left under CPR: on the minute,
# or on both sides of it.
FEWEST_DEPARTURES = 10
_PRICES = np.append(0, np.geomspace(1e-4, 0.1, 16))


@dataclass(frozen=True)
class Options(Generic[Values]):
    """What the models say of each choice, in a column each: as a graph, or worked out."""

    # The probability of the outcome that the fit aims at.
    value: Values
    # About what a patient given that advice adds to the variance of the evaluation.
    variance: Values
    # The share of crews that leave at about that time with such a patient, if there is no ROSC.
    support: Values
    # The share of such patients whom that choice sends off sooner than their crews would have.
    hastened: Values
    # `Probabilities.advantage` at that time.
    advantage: Values
    # One column.
    usual_care: Values

    def on(self: "Options[Node]", patients: Precomputed, rows: Ints) -> "Options[Floats]":
        return Options(*patients.compute(list(vars(self).values()), rows))

    def worth(self, price: float) -> Values:
        return self.value - price * self.variance

    def open_times(self, allowed: Values, min_support: float) -> Values:
        """The one mask: within the local limits, and chosen by enough crews for such a patient."""
        return (self.support >= min_support) * allowed

    def justified(self, shown_advantage: float) -> Values:
        """Any minimum stay is, and a time to leave is only where leaving is shown to help."""
        must_leave: Floats = MUST_LEAVE * 1.0
        return 1 - (self.advantage < shown_advantage) * must_leave


def allowed(plan: AnalysisPlan) -> Node:
    """Whether each choice is within all the limits, for each patient."""
    return (plan.earliest_min <= CHOICE_MIN * 1.0) * np.tile(plan.limits.allowed * 1.0, 2)


def options(
    models: NuisanceModels, course: Timeline, aim: str, blind_to: Collection[str]
) -> Options[Node]:
    """For a patient who is average in the columns that they are `blind_to`, and in the year."""
    probabilities, tiny = models.probabilities({"year", *blind_to}), 1e-6
    outcome, gone = probabilities.outcomes[aim], ~probabilities.stays_until
    departures = np.bincount(course.minute[course.ending == LEFT], minlength=len(MINUTES))
    beside = np.minimum(np.append(0, departures)[TIMES_MIN], departures[TIMES_MIN + 1])
    seen = departures[TIMES_MIN] + beside >= FEWEST_DEPARTURES

    def at_choices(by_minute: Node) -> Node:
        return by_minute.take(*CHOICE_MIN)

    must_leave = graph.constant(MUST_LEAVE)
    support = grace_period.support(probabilities.departs).take(
        *np.tile(np.arange(len(TIMES_MIN)), 2)
    )
    # The share of crews for whom the advised time becomes the time of leaving.
    bound = graph.where(must_leave, 1, at_choices(gone))
    while_staying = running_sum(outcome.through_rosc * gone / (probabilities.stays_until + tiny))
    on_leaving = probabilities.undecided * outcome.after_transport * ~outcome.after_transport
    if_staying = probabilities.if_staying(aim)
    return Options(
        value=graph.where(must_leave, at_choices(outcome.if_leaving), at_choices(if_staying)),
        variance=at_choices(while_staying)
        + at_choices(on_leaving) * bound * bound / (support + tiny),
        support=support * np.tile(seen * 1.0, 2),
        hastened=at_choices(probabilities.still_there * ~probabilities.leaves) * must_leave,
        advantage=at_choices(probabilities.advantage(aim)),
        usual_care=if_staying.take(0),
    )


def price_of_variance(
    sampled: Options[Floats], is_open: Floats, patients: int, caution: float
) -> float:
    """The value to give up for each unit of variance, so that the policy maximises its value
    minus `caution` standard errors (Swaminathan and Joachims 2015) in a study of `patients`.

        maximise  mean(value) - caution · sqrt(mean(variance) / patients)

    A time that few crews choose is both the least sure to be good and the hardest to check.
    `is_open` and the options' arrays are (sampled patients, choices).
    """
    advised, size = is_open.any(axis=1), len(is_open)
    if not advised.any():
        return 0.0
    value, variance = (
        np.ascontiguousarray(by_choice[:, is_open.any(axis=0)][advised])
        for by_choice in (np.where(is_open > 0, sampled.value, -np.inf), sampled.variance)
    )
    firsts = np.arange(0, value.size, value.shape[1])

    def lower_bound(price: float) -> float:
        chosen = firsts + (value - price * variance).argmax(axis=1)
        error = np.sqrt(variance.take(chosen).sum(dtype=np.float64) / size / patients)
        return float(value.take(chosen).sum(dtype=np.float64) / size - caution * error)

    return float(max(_PRICES.tolist(), key=lower_bound))


def best_choice(worth: Node, open_to: Node) -> tuple[Node, Node]:
    """Its minutes, and whether the crew must then leave. They mean nothing where none is open."""
    choice = graph.apply("argmax", graph.where(open_to, worth, -1e9))
    return graph.lookup(choice, CHOICE_MIN), graph.lookup(choice, MUST_LEAVE)


def on_leaving_at(minutes: Node, by_choice: Node) -> Node:
    """Each patient's column for leaving at that time."""
    times: Floats = np.where(MUST_LEAVE, CHOICE_MIN, -1.0)
    return graph.apply("sum", by_choice * minutes.equals(times))
