"""The change in an outcome at a date, allowing for case mix and trend. It is not a trial."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtrit

from resus.arrays import Array, Bools
from resus.evaluate.case_mix import risk_model
from resus.evaluate.discrimination import rarer_count
from resus.evaluate.estimate import Z_95, Interval

# A straight trend is believed for this far on each side of the date.
WINDOW_DAYS = 730
FEWEST_DAYS, FEWEST_EVENTS = 60, 10
_YEAR_DAYS = 365.25
# With less, a season cannot be told from a trend.
_DAYS_FOR_SEASONS = 700


@dataclass(frozen=True, eq=False)
class Step:
    # The share with the outcome after the date, less the share had there been no step.
    difference: Interval
    allows_for_season: bool


def sides(days: Array) -> tuple[Bools, Bools]:
    """Who is before the date and who is after it, from each patient's days since."""
    return (days >= -WINDOW_DAYS) & (days < 0), (days >= 0) & (days < WINDOW_DAYS)


def interrupted_time_series(
    design: Array, outcome: Array, days: Array, other_dates: Array, slack: float
) -> Step | None:
    """Interrupted time series on single patients: logit p = case mix + season + a·t + d·[t >= 0].

    The difference is the mean of p(d) - p(0) over the later patients. The variance of d is
    multiplied by the months' Pearson dispersion, if that is above 1, since patients of one month
    share more than the model knows. None where either side is too short or has too few events.

    `design` is (patients, terms), and `outcome` and `days` since the date are (patients,). Each of
    `other_dates`, in those days too, gets a step of its own. `slack` widens the interval.
    """
    for side in sides(days):
        if rarer_count(outcome[side] > 0) < FEWEST_EVENTS or np.ptp(days[side]) < FEWEST_DAYS:
            return None
    inside = np.logical_or(*sides(days))
    days, outcome, years = days[inside], outcome[inside], days[inside] / _YEAR_DAYS
    has_seasons = bool(np.ptp(days) >= _DAYS_FOR_SEASONS)
    terms = [years, *(wave(2 * np.pi * years) for wave in (np.sin, np.cos) if has_seasons)]
    terms += [days >= other for other in np.unique(other_dates) if days.min() < other < days.max()]
    terms.append(after := days >= 0)
    design = np.column_stack([design[inside], *(term.astype(design.dtype) for term in terms)])
    model = risk_model(design, outcome, free=len(terms))

    risk = expit(model.logit)
    _, month = np.unique(days // (_YEAR_DAYS / 12), return_inverse=True)
    pearson = np.bincount(month, outcome - risk) ** 2 / np.bincount(month, risk * (1 - risk))
    half = Z_95
    if (freedom := len(pearson) - len(terms) - 1) >= 4 and pearson.sum() > freedom:
        half = stdtrit(freedom, 0.975) * np.sqrt(pearson.sum() / freedom)
    step, half = model.coefficients[-1], half * np.sqrt(model.covariance[-1, -1])
    value, low, high = (
        float(np.mean(risk[after] - expit(model.logit[after] - size)))
        for size in (step, step - half, step + half)
    )
    return Step(Interval(value, low - slack, high + slack), has_seasons)
