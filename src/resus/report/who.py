"""Which patients a count is of, so that counts in different tables can be related."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from resus.arrays import Bools, Ints

# A prime, and several times the number of unrelated counts in a report.
BUCKETS = 2039


@dataclass(frozen=True, eq=False)
class Who:
    """A set of patients, as its tally in each bucket of row numbers.

    Where sets add up to another, so do their tallies. And they stay small for any registry.
    """

    tally: Ints

    def __int__(self) -> int:
        return int(self.tally.sum())

    def __sub__(self, subset: "Who") -> "Who":
        return Who(self.tally - subset.tally)


def who(frame: pl.DataFrame, chosen: Bools | pl.Series | None = None) -> Who:
    """`frame` has one row for each patient, and the reader's column `row`."""
    rows = frame["row"] if chosen is None else frame["row"].filter(pl.Series(chosen))
    return Who(np.bincount((rows % BUCKETS).to_numpy(), minlength=BUCKETS))
