"""Two numbers in one cell, and one quantity in two."""

from collections.abc import Mapping

import polars as pl

from resus.tables import units, words
from resus.tables.values import bounds, cells, remarks
from resus.tables.values.cells import Cells, ParseContext

PRESSURES = ("sbp_mmhg", "dbp_mmhg")
_SIGN = rf"(?:{bounds.SIGN})?\s*"
_PRESSURE = _SIGN + r"\d{1,3}"
_END = rf"\s*(?:mm ?hg)?(?:{remarks.OF_PRESSURE})?\s*$"
_ONE_PRESSURE = rf"(?i)^\s*{_SIGN}\d+(?:[.,]\d+)?{_END}"
_BOTH_PRESSURES = rf"(?i)^\s*({_PRESSURE})\s*/\s*({_PRESSURE}|p|palp|palpated){_END}"
# NEMSIS's codes for the unit of an age and of a duration.
_UNIT_CODES = {
    "2516001": "days", "2516003": "h", "2516005": "min", "2516007": "months", "2516009": "years",
    "2806001": "s", "2806003": "min", "2806005": "h", "2806007": "days", "2806009": "weeks",
    "2806011": "months", "2806013": "years",
}  # fmt: skip
# An age of so many minutes is as much a child's as one of so many months.
_AGE_LETTERS = {"m": "months", "w": "weeks"}
_PLAIN_NUMBER = rf"(?i)^\s*{_SIGN}\d+(?:[.,]\d+)?\s*$"


def own_pressure(found: Cells, column: str) -> pl.Series:
    """The column's half of each cell such as 120/80. A number alone is the systolic."""
    text, half = found.distinct, PRESSURES.index(column) + 1
    others = text if half == 1 else text.str.replace(_ONE_PRESSURE, "")
    # A pressure by palpation has no diastolic, though nothing is wrong with the patient's.
    own = text.str.extract(_BOTH_PRESSURES, half).str.replace(r"^\D+$", "")
    return found.by_row(own.fill_null(others))


def with_units(
    raw: pl.Series, named: Cells, labels: Mapping[str, str], header: str, context: ParseContext
) -> pl.Series:
    """Each number followed by its unit, from a column such as "Age units"."""
    column, suffixes, strange = context.column, [], set()
    for cell in named.distinct.to_list():
        word = words.key(cell or "")
        word = words.key(labels.get(word, word)).rstrip(".")
        name = _UNIT_CODES.get(word, words.labelled(word)[0])
        name = _AGE_LETTERS.get(name, name) if column.unit == "years" else name
        unit = units.find(name, column) if not words.is_number(name) else None
        suffixes.append(f" {unit.name}" if unit and unit != units.of(column)[0] else None)
        if unit is None and not words.is_unknown(word):
            strange.add(words.tidy(cell))
    if strange:
        raise context.error(
            f'"{words.shown(header)}" seems to give its unit, and holds '
            f"{words.listed(sorted(strange))}.",
            f"Write there one of {', '.join(unit.name for unit in units.of(column))}. If every row "
            f'is in {column.unit}, set unit = "{column.unit}" {{here}}.',
        )
    if not any(suffixes):
        return raw
    found = cells.of(raw, context.place)
    unknown = {*context.missing, *words.NOT_VALUES}
    unknown |= {
        code for code, label in context.labels.items() if words.is_unknown(words.key(label))
    }
    is_code = pl.Series([words.key(c or "") in unknown for c in found.distinct.to_list()])
    is_number = found.distinct.str.contains(_PLAIN_NUMBER).fill_null(False) & ~is_code
    text = found.by_row(found.distinct)
    suffix = named.by_row(pl.Series(suffixes, dtype=pl.String)).fill_null("")
    return (text + suffix).zip_with(found.by_row(is_number), text)
