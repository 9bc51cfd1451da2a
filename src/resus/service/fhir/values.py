"""The value of one Observation or component, in whichever form it was charted."""

import re
from dataclasses import replace

import numpy as np

from resus.columns.common import GCS
from resus.service.faults import MAX_CHARACTERS
from resus.service.fhir.codes import DIASTOLIC, GCS_PARTS, MEAN, PRESSURES, SYSTOLIC, Codes
from resus.service.fhir.readings import HEALTHY, UNOBTAINABLE, Reading, abnormality
from resus.service.fhir.resources import Concept, Measured, Observation, Quantity, Range
from resus.tables import units, words
from resus.tables.column import LARGEST, Column
from resus.tables.values import bounds, categories, gcs, remarks

# The reasons for an absent value which say only that nobody has charted it.
_NOT_CHARTED = {"unknown", "asked-unknown", "temp-unknown", "not-asked", "masked", "error"}
_ORDINAL = ("/ordinalValue", "/itemWeight")
# Vital signs that everybody writes in one unit, so that text need not name it.
_ONE_UNIT = (*PRESSURES, "heart_rate", "resp_rate", "spo2")
_AMOUNT = re.compile(rf"({bounds.SIGN})? ?(\d{{1,9}}(?:\.\d+)?) ?(.*)")
# As in "70/40 (50) mmHg". A pressure by palpation or Doppler has no diastolic number.
_PRESSURE = re.compile(
    rf"(?P<{SYSTOLIC}>(?:{bounds.SIGN})? ?\d+) ?(?:mm ?hg)? ?(?:/|over) ?"
    rf"(?:(?P<{DIASTOLIC}>\d+)|p|palp\w*|d|dop\w*|[-?]+) ?(?:mm ?hg)? ?"
    rf"(?:\((?:map)? ?(?P<{MEAN}>\d+)\))? ?(?:mm ?hg)?(?:{remarks.OF_PRESSURE})?"
)
# As in "4", "E4" or "4 - Spontaneous".
_GCS_POINTS = re.compile(r"[evm]?([1-6])(?: ?[-=:(]? ?[a-z]{2}.*)?")


def read(part: Measured, blank: Reading, codes: Codes) -> Reading | None:
    """`blank`, with its value or the reason that this cannot be read. None if there is no value."""
    column = blank.column
    if len(part.value_string or "") > MAX_CHARACTERS:
        return replace(blank, problem=f"its text is over {MAX_CHARACTERS:,} characters")
    said = part.value_codeable_concept or Concept(text=(part.value_string or "").strip())
    excuses = [*said.words, *(part.data_absent_reason or Concept()).words]
    quantity = part.value_quantity or Quantity(value=part.value_integer)
    written = " ".join(words.key(said.words[0]).split()) if said.words else ""
    is_gcs = column.name == GCS.name or column in GCS_PARTS
    if is_gcs and (coma := _coma(part, said, quantity.value, blank, codes)):
        return coma
    is_unobtainable = column.may_be_unobtainable and words.UNOBTAINABLE & words.keys(excuses)
    if is_unobtainable and quantity.value is None:
        return replace(blank, value=UNOBTAINABLE)
    if column.name in PRESSURES:
        if pressure := _PRESSURE.fullmatch(written):
            return _typed(pressure[column.name] or "", blank)
        if ratio := part.value_ratio:
            halves = {SYSTOLIC: ratio.numerator, DIASTOLIC: ratio.denominator}
            return _converted(halves.get(column.name), blank)
    is_given = (
        any(not words.is_unknown(words.key(word)) for word in said.words)
        or (said.coding and not said.words)
        or quantity.value is not None
        or part.has_another_value
    )
    if isinstance(part, Observation) and codes.column(part.code.codes) is None:
        # A panel: nothing says which of its pressures a single number is.
        is_given = is_given or any(one.value_quantity for one in part.component)
        problem = "its panel has no systolic pressure that can be read"
        return replace(blank, problem=problem) if is_given and column.name == SYSTOLIC else None
    if column.kind == "number" and (
        measured := _converted(quantity, blank) or _ranged(part.value_range, blank)
    ):
        return measured
    if part.value_boolean is not None and column.kind == "yes_no":
        return replace(blank, value="yes" if part.value_boolean else "no")
    if (value := _coded(said, column, codes)) is not None:
        return replace(blank, value=value)
    if column.kind == "number" and (typed := _typed(written, blank)):
        return typed
    wanted = "a valueQuantity" if column.kind == "number" else "a known answer"
    return replace(blank, problem=f"its value is not {wanted}") if is_given else None


def _coma(
    part: Measured, said: Concept, number: float | None, blank: Reading, codes: Codes
) -> Reading | None:
    """A GCS that is written as text, or a GCS or a part of one that could not be tested."""
    is_total, written = blank.column.name == GCS.name, [words.key(word) for word in said.words]
    if number is None and is_total and (score := next(filter(None, map(gcs.read, written)), None)):
        return replace(blank, value=float(score.total), is_partial=score.is_partial)
    excuse = part.data_absent_reason
    is_untested = (
        (number is None and excuse is not None and not _is_not_charted(excuse))
        or any(map(_says_untested, written))
        or (number == 0 and not is_total)
    )
    if is_untested and not is_total:
        return replace(blank, value=1.0, is_partial=True)
    if is_untested and number is None and blank.column.may_be_unobtainable:
        return replace(blank, value=UNOBTAINABLE)
    if number is None and not is_total and not codes.level(blank.column, said.codes):
        points = next(filter(None, map(_GCS_POINTS.fullmatch, written)), None)
        return replace(blank, value=float(points[1])) if points else None
    return None


def _says_untested(answer: str) -> bool:
    """A word as short as "et" or "t" counts only alone, since a sentence may have it by chance."""
    return not gcs.UNTESTED.isdisjoint((answer, *re.findall(r"\w{3,}", answer)))


def _is_not_charted(excuse: Concept) -> bool:
    return any(coding.code in _NOT_CHARTED for coding in excuse.coding)


def _converted(quantity: Quantity | None, blank: Reading, sign: str = "") -> Reading | None:
    """By the UCUM code, and by the unit's name only where there is no code. None is assumed."""
    if quantity is None or quantity.value is None:
        return None
    column, spelling = blank.column, quantity.code or quantity.unit
    # UCUM may write a division as a power.
    unit = units.find(re.sub(r"\.?min-1$", "/min", spelling), column)
    if unit is None:
        given = f'its unit "{words.shown(spelling)}"' if spelling else "a value with no unit"
        return replace(blank, problem=f"{given} cannot be read as {column.unit or 'a score'}")
    if abs(quantity.value) > LARGEST:
        return replace(blank, problem="its value is impossible")
    typed = float(bounds.as_typed(np.array(float(quantity.value))))
    limit = round(units.convert(typed, unit, units.of(column)[0]), bounds.DECIMALS)
    sign = quantity.comparator or sign
    lead = f"{sign} " if sign[-1:].isalpha() else sign
    value = bounds.nearest_allowed(limit, sign, column)
    return replace(blank, value=value, as_charted=f"{lead}{round(limit, 2):g}" if sign else "")


def _ranged(between: Range | None, blank: Reading) -> Reading | None:
    """With one end it is a limit. With two, a vital sign is the worse, and all else the middle."""
    if between is None:
        return None
    low, high = _converted(between.low, blank, ">="), _converted(between.high, blank, "<=")
    if low is None or high is None:
        return low or high
    if low.number is None or high.number is None:
        return low if low.problem else high
    is_vital = blank.column.name in HEALTHY
    value = max(low, high, key=abnormality).value if is_vital else (low.number + high.number) / 2
    both = f"{round(low.number, 2):g} to {round(high.number, 2):g}"
    return replace(blank, value=value, as_charted=both)


def _typed(written: str, blank: Reading) -> Reading | None:
    """A number in text, with any sign before it, and any unit and remark after it."""
    reading, on_oxygen = remarks.split(written.strip(), blank.column.name)
    if (found := _AMOUNT.fullmatch(reading)) is None:
        return None
    unit = found[3] or (blank.column.unit if blank.column.name in _ONE_UNIT else "")
    quantity = Quantity(value=float(found[2]), unit=unit[:MAX_CHARACTERS])
    return _converted(quantity, replace(blank, on_oxygen=on_oxygen), found[1] or "")


def _coded(said: Concept, column: Column, codes: Codes) -> float | str | None:
    level = codes.level(column, said.codes)
    if column.kind == "text":
        return level or next(iter([*said.words, *(c.code for c in said.coding if c.code)]), None)
    if column.kind != "number":
        standard = categories.standard_words(column)
        return level or next(filter(None, (standard.get(words.key(w)) for w in said.words)), None)
    scores = [
        extension.value_decimal
        for coding in said.coding
        for extension in coding.extension
        if extension.url.endswith(_ORDINAL) and not column.unit
    ]
    return float(level) if level else next(iter(scores), None)
