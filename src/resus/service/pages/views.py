"""What each study's page and card take from its model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from resus.columns.tbi import WINDOW_HOURS
from resus.model.model import Model


@dataclass(frozen=True)
class View:
    title: str
    # Which of the model's policies is followed.
    policy: str
    # In scripts/, besides those that every page has.
    scripts: tuple[str, ...]
    parts: tuple[str, ...]
    facts: Callable[[Model], dict[str, Any]]


def _targets(model: Model) -> dict[str, Any]:
    """The two vital signs: their advice, their limits, and any part that lifts a floor."""
    targets: list[dict[str, Any]] = [
        {"column": "temp_c", "label": "Temperature", "unit": "°C", "floor": None,
         "low": "temp_low_c", "high": "temp_high_c"},
        {"column": "map_mmhg", "label": "MAP", "unit": "mmHg", "floor": "map_floor",
         "low": "map_low_mmhg", "high": "map_high_mmhg"},
    ]  # fmt: skip
    limits = model.facts["limits"]
    return {
        "window_hours": WINDOW_HOURS,
        "targets": [t | {"limits": [limits[t["low"]], limits[t["high"]]]} for t in targets],
    }


VIEWS = {
    "triage": View(
        "Adult triage",
        "full",
        ("triage",),
        ("danger", "NEWS2"),
        lambda model: {"threshold": model.facts["threshold"]},
    ),
    "ohca": View(
        "Adult cardiac arrest",
        "protocol",
        ("course", "signals", "ohca"),
        (),
        lambda model: {"cycle_min": model.facts["cycle_min"]},
    ),
    "tbi": View("Adult brain injury", "full", ("tbi",), ("map_floor",), _targets),
}
