"""A user's own rule as a saved model, so that it gets a card, a page and `predict`."""

import numpy as np

from resus.model import graph
from resus.model.facts.ohca import OhcaFacts, SavedCondition, SavedRow, SceneLimits
from resus.model.model import Model, Policy, Refusal
from resus.studies.ohca import assemble
from resus.studies.ohca.evaluation.costs import SceneCosts
from resus.studies.ohca.evaluation.rule_gains import RuleEstimate
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.rules import beyond_default_limits
from resus.studies.ohca.scope import OUT_OF_SCOPE
from resus.studies.ohca.settings import Limits
from resus.studies.ohca.timeline import CYCLE_MIN
from resus.studies.ohca.windows import THEN
from resus.studies.user_rules import EVERYONE_ELSE
from resus.tables.table import Table


def model_of_rule(table: Table, found: RuleEstimate, usual_costs: SceneCosts) -> Model:
    """Its advice also has `stay_min`, since a window's crew may leave before `leave_at_min`."""
    rule, estimate = found.rule, found.policy
    last_min = rule.by_row(lambda row: max(row.times_min, default=None))
    policy = Policy(
        advice={
            assemble.ADVICE: last_min,
            "then": rule.by_row(lambda row: row.leave_by_min is not None),
            "stay_min": rule.by_row(lambda row: row.stay_min or 0),
        },
        refusals=(
            *OUT_OF_SCOPE,
            Refusal("usual_care", assemble.LEFT_TO_CREW, graph.is_unknown(last_min)),
        ),
        explanation=assemble.row_in_words(rule.row, rule.words),
        verdict=estimate.verdict,
        types={assemble.ADVICE: "whole", "stay_min": "whole"},
        levels={"then": THEN},
    )
    policies = dict.fromkeys((FULL, PROTOCOL), policy)
    effects = assemble.saved_effects(estimate, found.change_in_costs, usual_costs)
    among_them = None if found.contrast.advised.all() else found.gain_among_them
    facts = OhcaFacts(
        protocol=assemble.without_small_counts(_rows(found), table),
        gains=dict.fromkeys(policies, assemble.saved_change(estimate.gain)),
        protocol_effects=effects.model_copy(
            update={"gain_among_them": assemble.saved_change(among_them)}
        ),
        limits=SceneLimits(**Limits(**table.settings.limits).model_dump()),
        cycle_min=CYCLE_MIN,
        best_fixed_min=None,
    )
    return Model.of("ohca", table, policies, facts=facts)


def _rows(found: RuleEstimate) -> tuple[SavedRow, ...]:
    saved, rule = [], found.rule
    sizes = [int(row.members.sum()) for row in found.rows]
    others = len(found.passed_over) - sum(sizes)
    for words, row, estimate in zip(rule.words, rule.rows, found.rows, strict=True):
        action, last_min = row.action, max(row.action.times_min, default=None)
        left_then = found.contrast.course.left_at_about(np.nan if last_min is None else last_min)
        may_leave_sooner = action.leave_by_min is not None and action.stay_min != last_min
        conditions = [
            SavedCondition(column=c.column.name, test="is yes", value=c.is_yes, words=c.words)
            for c in row.conditions
        ]
        saved.append(
            SavedRow(
                words=words,
                conditions=tuple(conditions),
                leave_at_min=last_min,
                then=None if last_min is None else THEN[action.leave_by_min is not None],
                patients=int(estimate.members.sum()),
                left_then=int(left_then[estimate.members].sum()),
                may_leave_from_min=(action.stay_min or 0) if may_leave_sooner else None,
                beyond_limits=beyond_default_limits(row),
            )
        )
    if rule.rows[-1].conditions:
        saved.append(
            SavedRow(
                words=EVERYONE_ELSE, conditions=(), leave_at_min=None, then=None,
                patients=others, left_then=0,
            )
        )  # fmt: skip
    return tuple(saved)
