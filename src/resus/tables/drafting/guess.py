"""Which of a user's headers may be which column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.values import compound

_BOTH_PRESSURES = ("bp", "blood_pressure", "bloodpressure", "nibp")
# A first measurement may be headed "sbp_1", "SBP1" or "Initial SBP".
_FIRST = re.compile(r"^(?:initial|first|triage|ed|arrival)_|_(?:initial|first|triage)$|_?0?[01]$")


@dataclass(frozen=True)
class Match:
    header: str
    # The unit that the header itself names, as "Temp (F)" does.
    unit: str | None = None
    rivals: tuple[str, ...] = ()
    has_both_pressures: bool = False


def match(columns: Sequence[Column], headers: Sequence[str]) -> dict[str, Match]:
    """Each header goes to one column at most: by its name, a synonym, then a near spelling."""
    free = list(dict.fromkeys(filter(None, headers)))
    matches: dict[str, Match] = {}
    for finds in (_by_name, _by_synonym, _as_a_first, _by_spelling):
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
        # UCUM's "1" is a fraction, but in a header it only counts the measurement.
        is_unit = stem and column.unit and not suffix.isdigit()
        unit = units.find(suffix, column) if is_unit else None
        name = (stem if unit or bracket else key).replace("_", "")
        if name in names or (name := key.replace("_", "")) in names:
            other = unit.name if unit and unit != units.of(column)[0] else None
            found.append((names.index(name), Match(header, other)))
    return [match for _, match in sorted(found, key=lambda ranked: ranked[0])]


def _as_a_first(column: Column, headers: list[str]) -> list[Match]:
    stems = {_FIRST.sub("", words.header_key(header)): header for header in reversed(headers)}
    found = _by_synonym(column, list(stems))
    return [Match(stems[match.header], match.unit) for match in found]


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
