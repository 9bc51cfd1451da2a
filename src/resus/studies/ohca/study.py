"""The cardiac-arrest study, as the commands see it."""

from resus.extras import NETWORKS, SURVIVAL_FOREST
from resus.studies import Comparing, Demo, Describing, Study
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.comparison import compare
from resus.studies.ohca.description import describe
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.fit import fit, validate
from resus.studies.ohca.rehearsal import plant
from resus.studies.ohca.report import comparison, description
from resus.studies.ohca.report.demo import beside_truth
from resus.studies.ohca.report.findings import tell
from resus.studies.ohca.rules import WindowRow
from resus.studies.ohca.settings import Limits, Training
from resus.studies.ohca.simulator.registry import simulate
from resus.studies.ohca.simulator.world import SCENARIOS

PAPER_PATIENTS = 73_905


STUDY = Study(
    title="How long to stay on scene in cardiac arrest",
    outcome="survived",
    scenarios={name: about for name, (_, about) in SCENARIOS.items()},
    default_patients=PAPER_PATIENTS,
    simulate=simulate,
    cohort=cohort,
    min_events=10,
    min_events_for_gain=FEWEST_EVENTS,
    fit=fit,
    validate=validate,
    tell=tell,
    describing=Describing("Cardiac arrests: the registry's report", describe, description.tell),
    has_paper=True,
    paper_fit_needs=NETWORKS + SURVIVAL_FOREST,
    limits=Limits,
    training=Training,
    demo=Demo(
        PAPER_PATIENTS,
        beside_truth,
        {"seeds": 3, "steps": 10_000, "fqe_steps": 10_000},
        # At this size, crews' habits often cannot confirm the smaller gain of "benefit".
        scenario="large_benefit",
    ),
    comparing=Comparing(compare, comparison.tell, WindowRow),
    plant=plant,
)
