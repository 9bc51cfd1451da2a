"""What the paper's method hands to the evaluation that both methods share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from resus.arrays import Bools
from resus.evaluate.estimate import Interval
from resus.model.graph import Node
from resus.report.blocks import Block, Section


@dataclass(frozen=True)
class Published:
    # Even minutes, within the local limits.
    leave_at_min: Node
    # Over the included patients. `tested_on` completes "Tested on ...".
    is_test: Bools
    tested_on: str
    arms: Mapping[str, int]
    sections: Sequence[Section]
    methods: Sequence[Block]
    departures: Sequence[tuple[str, str]]
    summary: Mapping[str, Any]
    gradient_steps: int
    # The gain in survival by the paper's own estimator.
    own_gain: Interval | None
