"""The registry's own predictors, as declarations like any other."""

import re
from collections.abc import Sequence
from dataclasses import replace

from resus.tables import words
from resus.tables.column import Column
from resus.tables.flow import NOT_SELECTED
from resus.tables.settings import PredictorSettings
from resus.tables.values import categories
from resus.tables.values.cells import Cells, Reading

MAX_LEVELS = 50
# A rarer value could point to a patient, and a model could learn nothing from it.
MIN_ROWS_OF_A_LEVEL = 10
OTHER = "other"
_RESERVED = ("row", "reason", "status", "use", NOT_SELECTED)


def declare(name: str, how: PredictorSettings) -> Column:
    named = [*(how.levels or how.codes), *filter(None, [how.otherwise])]
    return Column(
        name,
        how.label or name.replace("_", " ").capitalize(),
        how.kind,
        unit=how.unit or "min" * bool(how.since),
        range=how.range,
        levels=dict.fromkeys(named, ()) if how.kind == "category" else {},
        own=True,
    )


def faults_in(name: str, how: PredictorSettings, columns: Sequence[Column]) -> list[str]:
    taken = {n for c in columns if not c.own for n in (c.name, c.unobtainable_flag)}
    faults = []
    if name in taken or name in _RESERVED:
        faults.append(f"{name} is a name that resus uses. Map it under [columns], or rename it.")
    elif not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        faults.append("Name it with small letters, digits and _, and give its header as source.")
    if how.scale != 1 and words.header_key(how.source or name) == name:
        faults.append("Scaled, it is no longer the column of that name. Give it another name.")
    if len(words.keys(how.levels or how.codes)) != len(how.levels or how.codes):
        faults.append("Two of its levels are the same word. Keep one.")
    if how.range and how.range[0] >= how.range[1]:
        faults.append("Write range = [lowest, highest].")
    return [f"study.toml, [predictors.{name}]: {fault}" for fault in faults]


def with_levels_found(cells: Cells, reading: Reading) -> Reading:
    """For a category whose levels study.toml leaves to the data."""
    values = categories.parse_text(cells, reading).values.to_list()
    spellings = categories.commonest_spellings(values, cells).values()
    levels = sorted(usual for usual, rows in spellings if rows >= MIN_ROWS_OF_A_LEVEL)
    if not 0 < len(levels) <= MAX_LEVELS:
        raise reading.error(
            f"a category needs 1 to {MAX_LEVELS} values that each occur {MIN_ROWS_OF_A_LEVEL} "
            f"times or more, and it has {len(levels):,}.",
            'Group them with codes {here}, or set kind = "number".',
        )
    otherwise = None
    if len(levels) < len(spellings):
        otherwise = next((level for level in levels if level.casefold() == OTHER), OTHER)
        levels = list(dict.fromkeys([*levels, otherwise]))
    return replace(
        reading,
        column=replace(reading.column, levels=dict.fromkeys(levels, ())),
        how=reading.how.model_copy(update={"levels": tuple(levels), "otherwise": otherwise}),
    )
