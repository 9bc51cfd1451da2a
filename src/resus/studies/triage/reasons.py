"""The words of `reason`, as graphs."""

from collections.abc import Mapping, Sequence

from resus.model import graph
from resus.model.graph import Node
from resus.model.reason_words import DANGEROUS, EXTREME, NOT_RECOGNISED, TIME_CRITICAL
from resus.studies.triage.extremes import LEAST_RISK
from resus.studies.triage.inputs import Input, unknown
from resus.studies.triage.rules import HIGH_NEWS2, Rules
from resus.studies.triage.training import RiskModel

# An input is named as a reason if it changes the odds by about a fifth or more.
WORTH_NAMING = 0.2
STRANGE_COMPLAINT = f"Complaint {NOT_RECOGNISED} in full, so a threat to life is not ruled out"
NO_VITAL_SIGNS = f"No vital signs were recorded, so any danger in them is {NOT_RECOGNISED}"
CONTRADICTION = f"Readings disagree, so a danger in them is {NOT_RECOGNISED}: "

# A sentence's lead, and the text that follows it. It is left out where that is empty.
Sentence = tuple[str, Node]


def when_scored(rules: Rules, risk: RiskModel, inputs: Sequence[Input]) -> Node:
    extreme = f"Too extreme for the model, so the risk is at least {LEAST_RISK:.0%}: "
    lists = [
        (f"{DANGEROUS}: ", rules.danger_signs),
        (extreme, rules.extremes),
        *_other_rules(rules),
    ]
    sentences = [(lead, names(listed)) for lead, listed in lists]
    if risk.effects:
        effects = risk.effects.items()
        sizes = graph.join([effect * effect for _, effect in effects])
        by_rule = graph.any_of(holds for _, listed in lists for holds in listed.values()) > 0
        is_plain = (graph.apply("max", sizes) <= WORTH_NAMING**2) & ~by_rule
        # A complaint that alerts, or is not understood, is never offered as reassurance.
        is_calm = ~graph.any_of([*rules.presentations.values(), rules.has_strange_complaint])
        complaint = {one.label for one in inputs if one.name == "complaint"}
        lowering = {k: v * is_calm if k in complaint else v for k, v in effects}
        sentences += [
            ("Raises the risk: ", names({k: v - WORTH_NAMING for k, v in effects}, 3)),
            ("Lowers the risk: ", names({k: -WORTH_NAMING - v for k, v in lowering.items()}, 2)),
            ("Not recorded: ", names(_unrecorded(inputs))),
            ("", names({"No input stands out": is_plain})),
        ]
    return _in_order(sentences)


def when_refused(rules: Rules, needed: Sequence[Input], may_apply: Node) -> Node:
    """A patient who is not scored may still be in plain danger."""
    has_no_sign = ~graph.any_of(rules.danger_signs.values())
    lists = [
        (f"{DANGEROUS} in an adult: ", rules.danger_signs),
        (f"{EXTREME} in an adult: ", {k: v & has_no_sign for k, v in rules.extremes.items()}),
        *_other_rules(rules),
        ("Not recorded: ", _unrecorded(needed)),
    ]
    return _in_order(
        [
            (lead, names({words: holds & may_apply for words, holds in listed.items()}))
            for lead, listed in lists
            if listed
        ]
    )


def names(scores: Mapping[str, Node], most: int | None = None) -> Node:
    """Text: the words of those that are above 0, highest first."""
    joined = graph.join(list(scores.values()))
    return graph.apply("name_highest", joined, labels=list(scores), count=most or len(scores))


def _other_rules(rules: Rules) -> list[tuple[str, Mapping[str, Node]]]:
    return [
        (f"{TIME_CRITICAL} presentation: ", rules.presentations),
        ("", {HIGH_NEWS2: rules.has_high_news2}),
        (CONTRADICTION, rules.contradictions),
        ("", {STRANGE_COMPLAINT: rules.has_strange_complaint}),
        ("", {NO_VITAL_SIGNS: rules.has_no_vital_signs}),
    ]


def _unrecorded(inputs: Sequence[Input]) -> dict[str, Node]:
    return {one.label: unknown([one]) for one in inputs}


def _in_order(sentences: Sequence[Sentence]) -> Node:
    leads, texts = zip(*sentences, strict=True)
    return graph.apply("sentences", *texts, leads=list(leads))
