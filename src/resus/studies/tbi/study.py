"""The brain-injury study, as the commands see it."""

from importlib import import_module
from types import ModuleType

from resus.extras import NETWORKS
from resus.studies import Comparing, Demo, Describing, Study
from resus.studies.tbi.cohort import OUTCOME, cohort
from resus.studies.tbi.comparison import compare
from resus.studies.tbi.description import describe
from resus.studies.tbi.evaluation import estimator
from resus.studies.tbi.rehearsal import plant
from resus.studies.tbi.report import comparison, description
from resus.studies.tbi.report.demo import beside_truth
from resus.studies.tbi.rules import BandRow
from resus.studies.tbi.settings import Limits, Training
from resus.studies.tbi.simulator.scenarios import WORLDS, simulate

MIN_EVENTS = 25


def _method(name: str) -> ModuleType:
    """Imported late, so that only the paper's method waits for JAX."""
    return import_module(f"resus.studies.tbi.{name}.fit")


def _report(method: str) -> ModuleType:
    package = "report.paper" if method == "paper" else "report"
    return import_module(f"resus.studies.tbi.{package}.findings")


STUDY = Study(
    title="Temperature and blood pressure after brain injury",
    outcome=OUTCOME,
    scenarios={name: world.about for name, world in WORLDS.items()},
    default_patients=2_745,
    simulate=simulate,
    cohort=cohort,
    min_events=MIN_EVENTS,
    min_events_for_gain=estimator.MIN_EVENTS,
    fit=lambda table: _method(table.settings.method).fit(table),
    validate=lambda model, table: _method(model.method).validate(model, table),
    tell=lambda result: _report(result.model.method).findings(result),
    describing=Describing("Brain injury: the registry's report", describe, description.tell),
    has_paper=True,
    paper_fit_needs=NETWORKS,
    # Its evaluation trains networks of usual care and of the outcome on the new patients.
    paper_validation_needs=NETWORKS,
    limits=Limits,
    training=Training,
    demo=Demo(2_745, beside_truth, {"epochs": 6, "learning_rate": 0.0005, "trees": 20}),
    plant=plant,
    comparing=Comparing(compare, comparison.tell, BandRow),
)
