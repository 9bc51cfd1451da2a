"""The triage study, as the commands see it."""

from resus.studies import Demo, Study
from resus.studies.triage.cohort import OUTCOME, cohort
from resus.studies.triage.fit import MIN_EVENTS, fit, validate
from resus.studies.triage.recalibrate import recalibrate
from resus.studies.triage.settings import Limits, Training
from resus.studies.triage.simulator.truth import beside_truth
from resus.studies.triage.simulator.visits import SCENARIOS, simulate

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
    has_paper=True,
    limits=Limits,
    training=Training,
    demo=Demo(30_000, beside_truth),
    recalibrate=recalibrate,
)
