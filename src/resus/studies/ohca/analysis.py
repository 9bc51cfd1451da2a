"""From included patients to policies and their gains. Pure, and apart from the report."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from resus import parallel, progress
from resus.arrays import Floats
from resus.model.compute import compute_all
from resus.model.graph import Node
from resus.studies.ohca.advice import Advice, Plan, learn
from resus.studies.ohca.evaluation import Evaluation
from resus.studies.ohca.process import fit_process
from resus.studies.ohca.scores import Scores, scores, stacked
from resus.tables.split import folds

SURVIVAL = ("survived",)


def analyse(
    frame: pl.DataFrame, plan: Plan, seed: int, outcomes: Sequence[str] = SURVIVAL
) -> tuple[Advice, Evaluation]:
    """The advice that all the patients teach, and an evaluation in which each patient is advised
    and scored by what the other folds taught."""
    with progress.stage("Learning the policy"), threadpool_limits(1):
        advice = learn(fit_process(frame, plan.predictors, SURVIVAL), frame, plan)
    return advice, cross_fit(frame, plan, seed, outcomes)


def cross_fit(
    frame: pl.DataFrame,
    plan: Plan,
    seed: int,
    outcomes: Sequence[str] = SURVIVAL,
    frozen: Mapping[str, Node] | None = None,
) -> Evaluation:
    """Of `frozen` policies, which are new to these patients, or else of the learner itself."""
    fold = folds(frame, "survived", plan.training.folds, seed)

    def held_out(number: int) -> tuple[Scores, dict[str, Floats]]:
        others, own = frame.filter(fold != number), frame.filter(fold == number)
        process = fit_process(others, plan.predictors, outcomes)
        policies = learn(process, others, plan).policies if frozen is None else frozen
        minutes = compute_all(list(policies.values()), own)
        return scores(process, own), {n: m[:, 0] for n, m in zip(policies, minutes, strict=True)}

    parts = parallel.each(held_out, np.unique(fold).tolist(), "Cross-fitting")
    back = np.argsort(np.argsort(fold, kind="stable"))
    advice = {name: np.concatenate([p[1][name] for p in parts])[back] for name in parts[0][1]}
    return Evaluation(frame, stacked([p[0] for p in parts], back), advice)
