"""The recommended method's `fit` and `validate`."""

from resus import progress
from resus.model.model import Model
from resus.report.blocks import Findings
from resus.studies.tbi.assemble import as_model
from resus.studies.tbi.cohort import Stays, cohort, stays_of
from resus.studies.tbi.evaluation.chart import chart_of
from resus.studies.tbi.evaluation.gains import evaluate
from resus.studies.tbi.recommended.analysis import Analysis, analyse
from resus.studies.tbi.report.findings import findings
from resus.studies.tbi.report.gains import COMPARATORS
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.vitals import advised
from resus.tables.table import Table


def fit(table: Table) -> tuple[Model, Findings]:
    included = cohort(table)
    with progress.stage("Learning and evaluating the policy"):
        model, analysis = learn(table, stays_of(table, included))
    with progress.stage("Checking the result"):
        return model, findings(table, included, model, analysis.evaluation, frozen=False)


def learn(table: Table, stays: Stays) -> tuple[Model, Analysis]:
    """The model and its evaluation, with no report."""
    analysis = analyse(chart_of(table, stays), advised(Limits(**table.settings.limits)))
    parts = {
        f"{part.harm.vital.column} {name}": band
        for part in analysis.learned
        for name, band in part.bands.items()
    }
    depends_on = {
        part.harm.vital.column: sorted({trait.label for trait, _ in part.harm.tilts})
        for part in analysis.learned
    }
    return as_model(table, analysis.policy, parts, {"depends_on": depends_on}), analysis


def validate(model: Model, table: Table) -> Findings:
    included = cohort(table)
    vitals = advised(Limits(**model.facts["limits"]))
    names = [name for name in ("advised", *COMPARATORS) if name != "random"]
    bands = [{name: model.parts[f"{v.column} {name}"] for name in names} for v in vitals]
    with progress.stage("Evaluating the policy"):
        evaluation = evaluate(chart_of(table, stays_of(table, included)), vitals, bands)
        return findings(table, included, model, evaluation, frozen=True)
