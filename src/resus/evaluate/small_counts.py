"""Counts of patients that are too small to leave a site. `min_count` is that of `[report]`."""

from typing import SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from resus.arrays import Floats


def any_small(*counts: SupportsInt, min_count: int) -> bool:
    """A count of 0 tells of nobody, and so is not small."""
    return any(0 < int(count) < min_count for count in counts)


def rounded(counts: ArrayLike, min_count: int) -> Floats:
    """To the nearest multiple of `min_count`."""
    step = max(min_count, 1)
    return np.asarray(step * np.round(np.divide(counts, step)))
