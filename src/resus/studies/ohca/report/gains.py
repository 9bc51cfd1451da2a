"""A gain as tables and summaries give it: in survival, and in good recovery if that is known."""

from collections.abc import Mapping
from typing import Any

from resus.evaluate.estimate import Estimate
from resus.report.blocks import Grid
from resus.report.cells import VERDICTS, Cell, Row, percent, points
from resus.studies.ohca.comparison import OhcaComparison
from resus.studies.ohca.evaluation.costs import SceneCosts
from resus.studies.ohca.evaluation.gains import PolicyEstimate
from resus.studies.ohca.result import OhcaResult


def gain_headers(result: OhcaComparison | OhcaResult, word: str = "Gain") -> list[str]:
    outcomes = ["survival", "good recovery"] if result.usual_recovery else ["survival"]
    return [f"{word} in {outcome}" for outcome in outcomes]


def gain_cells(
    result: OhcaComparison | OhcaResult, survival: Estimate | None, recovery: Estimate | None
) -> list[Cell]:
    return [points(survival), points(recovery)] if result.usual_recovery else [points(survival)]


def survival_and_gains(result: OhcaComparison | OhcaResult, policy: PolicyEstimate) -> list[Cell]:
    return [percent(policy.survival), *gain_cells(result, policy.gain, policy.recovery_gain)]


def gains_table(
    name: str,
    header: str,
    result: OhcaComparison | OhcaResult,
    policies: Mapping[str, PolicyEstimate],
) -> Grid:
    """Usual care, and then each policy by its label."""
    headers = [header, "Survival", *gain_headers(result), "Verdict"]
    rows: list[Row] = [["Usual care", percent(result.usual_care), *("" for _ in headers[2:])]]
    for label, policy in policies.items():
        rows.append([label, *survival_and_gains(result, policy), VERDICTS[policy.verdict]])
    return Grid(name, headers, rows)


def gain_summary(policy: PolicyEstimate, costs: SceneCosts | None) -> dict[str, Any]:
    """The keys that a learned policy and a user's rule both have in `summary.json`."""
    return {
        "verdict": policy.verdict,
        "gain": policy.gain,
        "not_estimable_because": policy.shortfall,
        "habit_check": policy.gain and policy.habits,
        "survival": policy.survival,
        "good_neuro_gain": policy.recovery_gain,
        "change_in_transports_under_cpr": costs and costs.transports,
    }
