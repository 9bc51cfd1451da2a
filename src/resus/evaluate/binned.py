"""Means by bin, such as the survival at each expected return."""

from dataclasses import dataclass

import numpy as np

from resus.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Binned:
    # Those that hold a known value, in ascending order.
    bins: Array
    means: Floats
    sizes: Ints

    def with_at_least(self, size: int) -> "Binned":
        kept = self.sizes >= size
        return Binned(self.bins[kept], self.means[kept], self.sizes[kept])

    def at(self, bins: Array) -> Floats:
        """An empty bin takes its mean from the bins on each side."""
        return np.interp(bins, self.bins, self.means)


def means_by(bins: Array, values: Array) -> Binned:
    """`bins` has each value's bin. NaN values are left out."""
    known = ~np.isnan(values)
    held, place, sizes = np.unique(bins[known], return_inverse=True, return_counts=True)
    return Binned(held, np.bincount(place, values[known]) / sizes, sizes)
