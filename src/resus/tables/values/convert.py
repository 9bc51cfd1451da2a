"""One column of a sheet, as the values of one declaration."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from resus.tables import words
from resus.tables.column import Column
from resus.tables.values import categories, cells, elapsed, numbers, plausible, times
from resus.tables.values.cells import Cells, ParseContext, Parsed

FAULTS = pl.DataFrame(
    schema={"row": pl.Int64, "column": pl.String, "value": pl.String, "problem": pl.String}
)
_TYPES = {"number": pl.Float64, "yes_no": pl.Boolean, "text": pl.String, "date": pl.Date}


@dataclass(frozen=True)
class Converted:
    # The column, and its flag if it may be unobtainable.
    series: dict[str, pl.Series]
    # One frame of impossible cells, or none, since even an empty frame takes time to build.
    faults: tuple[pl.DataFrame, ...] = ()
    # For each row, if any saturation has a remark such as "RA" or "on 2L".
    on_oxygen: pl.Series | None = None


def absent(column: Column, height: int) -> Converted:
    dtype = _TYPES.get(column.kind) or pl.Enum(list(column.levels))
    series = {column.name: pl.Series([None], dtype=dtype).new_from_index(0, height)}
    if column.may_be_unobtainable:
        series[column.unobtainable_flag] = pl.Series(np.zeros(height, dtype=np.bool_))
    return Converted(series)


def convert(
    raw: pl.Series, since: pl.Series | None, rows: pl.Series, context: ParseContext
) -> Converted:
    column = context.column
    found = cells.of(raw, context.place)
    if since is None:
        parsed = parse(found, context)
    else:
        parsed = elapsed.parse(cells.of(since, context.place), found, context)
        found = Cells(found.by_row(found.distinct).fill_null(""), np.arange(len(rows)))
    wrong = {i: problem for i, problem in parsed.problems.items() if problem != elapsed.NO_START}
    if wrong and not context.each_alone:
        plausible.check_problems(found, replace(parsed, problems=wrong), context)
    series = {column.name: found.by_row(parsed.values)}
    if column.may_be_unobtainable:
        tried = parsed.unobtainable
        flags = np.zeros(len(rows), np.bool_) if tried is None else tried[found.index]
        series[column.unobtainable_flag] = pl.Series(flags)
    faults = (_faults(found, parsed, column, rows),) if parsed.problems else ()
    if not parsed.on_oxygen:
        return Converted(series, faults)
    said = pl.Series(map(parsed.on_oxygen.get, range(len(found.distinct))), dtype=pl.Boolean)
    return Converted(series, faults, found.by_row(said))


def parse(found: Cells, context: ParseContext) -> Parsed:
    kind = context.column.kind
    if kind == "number":
        parsed, written = numbers.parse(found, context)
        if not context.each_alone:
            plausible.check_times_of_day(found, parsed, context)
            plausible.check_unit(found, written, context)
        return parsed
    if kind == "date":
        [moments] = times.parse([found], context)
        undated = moments.unreadable | (np.isnan(moments.day) & ~np.isnan(moments.second))
        problems = dict.fromkeys(np.flatnonzero(undated).tolist(), "not a date")
        return Parsed(times.as_dates(moments.day), problems)
    if context.column.name == "patient_id":
        return categories.parse_identifiers(found, context)
    if kind == "text":
        return categories.parse_text(found, context)
    return categories.parse_levels(found, context)


def _faults(found: Cells, parsed: Parsed, column: Column, rows: pl.Series) -> pl.DataFrame:
    positions = np.array(sorted(parsed.problems))
    faulty = np.flatnonzero(np.isin(found.index, positions))
    which = np.searchsorted(positions, found.index[faulty])
    shown = [words.shown(cell or "") for cell in found.distinct[positions].to_list()]
    return pl.DataFrame(
        {
            "row": rows[faulty],
            "column": column.name,
            "value": pl.Series(shown)[which],
            "problem": pl.Series([parsed.problems[i] for i in positions.tolist()])[which],
        }
    )
