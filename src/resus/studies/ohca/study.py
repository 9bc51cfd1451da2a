"""The cardiac-arrest study, as the commands see it."""

from collections.abc import Mapping
from typing import Any

from resus.evaluate.estimate import Interval
from resus.model.model import Model
from resus.report.cells import Cell, points
from resus.studies import Study
from resus.studies.ohca.assemble import saved_policies
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.fit import fit, validate
from resus.studies.ohca.limits import Limits
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.rehearsal import plant
from resus.studies.ohca.simulator.registry import simulate
from resus.studies.ohca.simulator.truth import truth
from resus.studies.ohca.simulator.world import SCENARIOS
from resus.studies.ohca.training import Training

PAPER_PATIENTS = 73_905


def beside_truth(
    model: Model, summary: Mapping[str, Any], scenario: str
) -> list[tuple[str, Cell, Cell]]:
    known, policies = truth(SCENARIOS[scenario][0]), saved_policies(model)
    estimates = {
        "Gain in survival, points": (summary["gain"], FULL),
        "Gain by the protocol": (summary["protocol"]["gain"], PROTOCOL),
    }
    if "paper_gain" in summary:
        estimates["Gain, by the paper's own estimator"] = summary["paper_gain"], FULL
    rows = [
        (label, points(gain and Interval(**gain)), points(known.gain(policies[name])))
        for label, (gain, name) in estimates.items()
    ]
    return [*rows, ("The best possible gain", Cell("", None), points(known.best_gain))]


STUDY = Study(
    title="How long to stay on scene in cardiac arrest",
    outcome="survived",
    limits=Limits,
    training=Training,
    scenarios={name: about for name, (_, about) in SCENARIOS.items()},
    default_patients=PAPER_PATIENTS,
    simulate=simulate,
    cohort=cohort,
    min_events=10,
    fit=fit,
    validate=validate,
    demo_patients=PAPER_PATIENTS,
    demo_training={"seeds": 3, "steps": 10_000, "fqe_steps": 10_000},
    beside_truth=beside_truth,
    plant=plant,
)
