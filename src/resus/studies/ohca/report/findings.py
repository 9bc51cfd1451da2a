"""A result as a report's findings: what its templates are given, and `summary.json`."""

from typing import Any

import numpy as np
import polars as pl

from resus.clinical import scene_time
from resus.clinical.termination import FUTILE_SURVIVAL
from resus.evaluate import groups
from resus.evaluate.offpolicy import MINIMUMS
from resus.evaluate.small_counts import any_small
from resus.report.blocks import Findings
from resus.report.cells import Cell
from resus.report.policy.exhibits import overlap_shown
from resus.report.policy.findings import policy_findings
from resus.report.who import who
from resus.studies.ohca.comparison import OhcaComparison
from resus.studies.ohca.description import COMPARATOR
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.evaluation.rule_gains import OWN_MINIMUMS
from resus.studies.ohca.plan import SENSITIVE
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL, PROTOCOL
from resus.studies.ohca.recommended.leaving import LEAST_ADVANTAGE
from resus.studies.ohca.recommended.protocol import MOST_INPUTS, MOST_ROWS
from resus.studies.ohca.report import figures, first_page, patients, tables
from resus.studies.ohca.report.gains import gain_summary
from resus.studies.ohca.report.outlook import OutlookExhibits
from resus.studies.ohca.report.rules import RuleExhibits
from resus.studies.ohca.result import OhcaResult
from resus.studies.ohca.timeline import (
    CYCLE_MIN,
    HORIZON_MIN,
    LAST_MIN,
    RESUSCITATION_MIN,
    TERMINATED,
    timeline,
)

CONSTANTS = {
    "CYCLE_MIN": CYCLE_MIN,
    "FEWEST_EVENTS": FEWEST_EVENTS,
    "FUTILE_SURVIVAL": FUTILE_SURVIVAL,
    "HORIZON_MIN": HORIZON_MIN,
    "LAST_MIN": LAST_MIN,
    "LEAST_ADVANTAGE": LEAST_ADVANTAGE,
    "MINIMUMS": MINIMUMS,
    "MOST_INPUTS": MOST_INPUTS,
    "MOST_ROWS": MOST_ROWS,
    "OWN_MINIMUMS": OWN_MINIMUMS,
    "SENSITIVE": SENSITIVE,
}


def tell(result: OhcaResult) -> Findings:
    frame, min_count = result.evaluated, result.table.settings.report.min_count
    # The table and the summary share these cells, so that they hide them together.
    advised = {name: tables.share_advised(frame, each) for name, each in result.policies.items()}
    own = RuleExhibits(result)
    summary, context = _summary(result, advised, own.ahead), _counts(result)
    summary |= own.summary() if result.rules else {}
    if result.paper is None:
        summary["termination"] = result.termination.conclusions
    else:
        # Only this method needs JAX and the survival forest.
        from resus.studies.ohca.report.paper import findings as of_paper

        summary |= of_paper.summary(result.paper)
        context |= of_paper.context(result.paper)
    stated = [who(result.cohort.included)]
    long_scenes = who(frame, groups.holds(frame, RESUSCITATION_MIN > HORIZON_MIN))
    if not any_small(long_scenes, min_count=min_count):
        stated.append(long_scenes)
    protocol = first_page.of_the_protocol(result, own.ahead)
    return policy_findings(
        "resus.studies.ohca.report",
        "report.md",
        result,
        summary,
        stated,
        key_figures=first_page.key_figures([protocol], own.ahead),
        policy_name=tables.NAMES[FULL],
        protocol=protocol,
        paper=result.paper,
        own=own,
        ahead=own.ahead,
        advised=advised,
        long_scenes=int(long_scenes),
        tables=tables,
        figures=figures,
        patients=patients,
        scene_time=scene_time,
        **of_the_cohort(result),
        **context,
        **CONSTANTS,
    )


def of_the_cohort(result: OhcaResult | OhcaComparison) -> dict[str, Any]:
    frame = result.evaluated
    has_gap = pl.any_horizontal(pl.col(c.name for c in result.plan.predictors).is_null(), False)
    return {
        "evaluated": frame.height,
        "min_count": result.table.settings.report.min_count,
        "survivors": frame["survived"].sum(),
        "share_with_gaps": frame.select(has_gap.mean()).item(),
        "terminates": (timeline(frame).ending == TERMINATED).any(),
    }


def _counts(result: OhcaResult) -> dict[str, Any]:
    frame, windows, saved = result.evaluated, result.full.windows, result.full.saved
    is_near = np.abs(windows.stay_min - saved.stay_min) <= CYCLE_MIN
    no_ecpr = groups.holds(frame, ~tables.IN_ECPR_DISTRICT)
    asked = {condition.column for row in result.facts.protocol for condition in row.conditions}
    return {
        "modelled_survival": float(result.modelled_survival.mean()),
        "share_stable": float((is_near & (windows.must_leave == saved.must_leave)).mean()),
        "has_utstein_group": groups.holds(frame, COMPARATOR).any(),
        "sensitive_in_protocol": sorted(asked.intersection(SENSITIVE)),
        "early_without_ecpr": [
            tables.NAMES[name].lower()
            for name in tables.INDIVIDUAL
            if (result.policies[name].saved.leave_by_min[no_ecpr] <= scene_time.EARLY_MIN).any()
        ],
    }


def _summary(
    result: OhcaResult, advised: dict[str, Cell], ahead: OutlookExhibits
) -> dict[str, Any]:
    def about(name: str) -> dict[str, Any]:
        policy, costs = result.policies[name], result.change_in_costs[name]
        outlook = result.outlooks.get(name)
        return {
            **gain_summary(policy, costs),
            "change_a_year": result.arrests_a_year and ahead.changes(policy, costs),
            "overlap": overlap_shown(policy.overlap, result.table.settings.report.min_count),
            "share_advised": advised[name],
            **(ahead.summary(outlook) if outlook else {}),
        }

    closest = result.closest_fixed_time
    rows = [row.model_dump(exclude={"patients", "left_then"}) for row in result.facts.protocol]
    return {
        "patients_evaluated": result.evaluated.height,
        "arrests_a_year": result.arrests_a_year,
        **about(FULL),
        "usual_care": {
            "survival": result.usual_care,
            "survival_by_models": float(result.modelled_survival.mean()),
            "good_neuro": result.usual_recovery,
        },
        "protocol": {**about(PROTOCOL), "rows": rows},
        "best_fixed_time": {"leave_at_min": result.facts.best_fixed_min, **about(BEST_FIXED)},
        "gain_over_best_fixed_time": result.lead_over_best_fixed_time,
        "closest_fixed_time": closest
        and {
            "leave_at_min": closest.leave_at_min,
            "lead": closest.lead,
            "beaten": closest.is_beaten,
        },
        "gain_by_fixed_time": {minutes: each.gain for minutes, each in result.fixed_times.items()},
        "gain_by_other_estimators": result.other_estimates,
        "predictors": [column.name for column in result.plan.predictors],
        "deciding_predictors": [column.name for column in result.deciding],
    }
