"""From a risk to what `predict` writes: the risk, the alert and the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from resus.clinical.early_warning import MEWS, NEWS, NEWS2
from resus.columns.common import ADULT_YEARS
from resus.model import graph
from resus.model.graph import Node
from resus.model.model import DESPITE_REFUSAL, Model, Policy
from resus.studies.triage import vitals
from resus.studies.triage.cohort import refusals
from resus.studies.triage.extremes import LEAST_RISK, extremes
from resus.studies.triage.inputs import Input, unknown
from resus.studies.triage.settings import Limits
from resus.studies.triage.training import RiskModel
from resus.tables.table import Table

CHARTS = (NEWS2, NEWS, MEWS)
# An input is named as a reason if it changes the odds by about a fifth or more.
WORTH_NAMING = 0.2


def assemble(
    table: Table,
    inputs: Sequence[Input],
    training: pl.DataFrame,
    risk: RiskModel,
    logistic: RiskModel,
) -> Model:
    method, safe = table.settings.method, Limits(**table.settings.limits).safe
    signs, beyond = vitals.danger_signs(safe), extremes(training, inputs, safe)
    danger, is_extreme = _names(signs, len(signs)), graph.any_of(beyond.values())
    texts = {
        "Dangerous: ": danger,
        f"Too extreme for the model, so the risk is at least {LEAST_RISK:.0%}: ": _names(
            beyond, len(beyond)
        ),
    }
    if risk.effects:
        texts |= {
            "Raises the risk: ": _names({k: v - WORTH_NAMING for k, v in risk.effects.items()}, 3),
            "Lowers the risk: ": _names({k: -WORTH_NAMING - v for k, v in risk.effects.items()}, 2),
            "Not recorded: ": _names({one.label: unknown([one]) for one in inputs}, len(inputs)),
        }
        sizes = graph.join([effect * effect for effect in risk.effects.values()])
        is_plain = (graph.apply("max", sizes) <= WORTH_NAMING**2) & ~is_extreme
        texts[""] = _names({"No input stands out": is_plain}, 1)
    explanation = graph.apply("sentences", *texts.values(), leads=list(texts))
    policy = Policy({}, refusals(inputs, method), explanation, types={"alert": "yes_no"})
    parts = {
        "danger": danger,
        DESPITE_REFUSAL: _despite_refusal(signs, inputs if method == "paper" else ()),
        "has_danger_sign": graph.any_of(signs.values()),
        "is_extreme": is_extreme,
        "logistic": graph.apply("sigmoid", logistic.log_odds),
        **{chart.name: vitals.early_warning(chart) for chart in CHARTS},
    }
    model = Model.of(
        "triage",
        table,
        policies={"full": policy},
        parts=parts,
        facts={"logistic_threshold": logistic.threshold, "danger_signs": list(signs)},
    )
    return with_risk(model, risk.log_odds, risk.threshold)


def with_risk(model: Model, log_odds: Node, threshold: float) -> Model:
    risk = graph.apply("maximum", graph.apply("sigmoid", log_odds), least_risk(model))
    alert = (risk >= threshold) | (least_risk(model) > 0)
    if model.method == "recommended":
        alert |= model.parts["has_danger_sign"]
    return replace(
        model,
        policies={"full": replace(model.policies["full"], advice={"risk": risk, "alert": alert})},
        parts={**model.parts, "log_odds": log_odds},
        facts={**model.facts, "threshold": threshold},
    )


def least_risk(model: Model) -> Node:
    """0, but for a patient with an extreme value. A model of format 1 has no such rule."""
    return LEAST_RISK * model.parts.get("is_extreme", graph.constant(0))


def _despite_refusal(signs: Mapping[str, Node], needed: Sequence[Input]) -> Node:
    """A patient who is not scored for want of a value may still be in plain danger."""
    may_apply = ~((graph.number("age") < ADULT_YEARS) | (graph.number("dead_on_arrival") > 0))
    lists = {
        "Dangerous in an adult: ": signs,
        "Not recorded: ": {one.label: unknown([one]) for one in needed},
    }
    texts = {
        lead: _names({words: holds & may_apply for words, holds in listed.items()}, len(listed))
        for lead, listed in lists.items()
        if listed
    }
    return graph.apply("sentences", *texts.values(), leads=list(texts))


def _names(scores: Mapping[str, Node], most: int) -> Node:
    joined = graph.join(list(scores.values()))
    return graph.apply("name_highest", joined, labels=list(scores), count=most)
