"""What a site's `summary.json` carries under `pooling`.

It is there even where the site is too small for an estimate of its own. It holds only figures of
the whole cohort, and each count that the report may hide is blurred.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from resus.arrays import Bools, Floats, Ints
from resus.evaluate import calibration
from resus.evaluate.discrimination import Ranking, auroc
from resus.evaluate.estimate import Z_95, Estimate
from resus.evaluate.instrument import InstrumentSums
from resus.evaluate.offpolicy import MINIMUMS, Minimums
from resus.evaluate.small_counts import any_small, blurred, blurred_sum, rounded
from resus.evaluate.variance import skew_allowance
from resus.tables.fingerprint import Fingerprint, fingerprint
from resus.tables.table import Table

# Raise it when a figure changes its meaning, so that two releases' figures are never mixed.
FORMAT = 1
_LARGEST = 1e15
# Of so many patients, some would have an outcome as rare as 1%.
_SURE_TO_VARY = 500
Figure = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]
Amount = Annotated[float, Field(ge=0, le=_LARGEST)]
Count = Annotated[int, Field(ge=0, le=int(_LARGEST))]
Positive = Annotated[Count, Field(gt=0)]
# Why a site's estimate cannot be used, at any size.
LeftOut = Literal["biased", "few_covered", "unsound"]


class Shared(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Measured(Shared):
    """An estimate, as a meta-analysis takes it."""

    value: Figure
    # Its floor and its bound on bias are apart, since neither says how much sites differ by chance.
    standard_error: Amount
    floor: Amount = 0
    # A further part of the floor, which the sites need only once between them.
    floor_once: Amount = 0
    # The same two parts, of a floor that holds up the upper limit alone.
    upper_floor: tuple[Amount, Amount] = (0, 0)
    bias_bound: Amount = 0
    # See `skew_allowance`.
    skew: Figure = 0

    @classmethod
    def of(
        cls, estimate: Estimate | None, min_count: int = 0, floor_once: float = 0
    ) -> Self | None:
        if estimate is None or not np.isfinite(estimate.standard_error):
            return None
        given, patients = estimate.adjustment, len(estimate.scores)
        symmetric = replace(given, floor=0, bias_bound=0, is_weighted=False)
        bare = Estimate(estimate.scores, estimate.sites, symmetric)
        floor = shareable_floor(given.floor, floor_once, patients, min_count)
        if estimate.limits:
            floor = max(estimate.high - estimate.value, estimate.value - estimate.low) / Z_95
        return cls(
            value=bare.value,
            # From the interval, which allows for the site's own few stations or hospitals.
            standard_error=(bare.high - bare.value) / Z_95,
            floor=floor,
            floor_once=floor_once,
            bias_bound=given.bias_bound,
            skew=skew_allowance(estimate.scores) if given.is_weighted else 0,
        )


def shareable_floor(floor: float, once: float, patients: int, min_count: int) -> float:
    """Less the part that is needed only `once`. It is rounded, since a floor is about
    sqrt(events) / patients, and so would give away a count."""
    events = max(floor**2 - once**2, 0) * patients**2
    return float(np.sqrt(rounded(events, min_count))) / patients


class Minimum(Shared):
    """A count that must reach `needed`, over all the sites."""

    found: Count
    needed: Count


class WeightSums(Shared):
    """Of the inverse probability weights. Each pair is for survivors, and for those who died."""

    patients: Count
    total: tuple[Figure, Figure]
    squares: tuple[Amount, Amount]
    # Of those whose support was checked.
    unsupported: Count
    checked: Count
    effective_patients_needed: Amount

    @classmethod
    def of(
        cls,
        weight: Floats,
        survived: Bools,
        unsupported: Bools,
        min_count: int,
        minimums: Minimums = MINIMUMS,
    ) -> Self:
        """As for `Overlap.of`. `unsupported` may be of other patients than the rest."""

        def sums(values: Floats) -> tuple[int, int]:
            among = (blurred_sum(values[group], min_count) for group in (survived, ~survived))
            return next(among), next(among)

        return cls(
            patients=blurred(len(weight), weight, min_count),
            total=sums(weight),
            squares=sums(weight**2),
            unsupported=blurred_sum(unsupported, min_count),
            checked=blurred(len(unsupported), -weight, min_count),
            effective_patients_needed=minimums.effective_patients,
        )


class GainShare(Shared):
    """A rule's or a policy's gain at one site."""

    # Equal for rules that treat every patient alike, however they are named and written.
    meaning: str
    # In words, a line for each row.
    rows: tuple[str, ...] = ()
    patients: Positive
    action_is_decision: bool
    # One of these two is None.
    left_out: LeftOut | None = None
    gain: Measured | None = None
    model_gain: Measured | None = None
    recovery_gain: Measured | None = None
    # The gain less what a negative control accounts for.
    lead_over_control: Measured | None = None
    # By what is counted, such as "survivors".
    minimums: dict[str, Minimum] = {}
    # Of all patients, and of those to whom a rule applies.
    weights: WeightSums | None = None
    own_weights: WeightSums | None = None
    # Of the check by crews' habits, where the site has crews or periods to compare.
    habits: InstrumentSums | None = None

    @model_validator(mode="after")
    def _has_a_gain_or_a_reason(self) -> Self:
        if (self.gain is None) == (self.left_out is None):
            raise ValueError("It needs either a gain or a reason to have none")
        return self


class RiskShare(Shared):
    """How a model or a score ranks one site's patients, and how well a risk is calibrated."""

    # What it holds, such as "risks" or "points".
    meaning: str
    patients: Count
    events: Count
    auroc: Measured | None
    # The sum of the risks. These are None for points.
    expected_events: Amount | None = None
    observed_over_expected: Measured | None = None
    calibration_intercept: Measured | None = None
    calibration_slope: Measured | None = None

    @classmethod
    def of(cls, score: Floats, outcome: Bools, clusters: Ints | None, *, is_risk: bool) -> Self:
        """Each argument is (patients,), for those who have the score."""
        ranking = Ranking.of(score, outcome)
        area = auroc(ranking, clusters) if ranking.has_both_outcomes else None
        share = cls(
            meaning="risks" if is_risk else "points",
            patients=len(outcome),
            events=int(outcome.sum()),
            auroc=Measured.of(area),
        )
        if not (is_risk and score.sum() > 0):
            return share
        # The influence function of mean(y) / mean(risk).
        ratio = outcome.sum() / score.sum()
        scores = ratio + (outcome - ratio * score) / score.mean()
        calibrated = {
            "expected_events": float(score.sum()),
            "observed_over_expected": Measured.of(Estimate(scores, clusters)),
            "calibration_intercept": Measured.of(calibration.intercept(score, outcome, clusters)),
            "calibration_slope": Measured.of(calibration.slope(score, outcome, clusters)),
        }
        return share.model_copy(update=calibrated)

    @model_validator(mode="after")
    def _events_are_patients(self) -> Self:
        if self.events > self.patients or (self.auroc and self.events in (0, self.patients)):
            raise ValueError("Its events and patients cannot both be right")
        return self


def _readable(marks: Fingerprint) -> Fingerprint:
    marks.matches(marks)
    return marks


class SiteShare(Shared):
    format: int = FORMAT
    # The data's `site`, if they name exactly one.
    site: str | None
    fingerprint: Annotated[Fingerprint, AfterValidator(_readable)]
    # Whether the outcome is the same in so many patients that its coding is in doubt.
    outcome_never_varies: bool
    # The headers that the outcome was read from.
    outcome_from: tuple[str, ...]
    # The site's own rules of exclusion, by column.
    exclusions: dict[str, str]
    # Of a validated model: its policies by name, or its risk.
    policies: dict[str, GainShare] = {}
    risk: RiskShare | None = None
    # The user's own.
    rules: dict[str, GainShare] = {}
    scores: dict[str, RiskShare] = {}

    @classmethod
    def of(cls, table: Table, included: pl.DataFrame, outcome: str) -> Self:
        """Who the patients are. `with_` adds what was found in them."""
        named, mapped = included["site"].drop_nulls().unique(), table.settings.columns.get(outcome)
        headers = mapped.sources(outcome) if mapped else [outcome]
        return cls(
            site=named.item() if len(named) == 1 else None,
            fingerprint=fingerprint(table, outcome),
            outcome_never_varies=included[outcome].n_unique() == 1
            and included["patient_id"].n_unique() >= _SURE_TO_VARY,
            outcome_from=tuple(sorted(header.casefold() for header in headers)),
            exclusions={
                name: _in_words(rule.below, rule.above, rule.levels)
                for name, rule in table.settings.exclusions.items()
            },
        )

    def with_(self, **found: Mapping[str, Shared] | Shared) -> Self:
        return self.model_copy(update=found)


def minimum(counted: Bools, needed: int, min_count: int) -> Minimum:
    return Minimum(found=blurred_sum(counted, min_count), needed=needed)


def covers_few(covered: Bools, min_count: int) -> bool:
    """Whether a gain would tell of so few patients' outcomes that it may not be shared."""
    return any_small(covered.sum(), min_count=min_count)


def _in_words(below: float | None, above: float | None, levels: tuple[str, ...]) -> str:
    limits = [f"{word} {n:g}" for word, n in (("under", below), ("over", above)) if n is not None]
    return " or ".join([*limits, *sorted(levels)]) or "yes"
