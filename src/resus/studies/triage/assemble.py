"""From a risk to what `predict` writes: the risk, its basis, the alert and the reasons."""

from dataclasses import replace

import numpy as np
import polars as pl

from resus.columns.common import ADULT_YEARS
from resus.model import graph, text
from resus.model.facts.triage import OperatingPoint, TriageFacts
from resus.model.graph import Node
from resus.model.model import ALERT_DESPITE_REFUSAL, DESPITE_REFUSAL, Model, Policy
from resus.studies.triage import case_mix, reasons, vitals, workload
from resus.studies.triage.cohort import OUTCOME, refusals
from resus.studies.triage.extremes import ARREST, LEAST_RISK
from resus.studies.triage.inputs import inputs_of, whole_texts
from resus.studies.triage.rules import ALERTS, UNASSESSED, Rules, alerts_of
from resus.studies.triage.settings import Limits
from resus.studies.triage.training import RiskModel, Sample
from resus.tables.table import Table


def assemble(
    table: Table, training: pl.DataFrame, some: Sample, risk: RiskModel, logistic: RiskModel
) -> Model:
    """`some` is the sample of `training` that was learned from, which is all of it unless large."""
    method, inputs = table.settings.method, inputs_of(table)
    rules = Rules.of(Limits(**table.settings.limits), inputs, training)
    explanation = reasons.when_scored(rules, risk, inputs)
    policy = Policy({}, refusals(inputs, method), explanation, types={"alert": "yes_no"})
    of_rules, may_apply = rules.parts(), _may_be_a_living_adult()
    needed = inputs if method == "paper" else ()
    parts = {
        **of_rules,
        "danger": reasons.names(rules.danger_signs),
        DESPITE_REFUSAL: reasons.when_refused(rules, needed, may_apply),
        ALERT_DESPITE_REFUSAL: graph.any_of(of_rules[part] for part in ALERTS) & may_apply,
        "logistic": graph.apply("sigmoid", logistic.log_odds),
        **{score.name: vitals.early_warning(score) for score in vitals.SCORES},
    }
    model = Model.of("triage", table, policies={"full": policy}, parts=parts)
    aim, target = workload.aim_of(Limits(**table.settings.limits))
    points = _operating_points(risk, target, model)
    choice = workload.choose(points, aim, target)
    assert choice.point
    # Logistic regression has no rules, and gets the same aim.
    of_logistic = workload.choose(_operating_points(logistic, target), aim, target).point
    assert of_logistic
    model = with_risk(model, risk.log_odds, choice.point.threshold)
    described = [column for column in model.inputs() if column.name in table.present]
    sampled = some.frame.height if some.frame.height < training.height else None
    common = [whole for whole in whole_texts(some.frame, "complaint") if whole != text.EMPTY]
    facts = TriageFacts(
        threshold=choice.point.threshold,
        threshold_choice=choice,
        operating_points=points,
        logistic_threshold=of_logistic.threshold,
        danger_signs=tuple(rules.danger_signs),
        extremes=tuple(rules.extremes),
        presentations=tuple(rules.presentations),
        inputs=tuple(one.label for one in inputs),
        case_mix=case_mix.describe(training, described, table.settings.report.min_count),
        case_mix_columns=tuple(column.name for column in described),
        event_rate=training[OUTCOME].to_numpy().mean(),
        common_complaints=tuple(common),
        how_trained=risk.how_trained.model_copy(update={"sampled_visits": sampled}),
    )
    return replace(model, facts=facts)


def _operating_points(
    risk: RiskModel, target: float, ruled_by: Model | None = None
) -> tuple[OperatingPoint, ...]:
    frame, weight = risk.held_out.frame, risk.held_out.weight
    by_rule = unassessed = np.zeros(frame.height, np.bool_)
    if ruled_by:
        by_rule = workload.alerted_by_rule(ruled_by, frame)
        unassessed = workload.unassessed(ruled_by, frame)
    own, held_out = (
        workload.own_risk(risk.log_odds, frame),
        (risk.held_out_risk, frame[OUTCOME].to_numpy()),
    )
    return workload.operating_points(own, by_rule, weight, target, held_out, unassessed)


def with_risk(model: Model, log_odds: Node, threshold: float) -> Model:
    estimate, floor = graph.apply("sigmoid", log_odds), least_risk(model)
    # An alert for age alone would come before every old patient's first reading, and be ignored.
    by_risk = (estimate >= threshold) & ~model.parts.get(UNASSESSED, graph.constant(0))
    advice = {
        "risk": graph.apply("maximum", estimate, floor),
        "alert": graph.any_of([by_risk, *alerts_of(model).values()]),
        "basis": estimate < floor,
    }
    policy = replace(model.policies["full"], advice=advice, levels={"basis": ("model", "rule")})
    return replace(
        model,
        policies={"full": policy},
        parts={**model.parts, "log_odds": log_odds},
        facts=model.facts.model_copy(update={"threshold": threshold}),
    )


def least_risk(model: Model) -> Node:
    """0, but for a patient with an extreme value. A model of format 1 has no such rule."""
    return LEAST_RISK * model.parts.get("is_extreme", graph.constant(0))


def _may_be_a_living_adult() -> Node:
    """A pulse, a pressure or a breath outranks a mark of death, which may be a recording error."""
    shows_life = graph.any_of(graph.number(name) > 0 for name in ARREST)
    is_dead = (graph.number("dead_on_arrival") > 0) & ~shows_life
    return ~((graph.number("age") < ADULT_YEARS) | is_dead)
