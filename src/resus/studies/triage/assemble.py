"""From a risk to what `predict` writes: the risk, the alert and the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from resus.clinical.early_warning import MEWS, NEWS, NEWS2
from resus.model import graph
from resus.model.graph import Node
from resus.model.model import Model, Policy
from resus.studies.triage import vitals
from resus.studies.triage.cohort import refusals
from resus.studies.triage.inputs import Input, unknown
from resus.studies.triage.settings import Limits
from resus.studies.triage.training import RiskModel
from resus.tables.table import Table

CHARTS = (NEWS2, NEWS, MEWS)
# An input is named as a reason if it changes the odds by about a fifth or more.
WORTH_NAMING = 0.2


def assemble(table: Table, inputs: Sequence[Input], risk: RiskModel, logistic: RiskModel) -> Model:
    method = table.settings.method
    signs = vitals.danger_signs(Limits(**table.settings.limits).safe)
    danger = _names(signs, len(signs))
    texts = {"Dangerous: ": danger}
    if risk.effects:
        texts |= {
            "Raises the risk: ": _names({k: v - WORTH_NAMING for k, v in risk.effects.items()}, 3),
            "Lowers the risk: ": _names({k: -WORTH_NAMING - v for k, v in risk.effects.items()}, 2),
            "Not recorded: ": _names({one.label: unknown([one]) for one in inputs}, len(inputs)),
        }
        sizes = graph.join([effect * effect for effect in risk.effects.values()])
        texts[""] = _names({"No input stands out": graph.apply("max", sizes) <= WORTH_NAMING**2}, 1)
    explanation = graph.apply("sentences", *texts.values(), leads=list(texts))
    policy = Policy({}, refusals(inputs, method), explanation, types={"alert": "yes_no"})
    parts = {
        "danger": danger,
        "has_danger_sign": graph.apply("max", graph.join(list(signs.values()))),
        "logistic": graph.apply("sigmoid", logistic.log_odds),
        **{chart.name: vitals.early_warning(chart) for chart in CHARTS},
    }
    model = Model(
        study="triage",
        method=method,
        columns=table.columns,
        settings=table.settings.model_dump(mode="json"),
        simulated=table.simulated,
        policies={"full": policy},
        parts=parts,
        facts={"logistic_threshold": logistic.threshold, "danger_signs": list(signs)},
    )
    return with_risk(model, risk.log_odds, risk.threshold)


def with_risk(model: Model, log_odds: Node, threshold: float) -> Model:
    risk = graph.apply("sigmoid", log_odds)
    alert = risk >= threshold
    if model.method == "recommended":
        alert |= model.parts["has_danger_sign"]
    return replace(
        model,
        policies={"full": replace(model.policies["full"], advice={"risk": risk, "alert": alert})},
        parts={**model.parts, "log_odds": log_odds},
        facts={**model.facts, "threshold": threshold},
    )


def _names(scores: Mapping[str, Node], most: int) -> Node:
    joined = graph.join(list(scores.values()))
    return graph.apply("name_highest", joined, labels=list(scores), count=most)
