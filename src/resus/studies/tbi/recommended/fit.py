"""The recommended method's `fit` and `validate`."""

from dataclasses import replace

from resus import progress
from resus.model.facts.tbi import TbiFacts
from resus.model.model import Model
from resus.studies.tbi.assemble import as_model
from resus.studies.tbi.cohort import Stays, cohort, stays_of
from resus.studies.tbi.evaluation.gains import IncrementalEvaluation, evaluate
from resus.studies.tbi.evaluation.per_window import per_window_result
from resus.studies.tbi.evaluation.prepared import prepare
from resus.studies.tbi.evaluation.sharing import gain_share, site_share
from resus.studies.tbi.recommended import checks
from resus.studies.tbi.recommended.analysis import CrossFittedPolicy, analyse, with_control
from resus.studies.tbi.recommended.written import written_policies
from resus.studies.tbi.result import RecommendedResult
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.vitals import advised
from resus.tables.flow import Cohort
from resus.tables.table import Table


def fit(table: Table) -> RecommendedResult:
    included = cohort(table)
    with progress.stage("Learning and evaluating the policy"):
        model, analysis = learn(table, stays_of(table, included))
    with progress.stage("Checking the result"):
        result = _result(model, table, included, analysis.evaluation)
    return replace(result, arms={"Patients, cross-fitted": result.patients})


def learn(table: Table, stays: Stays) -> tuple[Model, CrossFittedPolicy]:
    """The model and its verdict, without the rest of the report."""
    analysis = analyse(prepare(table, stays), advised(Limits(**table.settings.limits)))
    analysis = replace(analysis, evaluation=with_control(analysis.evaluation))
    parts = {
        f"{part.response.vital.column} {name}": band
        for part in analysis.learned
        for name, band in part.bands.items()
    }
    depends_on = {
        part.response.vital.column: sorted({trait.label for trait, _ in part.response.tilts})
        for part in analysis.learned
    }
    return as_model(table, analysis.policy, parts, depends_on=depends_on), analysis


def validate(model: Model, table: Table) -> RecommendedResult:
    included, vitals = cohort(table), advised(TbiFacts.of(model.facts).limits)
    saved = ("advised", "constant", "guideline")
    bands = [{name: model.parts[f"{v.column} {name}"] for name in saved} for v in vitals]
    with progress.stage("Evaluating the policy"):
        evaluation = evaluate(prepare(table, stays_of(table, included)), vitals, bands)
        evaluation = with_control(evaluation)
        result = _result(model, table, included, evaluation)
    policies = {"full": gain_share(evaluation, table.settings.report.min_count, "full")}
    share = site_share(table, included, result.rules).with_(policies=policies)
    arms = {"Patients evaluated": result.patients}
    return replace(result, arms=arms, is_validation=True, share=share)


def _result(
    model: Model, table: Table, included: Cohort, evaluation: IncrementalEvaluation
) -> RecommendedResult:
    prepared = evaluation.prepared
    result = RecommendedResult(**vars(per_window_result(model, table, included, evaluation)))
    if result.gain is None:
        return result
    written = written_policies(model, table, prepared.stays)
    simplest = written.get("advised") or written.get("constant")
    return replace(
        result,
        written=written,
        as_rule=simplest.rows if simplest and result.verdict != "harm" else (),
        by_vital=[checks.effect_of(prepared, shift) for shift in evaluation.shifts],
        odds_ratios=[
            checks.odds_ratios(prepared.stays, shift.vital, equations)
            for shift, equations in zip(evaluation.shifts, evaluation.equations, strict=True)
        ],
    )
