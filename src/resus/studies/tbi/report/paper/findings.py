"""The paper method's findings, of a fit or of a validation."""

from typing import Any

import numpy as np

from resus.report.blocks import Findings
from resus.report.policy.exhibits import overlap_shown
from resus.studies.tbi.paper import curve, importance, process, state
from resus.studies.tbi.paper.process import CLINICIANS, POLICY
from resus.studies.tbi.report.findings import stays_findings
from resus.studies.tbi.report.paper import figures, tables
from resus.studies.tbi.result import Wd3qneResult


def findings(result: Wd3qneResult) -> Findings:
    per_window, effective = result.per_window, result.overlap.effective_patients
    checks = {
        "hidden_confounding": per_window.hidden_confounding,
        "gain_with_hindsight": per_window.overadjusted_gain,
    }
    own = _own_estimates(result)
    summary = {
        "test_patients": result.stays.patients,
        "overlap": overlap_shown(result.overlap, result.table.settings.report.min_count),
        "effective_sample_size": effective,
        "per_window_gain": per_window.gain,
        "per_window": checks if per_window.gain else {},
        "paper": own,
    }
    return stays_findings(
        "paper.md",
        result,
        summary,
        own=own,
        has_sofa=any("SOFA" in rule.reason for rule in result.model.policies["full"].refusals),
        paper_tables=tables,
        figures=figures,
        process=process,
        state=state,
        curve_patients=curve.CURVE_PATIENTS,
        importance_rows=min(importance.ROWS, len(result.choice)),
    )


def _own_estimates(result: Wd3qneResult) -> dict[str, Any]:
    clinicians, policy = result.returns[CLINICIANS], result.returns[POLICY]
    usual, learned = clinicians.survival, policy.survival
    columns = [vital.column for vital in result.vitals]
    return {
        "clinician_return": clinicians.value,
        "policy_return": policy.value,
        "return_gain": policy.gain,
        "own_value": policy.own_value,
        "clinician_survival": usual,
        "policy_survival": learned,
        "survival_gain": learned.value - usual.value if learned and usual else None,
        "curve": result.curve,
        "sextile_edges": dict(zip(columns, result.facts.edges, strict=True)),
        "commonest_action_share": np.bincount(result.choice).max() / len(result.choice),
        "share_deferred": result.defers.mean(),
        "share_limited": result.share_limited,
        "share_filled_in": dict(zip(columns, result.decided.filled_in, strict=True)),
        "return_by_epoch": {
            name: [value.value for value in each.doubly_robust]
            for name, each in result.learning.items()
        },
    }
