"""Which of a user's headers may be which column, and what its cells leave to be said."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import polars as pl

from resus.errors import InputError
from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.values import categories, compound, numbers, plausible, times
from resus.tables.values.cells import Cells, Reading, of

_MOST_CODES = 12
# A rarer value could be a patient's name or number.
_FEWEST_ROWS_SHOWN = 5
_BOTH_PRESSURES = ("bp", "blood_pressure", "bloodpressure", "nibp")
_SENTINEL = re.compile(r"-\d+|9{2,}[6-9](?:\.9+)?|8{3,}|7{3,}")


@dataclass(frozen=True)
class Match:
    header: str
    # The unit that the header itself names, as "Temp (F)" does.
    unit: str | None = None
    rivals: tuple[str, ...] = ()
    has_both_pressures: bool = False


@dataclass(frozen=True)
class Question:
    """What only the user knows: the evidence, and the settings that would answer it."""

    evidence: str
    settings: tuple[str, ...]


def match(columns: Sequence[Column], headers: Sequence[str]) -> dict[str, Match]:
    """Each header goes to one column at most: by its name, a synonym, then a near spelling."""
    free = list(dict.fromkeys(filter(None, headers)))
    matches: dict[str, Match] = {}
    for finds in (_by_name, _by_synonym, _by_spelling):
        for column in columns:
            if column.name not in matches and (found := finds(column, free)):
                best, *rivals = found
                matches[column.name] = Match(
                    best.header, best.unit, tuple(m.header for m in rivals)
                )
                free.remove(best.header)
    both = [header for header in free if words.header_key(header) in _BOTH_PRESSURES]
    if both and {column.name for column in columns} - matches.keys() >= {*compound.PRESSURES}:
        matches |= dict.fromkeys(compound.PRESSURES, Match(both[0], has_both_pressures=True))
    return matches


def _by_name(column: Column, headers: list[str]) -> list[Match]:
    return [Match(header) for header in headers if words.header_key(header) == column.name]


def _by_synonym(column: Column, headers: list[str]) -> list[Match]:
    names = _names(column)
    found = []
    for header in headers:
        key = words.header_key(header)
        stem, _, suffix = key.rpartition("_")
        if bracket := re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", header):
            stem, suffix = words.header_key(bracket[1]), bracket[2]
        unit = units.find(suffix, column) if stem and column.unit else None
        name = (stem if unit or bracket else key).replace("_", "")
        if name in names or (name := key.replace("_", "")) in names:
            other = unit.name if unit and unit != units.of(column)[0] else None
            found.append((names.index(name), Match(header, other)))
    return [found for _, found in sorted(found, key=lambda ranked: ranked[0])]


def _by_spelling(column: Column, headers: list[str]) -> list[Match]:
    long_names = [name for name in _names(column) if len(name) > 7]
    return [
        Match(header)
        for header in headers
        if get_close_matches(words.header_key(header).replace("_", ""), long_names, 1, 0.92)
    ]


def _names(column: Column) -> list[str]:
    names = (column.name, *column.synonyms, words.header_key(column.label))
    return [name.replace("_", "") for name in names]


def questions(cells: Cells, reading: Reading) -> list[Question]:
    kind = reading.column.kind
    try:
        if kind == "number":
            return _about_numbers(cells, reading)
        if kind == "date":
            times.parse([cells], reading)
    except InputError as error:
        return [Question(str(error), ())]
    return _about_levels(cells, reading) if kind in ("yes_no", "category") else []


def held(raw: pl.Series, labels: Mapping[str, str]) -> str:
    """What a column holds, if that is times or a few common values."""
    try:
        found = of(raw, "")
    except InputError:
        return ""
    if plausible.holds_timestamps(found):
        return "dates or times"
    if found.distinct.n_unique() > 2 * _MOST_CODES:
        return ""
    counts = counted(found, range(len(found.distinct)))
    common = {value: rows for value, rows in counts.items() if rows >= _FEWEST_ROWS_SHOWN}
    return _described(common, labels) + " and rarer values" * (0 < len(common) < len(counts))


def counted(cells: Cells, positions: Sequence[int]) -> dict[str, int]:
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
    return ", ".join(parts) + " and more" * (len(counts) > _MOST_CODES)


def _about_levels(cells: Cells, reading: Reading) -> list[Question]:
    if not categories.parse_levels(cells, reading).problems:
        return []
    found = _described(counted(cells, range(len(cells.distinct))), reading.labels)
    levels = ", ".join(f"{level} = []" for level in categories.levels_of(reading.column))
    evidence = f"It holds {found}. Say what each means."
    return [Question(evidence, (f"codes = {{ {levels} }}", "missing = []"))]


def _about_numbers(cells: Cells, reading: Reading) -> list[Question]:
    column, how = reading.column, reading.how
    if plausible.holds_timestamps(cells) and units.find("s", column):
        evidence = "It holds dates or times. If they are moments, name the header to count from."
        return [Question(evidence, ('since = ""',))]
    parsed, written = numbers.parse(cells, reading)
    found = []
    unit, scale = given = numbers.given_unit(column, how), 1.0
    likely = plausible.likely_units(written, cells.counts, column)
    if likely and given not in likely:
        unit, scale = likely[0]
        settings = (f'unit = "{unit.name}"', *[f"scale = {scale}"] * (scale != 1))
        found.append(Question(f"It looks like {plausible.in_words(unit, scale)}.", settings))

    values = numbers.in_declared_unit(written, scale, unit, column)
    odd = np.logical_or.reduce(list(numbers.impossible(values, column).values()))
    odd[[position for position in parsed.problems if np.isnan(written[position])]] = True
    if np.isfinite(written).any():
        for extreme in (np.nanmin(written), np.nanmax(written)):
            is_code = _SENTINEL.fullmatch(f"{extreme:g}") and (extreme > 0 or not column.range)
            odd |= (written == extreme) & bool(is_code)
    counts = counted(cells, np.flatnonzero(odd).tolist())
    codes = {value: rows for value, rows in counts.items() if rows > 1}
    if codes:
        settings = ("missing = []", *["unobtainable = []"] * column.may_be_unobtainable)
        found.append(
            Question(f"These may be codes: {_described(codes, reading.labels)}.", settings)
        )
    return found
