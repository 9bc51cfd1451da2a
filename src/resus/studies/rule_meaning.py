"""What a rule does, apart from how it is written, so that two sites' rules can be matched."""

import hashlib
from functools import cache
from itertools import groupby
from typing import Any

from resus.studies.rule_conditions import Value, telling_values
from resus.studies.user_rules import Row, Rule

_USUAL_CARE = "usual care"


def meaning(rule: Rule[Any]) -> str:
    """A digest that two rules share only if they treat every possible patient alike.

    It is that of the rule's reduced, ordered decision diagram (Bryant 1986), which asks about the
    columns in alphabetical order and skips any question whose answer changes nothing.
    """
    columns = sorted(rule.columns, key=lambda column: column.name)
    asked = [{c.column.name: c for c in row.conditions} for row in rule.rows]

    @cache
    def diagram(depth: int, fitting: tuple[int, ...]) -> str:
        """For a patient who, by the columns before that `depth`, may fit those rows."""
        if not fitting:
            return _USUAL_CARE
        if not any(column.name in asked[fitting[0]] for column in columns[depth:]):
            return _action(rule.rows[fitting[0]]) or _USUAL_CARE
        name = columns[depth].name
        conditions = {row: asked[row][name] for row in fitting if name in asked[row]}

        def given(value: Value) -> str:
            kept = (r for r in fitting if r not in conditions or conditions[r].accepts(value))
            return diagram(depth + 1, tuple(kept))

        values = telling_values(columns[depth], list(conditions.values()))
        branches = [(next(run), after) for after, run in groupby(values, given)]
        if columns[depth].kind == "text":
            branches = [(v, given(v)) for v in values if v is None or given(v) != given(None)]
        return branches[0][1] if len(branches) == 1 else _digest(name, branches)

    return _digest(diagram(0, tuple(range(len(rule.rows)))))


def rows_in_words(rule: Rule[Any]) -> tuple[str, ...]:
    actions = (getattr(row.action, "words", None) or _action(row) for row in rule.rows)
    return tuple(f"{whom} → {action}" for whom, action in zip(rule.words, actions, strict=True))


def _action(row: Row[Any]) -> str:
    keys = row.action.model_dump(exclude={"when"}, exclude_none=True)
    return ", ".join(f"{key} = {value:.10g}" for key, value in keys.items())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
