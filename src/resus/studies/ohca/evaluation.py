"""The one evaluation: each policy against usual care, on patients that it did not learn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints
from resus.errors import InputError
from resus.evaluate.estimate import Estimate
from resus.evaluate.offpolicy import MINIMUMS, Overlap, effective_size
from resus.evaluate.verdict import Verdict, verdict
from resus.studies.ohca.scores import Scores
from resus.studies.ohca.timeline import CYCLE_MIN

FEWEST_PATIENTS = 10
# Of survivors and of deaths. With fewer, a handful of heavily weighted survivors set the estimate.
FEWEST_EVENTS = 250
# Weights average 1. Surely less means that the crews' model sees departures that are not there.
LOWEST_MEAN_WEIGHT = 0.85


def require_patients(frame: pl.DataFrame, place: str) -> None:
    """Under this there is nothing to cross-fit. Above it, too few give a report that says so."""
    if (patients := frame["patient_id"].n_unique()) < FEWEST_PATIENTS:
        raise InputError(
            f"{place}: {patients} patients are included, and an evaluation needs at least "
            f"{FEWEST_PATIENTS}. `resus check` counts the exclusions."
        )


@dataclass(frozen=True)
class Evaluation:
    frame: pl.DataFrame
    scores: Scores
    # By policy: each patient's minutes, unknown for usual care.
    advice: Mapping[str, Floats]

    @cached_property
    def sites(self) -> Ints | None:
        """Patients with no site make one more."""
        if self.frame["site"].null_count() == self.frame.height:
            return None
        return self.frame["site"].rank("dense").fill_null(0).to_numpy().astype(np.int64)

    def of(self, policy: str | int) -> "Trial":
        """A policy by name, or one time for everyone."""
        fixed = not isinstance(policy, str)
        return Trial(
            self, np.full(self.frame.height, policy * 1.0) if fixed else self.advice[policy]
        )

    def among(self, patients: Bools) -> "Evaluation":
        advice = {name: minutes[patients] for name, minutes in self.advice.items()}
        return Evaluation(self.frame.filter(patients), self.scores.among(patients), advice)

    def observed(self, outcome: str = "survived") -> Estimate:
        return Estimate(self.frame[outcome].cast(pl.Float64).to_numpy(), self.sites)


@dataclass(frozen=True)
class Trial:
    """One policy against usual care."""

    evaluation: Evaluation
    leave_at_min: Floats

    @cached_property
    def advised(self) -> Bools:
        return ~np.isnan(self.leave_at_min)

    def pick(self, by_time: Floats, usual_care: Floats | float) -> Floats:
        """Each patient's entry for the advised time, or else that for usual care."""
        column = (np.nan_to_num(self.leave_at_min) // CYCLE_MIN).astype(np.intp)
        picked = np.take_along_axis(by_time, column[:, None], axis=1)[:, 0]
        return np.where(self.advised, picked, usual_care).astype(np.float64)

    @cached_property
    def weight(self) -> Floats:
        return self.pick(self.evaluation.scores.weight, 1.0)

    @cached_property
    def overlap(self) -> Overlap:
        survived = self.evaluation.observed().scores > 0
        support = self.pick(self.evaluation.scores.support, 1.0)
        return Overlap(
            patients=len(survived),
            followed=int(np.count_nonzero(self.weight)),
            effective_patients=effective_size(self.weight),
            effective_events=min(effective_size(self.weight[s]) for s in (survived, ~survived)),
            mean_weight=float(self.weight.mean()),
            unsupported_share=float((support < MINIMUMS.support).mean()),
        )

    @cached_property
    def shortfall(self) -> str | None:
        """Why the gain is not estimable, or None if it is."""
        survived = self.evaluation.observed().scores
        for events, name in ((survived.sum(), "survivors"), ((1 - survived).sum(), "deaths")):
            if events < FEWEST_EVENTS:
                return f"there are {events:,.0f} {name}, and {FEWEST_EVENTS} are needed"
        if not self.advised.any():
            return "the registry supports no time within the limits for any patient"
        if self.overlap.shortfall() is None and Estimate(self.weight).high < LOWEST_MEAN_WEIGHT:
            return "crews followed the advice far less often than the model of their habits expects"
        return self.overlap.shortfall()

    def value(self, outcome: str = "survived") -> Estimate | None:
        if self.shortfall is not None or outcome not in self.evaluation.scores.doubly_robust:
            return None
        observed = self.evaluation.observed(outcome)
        picked = self.pick(self.evaluation.scores.doubly_robust[outcome], observed.scores)
        return Estimate(picked, observed.sites)

    def gain(self, outcome: str = "survived") -> Estimate | None:
        value = self.value(outcome)
        return None if value is None else value - self.evaluation.observed(outcome)

    def lead_over(self, other: "Trial") -> Estimate | None:
        ours, theirs = self.value(), other.value()
        return None if ours is None or theirs is None else ours - theirs

    @property
    def verdict(self) -> Verdict:
        return verdict(self.gain(), action_is_decision=True)

    def weighted_gain(self) -> Estimate | None:
        """By self-normalised importance sampling, which leans on the model of the crews alone."""
        if self.shortfall is not None:
            return None
        observed = self.evaluation.observed()
        value = np.average(observed.scores, weights=self.weight)
        influence = self.weight / self.weight.mean() * (observed.scores - value)
        return Estimate(value + influence, observed.sites) - observed
