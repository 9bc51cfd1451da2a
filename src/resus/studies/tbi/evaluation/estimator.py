"""The gain in survival from doubling the odds of the advised band in each window.

The estimand is the effect of an incremental propensity score intervention (Kennedy 2019). Let A be
1 where a reading lies in its band, p its propensity given the history, Y survival and m its
probability given the history. Patient i's score, whose mean is the gain, is

    k · sum over vital signs v of  c_v · sum over i's readings of  w · (Y - m),

where w is (A - p) / (1 + p) less its projection on the history. The inner sum is the doubly robust
first-order gain. The factors c_v and k, from `whole_stay`, carry it to a shift in every window.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from resus.arrays import Bools, Floats, Ints
from resus.columns.tbi import WINDOWS
from resus.evaluate.discrimination import rarer_count
from resus.evaluate.estimate import Estimate, weighted_mean
from resus.evaluate.variance import Adjustment
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.history import History, standardised
from resus.studies.tbi.evaluation.propensity import PropensityModel
from resus.studies.tbi.evaluation.whole_stay import (
    CalibrationFactor,
    calibration_factor,
    curvature_factor,
    fit_autoregression,
    working_gains,
)
from resus.studies.tbi.vitals import Vital, within

# Among patients with a measured window under advice: of deaths, and of survivors.
MIN_EVENTS = 50
# Of each vital sign: readings inside the advised band, and outside it.
MIN_READINGS = 200
WORKING_MODEL_PATIENTS = 1200
# For the standard error of the calibration factor.
GROUPS, GROUP_PATIENTS = 8, 100


@dataclass(frozen=True, eq=False)
class Shift:
    """One vital sign's part in the gain. Arrays have an entry for each reading under advice."""

    vital: Vital
    # (rows, 2): the advised band's edges, on all of the cohort's rows.
    edges: Floats
    rows: Ints
    # A, and A - p.
    in_band: Bools
    action_residual: Floats
    # w under each policy, and Y - m.
    weights: dict[str, Floats]
    outcome_residual: Floats
    calibration: CalibrationFactor
    reading_residual: Floats
    # The jackknife variance of the band's middle, in units of the readings' variance.
    band_variance: float = 0.0

    def patients(self, stays: Stays) -> Bools:
        """(patients,): who has a reading under advice."""
        return np.bincount(stays.patient[self.rows], minlength=stays.patients) > 0

    def first_order(self, stays: Stays, policy: str) -> Floats:
        """(patients,)"""
        return stays.total(self.weights[policy] * self.outcome_residual, self.rows)


def has_target(shifts: Sequence[Shift]) -> Bools:
    """(rows,): whether any of the vital signs has a band."""
    return np.asarray(np.any([~np.isnan(part.edges[:, 0]) for part in shifts], axis=0))


def doubling_weight(in_band: Bools, propensity: Floats) -> Floats:
    """Each reading's density ratio, less 1, when the band's propensity p becomes 2p / (1 + p)."""
    return np.asarray((in_band - propensity) / (1 + propensity))


def reading_residual(stays: Stays, usual: PropensityModel) -> Floats:
    """(rows,): the next reading less its projection on the history. NaN where there is none."""
    residual = np.full(len(stays.patient), np.nan)
    residual[usual.rows] = usual.projection.residual(standardised(usual.value))
    return residual


def shift(
    stays: Stays,
    history: History,
    usual: PropensityModel,
    vital: Vital,
    policies: dict[str, Floats],
    seed: int,
    calibration: CalibrationFactor | None = None,
) -> Shift:
    """`policies` has (rows, 2) edges, "advised" first. They are NaN where there is no advice.

    The calibration factor is estimated unless it is given.
    """
    edges = {name: bands[usual.rows] for name, bands in policies.items()}
    advised = ~np.isnan(edges["advised"][:, 0])
    # Complex numbers sort as pairs, many times faster than rows do.
    keys = {name: np.nan_to_num(bands) @ [1, 1j] for name, bands in edges.items()}
    distinct = np.unique(np.concatenate([np.unique(key) for key in keys.values()]))
    inside = within(usual.value, np.column_stack([distinct.real, distinct.imag]))
    chosen = np.column_stack([np.searchsorted(distinct, key) for key in keys.values()])
    in_band = np.take_along_axis(inside, chosen, axis=1)
    propensity = np.take_along_axis(usual.propensities(inside), chosen, axis=1)
    weights = usual.projection.residual(doubling_weight(in_band, propensity) * advised[:, None])

    return Shift(
        vital,
        policies["advised"],
        usual.rows[advised],
        in_band[advised, 0],
        (in_band - propensity)[advised, 0],
        dict(zip(policies, weights[advised].T, strict=True)),
        (history.risk - stays.died[stays.patient])[usual.rows[advised]],
        calibration or _calibration(stays, usual, vital, policies["advised"], seed),
        reading_residual(stays, usual),
    )


def gain(
    stays: Stays,
    history: History,
    shifts: Sequence[Shift],
    policy: str = "advised",
    over: str | None = None,
) -> Estimate:
    """Of that policy over usual care, or over another policy.

    Two policies share their calibration factors, whose errors largely cancel in the difference.
    Subtracting two `Estimate`s would add those errors, so the difference is taken here.
    """
    factors = np.array([part.calibration.value for part in shifts])

    def uncalibrated(name: str) -> Floats:
        """(vital signs, patients)"""
        first_order = np.array([part.first_order(stays, name) for part in shifts])
        tangent = float(factors @ first_order.mean(axis=1))
        return curvature_factor(tangent, history.logit[stays.is_last]) * first_order

    parts = uncalibrated(policy) if over is None else uncalibrated(policy) - uncalibrated(over)
    plain = Estimate(factors @ parts, stays.sites)
    # Each fold's policy is learned from the other folds' outcomes, which correlates their scores.
    # For a band of about ±1 SD, the gain's variance grows by a factor of about 1 + band_variance.
    band_variance = np.mean([part.band_variance for part in shifts])
    # The factors use no outcome, so their errors are taken to be independent of the scores'.
    errors = [
        float(own.mean()) * part.calibration.standard_error
        for own, part in zip(parts, shifts, strict=True)
    ]
    return plain.adjusted(
        Adjustment(
            instability=float(plain.standard_error * np.sqrt(band_variance)),
            calibration=float(np.linalg.norm(errors)),
        )
    )


def shortfall(stays: Stays, shifts: Sequence[Shift]) -> str | None:
    """Why the gain is not estimable, or None if it is."""
    if stays.bias:
        return stays.bias
    for part in shifts:
        if not has_enough_events(stays.died[part.patients(stays)]):
            return (
                f"fewer than {MIN_EVENTS} deaths, or fewer than {MIN_EVENTS} survivors, had "
                f"a reading of “{part.vital.label}” in a window with a target"
            )
        if rarer_count(part.in_band) < MIN_READINGS:
            return (
                f"fewer than {MIN_READINGS} readings of “{part.vital.label}” lay inside the "
                "band, or fewer outside it"
            )
        if not part.calibration.is_sound:
            return (
                f"the readings of “{part.vital.label}” do not tell how a gain in single windows "
                "carries over to a whole stay"
            )
    return None


def has_enough_events(died: Bools) -> bool:
    return rarer_count(died) >= MIN_EVENTS


def whole_stay_weights(stays: Stays, shifts: Sequence[Shift]) -> Floats:
    """(patients,): the product of each patient's density ratios. The gain does not need it."""
    log_weight = np.zeros(stays.patients)
    for part in shifts:
        weight = doubling_weight(part.in_band, part.in_band - part.action_residual)
        log_weight += stays.total(np.log1p(weight), part.rows)
    return np.exp(log_weight)


def unadjusted(stays: Stays, part: Shift) -> Estimate:
    """Survival over readings in the band, less that over readings outside it."""
    inside, outside = (
        weighted_mean(1.0 - stays.died, stays.total(chosen, part.rows), stays.sites)
        for chosen in (part.in_band, ~part.in_band)
    )
    return inside - outside


def _calibration(
    stays: Stays, usual: PropensityModel, vital: Vital, bands: Floats, seed: int
) -> CalibrationFactor:
    if stays.patients < GROUPS:
        return CalibrationFactor(1.0, np.inf)
    upcoming = np.full((2, len(stays.patient)), np.nan)
    upcoming[:, usual.rows + 1] = usual.from_the_rest, usual.value - usual.from_the_rest
    centres, residuals = map(stays.grid, upcoming)
    # The working model's harm is least at the band's middle, which an open edge would send far off.
    bands = np.clip(
        bands, *np.quantile(usual.value, [0.001, 0.999]) + np.array([-1, 1]) * vital.width
    )
    # A row's advice holds until the next row, and one that gives none has a band of no width.
    edges = [stays.grid(np.nan_to_num(edge)) for edge in bands.T]
    measured = ~np.isnan(stays.grid(stays.values(vital.column)))
    window, last_window = np.arange(WINDOWS), stays.window[stays.is_last]
    usual_centre = float(usual.from_the_rest.mean())

    def gains(patients: Ints, count: int, seed: int) -> tuple[float, float]:
        chosen = np.resize(patients, count)
        last = last_window[chosen, None]
        low, high = (np.roll(_filled(edge[chosen], last), 1, axis=1) for edge in edges)
        low[(window == 0) | (window > last) | (low == high)] = np.nan
        centre = np.nan_to_num(_filled(centres[chosen], last), nan=usual_centre)
        process = fit_autoregression(residuals[patients])
        return working_gains(process, centre, low, high, measured[chosen], seed)

    everyone = np.random.default_rng(seed).permutation(stays.patients)
    by_group = [gains(everyone[g::GROUPS], GROUP_PATIENTS, seed + 1 + g) for g in range(GROUPS)]
    return calibration_factor(gains(everyone, WORKING_MODEL_PATIENTS, seed), np.array(by_group))


def _filled(grid: Floats, last: Ints) -> Floats:
    """Carried forward over gaps, to each patient's last window."""
    window = np.arange(WINDOWS)
    source = np.maximum.accumulate(np.where(np.isnan(grid), 0, window), axis=1)
    return np.where(window <= last, np.take_along_axis(grid, source, axis=1), np.nan)
