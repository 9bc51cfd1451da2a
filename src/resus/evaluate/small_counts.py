"""Counts of patients that are too small to leave a site. `min_count` is that of `[report]`."""

import hashlib
from typing import SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from resus.arrays import Bools, Floats


def any_small(*counts: SupportsInt, min_count: int) -> bool:
    """A count of 0 tells of nobody, and so is not small."""
    return any(0 < int(count) < min_count for count in counts)


def rounded(counts: ArrayLike, min_count: int) -> Floats:
    """To the nearest multiple of `min_count`."""
    step = max(min_count, 1)
    return np.asarray(step * np.round(np.divide(counts, step)))


def blurred_sum(values: Floats | Bools, min_count: int) -> int:
    return blurred(float(values.sum()), values, min_count)


def blurred(count: float, secret: Floats | Bools, min_count: int) -> int:
    """Rounding alone would bound the count, and with the report's own could fix a hidden one.

    The noise is seeded by the patients' values, so that it repeats and cannot be worked out.
    """
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(secret.tobytes()).digest()))
    return int(rounded(max(rng.normal(count, min_count / 2), 0), min_count)) if count else 0
