"""Each arrest as a run of 2-minute cycles, as the paper has it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from resus.arrays import Bools, Ints
from resus.studies.ohca.timeline import CYCLE_MIN, ROSC, TERMINATED, TIMES_MIN, timeline

CYCLES = len(TIMES_MIN)


@dataclass(frozen=True, eq=False)
class Courses:
    # The cycle of ROSC, termination or departure, counted from 0.
    cycle: Ints
    rosc: Bools
    terminated: Bools
    survived: Bools

    @property
    def transported(self) -> Bools:
        """Under CPR."""
        return ~self.rosc & ~self.terminated

    @property
    def decisions(self) -> Ints:
        """A termination is no decision of the policy's: it is what came of the last stay."""
        return np.where(self.terminated, np.maximum(self.cycle, 1), self.cycle + 1)


def courses(frame: pl.DataFrame) -> Courses:
    course = timeline(frame, CYCLE_MIN)
    return Courses(
        cycle=course.minute // CYCLE_MIN,
        rosc=course.ending == ROSC,
        terminated=course.ending == TERMINATED,
        survived=frame["survived"].to_numpy(),
    )
