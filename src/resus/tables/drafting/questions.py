"""What a column's cells leave to be said, which only the user knows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import tomlkit

from resus.errors import InputError
from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.drafting.guess import Match
from resus.tables.drafting.registries import Known
from resus.tables.files import formats
from resus.tables.files.raw import RawTable, ReadRequest
from resus.tables.settings import ColumnSettings, FileSettings
from resus.tables.values import categories, compound, numbers, plausible, times
from resus.tables.values.cells import Cells, ParseContext, of

_MOST_CODES = 12
# A rarer value could be a patient's name or number.
_FEWEST_ROWS_SHOWN = 5
_SENTINEL = re.compile(r"-\d+|9{2,}[6-9](?:\.9+)?|8{3,}|7{3,}")
_MOST_NEIGHBOURS = 50


@dataclass(frozen=True)
class OpenQuestion:
    """What only the user knows: the evidence, and the settings that would answer it."""

    evidence: str
    settings: Sequence[str]


def about_known(
    column: Column, known: Known, sheet: RawTable, source: Path | pl.DataFrame, file: FileSettings
) -> list[OpenQuestion]:
    mapping = known.mapping
    if mapping.since:
        return []
    matches = [Match(header) for header in mapping.sources(column.name)]
    return [
        q for match in matches for q in about_match(column, match, sheet, source, file, mapping)
    ]


def about_match(
    column: Column,
    match: Match,
    sheet: RawTable,
    source: Path | pl.DataFrame,
    file: FileSettings,
    usual: ColumnSettings | None = None,
) -> list[OpenQuestion]:
    position = sheet.find(match.header)
    assert position is not None
    mapping, labels = usual or ColumnSettings(unit=match.unit), sheet.labels.get(position, {})
    place, section = words.shown(match.header), f"[columns.{column.name}]"
    context = ParseContext(column, mapping, file, place, section, False, sheet.semicolons, labels)
    found = of(sheet.cells[position], place)
    if mapping.codes:
        return _about_known_codes(found, context)
    if match.has_both_pressures:
        found = of(compound.own_pressure(found, column.name), place)
    if column.kind == "text" and column.role == "predictor" and not labels:
        return _about_text(found, context, match.header, source)
    return _about_cells(found, context)


def describe_values(raw: pl.Series, labels: Mapping[str, str]) -> str:
    """A description of a column that holds times or a few common values. Otherwise it is empty."""
    try:
        found = of(raw, "")
    except InputError:
        return ""
    if plausible.holds_timestamps(found):
        return "dates or times"
    if found.distinct.n_unique() > 2 * _MOST_CODES:
        return ""
    counts = _value_counts(found, range(len(found.distinct)))
    common = {value: rows for value, rows in counts.items() if rows >= _FEWEST_ROWS_SHOWN}
    described = _described(common, labels)
    return f"{described} and rarer values" if 0 < len(common) < len(counts) else described


def _about_cells(cells: Cells, context: ParseContext) -> list[OpenQuestion]:
    kind = context.column.kind
    try:
        if kind == "number":
            return _about_numbers(cells, context)
        if kind == "date":
            times.parse([cells], context)
    except InputError as error:
        return [OpenQuestion(str(error), ())]
    return _about_levels(cells, context) if kind in ("yes_no", "category") else []


def _value_counts(cells: Cells, positions: Sequence[int]) -> dict[str, int]:
    """The rows of each of those values, the commonest first, less those that mean unknown."""
    counts: dict[str, int] = {}
    for position, cell in zip(positions, cells.distinct[list(positions)].to_list(), strict=True):
        if not words.is_unknown(word := words.key(cell or "")):
            word = word if words.is_number(word) else words.tidy(cell)
            counts[word] = counts.get(word, 0) + int(cells.counts[position])
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _described(counts: dict[str, int], labels: Mapping[str, str]) -> str:
    parts = [
        words.listed([value])
        + (f" = {words.shown(labels[value])}" if value in labels else "")
        + f" ({rows:,} {'row' if rows == 1 else 'rows'})"
        for value, rows in list(counts.items())[:_MOST_CODES]
    ]
    return ", ".join(parts) + (" and more" if len(counts) > _MOST_CODES else "")


def _about_levels(cells: Cells, context: ParseContext) -> list[OpenQuestion]:
    if not categories.parse_levels(cells, context).problems:
        return []
    found = _described(_value_counts(cells, range(len(cells.distinct))), context.labels)
    levels = ", ".join(f"{level} = []" for level in categories.levels_of(context.column))
    evidence = f"It holds {found}. Say what each means."
    return [OpenQuestion(evidence, (f"codes = {{ {levels} }}", "missing = []"))]


def _about_known_codes(cells: Cells, context: ParseContext) -> list[OpenQuestion]:
    """The values that a registry's usual codes leave out."""
    strange = list(categories.parse_levels(cells, context).problems)
    found = _described(_value_counts(cells, strange), context.labels)
    evidence = f'"{context.place}" also holds {found}. Add each to codes or to missing above.'
    return [OpenQuestion(evidence, ())] if strange else []


def _about_numbers(cells: Cells, context: ParseContext) -> list[OpenQuestion]:
    column, mapping = context.column, context.mapping
    if plausible.holds_timestamps(cells) and units.find("s", column):
        evidence = "It holds dates or times. If they are moments, name the header to count from."
        return [OpenQuestion(evidence, ('since = ""',))]
    parsed, written = numbers.parse(cells, context)
    found = []
    unit, scale = given = numbers.given_unit(column, mapping), 1.0
    likely = plausible.likely_units(written, cells.counts, column)
    if likely and given not in likely:
        unit, scale = likely[0]
        settings = [f'unit = "{unit.name}"']
        if scale != 1:
            settings.append(f"scale = {scale}")
        found.append(OpenQuestion(f"It looks like {plausible.in_words(unit, scale)}.", settings))

    values = numbers.in_declared_unit(written, scale, unit, column)
    odd = numbers.is_impossible(values, column)
    odd[[position for position in parsed.problems if np.isnan(written[position])]] = True
    if np.isfinite(written).any():
        for extreme in (np.nanmin(written), np.nanmax(written)):
            is_code = _SENTINEL.fullmatch(f"{extreme:g}") and (extreme > 0 or not column.range)
            odd |= (written == extreme) & bool(is_code)
    counts = _value_counts(cells, np.flatnonzero(odd).tolist())
    codes = {value: rows for value, rows in counts.items() if rows > 1}
    if codes:
        settings = ["missing = []"]
        if column.may_be_unobtainable:
            settings.append("unobtainable = []")
        found.append(
            OpenQuestion(f"These may be codes: {_described(codes, context.labels)}.", settings)
        )
    return found


def _about_text(
    found: Cells, context: ParseContext, header: str, source: Path | pl.DataFrame
) -> list[OpenQuestion]:
    counts = _value_counts(found, range(len(found.distinct)))
    if not counts or not all(map(words.is_number, counts)):
        return []
    beside = _code_list_beside(source, header) if isinstance(source, Path) else ""
    evidence = "It holds codes. Name a file of their words, and list those that mean unknown"
    negative = [code for code in counts if code.startswith("-")]
    evidence += f" (perhaps {words.listed(negative)})." if negative else "."
    return [
        OpenQuestion(evidence, (f"labels = {tomlkit.string(beside).as_string()}", "missing = []"))
    ]


def _code_list_beside(data: Path, header: str) -> str:
    """The name of a neighbouring file of two columns that starts with the same header."""
    for path in sorted(data.parent.glob("*.csv"))[:_MOST_NEIGHBOURS]:
        try:
            other = formats.read(path, FileSettings(), ReadRequest(read=(), most_rows=1))
            if len(other.headers) == 2 and other.find(header) == 0:
                return path.name
        except InputError:
            continue
    return ""
