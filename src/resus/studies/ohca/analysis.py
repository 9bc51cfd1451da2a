"""From included patients to policies and their gains."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from resus import parallel
from resus.arrays import Bools, Floats, Ints
from resus.learn.folds import averaged, out_of_folds
from resus.model.compute import Precomputed, compute_all
from resus.model.graph import Node
from resus.studies.ohca.evaluation.gains import MODELLED_SPLITS, PolicyContrast, ScoredCohort, Split
from resus.studies.ohca.evaluation.scores import PatientScores, scores
from resus.studies.ohca.nuisance.models import NuisanceFit, NuisanceModels
from resus.studies.ohca.plan import AnalysisPlan
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL, FullPolicy, LearnedAdvice, Learner
from resus.studies.ohca.timeline import timeline
from resus.studies.ohca.windows import Windows
from resus.tables.split import folds

Advice = TypeVar("Advice", bound=FullPolicy)

SURVIVAL = ("survived",)
# The aim for a gain's standard deviation over seeds, in standard errors.
_SEED_ERROR = 0.1
# Enough splits to tell how many more are needed.
_FIRST_REPEATS = 4


def learn_from(frame: pl.DataFrame, plan: AnalysisPlan, given: Node | None = None) -> LearnedAdvice:
    with parallel.repeatable():
        models = _fit(frame, plan, [plan.aim]).models
        return Learner(models, frame, plan).learn(models, given=given)


def analyse(
    frame: pl.DataFrame, plan: AnalysisPlan, seed: int, outcomes: Sequence[str] = SURVIVAL
) -> tuple[LearnedAdvice, ScoredCohort]:
    """The advice learned from all the patients, and an evaluation in which each patient's advice
    and nuisance models were learned from the other folds, in each of several splits."""
    return _analyse(frame, plan, seed, outcomes, Learner.learn)


def analyse_full_policy(frame: pl.DataFrame, plan: AnalysisPlan, seed: int) -> PolicyContrast:
    """That policy's part of `analyse`, for survival."""
    return _analyse(frame, plan, seed, SURVIVAL, Learner.full_policy)[1].of(FULL)


def _analyse(
    frame: pl.DataFrame,
    plan: AnalysisPlan,
    seed: int,
    outcomes: Sequence[str],
    learn: Callable[[Learner, NuisanceModels, Bools | None], Advice],
) -> tuple[Advice, ScoredCohort]:
    with parallel.repeatable():
        fit = _fit(frame, plan, outcomes)
        learner = Learner(fit.models, frame, plan)
        advice = learn(learner, fit.models, None)
        scored = _scored(learner.patients, plan, seed, outcomes, fit, advice.policies)

    def relearn(held_out: Bools) -> dict[str, Windows]:
        policies = learn(learner, fit.without(held_out, [plan.aim]), held_out).policies
        computed = learner.patients.compute(list(policies.values()), np.flatnonzero(held_out))
        return _by_name(policies, computed)

    done: list[Split] = []
    evaluation, wanted = scored, plan.training.repeats or _first_repeats(scored)
    while len(done) < wanted:
        splits = _splits(frame, plan, seed, wanted)[len(done) :]
        done += map(Split, splits, out_of_folds(relearn, splits, "Learning without each fold"))
        first, *further = done
        evaluation = replace(scored, advice=first.advice, fold=first.fold, further=tuple(further))
        if wanted < plan.most_repeats:
            wanted = min(plan.most_repeats, _repeats_to_steady(evaluation))
    return advice, evaluation


def cross_fit(
    frame: pl.DataFrame,
    plan: AnalysisPlan,
    seed: int,
    outcomes: Sequence[str],
    saved: Mapping[str, Node],
) -> ScoredCohort:
    """Of `saved` policies, which learned nothing from these patients."""
    with parallel.repeatable():
        fit = _fit(frame, plan, outcomes)
        patients = Precomputed(frame, [fit.models.inputs.node(frozenset())])
        return _scored(patients, plan, seed, outcomes, fit, saved)


def _fit(frame: pl.DataFrame, plan: AnalysisPlan, outcomes: Sequence[str]) -> NuisanceFit:
    return NuisanceFit(frame, plan.predictors, outcomes, plan.limits.may_decide)


def _scored(
    patients: Precomputed,
    plan: AnalysisPlan,
    seed: int,
    outcomes: Sequence[str],
    fit: NuisanceFit,
    saved: Mapping[str, Node],
) -> ScoredCohort:
    frame, course = patients.frame, timeline(patients.frame)

    def score(held_out: Bools) -> PatientScores:
        return scores(fit.without(held_out, outcomes), patients, course, np.flatnonzero(held_out))

    splits = _splits(frame, plan, seed, plan.nuisance_repeats)
    mean = averaged(out_of_folds(score, splits, "Cross-fitting"))
    windows = _by_name(saved, compute_all(list(saved.values()), frame))
    return ScoredCohort(frame, mean, windows, windows, predictors=plan.predictors)


def _first_repeats(scored: ScoredCohort) -> int:
    contrasts = _with_verdicts(scored)
    if any(contrast.gain() for contrast in contrasts):
        return _FIRST_REPEATS
    return 1 if all(contrast.model_shortfall() for contrast in contrasts) else MODELLED_SPLITS


def _repeats_to_steady(evaluation: ScoredCohort) -> int:
    """One split's gain varies with the seed by about `between_splits`, and a mean of R by that
    over the square root of R."""
    gains = [contrast.gain() for contrast in _with_verdicts(evaluation)]
    ratios = [gain.adjustment.between_splits / gain.standard_error for gain in gains if gain]
    return math.ceil((max(ratios, default=0) / _SEED_ERROR) ** 2)


def _with_verdicts(cohort: ScoredCohort) -> list[PolicyContrast]:
    return [cohort.of(name) for name in (FULL, PROTOCOL) if name in cohort.advice]


def _splits(frame: pl.DataFrame, plan: AnalysisPlan, seed: int, count: int) -> list[Ints]:
    seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
    return [folds(frame, "survived", plan.training.folds, each) for each in seeds]


def _by_name(policies: Mapping[str, Node], computed: Sequence[Floats]) -> dict[str, Windows]:
    return dict(zip(policies, map(Windows.of, computed), strict=True))
