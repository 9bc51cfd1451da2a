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
from resus.studies.ohca.evaluation.scores import Scores
from resus.studies.ohca.timeline import CYCLE_MIN
from resus.tables.split import site_index

FEWEST_PATIENTS = 10
# Of survivors and of deaths. With fewer, a handful of heavily weighted survivors set the estimate.
FEWEST_EVENTS = 250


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
    # What the saved policy says, where `advice` is that of policies learned fold by fold.
    saved_advice: Mapping[str, Floats]

    @cached_property
    def sites(self) -> Ints:
        return site_index(self.frame)

    def of(self, policy: str | int) -> "Trial":
        """A policy by name, or one time for everyone."""
        if isinstance(policy, str):
            return Trial(self, self.advice[policy], self.saved_advice[policy])
        minutes = np.full(self.frame.height, float(policy))
        return Trial(self, minutes, minutes)

    def among(self, patients: Bools) -> "Evaluation":
        advice, saved = (
            {name: minutes[patients] for name, minutes in given.items()}
            for given in (self.advice, self.saved_advice)
        )
        return Evaluation(self.frame.filter(patients), self.scores.among(patients), advice, saved)

    def observed(self, outcome: str = "survived") -> Estimate:
        return Estimate(self.frame[outcome].cast(pl.Float64).to_numpy(), self.sites)


@dataclass(frozen=True)
class Trial:
    """One policy against usual care."""

    evaluation: Evaluation
    leave_at_min: Floats
    saved_min: Floats

    @cached_property
    def advised(self) -> Bools:
        return ~np.isnan(self.leave_at_min)

    def pick(self, by_time: Floats, usual_care: Floats | float) -> Floats:
        """Each patient's entry for the advised time, or else that for usual care."""
        return _pick(by_time, self.leave_at_min, usual_care)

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
        return self.overlap.shortfall()

    def value(self, outcome: str = "survived") -> Estimate | None:
        return self._estimate(self._scores(outcome), 0.0)

    def gain(self, outcome: str = "survived") -> Estimate | None:
        """Where the advice is nearly what crews do already, the paired scores vanish but the
        models' error does not. So no gain is given as surer than the observed rate itself."""
        if (scores := self._scores(outcome)) is None:
            return None
        observed = self.evaluation.observed(outcome).scores
        return self._estimate(scores, observed, least_variance=float(observed.var()))

    def lead_over(self, other: "Trial") -> Estimate | None:
        return self._estimate(self._scores("survived"), other._scores("survived"))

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

    def _scores(self, outcome: str) -> Floats | None:
        """A row for the advice being evaluated, and one for the saved policy's."""
        by_time = self.evaluation.scores.doubly_robust.get(outcome)
        if self.shortfall is not None or by_time is None:
            return None
        observed = self.evaluation.observed(outcome).scores
        return np.array([_pick(by_time, m, observed) for m in (self.leave_at_min, self.saved_min)])

    def _estimate(
        self, scores: Floats | None, less: Floats | float | None, least_variance: float = 0.0
    ) -> Estimate | None:
        """Each fold's luck shapes the other folds' advice, so the folds are not independent where
        the advice is unsettled, as it is when timing changes nothing. The variance that comes of
        unsettled advice, half that of the difference between two policies, counts twice."""
        if scores is None or less is None:
            return None
        held_out, saved = scores - less
        variance = max(float(held_out.var()), 1e-30)
        unsettled = np.var(held_out - saved) / 2 / variance
        stretch = np.sqrt(max(1 + min(unsettled, 1), least_variance / variance))
        widened = held_out.mean() + (held_out - held_out.mean()) * stretch
        return Estimate(widened, self.evaluation.sites)


def _pick(by_time: Floats, minutes: Floats, usual_care: Floats | float) -> Floats:
    column = (np.nan_to_num(minutes) // CYCLE_MIN).astype(np.intp)
    picked = np.take_along_axis(by_time, column[:, None], axis=1)[:, 0]
    return np.where(np.isnan(minutes), usual_care, picked).astype(np.float64)
