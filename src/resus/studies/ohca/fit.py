"""A fit by either method, and a validation. All three end in the same evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from resus import progress
from resus.arrays import Bools
from resus.errors import InputError
from resus.model.graph import Node
from resus.model.model import Model
from resus.studies.ohca.analysis import analyse, cross_fit, learn_from
from resus.studies.ohca.assemble import assemble, saved_policies
from resus.studies.ohca.cohort import LONG_SCENE, cohort, select, with_outcomes
from resus.studies.ohca.evaluation.gains import PolicyEstimate, ScoredCohort, require_patients
from resus.studies.ohca.evaluation.sharing import gain_share, site_share
from resus.studies.ohca.plan import AnalysisPlan, plan_for
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.result import OhcaResult, checked_result
from resus.tables.flow import Cohort
from resus.tables.table import Table


def fit(table: Table) -> OhcaResult:
    return _by_paper(table) if table.settings.method == "paper" else _recommended(table)


def validate(model: Model, table: Table) -> OhcaResult:
    patients = select(table, drop_long_scenes=False)
    plan, evaluation = score_all(table, patients, saved_policies(model))
    result = _result(table, patients, plan, evaluation, lambda *_: model)
    min_count = table.settings.report.min_count
    policies = {name: gain_share(evaluation.of(name), min_count, name) for name in (FULL, PROTOCOL)}
    share = site_share(table, evaluation, result.rules).with_(policies=policies)
    return replace(result, is_validation=True, arms={"Validation": plan.patients}, share=share)


def score_all(
    table: Table, patients: Cohort, saved: Mapping[str, Node]
) -> tuple[AnalysisPlan, ScoredCohort]:
    """Where no policy is learned: the `saved` ones and any rule are tested on every patient."""
    require_patients(patients.included, table.name)
    frame, outcomes = with_outcomes(patients.included)
    plan = plan_for(table, frame.height)
    evaluation = cross_fit(frame, plan, table.settings.seed, outcomes, saved)
    return plan, replace(evaluation, bias=patients.bias)


def _recommended(table: Table) -> OhcaResult:
    patients = cohort(table)
    frame, outcomes = with_outcomes(patients.included)
    plan = plan_for(table, frame.height)
    if plan.aim not in outcomes:
        raise InputError(
            f'{table.name}: aim = "good_recovery" needs good_neuro or cpc in more than half of the '
            'survivors. Map one of them in study.toml, or set aim = "survival" under [training].'
        )
    with progress.stage("Learning the advice"):
        advice, evaluation = analyse(frame, plan, table.settings.seed, outcomes)
    return _result(table, patients, plan, evaluation, partial(assemble, table, frame, advice))


def _by_paper(table: Table) -> OhcaResult:
    # Only this method needs JAX and the survival forest.
    from resus.studies.ohca.paper.fit import fit as fit_paper

    patients = cohort(table)
    plan = plan_for(table, patients.included.height)
    if plan.training.aim != "survival":
        raise InputError(
            "study.toml, [training]: the paper's method aims at survival. Leave out aim, or use "
            "--method recommended."
        )
    paper = fit_paper(table, patients, plan.limits, plan.training)

    long_scenes = patients.excluded.filter(pl.col("reason") == LONG_SCENE).drop("reason")
    everyone = pl.concat([patients.included, long_scenes])
    is_test = _extend_split(everyone, paper.is_test, table.settings.seed)
    training, (test, outcomes) = everyone.filter(~is_test), with_outcomes(everyone.filter(is_test))
    require_patients(test, f"{table.name}, test patients")
    plan = replace(plan, patients=test.height)
    with progress.stage("Distilling the protocol"):
        advice = learn_from(training, plan, paper.leave_at_min)
    evaluation = cross_fit(test, plan, table.settings.seed, outcomes, advice.policies)
    return replace(
        _result(table, patients, plan, evaluation, partial(assemble, table, training, advice)),
        paper=paper,
        termination=paper.termination,
        arms={name: frame.height for name, frame in paper.sets.items()},
        gradient_steps=paper.gradient_steps,
        split=(training["row"], test["row"]),
    )


def _result(
    table: Table,
    patients: Cohort,
    plan: AnalysisPlan,
    evaluation: ScoredCohort,
    model_from: Callable[[ScoredCohort, Mapping[str, PolicyEstimate]], Model],
) -> OhcaResult:
    """A new model records its own verdicts, so it is made only once they are known."""
    evaluation = replace(evaluation, bias=patients.bias)
    with progress.stage("Checking the result"):
        estimates = {name: evaluation.of(name).estimate() for name in evaluation.advice}
        model = model_from(evaluation, estimates)
        return checked_result(table, patients, plan, model, evaluation, estimates)


def _extend_split(everyone: pl.DataFrame, is_test: Bools, seed: int) -> Bools:
    """The paper drops long scenes, and an honest evaluation needs them back. Each one, in the rows
    after those of `is_test`, is tested as often as the patients of its year and site were."""
    tested = pl.Series(is_test).cast(pl.Float64).extend_constant(None, len(everyone) - len(is_test))
    known = pl.col("tested")
    probability = everyone.with_columns(tested=tested).select(
        pl.coalesce(
            known, known.mean().over("year", "site"), known.mean().over("year"), known.mean()
        )
    )
    return np.random.default_rng(seed).random(everyone.height) < probability.to_series().to_numpy()
