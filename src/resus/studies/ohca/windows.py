"""Advice as a window: each crew leaves under CPR when it would have, moved into that window.

To leave at 10 minutes is the window from 10 to 10. A minimum stay of 20 has no end, and usual care
has neither a start nor an end. Under every window, ROSC and terminations come as they do now.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from resus.arrays import Bools, Floats
from resus.model import graph
from resus.model.graph import Node

# The words of the advice column `then`, by whether the crew is told to leave.
THEN: Final = ("local_protocol", "leave")


@dataclass(frozen=True)
class Windows:
    """One for each patient, in minutes. An end that is absent is NaN."""

    stay_min: Floats
    leave_by_min: Floats

    @classmethod
    def of(cls, computed: Floats) -> "Windows":
        """From a column for each end, or from one column of times at which to leave."""
        return cls(computed[:, 0], computed[:, -1])

    @classmethod
    def commonest(cls, several: Sequence["Windows"]) -> "Windows":
        """Each patient's commonest window, or the first of those that are tied."""
        ends = np.array([[each.stay_min, each.leave_by_min] for each in several])
        start, end = np.nan_to_num(ends, nan=-1).transpose(1, 0, 2)
        # One small number for each window, since every split is compared with every other.
        code = (start * (end.max() + 2) + end).astype(np.float32)
        votes = [(code == one).sum(axis=0, dtype=np.int16) for one in code]
        return cls.of(ends[np.argmax(votes, axis=0), :, np.arange(ends.shape[2])])

    @property
    def advised(self) -> Bools:
        return ~np.isnan(self.stay_min) | self.must_leave

    @property
    def must_leave(self) -> Bools:
        return ~np.isnan(self.leave_by_min)

    def moved(self, minutes: Floats) -> Floats:
        """When crews would leave, who would otherwise have left at those times."""
        return np.fmin(np.fmax(minutes, self.stay_min), self.leave_by_min)


def window(minutes: Node, must_leave: Node) -> Node:
    """The two columns of `Windows.of`: stay that long, and then leave or follow local protocol."""
    return graph.join([minutes, graph.where(must_leave, minutes, np.nan)])
