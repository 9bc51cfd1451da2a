"""The grace period: which departures count as leaving at an advised time.

Few crews leave on the very minute, so departures a little before and after count too, in equal
measure. The mean time is then exactly the advised one, however the recorded minutes are heaped,
and a time past the earliest or latest that crews use has no support at all.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from resus.arrays import Floats, Ints
from resus.model import graph
from resus.model.graph import Node
from resus.studies.ohca.timeline import CYCLE_MIN, LAST_MIN, MINUTES, TIMES_MIN

Shares = TypeVar("Shares", Node, Floats)


def _pairs(times_min: Ints) -> tuple[Ints, Ints, Floats]:
    """Each pair of minutes that lie equally far from one of the times, which is paired with itself
    too: the earlier minutes, the later ones, and their weights as (pairs, times)."""
    # The weight falls to 0 this far off. It is wider late, where few crews leave.
    grace_min = np.maximum(CYCLE_MIN, times_min / 5)
    reach = np.minimum(np.ceil(grace_min), np.minimum(times_min, LAST_MIN - times_min) + 1)
    time, off_min = np.nonzero(reach[:, None] > MINUTES)
    weight = np.where(off_min == 0, 0.5, 1 - off_min / grace_min[time])
    by_time = np.eye(len(times_min))[time] * weight[:, None]
    return times_min[time] - off_min, times_min[time] + off_min, by_time


def _reaches() -> Iterator[tuple[slice, slice, slice, Floats]]:
    """The same for `MINUTES`, by each distance but 0: the run of times that reach so far, the runs
    of earlier and of later minutes, and the weights."""
    earlier, later, by_time = _pairs(MINUTES)
    for off_min in range(1, (later - earlier).max() // 2 + 1):
        weight = by_time[later - earlier == 2 * off_min].sum(axis=0)
        first, last = np.flatnonzero(weight)[[0, -1]]
        times, before, after = (slice(first + by, last + 1 + by) for by in (0, -off_min, off_min))
        yield times, before, after, weight[times].astype(np.float32)


_REACHES = list(_reaches())


@dataclass(frozen=True)
class GracePeriod:
    """Leaving at each minute, as a mixture of leaving at the minutes around it.

    Arrays are (patients, `MINUTES`).
    """

    # The probability that a usual crew leaves at each minute, if nothing happens first.
    departs: Floats

    @cached_property
    def _weights(self) -> list[tuple[Floats, Floats]]:
        """For each of `_REACHES`, those of the earlier minutes and of the later ones."""
        weights: list[tuple[Floats, Floats]] = []
        for _, earlier, later, weight in _REACHES:
            tilt = _tilt(self.departs[:, earlier], self.departs[:, later])
            weights.append((tilt * weight, (2 - tilt) * weight))
        return weights

    @cached_property
    def support(self) -> Floats:
        """The share of crews that count as leaving at each time."""
        return self.of(self.departs)

    def of(self, times_departs: Floats) -> Floats:
        """From a value for each minute times `departs`, the mixture's value times `support`."""
        by_minute = np.asfortranarray(times_departs)
        mixed = by_minute.copy(order="F")
        for (times, earlier, later, _), weights in zip(_REACHES, self._weights, strict=True):
            mixed[:, times] += by_minute[:, earlier] * weights[0] + by_minute[:, later] * weights[1]
        return mixed


def support(departs: Node) -> Node:
    """`GracePeriod.support` at each of `TIMES_MIN`, for a saved model."""
    *minutes, by_time = _pairs(TIMES_MIN)
    earlier, later = (departs.take(*each) for each in minutes)
    return graph.affine(earlier * _tilt(earlier, later), 2 * by_time)


def _tilt(earlier: Shares, later: Shares) -> Shares:
    """The factor that turns the earlier minute's share into the pair's harmonic mean. The later
    minute's factor is 2 minus it. No other way to weight the two equally has less variance."""
    return (later * 2 + 1e-30) / (earlier + later + 1e-30)
