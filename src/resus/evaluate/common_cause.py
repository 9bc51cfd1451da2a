"""What moves a control chart although nothing has changed: the season, and overdispersion."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from resus.arrays import Floats

# With less, a season cannot be told from a change.
YEARS_FOR_SEASONS = 2
_PERIODS_FOR_DISPERSION = 12
# A residual counts for at most this many standard deviations, so that a spike is no season.
_HUBER = 2.0
# The mean moving range of a standard normal series, and the multiple of it that is an outlier's.
_D2, _D4 = 1.128, 3.267
# The degrees of freedom that each moving range is worth.
_FREEDOM_A_RANGE = 0.6


@dataclass(frozen=True, eq=False)
class CommonCause:
    # (periods,) The share that is usual at that time of year.
    centre: Floats
    # Laney's sigma: the periods' standard deviation, over the binomial one. At least 1.
    sigma: float
    freedom: float

    def widening(self, tail: float) -> float:
        """Of binomial limits with that tail. Only the variance beyond the binomial is estimated,
        so Student's t has Satterthwaite's degrees of freedom."""
        if self.sigma == 1:
            return 1.0
        freedom = self.freedom / (1 - self.sigma**-2) ** 2
        return float(self.sigma * stdtrit(freedom, tail) / ndtri(tail))


def has_seasons(trials: Floats, per_year: int) -> bool:
    return per_year > 1 and int(np.count_nonzero(trials)) >= YEARS_FOR_SEASONS * per_year


def common_cause(events: Floats, trials: Floats, centre: Floats, per_year: int) -> CommonCause:
    """From a robust regression of the periods' z-scores on the season and on one change.

    The change is the step or straight trend that fits best, so that a real one passes neither for
    a season nor for noise. The season is the year's first harmonics, shrunk toward none as James
    and Stein do. Sigma is from the residuals' moving ranges, as in Laney's p' chart.

    The arrays are (periods,), of which there are `per_year` in a year.
    """
    expected = trials * centre
    used = np.flatnonzero((expected > 0) & (centre < 1))
    is_seasonal = has_seasons(expected, per_year)
    if len(used) < _PERIODS_FOR_DISPERSION and not (is_seasonal and len(used)):
        return CommonCause(centre, 1.0, 0.0)
    deviation = np.sqrt(expected * (1 - centre))[used]
    score, scale = (events - expected)[used] / deviation, expected[used] / deviation
    waves = _harmonics(len(events), per_year if is_seasonal else 1)
    changes = [used / len(events), *(used >= first for first in used[2:-1])]
    designs = scale[:, None] * np.array(
        [np.column_stack([waves[used], np.ones(len(used)), change]) for change in changes]
    )
    inverses, tempered = np.linalg.pinv(designs), score
    for _ in range(10):
        fits = np.einsum("cpt,ct->cp", designs, inverses @ tempered)
        best = np.abs(score - fits).sum(axis=1).argmin()
        residual = score - fits[best]
        sigma = _sigma(residual)
        tempered = fits[best] + residual.clip(-_HUBER * sigma, _HUBER * sigma)

    if terms := waves.shape[1]:
        inverse = inverses[best, :terms]
        season = inverse @ tempered
        wald = season @ np.linalg.pinv(inverse @ inverse.T) @ season / sigma**2
        centre = centre * (1 + waves @ season * (1 - terms / max(wald, terms)))
    sigma = sigma if len(used) >= _PERIODS_FOR_DISPERSION else 1.0
    return CommonCause(centre.clip(0, 1), sigma, _FREEDOM_A_RANGE * (len(used) - 1))


def _harmonics(periods: int, per_year: int) -> Floats:
    """(periods, terms): two pairs for months, three terms for quarters, and none for years."""
    angle = 2 * np.pi * np.arange(periods) / per_year
    waves = [wave(turns * angle) for turns in (1, 2) for wave in (np.cos, np.sin)]
    return np.column_stack(waves)[:, : per_year - 1]


def _sigma(residual: Floats) -> float:
    ranges = np.abs(np.diff(residual))
    return max(float(ranges[ranges <= _D4 * ranges.mean()].mean()) / _D2, 1.0)
