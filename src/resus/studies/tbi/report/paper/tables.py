"""The paper's tables, and the checks of positivity for the saved policy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from resus.arrays import Floats, Ints
from resus.evaluate.offpolicy import MINIMUMS
from resus.report.blocks import Grid
from resus.report.cells import Row, decimal, percent, points
from resus.report.policy.exhibits import overlap_shown
from resus.studies.tbi.paper.process import ACTIONS, BANDS, CLINICIANS, POLICY
from resus.studies.tbi.result import Wd3qneResult

LEADING_INPUTS = 5


def overlap(result: Wd3qneResult) -> Grid:
    found = result.overlap
    counts = overlap_shown(found, result.table.settings.report.min_count)
    rows: list[Row] = [
        ["Patients who were ever advised", counts["patients"], ""],
        ["Who followed the policy throughout", counts["followed"], ""],
        [
            "Effective sample size",
            decimal(found.effective_patients, 1),
            f"{MINIMUMS.effective_patients:g} or more",
        ],
        [
            "Effective number with the rarer outcome",
            decimal(found.effective_events, 1),
            f"{MINIMUMS.effective_events:g} or more",
        ],
        [
            "Sent where usual care almost never goes",
            percent(found.unsupported_share),
            f"{MINIMUMS.unsupported_share:.0%} or less",
        ],
        ["Mean weight", decimal(found.mean_weight, 2), f"{MINIMUMS.mean_weight:g} or more"],
        ["Gain in survival, points", points(result.gain), ""],
    ]
    return Grid("overlap", ["", "Found", "Needed"], rows)


def returns(result: Wd3qneResult) -> Grid:
    rows: list[Row] = [
        [
            name,
            decimal(each.value, 1),
            "" if each.own_value is None else decimal(each.own_value, 1),
            percent(each.survival),
            "" if each.gain is None else decimal(each.gain, 1, signed=True),
        ]
        for name, each in result.returns.items()
    ]
    headers = ["Policy", "Return", "The network's own value", "Survival read from the curve"]
    return Grid("paper_returns", [*headers, "Return less the clinicians'"], rows)


def band_frequencies(result: Wd3qneResult, axis: int) -> Grid:
    """`axis` is 0 for temperature, and 1 for MAP."""
    vital, labels = result.vitals[axis], band_labels(result.facts.edges[axis])
    shares = [share.sum(axis=1 - axis) for share in action_shares(result).values()]
    rows: list[Row] = [
        [label, percent(usual), percent(learned), points(learned / usual - 1 if usual else None, 0)]
        for label, usual, learned in zip(labels, *shares, strict=True)
    ]
    headers = [f"Band, {vital.unit}", CLINICIANS, POLICY, "Relative change, %"]
    return Grid(f"actions_{vital.column}", headers, rows)


def importance(result: Wd3qneResult) -> Grid:
    rows: list[Row] = [[label, *map(decimal, falls)] for label, falls in _ranked(result)]
    return Grid("importance", ["Input", "Temperature band", "MAP band"], rows)


def leading_inputs(result: Wd3qneResult) -> list[str]:
    return [label for label, falls in _ranked(result)[:LEADING_INPUTS] if sum(falls) > 0]


def actions(result: Wd3qneResult) -> dict[str, Ints]:
    return {CLINICIANS: result.decided.episodes.action, POLICY: result.choice}


def action_shares(result: Wd3qneResult) -> dict[str, Floats]:
    """For each policy, (temperature bands, MAP bands)."""
    return {
        name: np.bincount(action, minlength=ACTIONS).reshape(BANDS, BANDS) / len(action)
        for name, action in actions(result).items()
    }


def band_labels(edges: Sequence[float]) -> list[str]:
    inner = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    return [f"< {edges[0]:.4g}", *inner, f"≥ {edges[-1]:.4g}"]


def _ranked(result: Wd3qneResult) -> list[tuple[str, Sequence[float]]]:
    return sorted(result.importance.items(), key=lambda item: -sum(item[1]))
