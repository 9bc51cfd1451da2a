"""The brain-injury study, as the commands see it."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from resus.clinical.tbi_limits import Limits
from resus.evaluate.estimate import Interval
from resus.model.model import Model
from resus.report.cells import Cell, percent, points
from resus.studies import Study
from resus.studies.tbi.cohort import OUTCOME, cohort
from resus.studies.tbi.settings import Training
from resus.studies.tbi.simulator.scenarios import WORLDS, simulate
from resus.studies.tbi.simulator.truth import truth

MIN_EVENTS = 25


def beside_truth(
    model: Model, summary: Mapping[str, Any], scenario: str
) -> list[tuple[str, Cell, Cell]]:
    true = truth(model, WORLDS[scenario])
    gain = points(summary["gain"] and Interval(**summary["gain"]))
    removed = ("Avoidable harm removed, at each band's middle", Cell("", None),
               percent(true.harm_removed, 0))  # fmt: skip
    if model.method == "recommended":
        return [("Gain from doubling the odds, points", gain, points(true.doubled)), removed]
    own = summary["paper"]["survival_gain"]
    return [
        ("Gain from following the advice, points", gain, points(true.followed)),
        ("The same, as the paper estimates it", points(own), points(true.followed)),
        removed,
    ]


def _method(name: str) -> ModuleType:
    """Imported late, so that only the paper's method waits for JAX."""
    return import_module(f"resus.studies.tbi.{name}.fit")


STUDY = Study(
    title="Temperature and blood pressure after brain injury",
    outcome=OUTCOME,
    limits=Limits,
    training=Training,
    scenarios={name: world.about for name, world in WORLDS.items()},
    default_patients=2_745,
    simulate=simulate,
    cohort=cohort,
    min_events=MIN_EVENTS,
    fit=lambda table: _method(table.settings.method).fit(table),
    validate=lambda model, table: _method(model.method).validate(model, table),
    demo_patients=2_745,
    demo_training={"epochs": 6, "learning_rate": 0.0005, "trees": 20},
    beside_truth=beside_truth,
    plant=lambda model, table, gain: _method("rehearsal").plant(model, table, gain),
)
