"""A triage row from a chart: the latest fresh reading of each input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import fmean

from resus.columns import tbi
from resus.service.fhir.case import Case, Question, unreadable
from resus.service.fhir.codes import GCS_PARTS, OXYGEN_FLOW
from resus.service.fhir.readings import Reading, abnormality, ago, of_column
from resus.service.fhir.resources import has_ended
from resus.service.served import Row
from resus.tables.column import Column

FIO2 = next(column for column in tbi.BEDSIDE if column.name == "fio2")
HELPERS = (*GCS_PARTS, OXYGEN_FLOW, FIO2)
ROOM_AIR = {OXYGEN_FLOW.name: 0, FIO2.name: 21}
# What is not a vital sign, such as the complaint, holds for the visit.
VISIT = timedelta(hours=24)
# Two devices at one moment agree if they differ by less than this share of the usual range.
AGREEMENT = 0.1
BEST_GCS = 15


def case(question: Question) -> Case:
    at, fresh_min = question.at, question.settings.fresh_min
    fresh = timedelta(minutes=fresh_min)
    readings = [*question.readings, *_on_oxygen(question)]
    used, stale, unseen = [], [], []
    for column in question.inputs:
        is_vital = column.loinc or column.name == "on_oxygen"
        since = at - (fresh if is_vital else max(fresh, VISIT))
        latest = _latest(of_column(readings, column.name))
        if latest is None:
            unseen += [column] if question.chart.may_lack(since) else []
        elif latest.time >= since:
            used.append(latest)
        else:
            stale.append(f"{column.label}: too old, {ago(latest.time, at)}")

    row = question.who() | _complaint(question) | {r.column.name: r.cell for r in used if r.cell}
    refused = unreadable(used)
    if lowered := _lowered_gcs_parts(question, used):
        refused = refused or f"{lowered[0].column.label} is not normal, and has no GCS total"
        row |= _best_possible_gcs(lowered)
    has_vitals = any(one.column.loinc for one in used)
    if not refused and not has_vitals and any(column.loinc for column in question.inputs):
        # A risk from age alone would pass for that of a patient who was examined.
        refused = f"No vital sign in the last {fresh_min:g} min"
    notes = question.page_notes(at - fresh)
    return Case([row], refused, used, used, stale, notes, caution=_on_other_pages(unseen, row))


def _on_other_pages(unseen: Sequence[Column], row: Row) -> str:
    """A monitor's many readings can push the one that would alert off the newest page."""
    labels = [
        column.label
        for column in unseen
        if (column.loinc or column.name == "complaint")
        and row.keys().isdisjoint((column.name, column.alternative))
    ]
    return f"Not on the page that was sent: {', '.join(labels)}" if labels else ""


def _latest(readings: Sequence[Reading]) -> Reading | None:
    if not readings:
        return None
    time = max(one.time for one in readings)
    tied = [one for one in readings if one.time == time]
    references = tuple(name for one in tied for name in one.references)
    first = replace(tied[0], references=references)
    values = {one.value for one in tied}
    numbers = [value for value in values if not isinstance(value, str)]
    if len(values) == 1:
        return first
    if first.column.kind == "text":
        return replace(first, value="; ".join(sorted(map(str, values))))
    if len(numbers) == len(values) and max(numbers) - min(numbers) <= _leeway(first.column):
        return replace(first, value=round(fmean(numbers), 9))
    problem = next((one.problem for one in tied if one.problem), "readings at one time disagree")
    # The patient is not scored, but a rule can still alert on the worst of them.
    worst = max(tied, key=abnormality)
    return replace(worst, value=worst.value if numbers else "", problem=problem)


def _lowered_gcs_parts(question: Question, used: Sequence[Reading]) -> list[Reading]:
    """Parts that make no total can still show that the patient is not the alert one on record."""
    total = next(iter(of_column(used, "gcs")), None)
    is_read = any(column.name in ("gcs", "avpu") for column in question.inputs)
    if not is_read or (total is not None and total.value != BEST_GCS):
        return []
    since = total.time if total else question.at - timedelta(minutes=question.settings.fresh_min)
    parts = [one for one in question.readings if one.column in GCS_PARTS and one.time > since]
    latest = {one.column.name: one for one in parts}
    return [one for one in latest.values() if abnormality(one) != 0]


def _best_possible_gcs(lowered: Sequence[Reading]) -> Row:
    """So that a rule can alert, although the patient is not scored."""
    lost = sum(abnormality(one) for one in lowered if one.is_within(*one.column.possible))
    return {"gcs": f"{BEST_GCS - lost:g}"} if lost else {}


def _leeway(column: Column) -> float:
    return AGREEMENT * (column.typical[1] - column.typical[0]) if column.typical else 0


def _on_oxygen(question: Question) -> Iterator[Reading]:
    """Yes where either the flow or the concentration at that moment is above room air's, or
    where the text of a saturation says so."""
    supplies = [one for one in question.readings if one.column.name in ROOM_AIR]
    remarked = [one for one in question.readings if one.on_oxygen is not None]
    times = {
        one.time
        for one in supplies
        if not isinstance(one.value, str) and one.value > ROOM_AIR[one.column.name]
    } | {one.time for one in remarked if one.on_oxygen}
    for column in (column for column in question.inputs if column.name == "on_oxygen"):
        for one in sorted([*supplies, *remarked], key=lambda one: one.time):
            value = "" if one.problem else "yes" if one.time in times else "no"
            yield replace(one, column=column, value=value, as_charted="")


def _complaint(question: Question) -> dict[str, str]:
    """The Encounter's reasons, for want of an Observation, unless it is an earlier visit."""
    found = question.chart.encounter
    if found is None or has_ended(
        found.resource.period, f"{found.place}.period", question.at - VISIT
    ):
        return {}
    reasons = [reason.words[0] for reason in found.resource.reason_code if reason.words]
    return {"complaint": "; ".join(reasons[:10])} if reasons else {}
