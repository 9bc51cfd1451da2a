"""A copy of a triage model whose risks are adjusted to new patients."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from resus.arrays import Bools, Floats
from resus.errors import InputError
from resus.evaluate import calibration
from resus.evaluate.discrimination import FEW_EVENTS, rarer_count
from resus.learn.folds import out_of_fold
from resus.model.compute import compute_all
from resus.model.facts.triage import PastRecalibration, TriageFacts
from resus.studies.triage.assemble import least_risk, with_risk
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.performance import ENOUGH_EVENTS
from resus.studies.triage.result import CalibrationCheck, Recalibration, TriageResult
from resus.tables.split import folds

FOLDS = 5


def recalibrate(result: TriageResult) -> TriageResult:
    """Logistic recalibration (Cox 1958): logit P(y = 1) = a + b · the model's log odds.

    Both are fitted by maximum likelihood, but b stays at 1 with few events or under separation.
    The threshold moves with the risks, so the same patients alert.
    """
    model, table, visits = result.model, result.table, result.performance.visits
    parts = [model.parts["log_odds"], least_risk(model)]
    log_odds, least = np.hstack(compute_all(parts, visits.frame)).T
    # A risk that is set by rule says nothing of the model's own.
    usable = least == 0
    log_odds, outcome = log_odds[usable], visits.outcome[usable]
    events = rarer_count(outcome)
    if events < FEW_EVENTS:
        raise InputError(_too_few(table.name, visits.outcome, outcome))
    slope_kept_for: Literal["few_events", "separation"] | None = None
    if events < ENOUGH_EVENTS:
        slope_kept_for = "few_events"
    elif calibration.best_line(log_odds, outcome) is None:
        slope_kept_for = "separation"
    with_slope = slope_kept_for is None
    intercept, slope = _line(log_odds, outcome, with_slope)
    if slope <= 0:
        raise InputError(
            f"{table.name}: the model does not rank these patients, so recalibrating cannot mend "
            "it. Check the mapping of the outcome, or fit a new model."
        )

    def fit_and_predict(held_out: Bools) -> Floats:
        a, b = _line(log_odds[~held_out], outcome[~held_out], with_slope)
        return np.asarray(expit(a + b * log_odds[held_out]))

    def moved(threshold: float) -> float:
        return float(expit(intercept + slope * calibration.log_odds(threshold)))

    fold = folds(visits.frame.filter(usable), OUTCOME, FOLDS, table.settings.seed)
    change = Recalibration(
        intercept=intercept,
        slope=slope,
        threshold=moved(result.threshold),
        slope_kept_for=slope_kept_for,
        left_out_extremes=not usable.all(),
        folds=FOLDS,
        before=_checked(expit(log_odds), outcome),
        cross_validated=_checked(out_of_fold(fit_and_predict, fold, "Recalibrating"), outcome),
    )
    done = PastRecalibration(visits=result.patients, left_out_extremes=change.left_out_extremes)
    facts = TriageFacts.of(model.facts)
    points = tuple(
        point.model_copy(update={"threshold": moved(point.threshold)})
        for point in facts.operating_points
    )
    history = (*facts.recalibrations, done)
    facts = facts.model_copy(update={"recalibrations": history, "operating_points": points})
    model = replace(model, simulated=model.simulated or table.simulated, facts=facts)
    adjusted = with_risk(model, intercept + slope * model.parts["log_odds"], change.threshold)
    return replace(result, recalibrated=adjusted, recalibration=change)


def _line(log_odds: Floats, outcome: Bools, with_slope: bool) -> tuple[float, float]:
    line = calibration.best_line(log_odds, outcome) if with_slope else None
    if line is None:
        return calibration.best_shift(log_odds, outcome), 1.0
    return float(line[0]), float(line[1])


def _checked(risk: Floats, outcome: Bools) -> CalibrationCheck:
    return CalibrationCheck(
        float(risk.mean()),
        calibration.observed_over_expected(risk, outcome),
        calibration.slope(risk, outcome),
        calibration.brier(risk, outcome),
    )


def _too_few(data_name: str, of_all: Bools, of_usable: Bools) -> str:
    message = (
        f"{data_name}: recalibrating needs at least {FEW_EVENTS} events and non-events. There are "
        f"{of_all.sum():,} events and {(~of_all).sum():,} non-events"
    )
    if extreme := len(of_all) - len(of_usable):
        message += (
            f", but {extreme:,} of these patients have an extreme value, so that a rule sets a "
            f"floor under their risk. That leaves {of_usable.sum():,} and {(~of_usable).sum():,}"
        )
    return f"{message}. Leave out --recalibrate."
