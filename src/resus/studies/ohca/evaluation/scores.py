"""Each patient's doubly robust score for each time of leaving, and for each minimum stay.

The mean of a column is survival if every crew left at that time, and any policy's value is the
mean of the scores that it picks. It is right if either the propensity model or the outcome
models are, provided that crews do sometimes leave then (positivity).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.offpolicy import MINIMUMS
from resus.learn.folds import concatenate_rows, take_rows
from resus.model import graph
from resus.model.compute import Precomputed
from resus.studies.ohca.evaluation.grace_period import GracePeriod
from resus.studies.ohca.evaluation.residuals import Residuals, model_residuals, sum_before
from resus.studies.ohca.nuisance.models import NuisanceModels, Probabilities
from resus.studies.ohca.timeline import LEFT, MINUTES, Timeline
from resus.studies.ohca.windows import Windows

# Pooling many tiny sites would not average away the bias that a higher bound brings.
HIGHEST_BOUND = 0.02
# Few enough that the arrays of patients by minutes stay in cache.
_CHUNK_PATIENTS = 2500


@dataclass(frozen=True)
class Propensities:
    """What usual care would do, with a column for each of `MINUTES`."""

    leaves: Floats
    stays_until: Floats
    undecided: Floats
    # No score divides by less than this.
    bound: float = MINIMUMS.support

    @cached_property
    def grace_period(self) -> GracePeriod:
        return GracePeriod(self.stays_until * self.leaves)


@dataclass(frozen=True)
class ByWindow:
    """A value for each patient (rows) and each of `MINUTES` (columns), under two kinds of advice.

    Every window follows from these, since its start and its end move different crews.
    """

    # Leave at that time.
    leaving: Floats
    # Stay at least until that time.
    staying: Floats

    def under(self, windows: Windows, usual_care: Floats | float) -> Floats:
        start = at_time(self.staying, windows.stay_min, usual_care)
        leaving, staying = (
            at_time(v, windows.leave_by_min, 0) for v in (self.leaving, self.staying)
        )
        return start - staying + leaving


@dataclass(frozen=True)
class PatientScores:
    """A row for each patient, in single precision to halve a large registry's memory."""

    # By outcome.
    doubly_robust: Mapping[str, ByWindow]
    # How many patients this one stands for under that advice: 0 for one who did not follow it.
    weight: ByWindow
    # For each of `MINUTES`, the share of crews that leave at about that time with such a patient,
    support: Floats
    # and the share that have left before it.
    gone: Floats
    # The rest have one value a patient. By the models: survival under usual care.
    usual_survival: Floats
    # A usual crew's mean time of leaving, if there is no ROSC.
    usual_min: Floats
    # Whether this crew left, less its propensity to leave, summed over its decisions.
    action_residual: Floats
    # For the check by crews' habits.
    residuals: Residuals


def scores(
    models: NuisanceModels, patients: Precomputed, course: Timeline, rows: Ints
) -> PatientScores:
    """For those `rows` of the `patients` and their `course`, which no model was fitted on."""
    probabilities, bound = models.probabilities(), propensity_bound(models.patients)
    return concatenate_rows(
        [
            _scores(probabilities, bound, patients, take_rows(course, chunk), chunk)
            for chunk in np.array_split(rows, len(rows) // _CHUNK_PATIENTS + 1)
        ]
    )


def propensity_bound(patients: int) -> float:
    """5 / (sqrt(n) · ln n), for a model fitted on n patients (Gruber et al. 2022).

    A small registry's model takes some common times for rare ones, and a single survivor's weight
    would then set the estimate. Below the bound a score leans on the outcome models.
    """
    adaptive = 5 / (np.sqrt(patients) * np.log(max(patients, 2)))
    return float(np.clip(adaptive, MINIMUMS.support, HIGHEST_BOUND))


def at_time(by_time: Floats, minutes: Floats, otherwise: Floats | float) -> Floats:
    """Each patient's entry for that whole minute, if there is one. Where the columns run on past
    `MINUTES`, the last stands for all later times."""
    is_unknown = np.isnan(minutes)
    column = np.fmax(minutes, 0).astype(np.intp).clip(max=max(by_time.shape[1] - 1, len(MINUTES)))
    picked = by_time[np.arange(len(column)), column]
    return np.where(is_unknown, otherwise, picked.astype(np.float64))


def doubly_robust(
    course: Timeline,
    outcome: Floats,
    propensities: Propensities,
    through_rosc: Floats,
    after_transport: Floats,
) -> ByWindow:
    """The augmented inverse-probability-weighted score of Bang and Robins (2005).

    Write A_t for leaving at minute t, p_t for its propensity, S_t for the probability that a usual
    crew stays until t, and V_t(m) for the modelled outcome of a patient who stays past t and is to
    leave at m. With a_m the modelled outcome after transport at m, the score for leaving at m is

        leaving = W_m · Y + sum over t < m of (A_t - p_t) · V_t(m) / S_(t+1)
                  - (A_m - p_m) · a_m / (S_m · p_m)

    W_m is 1 over the probability of the crew's course, if that agrees with leaving at m, or else 0.
    A minimum stay of m differs only for crews who are still there at m, who go on as they did:

        staying = leaving - (A_m - p_m) · (Y - a_m) / p_m

    A_t - p_t is 0 at a decision that the crew did not face. Each time is then averaged over its
    `GracePeriod`, which is a policy in its own right, and so adds no bias where timing changes
    nothing. Where positivity fails, the score falls back toward the outcome models.

    `outcome` is (patients,), and the other arrays and the scores are (patients, `MINUTES`).
    """
    departs, observed = propensities.grace_period.departs, outcome[:, None]
    by_rosc = sum_before(through_rosc) + through_rosc
    if_leaving = by_rosc + propensities.undecided * after_transport
    residuals = course.residuals(LEFT, propensities.leaves)
    stays_past = (propensities.stays_until - departs) * propensities.undecided
    weighted = residuals / np.maximum(stays_past, 1e-12)
    on_scene = if_leaving * sum_before(weighted) - sum_before(weighted * by_rosc)
    # Each minute's score times its share of departures, which avoids dividing by that share.
    leaving = (
        observed * _followed(course, propensities)
        + departs * on_scene
        - residuals * after_transport
    )
    staying = leaving - propensities.stays_until * residuals * (observed - after_transport)

    minute = np.minimum(course.minute[:, None], MINUTES[-1])
    so_far, undecided = (
        np.take_along_axis(v, minute, axis=1) for v in (by_rosc, propensities.undecided)
    )
    if_held = (if_leaving - so_far) / np.maximum(undecided, 1e-12)
    return ByWindow(
        _over_grace_period(propensities, leaving, if_leaving),
        _over_grace_period(
            propensities, staying, np.where(_left_before(course), if_held, observed)
        ),
    )


def weights(course: Timeline, propensities: Propensities) -> ByWindow:
    """What multiplies the outcome in each score."""
    leaving = _followed(course, propensities)
    staying = leaving - propensities.stays_until * course.residuals(LEFT, propensities.leaves)
    return ByWindow(
        _over_grace_period(propensities, leaving, 0),
        _over_grace_period(propensities, staying, ~_left_before(course)),
    )


def _over_grace_period(
    propensities: Propensities, times_departs: Floats, unsupported: Floats | Bools | float
) -> Floats:
    """It falls back on `unsupported` where almost no crew leaves."""
    support = propensities.grace_period.support
    correction = propensities.grace_period.of(times_departs) - support * unsupported
    averaged: Floats = unsupported + correction / np.maximum(support, propensities.bound)
    return averaged


def _left_before(course: Timeline) -> Bools:
    return np.asarray((course.ending == LEFT) & (course.minute < MINUTES[:, None])).T


def _scores(
    found: Probabilities, bound: float, patients: Precomputed, course: Timeline, rows: Ints
) -> PatientScores:
    """`course` is of those `rows` alone."""
    nodes = [found.leaves, found.stays_until, found.undecided, found.rosc, found.terminated]
    nodes += [found.advantage("survived"), found.if_staying("survived").take(0)]
    for name, outcome in found.outcomes.items():
        nodes += [graph.number(name), outcome.through_rosc, outcome.after_transport]
    # With each minute's column in one piece, the steps below take half the time.
    leaves, stays_until, undecided, rosc, terminated, advantage, usual_survival, *rest = map(
        np.asfortranarray, patients.compute(nodes, rows)
    )
    outcomes = {name: rest[3 * n : 3 * n + 3] for n, name in enumerate(found.outcomes)}
    propensities = Propensities(leaves, stays_until, undecided, bound)
    survived, through_rosc, after_transport = outcomes["survived"]
    residuals = model_residuals(
        course,
        survived[:, 0],
        leaves=leaves,
        stays_until=stays_until,
        undecided=undecided,
        rosc=rosc,
        terminated=terminated,
        through_rosc=through_rosc,
        after_transport=after_transport,
        advantage=advantage,
        survival=usual_survival[:, 0],
    )
    return PatientScores(
        doubly_robust={
            name: doubly_robust(course, observed[:, 0], propensities, *modelled)
            for name, (observed, *modelled) in outcomes.items()
        },
        weight=weights(course, propensities),
        support=propensities.grace_period.support,
        gone=1 - stays_until,
        usual_survival=usual_survival[:, 0],
        # Crews who stay past the end of follow-up are taken to leave then.
        usual_min=stays_until[:, 1:].sum(axis=1),
        action_residual=residuals.departures[:, -1],
        residuals=residuals,
    )


def _followed(course: Timeline, propensities: Propensities) -> Floats:
    """Each minute's inverse-probability weight, times its share of departures. A ROSC or a
    termination follows every time of leaving from its own minute on."""
    last = np.minimum(course.minute, MINUTES[-1])[:, None]
    stayed = np.take_along_axis(propensities.stays_until, last, axis=1)
    event = propensities.grace_period.departs / np.maximum(stayed, 1e-30)
    left, has_ended = course.ending == LEFT, course.minute <= MINUTES[:, None]
    departure = (left & (course.minute == MINUTES[:, None])).T & (propensities.leaves > 0)
    return np.asarray((~left & has_ended).T * event + departure)
