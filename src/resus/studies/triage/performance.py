"""How a model or a score did on some visits.

An array has an entry for each test visit, unless its comment says otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.subgroups import Factor

MODEL, LOGISTIC, ENSEMBLE = "This model", "Logistic regression", "Model with ESI"
TRIAGE_LEVELS = {"esi": "ESI", "ktas": "KTAS"}
# The usual least number of events, and of non-events, for testing a risk model.
ENOUGH_EVENTS = 100
# By the names in `evaluate.alerts.accuracy`. None where there is nobody to count. A score that
# only ranks has none of them.
Accuracy = Mapping[str, Interval | None]


@dataclass(frozen=True)
class ScoredVisits:
    frame: pl.DataFrame
    outcome: Bools
    risk: Floats
    alert: Bools
    # What intervals treat as one unit, if not the visit, and which of them each visit is in.
    clustered_by: Literal["site", "patient"] | None
    clusters: Ints | None
    # A user's score may be points, which only rank, and may have no value from which it alerts.
    is_risk: bool = True
    has_alert: bool = True

    @property
    def events(self) -> int:
        return int(self.outcome.sum())

    @property
    def of_rarer_outcome(self) -> int:
        return min(self.events, self.frame.height - self.events)

    def clusters_of(self, rows: Bools) -> Ints | None:
        return None if self.clusters is None else self.clusters[rows]

    def among(self, rows: Bools) -> "ScoredVisits":
        arrays = {name: getattr(self, name)[rows] for name in ("outcome", "risk", "alert")}
        return replace(
            self, frame=self.frame.filter(rows), clusters=self.clusters_of(rows), **arrays
        )


@dataclass(frozen=True)
class RiskMetrics:
    auroc: Estimate | None
    auprc: Interval | None
    accuracy: Accuracy
    observed_over_expected: Interval | None = None
    calibration_intercept: Estimate | None = None
    calibration_slope: Estimate | None = None
    brier: Estimate | None = None


@dataclass(frozen=True)
class Comparator:
    """A way to rank and alert. Its score is NaN for patients to whom it does not apply."""

    score: Floats
    alert: Bools
    # When it alerts. Empty if it only ranks.
    rule: str
    is_risk: bool = False
    # Whether it is built on this model, and so is no rival to it.
    uses_model: bool = False
    # The number of patients for whom some item of the score was unknown.
    partial_for: int = 0
    # The names of other scores that gave every patient the same points, and are not listed.
    same_as: tuple[str, ...] = ()

    @property
    def applies(self) -> Bools:
        return ~np.isnan(self.score)

    def among(self, rows: Bools) -> "Comparator":
        return replace(self, score=self.score[rows], alert=self.alert[rows])


@dataclass(frozen=True)
class ComparatorPerformance:
    """How a comparator did, on the patients to whom it applies."""

    comparator: Comparator
    patients: int
    events: int
    auroc: Interval | None
    # False and true positive rates, at a few hundred cuts.
    roc: tuple[Floats, Floats] | None
    # This model's AUROC minus the comparator's.
    model_lead: Estimate | None
    accuracy: Accuracy


@dataclass(frozen=True)
class AlertTradeOff:
    """Per 1,000 visits, with this model's alerts in place of a comparator's."""

    more_alerts: Interval
    more_found: Interval
    # Their ratio, if both clearly rise.
    alerts_per_find: Interval | None


@dataclass(frozen=True)
class DecisionCurves:
    """Net benefit per patient. Each array has an entry for each threshold."""

    thresholds: Floats
    by_method: Mapping[str, Floats]
    alerting_all: Floats


@dataclass(frozen=True)
class RuleMatches:
    """Whom each rule holds for, by its name."""

    own_risk: Bools
    alerts: Mapping[str, Bools]
    cautions: Mapping[str, Bools]
    # Rules that read nothing that these data have, so that a count of 0 would mislead.
    unrecorded: frozenset[str]
    # Each single sign and presentation that anyone had.
    signs: Mapping[str, Bools]


@dataclass(frozen=True)
class SubgroupMetrics:
    factor: str
    level: str
    rows: Bools
    events: int
    auroc: Interval | None
    observed_over_expected: Interval | None
    under_triage: Interval | None
    alert_rate: Interval | None


@dataclass(frozen=True)
class PaperBootstrap:
    """The tables in Figure 2 of Kang et al. (2020), by method."""

    resamples: int
    auroc: Mapping[str, Interval]
    accuracy: Mapping[str, Accuracy]
    # The AUROC of the model with ESI, less that of each other method. Empty without ESI.
    ensemble_lead: Mapping[str, Estimate | None]


@dataclass(frozen=True)
class Threshold:
    """Who would alert from this value, by the rules too. An infinite one leaves the rules alone."""

    value: float
    alert: Bools
    is_in_use: bool


@dataclass(frozen=True)
class Performance:
    """Of a model or a user's score."""

    visits: ScoredVisits
    metrics: RiskMetrics
    comparisons: Mapping[str, ComparatorPerformance]
    trade_offs: Mapping[str, AlertTradeOff]
    # In order of rising workload, and of rising risk. Points have no risk groups.
    thresholds: Sequence[Threshold]
    risk_groups: Sequence[Bools]
    subgroups: Sequence[SubgroupMetrics]
    # The AUROC in each subgroup that study.toml names.
    prespecified: Sequence[Factor]


@dataclass(frozen=True)
class OwnScore:
    """One of `[scores.NAME]`, as it was read. Its comparator's score is higher for the sicker."""

    name: str
    label: str
    comparator: Comparator
    lower_is_worse: bool
    # Its words, mildest first, if it is not a number.
    levels: tuple[str, ...]
    # The comparator's score from which it alerts, if the user gave one.
    alert_from: float | None

    def from_value(self, value: float) -> str:
        """Completes "Alerts at ...", in the user's own terms."""
        if self.levels:
            level = self.levels[int(value)]
            return level if level == self.levels[-1] else f"{level} or worse"
        if self.comparator.is_risk:
            value = 100 * (1 - value if self.lower_is_worse else value)
        elif self.lower_is_worse:
            value = -value
        unit = "%" if self.comparator.is_risk else ""
        return f"{value:z.6g}{unit} or {'less' if self.lower_is_worse else 'more'}"


@dataclass(frozen=True)
class ScorePerformance(Performance):
    """Its arrays have an entry for each visit that has the score."""

    score: OwnScore


@dataclass(frozen=True)
class ModelPerformance(Performance):
    """Of a frozen model, on patients that it did not learn from.

    The model itself comes first among the comparisons, as `MODEL`.
    """

    without_rules: RiskMetrics
    alerts_per_find: Interval | None
    decision_curves: DecisionCurves | None
    rules: RuleMatches
    scores: Mapping[str, ScorePerformance]
    # How many visits would pin down the overall risk, where events are the rarer outcome.
    visits_advised: int | None
    paper: PaperBootstrap | None
