"""A policy against usual care, on patients that it did not learn from.

The estimand is the per-protocol difference E[Y(policy)] - E[Y]. Its estimate is the mean of each
patient's doubly robust score under the policy, less that patient's observed outcome.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints
from resus.errors import InputError
from resus.evaluate.estimate import Z_95, Estimate, weighted_mean
from resus.evaluate.instrument import InstrumentCheck, InstrumentSums, instrument_check
from resus.evaluate.offpolicy import MINIMUMS, Overlap
from resus.evaluate.policy_value import policy_value
from resus.evaluate.variance import Adjustment, policy_instability
from resus.evaluate.verdict import Verdict, verdict
from resus.learn.folds import take_rows
from resus.studies.ohca.evaluation.habits import HabitInstrument, habit_instrument
from resus.studies.ohca.evaluation.model_gain import averaged, model_gain, model_shortfall
from resus.studies.ohca.evaluation.scores import ByWindow, PatientScores, at_time
from resus.studies.ohca.nuisance.outcome_models import OutcomeModels
from resus.studies.ohca.plan import RECOVERED
from resus.studies.ohca.timeline import Timeline, timeline
from resus.studies.ohca.windows import Windows
from resus.tables.column import Column
from resus.tables.split import site_index

FEWEST_PATIENTS = 10
# Of survivors and of deaths. With fewer, a handful of heavily weighted survivors set the estimate.
FEWEST_EVENTS = 250
WEIGHTED = Adjustment(is_weighted=True)
# The gain from the outcome models is averaged over at most this many splits into folds.
MODELLED_SPLITS = 8


def require_patients(frame: pl.DataFrame, place: str) -> None:
    """Under this there is nothing to cross-fit. Above it, too few give a report that says so."""
    if (patients := frame["patient_id"].n_unique()) < FEWEST_PATIENTS:
        raise InputError(
            f"{place}: {patients} patients are included, and an evaluation needs at least "
            f"{FEWEST_PATIENTS}. `resus check` counts the exclusions."
        )


@dataclass(frozen=True)
class Split:
    """Each patient's fold, and by policy the advice that was learned without that fold."""

    fold: Ints
    advice: Mapping[str, Windows]


@dataclass(frozen=True)
class ScoredCohort:
    """Patients with their cross-fitted scores, by which any windows can be evaluated."""

    frame: pl.DataFrame
    scores: PatientScores
    # By policy.
    advice: Mapping[str, Windows]
    # What the saved policy says, where `advice` is that of policies learned fold by fold.
    saved_advice: Mapping[str, Windows]
    # Why these patients cannot stand for the registry's, if they cannot.
    bias: str | None = None
    predictors: Sequence[Column] = ()
    # Each patient's fold, if `advice` was learned fold by fold.
    fold: Ints | None = None
    # The other splits into folds, over which gains are averaged too.
    further: tuple[Split, ...] = ()

    @cached_property
    def outcome_models(self) -> OutcomeModels:
        return OutcomeModels(self.frame, self.predictors)

    @cached_property
    def sites(self) -> Ints:
        return site_index(self.frame)

    @cached_property
    def instrument(self) -> HabitInstrument | None:
        return habit_instrument(self.frame, self.scores.residuals, self.scores.usual_survival)

    def of(self, policy: str) -> "PolicyContrast":
        further = tuple(split.advice[policy] for split in self.further)
        return PolicyContrast(self, self.advice[policy], self.saved_advice[policy], further)

    def under(self, windows: Windows) -> "PolicyContrast":
        """Advice that is taken as given, so that nothing is allowed for its having been learned."""
        return PolicyContrast(self, windows, windows)

    def leaving_at(self, minutes: int) -> "PolicyContrast":
        return self.under(Windows.of(np.full((self.frame.height, 1), float(minutes))))

    def among(self, patients: Bools) -> "ScoredCohort":
        by_patient = ("scores", "advice", "saved_advice", "fold", "further")
        taken = take_rows({name: getattr(self, name) for name in by_patient}, patients)
        return replace(self, frame=self.frame.filter(patients), **taken)

    def observed(self, outcome: str = "survived") -> Estimate:
        return Estimate(self.frame[outcome].cast(pl.Float64).to_numpy(), self.sites)


@dataclass(frozen=True, eq=False)
class PolicyEstimate:
    """What one policy would do. Its estimates are None where `shortfall` says why."""

    verdict: Verdict
    shortfall: str | None
    overlap: Overlap
    survival: Estimate | None
    # `survival` less that of usual care.
    gain: Estimate | None
    # In good neurological recovery. It is also None where that is known in too few survivors.
    recovery_gain: Estimate | None
    lowers_recovery: bool
    # Whether survival follows crews' habits as the gain implies.
    habits: InstrumentCheck
    # The commonest advice evaluated, and the saved policy's. They differ only by cross-fitting.
    windows: Windows
    saved: Windows


@dataclass(frozen=True)
class PolicyContrast:
    """One policy against usual care, from which its estimates are worked out."""

    evaluation: ScoredCohort
    windows: Windows
    saved: Windows
    # As `windows`, in the other splits into folds.
    further: tuple[Windows, ...] = ()
    _by_outcome: dict[str, tuple[Floats, Floats]] = field(default_factory=dict, init=False)
    _modelled: dict[str, Estimate | None] = field(default_factory=dict, init=False)

    @cached_property
    def course(self) -> Timeline:
        return timeline(self.evaluation.frame, is_capped=False)

    @cached_property
    def commonest(self) -> Windows:
        """Over the splits, for what needs one window a patient and should not turn on the seed."""
        return Windows.commonest([self.windows, *self.further]) if self.further else self.windows

    @cached_property
    def advised(self) -> Bools:
        return self.commonest.advised

    @cached_property
    def weight(self) -> Floats:
        return np.asarray(self._by_split(self.evaluation.scores.weight, 1.0).mean(axis=0))

    @cached_property
    def support(self) -> Floats:
        """Positivity: the share of crews that leave at about an advised time, over the share that
        would be moved to it. So a minimum stay that most crews keep to already needs little."""
        scores, start, end = self.evaluation.scores, self.saved.stay_min, self.saved.leave_by_min
        moved = (
            at_time(scores.gone, start, 0),
            self.saved.must_leave - at_time(scores.gone, end, 0),
        )
        at_start, at_end = (at_time(scores.support, minutes, 1) for minutes in (start, end))
        tiny = MINIMUMS.support**2
        by_end = np.minimum(
            (at_start + tiny) / (moved[0] + tiny), (at_end + tiny) / (moved[1] + tiny)
        )
        return np.where(start == end, at_start, by_end.clip(0, 1))

    @cached_property
    def overlap(self) -> Overlap:
        """Under the saved policy, which no split into folds can change."""
        survived = self.evaluation.observed().scores > 0
        weight = self.evaluation.scores.weight.under(self.saved, 1.0)
        return Overlap.of(weight, survived, float((self.support < MINIMUMS.support).mean()))

    @cached_property
    def habit_sums(self) -> InstrumentSums | None:
        """None with no crews or periods to compare."""
        instrument = self.evaluation.instrument
        return instrument.sums(self.commonest) if instrument else None

    @cached_property
    def shortfall(self) -> str | None:
        """Why the gain is not estimable, or None if it is."""
        if self.evaluation.bias:
            return self.evaluation.bias
        survived = self.evaluation.observed().scores
        for events, name in ((survived.sum(), "survivors"), ((1 - survived).sum(), "deaths")):
            if events < FEWEST_EVENTS:
                return f"there are {events:,.0f} {name}, and {FEWEST_EVENTS} are needed"
        if not self.advised.any():
            return "the registry supports no time within the limits for any patient"
        return self.overlap.shortfall()

    def value(self, outcome: str = "survived") -> Estimate | None:
        return None if self.shortfall else self.value_at_any_size(outcome)

    def value_at_any_size(self, outcome: str = "survived") -> Estimate | None:
        """Whatever the `shortfall`, which other sites' patients may make up."""
        if outcome not in self.evaluation.scores.doubly_robust:
            return None
        held_out, refitted = self._scores(outcome)
        value = policy_value(held_out, self.evaluation.observed(outcome), refitted_scores=refitted)
        return value.adjusted(WEIGHTED)

    def gain(self, outcome: str = "survived") -> Estimate | None:
        """Its upper limit is at least `least_error`'s. Otherwise a chance lack of survivors at a
        time that few crews choose would pass for harm."""
        if (value := self.value(outcome)) is None:
            return None
        gain = value - self.evaluation.observed(outcome)
        high = gain.value + Z_95 * self.least_error(outcome)
        return replace(gain, limits=(gain.low, high)) if high > gain.high else gain

    def least_error(self, outcome: str, other: "PolicyContrast | None" = None) -> float:
        """The floor of the standard error of its lead over `other`, or else over usual care.

        The scores' own spread is too small just when few of the heavily weighted happened to
        survive, which is also when the gain is too low. So with d the difference in weights and v
        the outcome's variance among the advised patients whose arrests ended in the same way,

            floor = sqrt(sum of d² · v + (sum of d² / sum of |d|)²) / patients

        The last term is one more survivor of typical weight, as in Fay and Feuer (1997). It also
        keeps an interval around advice that moved nobody.
        """
        observed = self.evaluation.observed(outcome).scores
        among = self.advised | (other.advised if other else False)
        excess = np.abs(self.weight - (other.weight if other else 1))
        variance = typical_weight(excess) ** 2
        for ending in np.unique(self.course.ending[among]):
            alike = among & (self.course.ending == ending)
            variance += (excess[alike] ** 2).sum() * observed[alike].var()
        return float(np.sqrt(variance) / len(observed))

    def model_shortfall(self, outcome: str = "survived") -> str | None:
        """Why not even `model_gain` can be given, or None if it can."""
        cohort = self.evaluation
        return cohort.bias or model_shortfall(cohort.outcome_models, self.windows, outcome)

    def model_gain(self, outcome: str = "survived") -> Estimate | None:
        """From the outcome models alone. It needs far fewer patients, and sets no verdict."""
        if outcome not in self._modelled:
            self._modelled[outcome] = self._by_models(outcome)
        return self._modelled[outcome]

    def _by_models(self, outcome: str) -> Estimate | None:
        cohort = self.evaluation
        if outcome not in cohort.frame or self.model_shortfall(outcome):
            return None
        models, sites = cohort.outcome_models, cohort.sites
        if self.saved is self.windows or cohort.fold is None:
            return model_gain(models, self.windows, outcome, sites)
        folds = (cohort.fold, *(split.fold for split in cohort.further))
        by_split = list(zip((self.windows, *self.further), folds, strict=True))[:MODELLED_SPLITS]
        return averaged([model_gain(models, w, outcome, sites, fold) for w, fold in by_split])

    def lead_over(self, other: "PolicyContrast", outcome: str = "survived") -> Estimate | None:
        """Only the advice in which the two differ adds to the instability."""
        if self.shortfall is not None or other.shortfall is not None:
            return None
        if outcome not in self.evaluation.scores.doubly_robust:
            return None
        held_out, refitted = map(np.subtract, self._scores(outcome), other._scores(outcome))
        adjustment = policy_instability(held_out, refitted)
        return Estimate(held_out.mean(axis=0), self.evaluation.sites, adjustment + WEIGHTED)

    def weighted_gain(self) -> Estimate | None:
        """By self-normalised importance sampling, sum(weight · Y) / sum(weight) - mean(Y), which
        rests on the propensity model alone."""
        if self.shortfall is not None:
            return None
        observed = self.evaluation.observed()
        return weighted_mean(observed.scores, self.weight, observed.sites) - observed

    def estimate(self) -> PolicyEstimate:
        survival, gain, recovery_gain = self.value(), self.gain(), self.gain(RECOVERED)
        lowers_recovery = recovery_gain is not None and recovery_gain.high < 0
        habits = instrument_check(self.habit_sums if gain else None)
        return PolicyEstimate(
            verdict=verdict(
                gain, action_is_decision=True, check=habits.outcome, is_contradicted=lowers_recovery
            ),
            habits=habits,
            shortfall=self.shortfall,
            overlap=self.overlap,
            survival=survival,
            gain=gain,
            recovery_gain=recovery_gain,
            lowers_recovery=lowers_recovery,
            windows=self.commonest,
            saved=self.saved,
        )

    def _scores(self, outcome: str) -> tuple[Floats, Floats]:
        """(splits, patients) under the advice being evaluated, and (patients,) under the saved."""
        if outcome not in self._by_outcome:
            by_time = self.evaluation.scores.doubly_robust[outcome]
            observed = self.evaluation.observed(outcome).scores
            held_out = self._by_split(by_time, observed)
            is_saved = self.saved is self.windows
            refitted = held_out[0] if is_saved else by_time.under(self.saved, observed)
            self._by_outcome[outcome] = held_out, refitted
        return self._by_outcome[outcome]

    def _by_split(self, by_time: ByWindow, usual_care: Floats | float) -> Floats:
        return np.array([by_time.under(each, usual_care) for each in (self.windows, *self.further)])


def typical_weight(excess: Floats) -> float:
    """Of one more survivor, from the differences in weights. See `PolicyContrast.least_error`."""
    return float(max((excess**2).sum() / max(np.abs(excess).sum(), 1), 1))
