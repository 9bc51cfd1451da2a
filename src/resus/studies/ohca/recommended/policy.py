"""The best of the times that the registry supports, for each patient.

Nothing but the clock changes while there is no ROSC, so backward induction over the 16 decisions
comes to this: work out survival for each time of leaving, and take the best.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.model import graph
from resus.model.compute import compute_all
from resus.model.graph import Node
from resus.studies.ohca.chances.curves import MINUTES
from resus.studies.ohca.chances.process import Process, running_sum
from resus.studies.ohca.evaluation import tolerance
from resus.studies.ohca.timeline import CYCLE_MIN, LEFT, TIMES_MIN, timeline

Values = TypeVar("Values", Node, Floats)

# No time is advised at which fewer crews of the whole registry left under CPR: on the minute,
# or on both sides of it.
FEWEST_DEPARTURES = 10
_PRICES = np.append(0, np.geomspace(1e-4, 0.1, 16))


@dataclass(frozen=True)
class Options(Generic[Values]):
    """What the models say of each of `TIMES_MIN`, in a column each: as a graph, or worked out."""

    survival: Values
    # About what a patient given that advice adds to the variance of the evaluation.
    variance: Values
    # The share of crews that leave at about that time with such a patient, if there is no ROSC.
    support: Values
    # One column.
    usual_care: Values

    def on(self: "Options[Node]", frame: pl.DataFrame) -> "Options[Floats]":
        nodes = [self.survival, self.variance, self.support, self.usual_care]
        return Options(*compute_all(nodes, frame))

    def worth(self, price: float) -> Values:
        return self.survival - price * self.variance

    def open_times(self, allowed: Values, min_support: float) -> Values:
        """The one mask: within the local limits, and chosen by enough crews for such a patient."""
        return (self.support >= min_support) * allowed


def options(process: Process, frame: pl.DataFrame) -> Options[Node]:
    chances = process.chances(for_advice=True)
    outlook, departs = chances.outlooks["survived"], chances.stays_until * chances.leaves
    course = timeline(frame)
    departures = np.bincount(course.minute[course.ending == LEFT], minlength=len(MINUTES))
    beside = np.minimum(np.append(0, departures)[TIMES_MIN], departures[TIMES_MIN + 1])
    seen = departures[TIMES_MIN] + beside >= FEWEST_DEPARTURES

    at_times, tiny = TIMES_MIN.tolist(), 1e-6
    while_staying = running_sum(outlook.through_rosc / (chances.stays_until + tiny))
    on_leaving = chances.undecided * outlook.after_transport * ~outlook.after_transport
    support = tolerance.support(departs)
    last = outlook.if_leaving.take(len(MINUTES) - 1)
    return Options(
        survival=outlook.if_leaving.take(*at_times),
        variance=while_staying.take(*at_times) + on_leaving.take(*at_times) / (support + tiny),
        support=support * (seen * 1.0),
        usual_care=last + graph.apply("sum", departs * (outlook.if_leaving - last)),
    )


def price_of_variance(
    sampled: Options[Floats], is_open: Floats, patients: int, caution: float
) -> float:
    """The survival to give up for each unit of variance, so that the policy maximises its value
    minus `caution` standard errors (Swaminathan and Joachims 2015) in a study of `patients`.

    A time that few crews choose is both the least sure to be good and the hardest to check.
    """
    advised, size = np.flatnonzero(is_open.any(axis=1)), len(is_open)

    def lower_bound(price: float) -> float:
        chosen = (
            advised,
            np.where(is_open > 0, sampled.worth(price), -np.inf)[advised].argmax(axis=1),
        )
        error = np.sqrt(sampled.variance[chosen].sum() / size / patients)
        return float(sampled.survival[chosen].sum() / size - caution * error)

    return float(max(_PRICES, key=lower_bound))


def best_time(worth: Node, open_to: Node) -> Node:
    """In minutes. It means nothing where no time is open."""
    return graph.apply("argmax", graph.where(open_to, worth, -1e9)) * CYCLE_MIN


def at_time(by_time: Node, minutes: Node) -> Node:
    """Each patient's column for that time."""
    times: Floats = TIMES_MIN * 1.0
    return graph.apply("sum", by_time * minutes.equals(times))
