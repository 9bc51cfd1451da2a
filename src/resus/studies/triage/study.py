"""The triage study, as the commands see it."""

from resus.studies import Study
from resus.studies.triage.cohort import OUTCOME, cohort
from resus.studies.triage.fit import MIN_EVENTS, fit
from resus.studies.triage.settings import Limits, Training
from resus.studies.triage.simulator.truth import beside_truth
from resus.studies.triage.simulator.visits import SCENARIOS, simulate
from resus.studies.triage.validate import recalibrate, validate

STUDY = Study(
    title="Who will need critical care",
    outcome=OUTCOME,
    limits=Limits,
    training=Training,
    scenarios={name: scenario.about for name, scenario in SCENARIOS.items()},
    default_patients=50_000,
    simulate=simulate,
    cohort=cohort,
    min_events=MIN_EVENTS,
    fit=fit,
    validate=validate,
    demo_patients=30_000,
    demo_training={},
    beside_truth=beside_truth,
    recalibrate=recalibrate,
)
