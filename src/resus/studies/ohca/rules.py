"""A rule as protocols are written: a minimum stay, a latest departure or both, row by row."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from resus.columns.ohca import A_DAY_MIN
from resus.model import graph
from resus.model.facts.ohca import SavedCondition, SavedRow
from resus.model.graph import Node
from resus.studies import user_rules
from resus.studies.ohca.scope import EXCLUSIONS
from resus.studies.ohca.settings import Limits
from resus.tables.column import Column
from resus.tables.settings import RuleRow, Settings


class WindowRow(RuleRow):
    """With neither time, the row's patients get usual care."""

    OUT_OF_SCOPE: ClassVar[Mapping[str, Any]] = {one.column: one.when for one in EXCLUSIONS}

    stay_min: int | None = Field(
        default=None, ge=0, le=A_DAY_MIN, description="No crew leaves under CPR before this minute"
    )
    leave_by_min: int | None = Field(
        default=None, ge=0, le=A_DAY_MIN,
        description="A crew with no ROSC leaves under CPR by this minute, unless it has stopped",
    )  # fmt: skip

    @classmethod
    def also_known(cls, settings: Settings) -> Collection[str]:
        return tuple(settings.training.get("late_predictors", ()))

    @field_validator("stay_min", "leave_by_min", mode="before")
    @classmethod
    def _in_whole_minutes(cls, given: Any) -> Any:
        if isinstance(given, bool | str) or (isinstance(given, float) and given % 1):
            raise ValueError("Give whole minutes without quotes. The record is read to the minute")
        return given

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.leave_by_min is not None and (self.stay_min or 0) > self.leave_by_min:
            raise ValueError(
                f"the window is backwards: no crew can stay {self.stay_min} minutes and leave by "
                f"{self.leave_by_min}. Swap them, or take one out"
            )
        return self

    @property
    def times_min(self) -> list[int]:
        return [minutes for minutes in (self.stay_min, self.leave_by_min) if minutes is not None]

    @property
    def words(self) -> str:
        if not self.times_min:
            return "usual care"
        if self.stay_min == self.leave_by_min:
            return f"leave at {self.stay_min} min"
        stay = [] if self.stay_min is None else [f"stay at least {self.stay_min} min"]
        leave = [] if self.leave_by_min is None else [f"leave by {self.leave_by_min} min"]
        return ", and ".join(stay + leave)


Rule: TypeAlias = user_rules.Rule[WindowRow]


def windows_of(rule: Rule) -> Node:
    """The two columns of `Windows.of`."""
    ends = (rule.by_row(lambda row: row.stay_min), rule.by_row(lambda row: row.leave_by_min))
    return graph.join(ends)


def beyond_default_limits(row: user_rules.Row[WindowRow]) -> str | None:
    """How the row goes beyond what a fit would advise by default, if it does."""
    limits, stay_min, leave_by_min = (
        Limits.model_validate({}),
        row.action.stay_min,
        row.action.leave_by_min,
    )
    has_ecpr = any(c.column.name == "ecpr_district" and c.is_yes for c in row.conditions)
    if leave_by_min is not None and leave_by_min < limits.min_scene_min:
        return f"crews leave before {limits.min_scene_min} minutes"
    if leave_by_min is not None and leave_by_min < limits.no_ecpr_min and not has_ecpr:
        return f"crews leave before {limits.no_ecpr_min} minutes with no known ECPR district"
    if max(row.action.times_min, default=0) > limits.max_scene_min:
        return f"it gives a time past {limits.max_scene_min} minutes"
    if stay_min and stay_min < limits.min_scene_min:
        return f"its minimum stay is under {limits.min_scene_min} minutes"
    return None


def as_written(protocol: Sequence[SavedRow], columns: Sequence[Column]) -> list[dict[str, Any]]:
    """A learned protocol as the rows of `[[rules.NAME]]` that give the same advice."""
    levels = {column.name: list(column.levels) for column in columns}

    def entry(condition: SavedCondition) -> Any:
        if condition.test == "is":
            return condition.value
        if condition.test == "is not":
            return [level for level in levels[condition.column] if level != condition.value]
        cut = float(condition.value)
        return {"below" if condition.test == "<" else "at_least": cut if cut % 1 else int(cut)}

    return [
        {
            "when": {condition.column: entry(condition) for condition in row.conditions} or None,
            "stay_min": row.leave_at_min,
            "leave_by_min": row.leave_at_min if row.then == "leave" else None,
        }
        for row in protocol
    ]
