"""An assessment in words, the same on a card and in a RiskAssessment."""

import re
from typing import Literal

from resus.clinical.tbi_limits import BANDS, band_in_words
from resus.model.reason_words import NOT_RECOGNISED, OF_A_RULE
from resus.service.fhir.assess import Assessment
from resus.service.fhir.readings import Reading
from resus.service.served import Prediction

Urgency = Literal["info", "warning", "critical"]
_DESPITE_DANGER = {
    "ok": "The model does not alert",
    "usual_care": "No advice",
    "not_scored": "Not scored",
}


def headline(assessment: Assessment) -> tuple[str, Urgency]:
    answer = assessment.prediction
    danger = _danger(assessment)
    if danger and answer["status"] == "ok" and "risk" not in answer:
        return f"DANGEROUS: {danger}. {_bands(assessment)[0]}", "critical"
    if danger:
        model = _DESPITE_DANGER[answer["status"]]
        return f"DANGEROUS in an adult: {danger}. {model}", "critical"
    if answer["status"] == "not_scored" and answer.get("alert"):
        # A card's summary is cut short, so the danger goes before the cause of the refusal.
        reason = sorted(_sentences(answer["reason"]), key=lambda one: not one.startswith(OF_A_RULE))
        return f"ALERT, not scored. {'. '.join(reason)}", "critical"
    if answer["status"] == "not_scored":
        return f"Not scored, assess the patient yourself. {answer['reason']}", "warning"
    if answer["status"] == "usual_care":
        return f"No advice, give usual care. {answer['reason']}", "info"
    return _triage(assessment) if "risk" in answer else _bands(assessment)


def details(assessment: Assessment) -> list[str]:
    """Paragraphs of Markdown."""
    case, served = assessment.case, assessment.served
    latest = [*case.shown, *(one for one in case.dangerous if one not in case.shown)]
    lists = {
        "Latest readings": [one.in_words(assessment.at) for one in latest],
        "Left out": case.left_out,
    }
    lacking = {
        "Missing": [c.label for c in assessment.missing if c.role != "eligibility"],
        "Not ruled out": [c.label for c in assessment.missing if c.role == "eligibility" and c.own],
    }
    reason, danger = assessment.prediction["reason"], _danger(assessment)
    if case.window and assessment.prediction["status"] == "ok":
        reason = f"In the last finished window: {reason}"
    paragraphs = [
        f"**{served.use}**",
        _inert(danger and f"Dangerous in an adult: {danger}."),
        _inert(reason or ""),
        _inert(case.caution and f"{case.caution}."),
        *map(_inert, case.notes),
        *(
            f"{title}:\n\n" + "\n".join(f"- {_inert(line)}" for line in lines)
            for title, lines in lists.items()
            if lines
        ),
        *(_inert(f"{title}: {', '.join(labels)}.") for title, labels in lacking.items() if labels),
        f"resus {served.model.study}, {served.model.method} method, model {served.identity}.",
    ]
    return list(filter(None, paragraphs))


def is_floor(answer: Prediction) -> bool:
    """A model of an earlier release has no `basis`, but only its floor is exactly a half."""
    return bool(answer["basis"] == "rule" if "basis" in answer else answer["risk"] == 0.5)


def _danger(assessment: Assessment) -> str:
    """A band that a user's own rule sets, as for cooling, makes what lies inside it intended."""
    answer = assessment.prediction
    bands = {name: (answer.get(low), answer.get(high)) for name, (low, high) in BANDS.items()}
    signs = [
        f"{one.column.label.lower()} {_as_a_chart_shows(one)}"
        for one in assessment.case.dangerous
        for low, high in [bands.get(one.column.name, (None, None))]
        if low is None or high is None or not one.is_within(low, high)
    ]
    return assessment.danger or _abbreviated(", ".join(signs))


def _as_a_chart_shows(one: Reading) -> str:
    if one.number is None:
        return one.amount
    step, unit = one.column.precision, one.column.printed_unit
    return f"{one.as_charted or format(round(one.number / step) * step, 'g')} {unit}"


def _abbreviated(words: str) -> str:
    return re.sub("[Mm]ean arterial pressure", "MAP", words)


def _sentences(reason: str | None) -> list[str]:
    return re.split(r"\. (?=[A-Z])", (reason or "").removesuffix("."))


def _percent(risk: float) -> str:
    """Never 0% or 100%, which would claim certainty."""
    if not 0.001 <= risk <= 0.999:
        return "under 0.1%" if risk < 0.5 else "over 99.9%"
    return f"{risk:.1%}"


def _triage(assessment: Assessment) -> tuple[str, Urgency]:
    answer = assessment.prediction
    lacking = [column.label for column in assessment.missing if column.loinc]
    size = f"at least {answer['risk']:.0%}" if is_floor(answer) else _percent(answer["risk"])
    risk = f"risk of critical care {size}"
    if answer["alert"]:
        return f"ALERT, {risk}. {answer['reason'] or ''}".strip(), "critical"
    doubts = [words for words in _sentences(answer["reason"]) if NOT_RECOGNISED in words]
    if doubts := list(filter(None, [*doubts, assessment.case.caution])):
        return f"Cannot tell, assess the patient yourself. {'. '.join(doubts)}", "warning"
    if lacking:
        return f"Incomplete, {risk} without {', '.join(sorted(lacking))}", "info"
    return f"No alert, {risk}", "info"


def _bands(assessment: Assessment) -> tuple[str, Urgency]:
    answer = assessment.prediction
    bands = {name: (answer[low], answer[high]) for name, (low, high) in BANDS.items()}
    outside = [
        f"{one.column.label} is {'below' if is_below else 'above'} it."
        for one in assessment.case.shown
        if one.column.name in bands and not isinstance(one.value, str)
        for low, high in [bands[one.column.name]]
        if (is_below := low is not None and one.value < low)
        or (high is not None and one.value > high)
    ]
    temp_c, mmhg = band_in_words(*bands["temp_c"], "°C"), band_in_words(*bands["map_mmhg"], "mmHg")
    advice = f"Brain injury band: {temp_c}, MAP {mmhg}."
    caution = assessment.case.caution
    concerns = [*sorted(outside), *([f"{caution}."] if caution else [])]
    return _abbreviated(" ".join([advice, *concerns])), "warning" if concerns else "info"


def _inert(text: str) -> str:
    """A complaint may hold anything, and must not become a link, a picture or a tag."""
    return re.sub(r"[\\`*_\[\]<>&~|@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
