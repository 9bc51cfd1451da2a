"""One column of a sheet, as the values of one declaration."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from resus.tables import categories, cells, numbers, plausible, words
from resus.tables.cells import Cells, Parsed, Reading
from resus.tables.column import Column
from resus.tables.sheet import Sheet

FAULTS = pl.DataFrame(
    schema={"row": pl.Int64, "column": pl.String, "value": pl.String, "problem": pl.String}
)
_TYPES = {"number": pl.Float64, "yes_no": pl.Boolean, "text": pl.String, "date": pl.Date}


@dataclass(frozen=True)
class Converted:
    # The column, and its flag if it may be unobtainable.
    series: dict[str, pl.Series]
    faults: list[pl.DataFrame] = field(default_factory=list)


def absent(column: Column, height: int) -> Converted:
    dtype = _TYPES.get(column.kind) or pl.Enum(list(column.levels))
    series = {column.name: pl.Series(dtype=dtype).clear(height)}
    if column.may_be_unobtainable:
        series[column.unobtainable_flag] = pl.Series(np.zeros(height, dtype=np.bool_))
    return Converted(series)


def convert(sheet: Sheet, position: int, reading: Reading) -> Converted:
    column = reading.column
    found = cells.of(sheet.cells[position], reading.place)
    parsed = _parse(found, reading)
    plausible.check_problems(found, parsed, reading)
    series = {column.name: found.by_row(parsed.values)}
    if column.may_be_unobtainable:
        tried = parsed.unobtainable
        flags = np.zeros(len(found.index), np.bool_) if tried is None else tried[found.index]
        series[column.unobtainable_flag] = pl.Series(flags)
    return Converted(series, [_faults(found, parsed, column, sheet)] if parsed.problems else [])


def _parse(found: Cells, reading: Reading) -> Parsed:
    kind = reading.column.kind
    if kind == "number":
        parsed, written = numbers.parse(found, reading)
        plausible.check_unit(found, written, reading)
        return parsed
    if kind == "date":
        return Parsed(found.distinct.str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False))
    if reading.column.name == "patient_id":
        return categories.parse_identifiers(found)
    if kind == "text":
        return categories.parse_text(found, reading)
    return categories.parse_levels(found, reading)


def _faults(found: Cells, parsed: Parsed, column: Column, sheet: Sheet) -> pl.DataFrame:
    positions = np.array(sorted(parsed.problems))
    rows = np.flatnonzero(np.isin(found.index, positions))
    which = np.searchsorted(positions, found.index[rows])
    return pl.DataFrame(
        {
            "row": sheet.rows[rows],
            "column": column.name,
            "value": pl.Series([words.shown(cell) for cell in found.distinct[positions]])[which],
            "problem": pl.Series([parsed.problems[i] for i in positions.tolist()])[which],
        }
    )
