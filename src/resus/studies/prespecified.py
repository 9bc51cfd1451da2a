"""Subgroups that study.toml names in advance, under `[[subgroups.NAME]]`.

Each name is a factor. Its rows are read as those of a rule, and the first that fits applies.
"""

from collections.abc import Collection

import polars as pl
from pydantic import Field

from resus.errors import InputError
from resus.evaluate.subgroups import UNKNOWN, Division
from resus.studies import user_rules
from resus.studies.user_rules import EVERYONE_ELSE
from resus.tables.settings import RuleRow, Settings
from resus.tables.table import Table


class SubgroupRow(RuleRow):
    label: str | None = Field(
        None, min_length=1, max_length=80, description="By default, the conditions in words"
    )

    @classmethod
    def also_known(cls, settings: Settings) -> Collection[str]:
        """A triage level is given before the outcome, though it is no input of the model."""
        return ("esi", "ktas", *settings.training.get("late_predictors", ()))


def read(table: Table, *, of_these_data: bool = False) -> dict[str, user_rules.Rule[SubgroupRow]]:
    """The factors in the table's settings, or every fault in them."""
    factors = user_rules.read(table, SubgroupRow, of_these_data=of_these_data, key="subgroups")
    problems = []
    for name, factor in factors.items():
        place, labels = f"study.toml, [[subgroups.{name}]]", [*_labels(factor), UNKNOWN]
        if not factor.columns:
            problems.append(f"{place}: it divides nobody. Give a row a `when`.")
        elif len(set(labels)) < len(labels):
            problems.append(
                f'{place}: give each row a label of its own, other than "{EVERYONE_ELSE}" and '
                f'"{UNKNOWN}".'
            )
    if problems:
        raise InputError(*problems)
    return factors


def columns(table: Table) -> list[str]:
    """Those that `divisions` reads."""
    return [column.name for factor in read(table).values() for column in factor.columns]


def divisions(table: Table, patients: pl.DataFrame) -> dict[str, Division]:
    """By name. `patients` has a row for each. Those who might have fitted an earlier row, but for
    an unknown value, are set apart. A level that was named is kept even if it is empty."""
    found: dict[str, Division] = {}
    for name, factor in read(table).items():
        row, is_unknown = factor.row_of(patients), factor.passed_over(patients)
        levels = {label: (row == at) & ~is_unknown for at, label in enumerate(_labels(factor))}
        found[name] = levels | ({UNKNOWN: is_unknown} if is_unknown.any() else {})
    return found


def _labels(factor: user_rules.Rule[SubgroupRow]) -> list[str]:
    named = [row.action.label or w for row, w in zip(factor.rows, factor.words, strict=True)]
    return [*named, EVERYONE_ELSE] if factor.rows[-1].conditions else named
