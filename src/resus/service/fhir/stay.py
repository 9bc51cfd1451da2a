"""Brain-injury rows from a chart: every finished window since ICU entry, built as on import."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from resus.clinical.tbi_limits import BANDS, OTHER_SAFE_RANGES, SAFE_RANGES, SEVERE_GCS
from resus.columns import tbi, triage
from resus.service.fhir.case import Case, Question, unreadable
from resus.service.fhir.codes import DIASTOLIC, GCS_PARTS, MEAN, SYSTOLIC
from resus.service.fhir.readings import (
    TOGETHER,
    UNOBTAINABLE,
    Reading,
    abnormality,
    around,
    of_column,
)
from resus.service.fhir.resources import has_ended, instant
from resus.service.served import Row
from resus.sources.icu import readings as icu
from resus.sources.icu import windows

# Read only to work out a column of the study.
_PARTS = (*GCS_PARTS, *(c for c in triage.COLUMNS if c.name in (SYSTOLIC, DIASTOLIC)))
HELPERS = (*_PARTS, *tbi.BEDSIDE, *tbi.LABORATORY)
WINDOW = timedelta(hours=tbi.WINDOW_HOURS)
# SIRS looks this far back, to before ICU entry.
LEAD = timedelta(seconds=windows.DAY_S)
# A reading tells of the patient's present state for this many windows.
RECENT_WINDOWS = 2
RECENT = RECENT_WINDOWS * WINDOW
SAFE = SAFE_RANGES | OTHER_SAFE_RANGES
_RECENTLY = f"in the last {RECENT_WINDOWS * tbi.WINDOW_HOURS} hours"


def case(question: Question) -> Case:
    """A dangerous reading is told of whether or not there is a band to advise."""
    recent = _latest([one for one in question.readings if one.time >= question.at - RECENT])
    lacking = [c.label.lower() for c in tbi.BEDSIDE if c.name in BANDS and c.name not in recent]
    found = _for_the_model(question)
    cautions = [found.caution, f"No {' or '.join(lacking)} {_RECENTLY}" if lacking else ""]
    return replace(found, caution=". ".join(filter(None, cautions)), dangerous=_dangerous(recent))


def _for_the_model(question: Question) -> Case:
    at, who = question.at, question.who()
    entry, source = _entry(question)
    if entry is None or entry > at:
        return Case([who], source if entry is None else "ICU entry is in the future")
    finished = (at - entry) // WINDOW
    notes = [f"Hours count from {source}, {entry.isoformat(timespec='minutes')}."]
    if finished > tbi.WINDOWS:
        # The model says why it has no advice.
        return Case([who | {"hour": str((finished - 1) * tbi.WINDOW_HOURS)}], notes=notes)
    notes += question.page_notes(entry)
    inputs = {column.name for column in question.inputs}
    readings = [one for one in question.readings if one.time >= entry - LEAD]
    read = [one for one in readings if one.column.name in inputs and one.time >= entry]
    shown = list(_latest(read).values())
    if not finished:
        return Case([who], f"The first {tbi.WINDOW_HOURS}-hour window has not ended", shown)

    start = entry + finished * WINDOW
    rows, implausible = _windows([one for one in readings if one.time < start], entry, finished)
    rows = _on_the_page(question, rows, entry)
    if not rows:
        return Case([who], "The page of readings that was sent is too short", shown, notes=notes)
    # One that later readings have replaced must not silence the rest of the stay.
    refused = unreadable([*shown, *(one for one in read if one.time >= at - RECENT)])
    if not refused and not any(name in row for row in rows[-RECENT_WINDOWS:] for name in BANDS):
        refused = f"No temperature or MAP {_RECENTLY} of finished windows"
    first_hour = finished * tbi.WINDOW_HOURS
    notes.append(
        f"The advice is for hours {first_hour} to {first_hour + tbi.WINDOW_HOURS}, and comes of "
        f"the readings before hour {first_hour}."
    )
    left_out = [f"Implausible readings: {implausible}"] if implausible else []
    left_out += [] if refused else filter(None, [unreadable(read)])
    basis = [one for one in read if one.time < start and not one.problem]
    rows = [who | row for row in rows]
    return Case(
        rows,
        refused,
        shown,
        basis,
        left_out,
        notes,
        (start, start + WINDOW),
        _new_coma(read, start),
    )


def _latest(readings: Sequence[Reading]) -> dict[str, Reading]:
    """By column. Of several at one moment it is the worst that is no artefact."""

    def rank(one: Reading) -> tuple[datetime, bool, float]:
        plausible = icu.PLAUSIBLE.get(one.column.name, (1, one.column.possible[1]))
        return one.time, one.is_within(*plausible), abnormality(one)

    return {one.column.name: one for one in sorted(readings, key=rank)}


def _dangerous(recent: dict[str, Reading]) -> list[Reading]:
    """The systolic pressure stands in for a MAP, unless that is later or says as much itself."""
    found = {name: recent[name] for name in SAFE if name in recent and _is_dangerous(recent[name])}
    mean, systolic = recent.get(MEAN), found.get(SYSTOLIC)
    if mean and systolic and (MEAN in found or mean.time - systolic.time > TOGETHER):
        del found[SYSTOLIC]
    return list(found.values())


def _is_dangerous(one: Reading) -> bool:
    if one.number is None or not one.is_within(*one.column.possible):
        return one.value == UNOBTAINABLE
    (low, high), half = SAFE[one.column.name], one.column.precision / 2
    return not low - half <= one.number < high + half


def _new_coma(read: Sequence[Reading], start: datetime) -> str:
    """The band comes of finished windows, so its MAP floor knows nothing of a fall since."""
    scores = [one for one in of_column(read, tbi.GCS.name) if one.is_within(*tbi.GCS.possible)]
    before = [one for one in scores if one.time < start]
    if before and float(scores[-1].value) <= SEVERE_GCS < float(before[-1].value):
        return f"The GCS has since fallen to {scores[-1].amount}"
    return ""


def _on_the_page(question: Question, rows: list[Row], entry: datetime) -> list[Row]:
    """The windows that the newest page reaches. A low GCS may lie just before them."""
    page_start = question.chart.page_start
    if page_start is None or page_start < entry:
        return rows
    if any(c.name == tbi.GCS.name and not c.may_be_unobtainable for c in question.inputs):
        # A model of an earlier release cannot be told so, and might lower its floor.
        return []
    reached = rows[(page_start - entry) // WINDOW :]
    return [row | {windows.UNTESTED: "yes"} for row in reached[:1]] + reached[1:]


def _entry(question: Question) -> tuple[datetime | None, str]:
    """When the patient entered the ICU and how that is known, or else why it is not."""
    if question.icu_entry is not None:
        return question.icu_entry, "icu_entry"
    if (found := question.chart.encounter) is None:
        return None, "ICU entry is unknown: there is no Encounter"
    encounter, units = found.resource, question.settings.icu_locations
    periods, source = {f"{found.place}.period": encounter.period}, "the start of the Encounter"
    if units:
        source = "arrival in the ICU"
        periods = {
            f"{found.place}.location[{position}].period": stay.period
            for position, stay in enumerate(encounter.location)
            if f"/{stay.location.reference}".endswith(tuple(f"/{unit}" for unit in units))
            and stay.status not in ("planned", "reserved")
        }
    elif len({stay.location.reference for stay in encounter.location}) > 1:
        return None, "ICU entry is unknown: the Encounter has several locations. Set icu_locations"
    is_over = encounter.status == "finished" and encounter.period.end is None
    if is_over or all(has_ended(period, place, question.at) for place, period in periods.items()):
        return None, "The Encounter does not have the patient in the ICU"
    starts = [instant(period.start, f"{place}.start") for place, period in periods.items()]
    if None in starts:
        return None, "ICU entry is unknown: the Encounter gives no time of day"
    return min(filter(None, starts)), source


def _windows(readings: Sequence[Reading], entry: datetime, count: int) -> tuple[list[Row], int]:
    """The rows, and how many readings were artefacts."""
    # As on import, an estimate counts only in a window with no measured mean pressure.
    measured = {
        (one.time - entry) // WINDOW
        for one in of_column(readings, MEAN)
        if not one.estimated_from and one.is_within(*icu.PLAUSIBLE[MEAN])
    }
    events = [
        (one.column.name, 0, int((one.time - entry).total_seconds() // 1), one.number)
        for one in readings
        if one.column.name in windows.MEASURED and one.number is not None
        if not (one.estimated_from and (one.time - entry) // WINDOW in measured)
    ]
    schema = pl.Schema({"variable": pl.String(), **icu.SCHEMA})
    clean, implausible = icu.cleaned(icu.by_variable(pl.DataFrame(events, schema, orient="row")))
    stay = pl.DataFrame({"stay": [0], "end_s": [count * windows.WINDOW_S]})
    # A SOFA score worked out with no vasopressors or ventilation would be too low.
    table = windows.table(stay.cast({"stay": pl.UInt32}), clean).drop("sofa")
    rows = [
        {name: str(value) for name, value in row.items() if value is not None}
        for row in table.iter_rows(named=True)
    ]
    for one in readings:
        is_charted = one.column.name == "pf_ratio" or one.column.name not in windows.MEASURED
        if is_charted and one.column not in _PARTS and one.time >= entry and one.cell:
            rows[(one.time - entry) // WINDOW][one.column.name] = one.cell
    for time in _gcs_in_doubt(readings):
        if time >= entry:
            rows[(time - entry) // WINDOW][windows.UNTESTED] = "yes"
    return rows, implausible


def _gcs_in_doubt(readings: Sequence[Reading]) -> Iterator[datetime]:
    """When it was not fully tested or is impossible, or a lowered part has no total."""
    totals = of_column(readings, tbi.GCS.name)
    for one in readings:
        lowest, best = one.column.possible
        if one.column.name == tbi.GCS.name:
            if one.is_partial or not one.is_within(lowest, best):
                yield one.time
        elif one.column in GCS_PARTS and (
            one.is_partial or (one.value != best and not around(totals, one.time))
        ):
            yield one.time
