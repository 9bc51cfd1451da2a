"""The recommended risk model: smooth additive effects, boosted trees for what they miss, and a
calibration, each checked on training patients whom it had not learned from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import linalg
from scipy.special import expit

from resus import progress
from resus.arrays import Bools, Floats
from resus.learn.additive import Additive, Levels, LinearSpline, Term
from resus.learn.boosting import fit_boosted
from resus.learn.folds import out_of_fold
from resus.learn.logistic import fit_logistic
from resus.model import graph
from resus.model.compute import compute
from resus.model.facts.triage import HowTrained
from resus.model.graph import Node
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.inputs import Input
from resus.studies.triage.recommended.terms import reasons, terms_of
from resus.studies.triage.recommended.worst import WorstComplaint
from resus.studies.triage.training import FOLDS, RiskModel, Sample
from resus.tables.split import folds

# The trees start from this share of the additive model. They can only add risk as an effect
# rises, so starting low lets them also find that two signs together add less than their sum.
HEAD_START = 0.7
# The overall log odds is expected to move by about 0.1 a year, and the slope to be near 1.
YEARLY_STEP_PENALTY, SLOPE_PENALTY = 100.0, 25.0


def fit_recommended(
    sample: Sample, inputs: Sequence[Input], seed: int, *, for_later_years: bool
) -> RiskModel:
    """logit P(y = 1 | x) = a + b · (HEAD_START · sum of f_j(x_j) + g(f(x), x)).

    The f_j are the additive terms, and g is gradient-boosted trees (Friedman 2001). The trees
    learn from cross-fitted terms, (visits, terms), and a, b and the threshold from cross-fitted
    log odds, (visits,), so that no stage learns from the overfitting of the one before.
    """
    frame, outcome = sample.frame, sample.frame[OUTCOME].to_numpy()
    fold = folds(frame, OUTCOME, FOLDS, seed)
    terms = terms_of(inputs, frame)
    with progress.stage("Fitting smooth effects"):
        additive = Additive.on(frame, list(terms.values()))
        fitted = additive.fit(outcome)
    typical = _typical_effects(terms, _effects_on(additive, frame, slice(None), fitted))
    effects = [
        node - centre for node, centre in zip(additive.effects(fitted), typical, strict=True)
    ]

    information = [additive.information(fold == k, fitted) for k in range(FOLDS)]
    of_all = sum(information)

    def fit_and_predict(held_out: Bools) -> Floats:
        of_others = of_all - information[fold[held_out][0]]
        refitted = additive.fit(outcome, ~held_out, fitted, of_others)
        return _effects_on(additive, frame, held_out, refitted)

    cross_fitted = out_of_fold(fit_and_predict, fold, "Cross-validating") - typical

    with progress.stage("Boosting"):
        offset = HEAD_START * cross_fitted.sum(axis=1)
        level = float(fit_logistic(np.ones((frame.height, 1)), outcome, offset=offset)[0])
        context = _context(terms)
        tree_inputs = np.hstack(
            [cross_fitted, cross_fitted.sum(axis=1, keepdims=True), compute(context, frame)]
        )
        rising = np.arange(tree_inputs.shape[1]) <= len(terms)
        # Small steps are the more accurate, but the largest registries would run out of trees.
        rate = float(np.clip(outcome.sum() / 1e6, 0.06, 0.15))
        trees = fit_boosted(
            tree_inputs, outcome, level + offset, fold, learning_rate=rate, rising=rising, seed=seed
        )
    total = graph.apply("sum", graph.join(effects))
    raw = HEAD_START * total + trees.node(graph.join([*effects, total, context]))
    raw_out_of_fold = offset + trees.out_of_fold

    years = frame["year"] if for_later_years else pl.repeat(0, frame.height, eager=True)
    intercept, slope = _calibration(raw_out_of_fold, outcome, years)
    intercept -= sample.log_odds_shift
    by_label = dict(zip(terms, effects, strict=True))
    return RiskModel(
        log_odds=intercept + slope * raw,
        held_out=sample,
        held_out_risk=expit(intercept + slope * raw_out_of_fold),
        terms=by_label,
        effects=reasons(inputs, by_label, terms),
        how_trained=HowTrained(trees=len(trees.leaves), is_set_to_last_year=for_later_years),
    )


def _effects_on(additive: Additive, frame: pl.DataFrame, rows: Any, coefficients: Floats) -> Floats:
    """As the saved model will give them, which for a text is not the sum that was fitted."""
    effects = additive.effects_on(rows, coefficients)
    for place, (term, span) in enumerate(zip(additive.terms, additive.spans, strict=True)):
        if isinstance(term, WorstComplaint):
            texts = frame.select(term.column)[np.arange(frame.height)[rows]]
            effects[:, place] = compute(term.effect(coefficients[span]), texts)[:, 0]
    return effects


def _typical_effects(terms: Mapping[str, Term], effects: Floats) -> Floats:
    """What reasons are measured from: a curve's median value, and otherwise the average."""
    return np.where(
        [isinstance(term, LinearSpline) for term in terms.values()], 0, effects.mean(axis=0)
    )


def _context(terms: Mapping[str, Term]) -> Node:
    """What the trees may use in either direction: all but the vital signs and the text."""
    return graph.join(
        [
            graph.fill(term.source, term.centre if isinstance(term, LinearSpline) else -1)
            for term in terms.values()
            if isinstance(term, Levels)
            or (isinstance(term, LinearSpline) and not np.isfinite(term.normal).any())
        ]
    )


def _calibration(log_odds: Floats, outcome: Bools, years: pl.Series) -> tuple[float, float]:
    """The intercept in the latest year, and the slope. Earlier years step away from it."""
    year = years.fill_null(strategy="mean").to_numpy()
    earlier = year[:, None] < np.unique(year)[1:]
    design = np.column_stack([np.ones(len(year)), log_odds, earlier])
    penalty = linalg.block_diag(0, SLOPE_PENALTY, YEARLY_STEP_PENALTY * np.eye(earlier.shape[1]))
    fitted = fit_logistic(design, outcome, penalty, offset=log_odds)
    return float(fitted[0]), float(1 + fitted[1])
