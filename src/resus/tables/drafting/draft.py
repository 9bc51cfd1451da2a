"""The text of a first `study.toml`."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
import tomlkit

from resus.tables import words
from resus.tables.column import Column
from resus.tables.drafting import guess, registries
from resus.tables.drafting.guess import Match
from resus.tables.drafting.questions import OpenQuestion, about_known, about_match, describe_values
from resus.tables.drafting.registries import Known
from resus.tables.files import formats
from resus.tables.files.raw import RawTable, ReadRequest
from resus.tables.settings import FileSettings, SettingsSection

ROWS_SAMPLED = 200_000
_MOST_DESCRIBED = 500
_WIDEST_LIST = 80
_MORE = """\
# To add a predictor of your own, known before the decision:
# [predictors.my_predictor]
# source = ""
# kind = "number"  # or "yes_no" or "category"

# To leave patients out of the study and give them no advice, by a yes/no column or by a number:
# [exclusions]
# pregnant = { source = "" }
# core_temperature = { source = "", unit = "C", below = 30 }

# To take outcomes from another file:
# [join]
# file = "outcomes.csv"
# on = ""

# To keep only some rows, and count the rest as excluded:
# [select]
# year = []
"""


@dataclass(frozen=True)
class Draft:
    text: str
    # Names of columns: under a standard header, under a guessed one, and with a line to fill in.
    standard: tuple[str, ...]
    guessed: tuple[str, ...]
    to_fill: tuple[str, ...]


def draft(
    study: str,
    source: Path | pl.DataFrame,
    columns: Sequence[Column],
    file: FileSettings,
    limits: SettingsSection,
) -> Draft:
    known = {word for column in columns for word in (column.name, *column.synonyms)}
    sheet = formats.read(source, file, ReadRequest(None, known, ROWS_SAMPLED))
    registry = registries.recognise(sheet, columns)
    own = {c.name for c in columns if c.name in sheet.by_key}
    by_column = {name: known for name, known in registry.by_column.items() if name not in own}
    taken = replace(registry, by_column=by_column).headers
    settled = {*by_column, *(["bystander_cpr"] if "bcpr" in by_column else [])}
    matches = guess.match(
        [column for column in columns if column.name in own or column.name not in settled],
        [header for header in sheet.headers if header not in taken],
    )
    declared, entries = {column.name for column in columns}, []
    standard: list[str] = []
    guessed: list[str] = []
    to_fill: list[str] = []
    added = [Column(name, "", "yes_no", own=True) for name in by_column if name not in declared]
    for column in (*columns, *added):
        if usual := by_column.get(column.name):
            questions = about_known(column, usual, sheet, source, file)
            entries.append(_known_entry(column, usual, registry.name, questions))
            guessed.append(column.name)
            to_fill += [column.name] if questions else []
            continue
        if (match := matches.get(column.name)) is None:
            if column.required:
                entries.append(_not_found(column))
                to_fill.append(column.name)
            continue
        questions = about_match(column, match, sheet, source, file)
        is_standard = words.header_key(match.header) == column.name
        (standard if is_standard else guessed).append(column.name)
        if questions:
            to_fill.append(column.name)
        if questions or not is_standard:
            entries.append(_entry(column, match, questions, is_standard))

    absent = [c for c in columns if c.name not in (*matches, *by_column, *to_fill, "simulated")]
    lists = {
        "Under standard headers": standard,
        "Not found, so they exclude nobody until mapped": [
            column.name for column in absent if column.role == "eligibility"
        ],
        "Optional, not found": [column.name for column in absent if column.role != "eligibility"],
    }
    parts = [
        _opening(study, sheet, file),
        *entries,
        "".join(
            _comment(f"{title}: {', '.join(names)}.") for title, names in lists.items() if names
        ),
        _other_headers(sheet, {*taken, *(match.header for match in matches.values())}),
        _MORE,
        _limits(limits),
    ]
    return Draft("\n".join(filter(None, parts)), tuple(standard), tuple(guessed), tuple(to_fill))


def _opening(study: str, sheet: RawTable, file: FileSettings) -> str:
    given = tomlkit.dumps(file.model_dump(include={"encoding", "sheet"}, exclude_none=True))
    if sheet.guessed_encoding:
        given += (
            f'# encoding = "{sheet.guessed_encoding}"  # GUESS. Set it if letters look wrong.\n'
        )
    return (
        _comment(
            f"A draft for {words.shown(sheet.name)}. Check each GUESS. At each TO FILL, complete "
            'the settings below it and take away their "#". Then run `resus check`.'
        )
        + f'study = "{study}"\n\n[file]\n{given}'
        + "# missing = []  # codes that mean unknown in every column\n"
    )


def _other_headers(sheet: RawTable, used: set[str]) -> str:
    """The unmatched headers. One that holds a few codes is listed with its codes."""
    lines: list[str] = []
    for position, raw in sheet.cells.items():
        if (header := sheet.headers[position]) not in used:
            labels = sheet.labels.get(position, {})
            held = describe_values(raw, labels) if len(lines) < _MOST_DESCRIBED else ""
            name = f'"{words.shown(header)}"'
            lines.append(_comment(f"{name}: {held}" if held else name, "  "))
    return "# Your other headers:\n" + "".join(lines) if lines else ""


def _limits(limits: SettingsSection) -> str:
    """The limits that are one value each, at their defaults."""
    lines = []
    for key, value in limits:
        meaning = type(limits).model_fields[key].description
        if value is None:
            # TOML has no null, so this line stays a comment once the block is uncommented.
            lines.append(f"# # {key} has no default. {meaning}\n")
        elif not isinstance(value, SettingsSection):
            lines.append(f"# {key} = {tomlkit.item(value).as_string()}  # {meaning}\n")
    return "# To bound the advice. These are the defaults:\n# [limits]\n" + "".join(lines)


def _not_found(column: Column) -> str:
    text = _comment(f"TO FILL: required, and no header looks like it. {_meaning(column)}")
    text += f'# [columns.{column.name}]\n# source = ""\n'
    if column.unit in ("min", "h", "years"):
        text += '# since = ""  # if source is a timestamp: the header to count from\n'
    if column.kind == "yes_no":
        text += "# any_of = []  # in place of source: headers of which any yes makes it yes\n"
    return (
        text + "# first_of = []  # in place of source: headers of which the first filled counts\n"
    )


def _entry(column: Column, match: Match, questions: list[OpenQuestion], is_standard: bool) -> str:
    rivals = f" It could also be {words.listed(match.rivals)}." if match.rivals else ""
    mark = "" if is_standard else f"  # GUESS from the header.{rivals}"
    text = _comment(_meaning(column))
    text += f"[columns.{column.name}]\nsource = {tomlkit.string(match.header).as_string()}{mark}\n"
    # A key may appear only once, and the values say more of the unit than the header does.
    asked = (setting for question in questions for setting in question.settings)
    if match.unit and not any(setting.startswith("unit") for setting in asked):
        text += f'unit = "{match.unit}"  # GUESS from the header.\n'
    return text + _to_fill(questions)


def _known_entry(column: Column, known: Known, registry: str, questions: list[OpenQuestion]) -> str:
    text = "" if column.own else _comment(_meaning(column))
    text += _comment(f"GUESS from the usual headers and codes of {registry}. {known.note}".strip())
    return f"{text}{known.section}\n{_keys(known.settings)}{_to_fill(questions)}"


def _keys(settings: Mapping[str, Any], prefix: str = "") -> str:
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines.append(_keys(value, f"{key}."))
            continue
        item = tomlkit.item(value)
        if isinstance(item, tomlkit.items.Array) and len(item.as_string()) > _WIDEST_LIST:
            item.multiline(True)
        lines.append(f"{prefix}{key} = {item.as_string()}\n")
    return "".join(lines)


def _to_fill(questions: list[OpenQuestion]) -> str:
    return "".join(
        _comment(f"TO FILL: {question.evidence}")
        + "".join(f"# {setting}\n" for setting in question.settings)
        for question in questions
    )


def _meaning(column: Column) -> str:
    unit = f" ({column.unit})" if column.unit else ""
    return f"{column.label}{unit}. {column.note}".strip()


def _comment(text: str, indent: str = "") -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(
        printable, 96, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False
    )
    return "".join(f"# {line}\n" for line in lines)
