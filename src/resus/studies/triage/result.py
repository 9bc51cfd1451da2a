"""What a triage fit or validation returns: every number that its report gives.

An array has an entry for each test visit, unless its comment says otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.linkage import TrainingOverlap
from resus.evaluate.pooling.risks import PooledRisk
from resus.evaluate.results import Comparison, RiskResult, patient_rows
from resus.model.facts.triage import CaseMixMeasure
from resus.studies.triage.monitoring_result import Monitoring
from resus.studies.triage.performance import (
    ComparatorPerformance,
    DecisionCurves,
    ModelPerformance,
    RiskMetrics,
    ScoredVisits,
    ScorePerformance,
)
from resus.tables.column import Column


@dataclass(frozen=True)
class LearnedEffects:
    """The recommended model's additive terms, as odds ratios, on a sample of training visits."""

    visits: int
    # Each number's column, its values in order, and the odds ratio at each.
    curves: Sequence[tuple[Column, Floats, Floats]]
    # The common complaints that count most: their wording, patients and odds ratio.
    complaints: Sequence[tuple[str, int, float]]


@dataclass(frozen=True)
class Development:
    training: pl.DataFrame
    events: int
    # Completes "Tested on ...".
    tested_on: str
    # Of a regression on the same inputs, and the patients that Riley's criteria advise for it.
    parameters: int
    patients_advised: int
    effects: LearnedEffects | None


@dataclass(frozen=True)
class MeasureShift:
    label: str
    values: pl.Expr
    in_training: CaseMixMeasure
    here: CaseMixMeasure
    standardised_difference: float | None
    has_shifted: bool


@dataclass(frozen=True)
class CaseMixShift:
    event_rate: Interval | None
    measures: Mapping[str, MeasureShift]
    # The share of complaints that are worded as one that was common in training.
    familiar_complaints: float | None


@dataclass(frozen=True)
class CalibrationCheck:
    mean_risk: float
    observed_over_expected: Interval | None
    slope: Estimate | None
    brier: Estimate


@dataclass(frozen=True)
class Recalibration:
    """New log odds = intercept + slope · the old."""

    intercept: float
    slope: float
    threshold: float
    # Why the slope was left at 1, if it was.
    slope_kept_for: Literal["few_events", "separation"] | None
    left_out_extremes: bool
    folds: int
    before: CalibrationCheck
    cross_validated: CalibrationCheck


@dataclass(frozen=True)
class LeftOutSites:
    """Each site's patients, scored by a refit that learned from the other sites."""

    # Of the whole cohort. The risk is NaN where the site is unknown or `too_large`.
    visits: ScoredVisits
    sites: Mapping[str, Bools]
    pooled: PooledRisk
    refits: int
    # Sites without which too few events are left to learn from.
    too_large: tuple[str, ...]


@dataclass(frozen=True)
class PairedModels:
    """On the visits that both score and neither has met. A change is from the other model."""

    other_id: str
    other_overlap: TrainingOverlap
    this: ScoredVisits
    other: ScoredVisits
    metrics: tuple[RiskMetrics, RiskMetrics]
    auroc_lead: Estimate | None
    brier_change: Estimate
    # As shares of all patients, and of the critical ones.
    more_alerted: Estimate
    more_found: Estimate | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoreComparison(Comparison):
    """What `compare` returns."""

    # Everyone who was included. They have no risk and no alert.
    visits: ScoredVisits
    scores: Mapping[str, ScorePerformance]
    # The user's scores and the published ones, by label, each on all the patients who have it.
    comparisons: Mapping[str, ComparatorPerformance]
    decision_curves: DecisionCurves | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TriageResult(RiskResult):
    performance: ModelPerformance
    # Of a fit.
    development: Development | None = None
    left_out_sites: LeftOutSites | None = None
    # Of a validation.
    shift: CaseMixShift | None = None
    monitoring: Monitoring | None = None
    paired: PairedModels | None = None
    recalibration: Recalibration | None = None

    def per_patient(self) -> pl.DataFrame:
        """A row for each test visit. `influence` is DeLong's, and is null without an AUROC."""
        visits = self.performance.visits
        rows = patient_rows(visits.frame, visits.risk, np.ones(len(visits.risk)), self.auroc)
        return rows.with_columns(alert=visits.alert, outcome=visits.outcome)
