"""From learned advice and its evaluation to the saved model, and back to its policies."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl

from resus.evaluate.estimate import Estimate
from resus.evaluate.small_counts import any_small
from resus.model import graph
from resus.model.compute import compute
from resus.model.facts import SavedChange
from resus.model.facts.ohca import (
    OhcaFacts,
    ProtocolEffects,
    SavedCondition,
    SavedRow,
    SceneLimits,
)
from resus.model.graph import Node
from resus.model.model import Model, Policy, Refusal
from resus.studies.ohca.evaluation.costs import SceneCosts, change_in_costs, usual_costs
from resus.studies.ohca.evaluation.gains import PolicyEstimate, ScoredCohort
from resus.studies.ohca.recommended.advice import (
    BEST_FIXED,
    FULL,
    PROTOCOL,
    LearnedAdvice,
    for_everyone,
    unless,
)
from resus.studies.ohca.recommended.protocol import Protocol
from resus.studies.ohca.scope import OUT_OF_SCOPE
from resus.studies.ohca.settings import Limits
from resus.studies.ohca.timeline import CYCLE_MIN, timeline
from resus.studies.ohca.windows import THEN, window
from resus.tables.table import Table

ADVICE = "leave_at_min"
LEFT_TO_CREW = "The protocol leaves the time to the crew for this patient"


def assemble(
    table: Table,
    learned_from: pl.DataFrame,
    advice: LearnedAdvice,
    evaluation: ScoredCohort,
    estimates: Mapping[str, PolicyEstimate],
) -> Model:
    protocol = advice.protocol
    no_time = Refusal("usual_care", LEFT_TO_CREW, graph.is_unknown(protocol.leave_at_min))
    types: dict[str, Literal["yes_no", "whole"]] = {ADVICE: "whole"}
    policies = {
        FULL: Policy(
            advice={ADVICE: advice.leave_at_min, "then": advice.must_leave},
            refusals=(*OUT_OF_SCOPE, *advice.abstentions),
            explanation=advice.explanation,
            verdict=estimates[FULL].verdict,
            types=types,
            levels={"then": THEN},
        ),
        PROTOCOL: Policy(
            advice={ADVICE: protocol.leave_at_min, "then": protocol.must_leave},
            refusals=(*OUT_OF_SCOPE, no_time),
            explanation=row_in_words(protocol.row, protocol.words),
            verdict=estimates[PROTOCOL].verdict,
            types=types,
            levels={"then": THEN},
        ),
    }
    limits = Limits(**table.settings.limits)
    costs = change_in_costs(evaluation.under(estimates[PROTOCOL].saved))
    facts = OhcaFacts(
        protocol=without_small_counts(_rows(protocol, learned_from), table),
        gains={name: saved_change(estimates[name].gain) for name in policies},
        protocol_effects=saved_effects(estimates[PROTOCOL], costs, usual_costs(evaluation)),
        limits=SceneLimits(**limits.model_dump()),
        no_ecpr_min=limits.no_ecpr_min,
        no_ecpr_any_rhythm=True,
        cycle_min=CYCLE_MIN,
        best_fixed_min=advice.best_fixed_min,
    )
    return Model.of("ohca", table, policies, parts={"protocol_row": protocol.row}, facts=facts)


def saved_policies(model: Model) -> dict[str, Node]:
    """As `LearnedAdvice.policies` gave them."""
    # A model of format 1 or 2 always says to leave.
    always = graph.constant(1)
    policies = {
        name: unless(p.refusals, window(p.advice[ADVICE], p.advice.get("then", always)))
        for name, p in model.policies.items()
    }
    return policies | {BEST_FIXED: for_everyone(OhcaFacts.of(model.facts).best_fixed_min)}


def row_in_words(row: Node, words: Sequence[str]) -> Node:
    labels = [f"Row {number}. {whom}" for number, whom in enumerate(words, start=1)]
    is_row = row.equals(np.arange(len(labels)) * 1.0)
    return graph.apply("name_highest", is_row, labels=labels, count=1)


def saved_effects(
    policy: PolicyEstimate, change: SceneCosts | None, usual: SceneCosts
) -> ProtocolEffects:
    return ProtocolEffects(
        patients=len(usual.transports.scores),
        shortfall=policy.shortfall,
        recovery_gain=saved_change(policy.recovery_gain),
        change_in_transports=saved_change(change.transports if change else None),
        usual_transports=usual.transports.value,
    )


def saved_change(change: Estimate | None) -> SavedChange | None:
    return None if change is None else SavedChange(**change.as_dict())


def without_small_counts(rows: Sequence[SavedRow], table: Table) -> tuple[SavedRow, ...]:
    """A model is sent to other services, so it hides what its report does."""
    min_count = table.settings.report.min_count
    if any_small(*(row.patients or 0 for row in rows), min_count=min_count):
        rows = [row.model_copy(update={"patients": None}) for row in rows]
    return tuple(
        row.model_copy(update={"left_then": None})
        if any_small(row.left_then or 0, min_count=min_count)
        else row
        for row in rows
    )


def _rows(protocol: Protocol, frame: pl.DataFrame) -> tuple[SavedRow, ...]:
    position, course = compute(protocol.row, frame)[:, 0], timeline(frame)
    left_then = course.left_at_about(compute(protocol.leave_at_min, frame)[:, 0])
    return tuple(
        SavedRow(
            words=protocol.words[number],
            conditions=tuple(
                SavedCondition(column=c.column, test=c.test, value=c.value, words=c.words)
                for c in row.conditions
            ),
            leave_at_min=row.leave_at_min,
            then=None if row.leave_at_min is None else THEN[row.must_leave],
            patients=int((position == number).sum()),
            left_then=int(left_then[position == number].sum()),
        )
        for number, row in enumerate(protocol.rows)
    )
