"""What each crew did and what befell each patient, less what the models expected."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from resus.arrays import Bools, Floats
from resus.studies.ohca.timeline import LEFT, MINUTES, ROSC, TERMINATED, Timeline

# ROSC is early while this share of usual crews would still be there with such a patient.
STILL_THERE = 0.8
_TINY = 1e-9
# A row for each of `MINUTES` and one after the last, which picks the minutes before it.
_BEFORE = np.tri(len(MINUTES) + 1, len(MINUTES), -1, dtype=np.float32)


@dataclass(frozen=True)
class Pathway:
    """A way to survival that is not the time of leaving. Each is (patients,)."""

    # Events, less those expected.
    residual: Floats
    # The expected variance of that.
    information: Floats
    # The survival that is gained for each unit of its log odds.
    stake: Floats


@dataclass(frozen=True)
class Residuals:
    # These three are summed over the minutes before each of `MINUTES`, and last over them all.
    # Departures, less those expected.
    departures: Floats
    # The expected variance of that.
    information: Floats
    # By the models, the survival that is gained for each unit of the log odds of leaving.
    stake: Floats
    # (patients,). By the models, the survival that this crew's decisions added.
    predicted_effect: Floats
    pathways: Mapping[str, Pathway]


def model_residuals(
    course: Timeline,
    survived: Floats,
    *,
    leaves: Floats,
    stays_until: Floats,
    undecided: Floats,
    rosc: Floats,
    terminated: Floats,
    through_rosc: Floats,
    after_transport: Floats,
    advantage: Floats,
    survival: Floats,
) -> Residuals:
    """The named arguments are the nuisance models' `Probabilities`, each (patients, `MINUTES`), and
    last each patient's modelled survival under usual care.

    Every survivor had ROSC somewhere, so skill is taken to help in the ambulance as it does on
    scene. That gives the pathways larger stakes than their events on scene alone would.
    """
    before = np.hstack([np.ones_like(undecided[:, :1]), undecided[:, :-1]])
    at_risk, there = stays_until * before, stays_until * undecided
    first_rosc = at_risk * rosc
    after_rosc = np.clip(through_rosc / np.maximum(before * rosc, _TINY), 0, 1)

    def outcome_after(ending: int, ends: Floats, expected: Floats) -> tuple[Floats, Floats]:
        minute = np.minimum(course.minute, MINUTES[-1])[:, None]
        own, was_possible = (np.take_along_axis(v, minute, axis=1)[:, 0] for v in (expected, ends))
        counts = (course.ending == ending) & (course.minute <= MINUTES[-1]) & (was_possible > 0)
        return counts * (survived - own), _total(ends, expected * (1 - expected))

    departures, information = course.residuals(LEFT, leaves), there * leaves * (1 - leaves)
    roscs, is_early = course.residuals(ROSC, rosc), stays_until >= STILL_THERE
    of_rosc, saved = first_rosc * (1 - rosc), first_rosc * after_rosc
    by_odds = survival * (1 - survival)
    lost_after_rosc = 1 - _total(saved, after_rosc) / (saved.sum(axis=1) + _TINY)
    stopped = at_risk * (1 - rosc) * terminated * (1 - terminated)
    after_leaving = outcome_after(LEFT, there * leaves, after_transport)
    pathways = {
        "early_rosc": (_total(roscs, is_early), _total(of_rosc, is_early), by_odds),
        "late_rosc": (
            _total(roscs, ~is_early),
            _total(of_rosc, ~is_early),
            (survival - _total(saved, is_early)) * (1 - survival),
        ),
        "after_rosc": (*outcome_after(ROSC, first_rosc, after_rosc), survival * lost_after_rosc),
        "termination": (
            course.residuals(TERMINATED, terminated).sum(axis=1),
            stopped.sum(axis=1),
            -_total(stopped, after_transport - advantage),
        ),
        "after_transport": (*after_leaving, after_leaving[1]),
    }
    return Residuals(
        departures=_running(departures),
        information=_running(information),
        stake=_running(information * advantage),
        predicted_effect=_total(departures, advantage),
        pathways={name: Pathway(*parts) for name, parts in pathways.items()},
    )


def sum_before(by_minute: Floats) -> Floats:
    return _running(by_minute)[:, :-1]


def _total(by_minute: Floats, weight: Floats | Bools) -> Floats:
    total: Floats = (by_minute * weight).sum(axis=1)
    return total


def _running(by_minute: Floats) -> Floats:
    """A product is quicker than `cumsum`, and keeps each minute's column in one piece."""
    return (_BEFORE @ by_minute.T).T
