"""Each patient's doubly robust score for each time of leaving.

The mean of a column is survival if every crew left at that time, and any policy's value is the
mean of the scores that it picks. It is right if either the model of the crews or the models of the
patients are (Bang and Robins 2005), provided that crews do sometimes leave then.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.offpolicy import MINIMUMS
from resus.model.compute import CHUNK_ROWS, compute_all
from resus.studies.ohca.chances.curves import MINUTES
from resus.studies.ohca.chances.process import Process
from resus.studies.ohca.evaluation.tolerance import Blend
from resus.studies.ohca.timeline import LEFT, TIMES_MIN, Timeline, place, timeline


@dataclass(frozen=True)
class Crews:
    """What usual care would do, with a column for each of `MINUTES`."""

    leaves: Floats
    stays_until: Floats
    undecided: Floats

    @cached_property
    def blend(self) -> Blend:
        return Blend(self.stays_until * self.leaves)


@dataclass(frozen=True)
class Scores:
    """A row for each patient, and a column for each of `TIMES_MIN`."""

    # By outcome.
    doubly_robust: Mapping[str, Floats]
    # The inverse of the chance of having followed that time, or 0 for a patient who did not.
    weight: Floats
    # The share of crews that leave at about that time with such a patient.
    support: Floats
    # The rest have one value a patient. By the models: survival under usual care.
    usual_survival: Floats
    # A usual crew's mean time of leaving, if there is no ROSC.
    usual_min: Floats
    # Whether this crew left, less its chance of leaving, summed over its decisions.
    haste: Floats

    def among(self, patients: Bools) -> "Scores":
        return stacked([self], np.flatnonzero(patients))


def scores(process: Process, frame: pl.DataFrame) -> Scores:
    """For patients that `process` was not fitted on."""
    parts = [_scores(process, chunk) for chunk in frame.iter_slices(CHUNK_ROWS)]
    return stacked(parts, np.arange(frame.height))


def stacked(parts: Sequence[Scores], order: Ints) -> Scores:
    """The parts' rows one after another, and then taken in that order."""

    def rows(arrays: Sequence[Floats]) -> Floats:
        return np.concatenate(arrays, dtype=np.float32)[order]

    plain = [name for name in vars(parts[0]) if name != "doubly_robust"]
    return Scores(
        {name: rows([p.doubly_robust[name] for p in parts]) for name in parts[0].doubly_robust},
        **{name: rows([getattr(p, name) for p in parts]) for name in plain},
    )


def doubly_robust(
    course: Timeline, outcome: Floats, crews: Crews, through_rosc: Floats, after_transport: Floats
) -> Floats:
    """Inverse weighting, plus each decision's surprise times what the models expected after it.

    Each time stands for a `Blend` of the minutes around it. That is a policy in its own right, so
    where timing changes nothing it adds no bias. Where almost no crew leaves, the score falls
    back toward the models.
    """
    departs = crews.blend.departs
    banked = through_rosc.cumsum(axis=1)
    if_leaving = banked + crews.undecided * after_transport
    surprise = _surprise(course, crews)
    stake = surprise / np.maximum((crews.stays_until - departs) * crews.undecided, 1e-12)
    staying = if_leaving * _sum_before(stake) - _sum_before(stake * banked)
    # Each minute's score times its share of departures, which avoids dividing by that share.
    weighted = (
        outcome[:, None] * _followed(course, crews) + departs * staying - surprise * after_transport
    )
    support, modelled = crews.blend.support, if_leaving[:, TIMES_MIN]
    correction = (crews.blend.of(weighted) - support * modelled) / np.maximum(
        support, MINIMUMS.support
    )
    score: Floats = modelled + correction
    return score


def _scores(process: Process, frame: pl.DataFrame) -> Scores:
    chances, course = process.chances(for_advice=False), timeline(frame)
    pairs = [(o.through_rosc, o.after_transport) for o in chances.outlooks.values()]
    leaves, stays_until, undecided, modelled, *outlooks = compute_all(
        [
            *(chances.leaves, chances.stays_until, chances.undecided),
            chances.outlooks["survived"].if_leaving,
            *(node for pair in pairs for node in pair),
        ],
        frame,
    )
    crews = Crews(leaves, stays_until, undecided)
    departs, support = crews.blend.departs, crews.blend.support

    def usually(by_minute: Floats) -> Floats:
        """Crews who stay past the end of follow-up are taken to leave then."""
        last = by_minute[:, -1:]
        mean: Floats = last + (departs * (by_minute - last)).sum(axis=1, keepdims=True)
        return mean

    return Scores(
        doubly_robust={
            name: doubly_robust(
                course, frame[name].cast(pl.Float64).to_numpy(), crews, *outlooks[2 * i : 2 * i + 2]
            )
            for i, name in enumerate(chances.outlooks)
        },
        weight=crews.blend.of(_followed(course, crews)) / np.maximum(support, MINIMUMS.support),
        support=support,
        usual_survival=usually(modelled)[:, 0],
        usual_min=usually(MINUTES[None, :] * 1.0)[:, 0],
        haste=_surprise(course, crews).sum(axis=1),
    )


def _surprise(course: Timeline, crews: Crews) -> Floats:
    """At each decision that the crew faced: 1 if it left, less its chance of leaving."""
    ended, decision = course.place[:, None], place(MINUTES, LEFT)
    surprise: Floats = (ended == decision) - (ended >= decision) * crews.leaves
    return surprise


def _followed(course: Timeline, crews: Crews) -> Floats:
    """Each minute's inverse-probability weight, times its share of departures. A ROSC or a
    termination follows every time of leaving from its own minute on."""
    minute, left = course.minute[:, None], course.ending[:, None] == LEFT
    stayed = np.take_along_axis(crews.stays_until, np.minimum(minute, MINUTES[-1]), axis=1)
    event = (minute <= MINUTES) * crews.blend.departs / np.maximum(stayed, 1e-300)
    return np.where(left, (minute == MINUTES) & (crews.leaves > 0), event)


def _sum_before(by_minute: Floats) -> Floats:
    total = np.zeros_like(by_minute)
    np.cumsum(by_minute[:, :-1], axis=1, out=total[:, 1:])
    return total
