"""What alerts whatever the risk, and what warns that the lack of an alert means little."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from resus.clinical.early_warning import NEWS2
from resus.model import graph, reason_words
from resus.model.graph import Node
from resus.model.model import ALERT_DESPITE_REFUSAL, Model
from resus.studies.triage import presentations, vitals
from resus.studies.triage.extremes import extremes
from resus.studies.triage.inputs import Input, unknown
from resus.studies.triage.settings import Limits

HIGH_NEWS2 = f"{reason_words.NEWS2} of {NEWS2.trigger} or more"
# Each rule's name, by the part of a model that computes it.
ALERTS = {
    "is_extreme": "an extreme value",
    "has_danger_sign": "a dangerous sign",
    "has_high_news2": HIGH_NEWS2,
    "is_time_critical": "a time-critical presentation",
}
CAUTIONS = {
    "has_strange_complaint": "complaint not recognised",
    "has_no_vital_signs": "no vital signs",
}
# The part, if a model has it, that keeps the risk from alerting.
UNASSESSED = "is_unassessed"
# These are known before anyone has assessed the patient.
_BACKGROUND = ("age", "sex")


@dataclass(frozen=True)
class Rules:
    # Each by its words, and whether the patient has it.
    danger_signs: Mapping[str, Node]
    extremes: Mapping[str, Node]
    presentations: Mapping[str, Node]
    contradictions: Mapping[str, Node]
    has_high_news2: Node
    has_strange_complaint: Node
    has_no_vital_signs: Node
    is_unassessed: Node

    @classmethod
    def of(cls, limits: Limits, inputs: Sequence[Input], training: pl.DataFrame) -> "Rules":
        lowest_news2 = vitals.early_warning(NEWS2).take(0)
        return cls(
            danger_signs=vitals.danger_signs(limits.safe),
            extremes=extremes(training, inputs, limits.safe),
            presentations=presentations.time_critical(limits),
            contradictions=vitals.contradictions([one.name for one in inputs]),
            has_high_news2=lowest_news2 >= NEWS2.trigger,
            has_strange_complaint=presentations.not_recognised(limits, inputs, training) > 0,
            has_no_vital_signs=vitals.none_recorded(limits.safe),
            is_unassessed=_has_only_background(inputs) & vitals.none_recorded(limits.safe),
        )

    def parts(self) -> dict[str, Node]:
        """The first three have a column for each of the words in the fact of the same name."""
        return {
            "danger_signs": graph.join(list(self.danger_signs.values())),
            "extremes": graph.join(list(self.extremes.values())),
            "presentations": graph.join(list(self.presentations.values())),
            "is_extreme": graph.any_of(self.extremes.values()),
            "has_danger_sign": graph.any_of(self.danger_signs.values()),
            "has_high_news2": self.has_high_news2,
            "is_time_critical": graph.any_of(self.presentations.values()) > 0,
            "has_strange_complaint": self.has_strange_complaint,
            "has_no_vital_signs": self.has_no_vital_signs,
            UNASSESSED: self.is_unassessed,
        }


def _has_only_background(inputs: Sequence[Input]) -> Node:
    findings = [one for one in inputs if one.name not in _BACKGROUND]
    return ~graph.any_of([~unknown(findings)]) if findings else graph.constant(0)


def alerts_of(model: Model) -> dict[str, Node]:
    """The rules by which this model alerts, by name. A model of format 1 or 2 has fewer."""
    parts = dict(model.parts)
    if model.method == "paper" and ALERT_DESPITE_REFUSAL not in parts:
        del parts["has_danger_sign"]
    return {name: parts[part] for part, name in ALERTS.items() if part in parts}


def cautions_of(model: Model) -> dict[str, Node]:
    return {name: model.parts[part] for part, name in CAUTIONS.items() if part in model.parts}
