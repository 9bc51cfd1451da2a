"""A user's own rules, from `[[rules.NAME]]` in study.toml. The first row that fits applies.

An unknown value meets no condition, unless that names "unknown", so the patient goes on to the
next row. That is what a crew does with a card, and a patient who fits no row gets usual care.
"""

import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from resus.arrays import Bools, Ints
from resus.errors import InputError
from resus.model import graph
from resus.model.compute import compute
from resus.model.graph import Node
from resus.studies import rule_conditions
from resus.studies.rule_conditions import Condition
from resus.studies.rule_reach import never_applying
from resus.tables import settings
from resus.tables.column import Column
from resus.tables.mapping.custom_columns import KNOWN_IN_TIME
from resus.tables.settings import RuleRow, unknown_name
from resus.tables.table import Table

MOST_RULES = 30
MOST_ROWS = 40
EVERYONE_ELSE = "Everyone else"
Action = TypeVar("Action", bound=RuleRow)
# A name is also that of a folder.
_NAME = re.compile(r"\w([\w -]{0,38}\w)?")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]", re.IGNORECASE)
_WHERE_AND_WHEN = ("site", "crew", "year")


@dataclass(frozen=True)
class Row(Generic[Action]):
    conditions: tuple[Condition, ...]
    # The row as written, with the study's own keys.
    action: Action


@dataclass(frozen=True)
class Rule(Generic[Action]):
    name: str
    rows: tuple[Row[Action], ...]

    @property
    def words(self) -> list[str]:
        """Whom each row is for."""
        everyone = EVERYONE_ELSE if len(self.rows) > 1 else "Everyone"
        return ["; ".join(c.words for c in row.conditions) or everyone for row in self.rows]

    @property
    def columns(self) -> list[Column]:
        """Those that it asks about."""
        return list({c.column.name: c.column for r in self.rows for c in r.conditions}.values())

    @cached_property
    def row(self) -> Node:
        """The position of each patient's row, which is `len(rows)` for one who fits none."""
        return _first([[condition.holds for condition in row.conditions] for row in self.rows])

    def by_row(self, value_of: Callable[[Action], float | None]) -> Node:
        """That value of each patient's row. It is unknown for None, and where no row fits."""
        values = [*(value_of(row.action) for row in self.rows), None]
        # A saved model's arrays hold no NaN, so the unknowns are looked up apart.
        known = graph.lookup(self.row, [value is not None for value in values])
        return graph.where(known, graph.lookup(self.row, [v or 0 for v in values]), np.nan)

    def row_of(self, frame: pl.DataFrame) -> Ints:
        return compute(self.row, frame)[:, 0].astype(np.int64)

    def passed_over(self, frame: pl.DataFrame) -> Bools:
        """Who might have fitted an earlier row than they did, but for an unknown value."""
        might = [[c.holds | _is_unknown(c) for c in row.conditions] for row in self.rows]
        asked = [column.name for column in self.columns if column.kind == "text"]
        flags = frame.with_columns(pl.col(asked).is_null().name.suffix(" unknown"))
        return compute(_first(might) < self.row, flags, np.bool_)[:, 0]


def read(
    table: Table, kind: type[Action], *, of_these_data: bool = False, key: str = "rules"
) -> dict[str, Rule[Action]]:
    """The rules in the table's settings, or every fault in them.

    Rules that were written `of_these_data` may not name a column or a site that the data lack. A
    run's rules, on new patients, may. `key` is the setting that holds them.
    """
    written = getattr(table.settings, key)
    if len(written) > MOST_RULES or max(map(len, written.values()), default=0) > MOST_ROWS:
        raise InputError(
            f"study.toml, [[{key}]]: give at most {MOST_RULES} {key}, of {MOST_ROWS} rows each."
        )
    rules, problems = {}, list(_faults_in_names(written, key))
    for name, given in written.items():
        rows, faults = {}, {}
        for number, keys in enumerate(given, start=1):
            try:
                rows[number] = _row(keys, kind, table, of_these_data)
            except InputError as error:
                faults[number] = error.problems
        conditions = {number: row.conditions for number, row in rows.items()}
        faults |= never_applying(conditions, kind.OUT_OF_SCOPE, table)
        place = f"study.toml, [[{key}.{name}]], row"
        problems += [f"{place} {n}{fault}" for n in sorted(faults) for fault in faults[n]]
        rules[name] = Rule(name, tuple(rows.values()))
    if problems:
        raise InputError(*problems)
    return rules


def of_rows(
    name: str, rows: Sequence[Mapping[str, Any]], table: Table, kind: type[Action]
) -> Rule[Action]:
    """Rows that resus wrote itself, and so need no check."""
    return Rule(name, tuple(_row(keys, kind, table, of_these_data=False) for keys in rows))


def _first(rows: Sequence[Sequence[Node]]) -> Node:
    fits = [reduce(operator.and_, parts, graph.constant(1)) for parts in rows]
    return graph.apply("argmax", graph.join([*fits, 1.0]))


def _is_unknown(condition: Condition) -> Node:
    if condition.column.kind == "text":
        return graph.number(f"{condition.column.name} unknown")
    return replace(condition, values=(None,), bounds={}).holds


def _faults_in_names(written: Mapping[str, Sequence[Any]], key: str) -> Iterator[str]:
    folded = [name.casefold() for name in written]
    for name, rows in written.items():
        place = f"study.toml, [[{key}.{name}]]"
        if not _NAME.fullmatch(name):
            yield f"{place}: name it with up to 40 letters, digits, spaces, _ and -."
        elif key == "rules" and _WINDOWS_DEVICE.fullmatch(name):
            yield f"{place}: a rule gets a folder, and Windows allows none of this name. Rename it."
        elif folded.count(name.casefold()) > 1:
            yield f"{place}: another name differs only in its capitals. Spell them alike."
        if not rows:
            yield f"{place}: it has no row."
        elif key == "rules" and all(row.keys() <= {"when"} for row in rows):
            yield f"{place}: no row says what to do, so it is only usual care. Give one an action."


def _row(
    keys: Mapping[str, Any], kind: type[Action], table: Table, of_these_data: bool
) -> Row[Action]:
    """Each problem completes "row 2"."""
    conditions, problems, when = [], list[str](), keys.get("when")
    for name, given in when.items() if isinstance(when, Mapping) else ():
        try:
            column = _column(name, table, kind.also_known(table.settings))
            conditions.append(_condition(column, given, table, of_these_data))
        except InputError as error:
            problems += [f", when.{name}: {problem}" for problem in error.problems]
    try:
        action = settings.parse(kind, dict(keys), "")
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(*problems)
    return Row(tuple(conditions), action)


def _column(name: str, table: Table, also_known: Collection[str]) -> Column:
    columns = {column.name: column for column in table.columns}
    usable = [
        column.name
        for column in table.columns
        if (column.role in KNOWN_IN_TIME and column.kind != "text")
        or column.name in (*_WHERE_AND_WHEN, *also_known)
    ]
    if name in usable:
        return columns[name]
    if name not in columns:
        own = "A column of your own must be declared under [predictors]."
        raise InputError(f"{unknown_name('column', name, usable)} {own}")
    if columns[name].role == "design" or columns[name].role in KNOWN_IN_TIME:
        raise InputError(f"A rule cannot turn on it. Use one of: {', '.join(usable)}.")
    note = columns[name].note if columns[name].role == "description" else ""
    raise InputError(
        "It is not known before the decision, so no crew could choose by it, and the estimate "
        f"would be biased. {note or 'Take it out of the row.'}"
    )


def _condition(column: Column, given: Any, table: Table, of_these_data: bool) -> Condition:
    if of_these_data and column.name not in table.present:
        raise InputError(
            f"{table.name} has no values for it. Map it under [columns], or take it out of the row."
        )
    is_text = column.kind == "text"
    texts = table.frame[column.name].drop_nulls().unique().sort().to_list() if is_text else []
    condition = rule_conditions.parse(column, given, texts)
    if is_text and of_these_data and (absent := [v for v in condition.values if v not in texts]):
        raise InputError(*(f'{table.name} has no {column.name} "{text}".' for text in absent))
    if not any(map(condition.accepts, rule_conditions.telling_values(column, [condition]))):
        low, high = column.possible
        possible = f" It runs from {low:g} to {high:g} {column.unit}".rstrip() + "."
        raise InputError(
            f'No value is "{condition.words}", so the row can never apply.'
            + (possible if column.range else "")
        )
    return replace(condition, carries_forward=table.has_stays)
