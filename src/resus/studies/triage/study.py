"""The triage study, as the commands see it."""

from dataclasses import replace

from resus.errors import InputError
from resus.extras import NETWORKS
from resus.studies import Comparing, Demo, Describing, Study
from resus.studies.triage.cohort import OUTCOME, cohort
from resus.studies.triage.compare import compare
from resus.studies.triage.description import describe
from resus.studies.triage.fit import MIN_EVENTS, fit, validate
from resus.studies.triage.monitoring_result import MonitoringResult
from resus.studies.triage.paired import against
from resus.studies.triage.recalibrate import recalibrate
from resus.studies.triage.report import description, findings, own_scores
from resus.studies.triage.report.demo import beside_truth
from resus.studies.triage.result import TriageResult
from resus.studies.triage.settings import Limits, Training
from resus.studies.triage.simulator.visits import SCENARIOS, simulate


def _recalibrate(validation: TriageResult | MonitoringResult) -> TriageResult:
    """The new model gets the evidence that its card will quote."""
    if isinstance(validation, MonitoringResult):
        raise InputError(f"{validation.table.name} has no outcomes. Leave out --recalibrate.")
    result = recalibrate(validation)
    model = result.recalibrated
    assert model is not None
    quoted = {"data_sha256": result.table.sha256, "finding": findings.of_recalibration(result)}
    evidence = model.facts.evidence.model_copy(update=quoted)
    facts = model.facts.model_copy(update={"evidence": evidence})
    return replace(result, recalibrated=replace(model, facts=facts))


STUDY = Study(
    title="Who will need critical care",
    outcome=OUTCOME,
    scenarios={name: scenario.about for name, scenario in SCENARIOS.items()},
    default_patients=50_000,
    simulate=simulate,
    cohort=cohort,
    min_events=MIN_EVENTS,
    fit=fit,
    validate=validate,
    tell=findings.tell,
    describing=Describing("Emergency visits: the registry's report", describe, description.tell),
    has_paper=True,
    paper_fit_needs=NETWORKS,
    limits=Limits,
    training=Training,
    demo=Demo(30_000, beside_truth),
    recalibrate=_recalibrate,
    against=against,
    monitors=True,
    comparing=Comparing(compare, own_scores.tell),
)
