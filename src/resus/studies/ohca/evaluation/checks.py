"""What stands beside the headline: other estimators, subgroups, costs and hidden confounding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from resus.arrays import Floats
from resus.evaluate.confounding import Sensitivity, bias_slope
from resus.evaluate.estimate import Estimate, Interval
from resus.learn.logistic import fit_logistic
from resus.model import graph
from resus.model.compute import compute
from resus.studies.ohca.chances.features import contrasts
from resus.studies.ohca.evaluation.fitted_q import fitted_q_gain
from resus.studies.ohca.evaluation.gains import Evaluation, Trial
from resus.studies.ohca.recommended.advice import FULL, Plan
from resus.studies.ohca.timeline import LEFT, TIMES_MIN, timeline

_MOST_SITES_LISTED = 12


def _yes_no(column: str, yes: str, no: str) -> dict[str, pl.Expr]:
    return {yes: pl.col(column), no: ~pl.col(column)}


SUBGROUPS = {
    "Sex": {"Male": pl.col("sex") == "male", "Female": pl.col("sex") == "female"},
    "Age": {
        "Under 65": pl.col("age") < 65,
        "65 to 79": pl.col("age").is_between(65, 80, closed="left"),
        "80 or more": pl.col("age") >= 80,
    },
    "Region": _yes_no("urban", "Urban", "Rural"),
    "Rhythm": _yes_no("shockable", "Shockable", "Not shockable"),
}


@dataclass(frozen=True)
class Subgroup:
    patients: int
    survivors: int
    gain: Estimate | None


@dataclass(frozen=True)
class Rival:
    """One time for everyone, and the full policy's lead over it."""

    leave_at_min: int
    lead: Estimate

    @property
    def is_beaten(self) -> bool:
        return self.lead.low > 0


@dataclass(frozen=True)
class Checks:
    # The gain by estimators other than the headline's, by name.
    other_estimates: Mapping[str, Estimate | Interval | None]
    # By minutes.
    fixed_times: Mapping[int, Trial]
    closest_rival: Rival | None
    # By factor, and then by level.
    subgroups: Mapping[str, Mapping[str, Subgroup]]
    sensitivity: Sensitivity | None


def check(evaluation: Evaluation, plan: Plan) -> Checks:
    trial, named = evaluation.of(FULL), contrasts(evaluation.frame, plan.predictors)
    traits = compute(graph.join([1.0, *named.values()]), evaluation.frame)[:, 1:]
    fixed = {minutes: evaluation.of(minutes) for minutes in TIMES_MIN[plan.limits.allowed].tolist()}
    return Checks(
        other_estimates={
            "Weighted importance sampling": trial.weighted_gain(),
            "Fitted Q-evaluation": fitted_q_gain(trial, traits),
        },
        fixed_times=fixed,
        closest_rival=closest_rival({m: trial.lead_over(other) for m, other in fixed.items()}),
        subgroups=_subgroups(evaluation),
        sensitivity=sensitivity(trial, traits, list(named)),
    )


def closest_rival(leads: Mapping[int, Estimate | None]) -> Rival | None:
    """If this one is beaten, all are. That needs no allowance for many tests (Berger 1982)."""
    rivals = [Rival(minutes, lead) for minutes, lead in leads.items() if lead is not None]
    return min(rivals, key=lambda rival: rival.lead.low, default=None)


def differ(gains: Sequence[Estimate | None]) -> float | None:
    """Cochran's p for a difference between the gains of separate groups of patients."""
    known = [gain for gain in gains if gain is not None and gain.standard_error > 0]
    if len(known) < 2:
        return None
    values = np.array([gain.value for gain in known])
    weights = np.array([gain.standard_error**-2 for gain in known])
    spread = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(special.chdtrc(len(known) - 1, spread))


def sensitivity(trial: Trial, traits: Floats, labels: Sequence[str]) -> Sensitivity | None:
    if (gain := trial.gain()) is None:
        return None
    scores, survived = trial.evaluation.scores, trial.evaluation.observed().scores
    slope = bias_slope(
        trial.weight * trial.advised,
        scores.haste,
        survived * (1 - scores.usual_survival),
        groups=(trial.leave_at_min > scores.usual_min).astype(np.intp),
    )
    design = np.column_stack([np.ones(len(traits)), traits])
    on_leaving = np.exp(_leaving_log_odds(trial.evaluation.frame, design))[1:]
    on_survival = np.exp(fit_logistic(design, survived, 1.0))[1:]
    ratios = zip(on_leaving.tolist(), on_survival.tolist(), strict=True)
    return Sensitivity(gain, slope, dict(zip(labels, ratios, strict=True)))


def _leaving_log_odds(frame: pl.DataFrame, design: Floats) -> Floats:
    """Each patient's decisions pooled, against the rate at which all crews left then."""
    course = timeline(frame)
    left, size = course.ending == LEFT, int(course.minute.max()) + 1
    departures, ended = np.bincount(course.minute, left, size), np.bincount(course.minute)
    rate = departures / np.maximum(ended[::-1].cumsum()[::-1] - ended + departures, 1)
    faced = course.minute + left
    decisions, expected = (np.append(0, each.cumsum())[faced] for each in (1.0 * (rate > 0), rate))
    counted = np.maximum(decisions, 1)
    offset = special.logit((expected / counted).clip(1e-6, 1 - 1e-6))
    return fit_logistic(design, left / counted, 1.0, weights=decisions, offset=offset)


def _subgroups(evaluation: Evaluation) -> dict[str, dict[str, Subgroup]]:
    frame = evaluation.frame
    sites = sorted(frame["site"].drop_nulls().unique())
    by_site = {site: pl.col("site") == site for site in sites[: _MOST_SITES_LISTED + 1]}
    factors = SUBGROUPS | ({"Site": by_site} if len(sites) <= _MOST_SITES_LISTED else {})
    found = {}
    for factor, levels in factors.items():
        groups = {}
        for level, holds in levels.items():
            patients = frame.select(holds.fill_null(False)).to_series().to_numpy()
            if patients.any():
                within = evaluation.among(patients)
                survivors = int(within.frame["survived"].sum())
                groups[level] = Subgroup(within.frame.height, survivors, within.of(FULL).gain())
        if len(groups) > 1:
            found[factor] = groups
    return found
