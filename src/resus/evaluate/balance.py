"""How groups of patients differ in one variable. Counts are (distinct values, groups)."""

import numpy as np
from scipy import special

from resus.arrays import Array, Floats


def kruskal_wallis_test(counts: Array) -> float:
    """Kruskal and Wallis's p, from counts by ascending value (rows) and group (columns).

    With two groups it is the Mann-Whitney test, without a continuity correction.
    """
    counts = counts[:, counts.sum(axis=0) > 0]
    tied, sizes = counts.sum(axis=1), counts.sum(axis=0)
    rank = np.cumsum(tied) - (tied - 1) / 2 - (sizes.sum() + 1) / 2
    if len(sizes) < 2 or len(tied) < 2:
        return np.nan
    statistic = (sizes.sum() - 1) * ((rank @ counts) ** 2 / sizes).sum() / (tied @ rank**2)
    return float(special.chdtrc(len(sizes) - 1, statistic))


def chi_square_test(counts: Array) -> float:
    counts = counts[:, counts.sum(axis=0) > 0]
    if min(counts.shape) < 2:
        return np.nan
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(special.chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))


def standardised_difference(counts: Floats, values: Array | None = None) -> float | None:
    """|mean₁ - mean₂| / sqrt(mean variance), for the first two groups (Austin 2009).

    Without `values` the rows are a category's levels, and it is that of the level that differs
    most. None where a group is empty or nothing varies.
    """
    if not counts.sum(axis=0).all():
        return None
    share = counts / counts.sum(axis=0)
    if values is None:
        mean = share[np.abs(share[:, 0] - share[:, 1]).argmax()]
        variance = mean * (1 - mean)
    else:
        mean = values @ share
        variance = ((values[:, None] - mean) ** 2 * share).sum(axis=0)
    return float(abs(mean[0] - mean[1]) / np.sqrt(variance.mean())) if variance.any() else None
