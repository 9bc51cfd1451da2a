"""One entry of a rule's `when`, such as `age = { below = 70 }`."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeAlias

from resus.errors import InputError
from resus.model import graph
from resus.model.graph import Node
from resus.tables import words
from resus.tables.column import Column, spoken
from resus.tables.settings import unknown_name
from resus.tables.values import categories

# Yes is 1 and no is 0, and None is an unknown value.
Value: TypeAlias = float | str | None
UNKNOWN = "unknown"
# Each key's test, and its words.
_BOUNDS: Mapping[str, tuple[Callable[[Any, float], Any], str]] = {
    "at_least": (operator.ge, "{} or more"),
    "above": (operator.gt, "over {}"),
    "below": (operator.lt, "under {}"),
    "at_most": (operator.le, "{} or less"),
}


@dataclass(frozen=True)
class Condition:
    """The column has one of the `values`, or else lies within all the `bounds`."""

    column: Column
    values: tuple[Value, ...] = ()
    bounds: Mapping[str, float] = field(default_factory=dict)
    # Where a patient has many rows, it is asked of their latest known value.
    carries_forward: bool = False

    def accepts(self, value: Value) -> bool:
        if not self.bounds:
            return value in self.values
        tests = (_BOUNDS[key][0](value, bound) for key, bound in self.bounds.items())
        return value is not None and all(tests)

    @property
    def is_yes(self) -> bool:
        return self.column.kind == "yes_no" and self.values == (1.0,)

    @property
    def holds(self) -> Node:
        """`accepts`, for a table or a saved model."""
        read, name = self._latest(graph.number(self.column.name)), self.column.name
        if self.bounds:
            within: list[Node] = [_BOUNDS[key][0](read, at) for key, at in self.bounds.items()]
            return reduce(Node.__and__, within)
        known: list[Any] = [value for value in self.values if value is not None]
        if self.column.kind in ("category", "text"):
            levels = list(self.column.levels) or known
            read = self._latest(graph.level(name, levels))
            known = [levels.index(level) for level in known]
        ways = [read.equals(value) for value in known]
        return graph.any_of([*ways, graph.is_unknown(read)] if None in self.values else ways)

    @property
    def words(self) -> str:
        """ "Age under 70 years", or "Witness: bystander or EMS"."""
        if not self.bounds:
            return f"{self.column.label}: {' or '.join(map(self._spoken, self.values))}"
        parts = (_BOUNDS[key][1].format(self._spoken(bound)) for key, bound in self.bounds.items())
        return f"{self.column.label} {' and '.join(parts)}"

    def _latest(self, values: Node) -> Node:
        return graph.carry_forward(values) if self.carries_forward else values

    def _spoken(self, value: Value) -> str:
        if value is None or isinstance(value, str):
            return spoken(value or UNKNOWN)
        if self.column.kind == "yes_no":
            return "yes" if value else "no"
        grouping = "" if self.column.role == "design" else ","
        return f"{value:{grouping}.10g} {self.column.printed_unit}".strip()


def parse(column: Column, given: Any, texts: Sequence[str] = ()) -> Condition:
    """`texts` are the values that a text column has in the data, whose spelling is then used."""
    if isinstance(given, Mapping):
        return Condition(column, bounds=_bounds(column, given))
    listed = given if isinstance(given, list | tuple) else [given]
    if not listed:
        raise InputError("The list is empty, so the row can never apply.")
    return Condition(column, tuple(dict.fromkeys(_value(column, one, texts) for one in listed)))


def telling_values(column: Column, conditions: Sequence[Condition]) -> list[Value]:
    """Unknown, and then the first value of each stretch that the conditions treat alike."""
    named: list[Any] = [v for c in conditions for v in (*c.values, *c.bounds.values())]
    named = [value for value in named if value is not None]
    if column.kind == "yes_no":
        return [None, 0.0, 1.0]
    if column.kind != "number":
        return [None, *sorted(column.levels or set(named))]
    low, high = column.possible
    edges = {low, *named, *(math.nextafter(number, math.inf) for number in named)}
    firsts = {float(math.ceil(e) if column.whole and math.isfinite(e) else e) for e in edges}
    return [None, *sorted(first + 0.0 for first in firsts if low <= first <= high)]


def _bounds(column: Column, given: Mapping[str, Any]) -> dict[str, float]:
    if column.kind != "number":
        example = "true or false" if column.kind == "yes_no" else "a value, or a list of them"
        raise InputError(f"It is not a number, so give {example}.")
    if wrong := [unknown_name("key", key, list(_BOUNDS)) for key in given if key not in _BOUNDS]:
        raise InputError(*wrong)
    if not given:
        raise InputError(f"Give at least one of: {', '.join(_BOUNDS)}.")
    return {key: _number(given[key]) for key in _BOUNDS if key in given}


def _value(column: Column, given: Any, texts: Sequence[str]) -> Value:
    word = words.key(given)
    if column.kind == "text":
        if word == UNKNOWN:
            raise InputError(f"A rule cannot ask for an unknown {column.name}. Name its values.")
        return next((text for text in texts if words.key(text) == word), str(given))
    level = categories.standard_words(column).get(word)
    if level is None and word == UNKNOWN:
        return None
    if column.kind == "number":
        return _number(given)
    if column.kind == "yes_no":
        if level is None:
            raise InputError(f'It is yes or no, so give true or false, not "{words.shown(word)}".')
        return float(level == "yes")
    if level is None:
        raise InputError(unknown_name("level", words.shown(word), [*column.levels, UNKNOWN]))
    return level


def _number(given: Any) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < 1e300:
        raise InputError(
            f'"{words.shown(str(given))}" is not a number. Write one without quotes, or limits '
            "such as { at_least = 18, below = 70 }."
        )
    return float(given)
