"""The tables of `study.toml` that say what to analyse, and the file as a whole."""

import datetime
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Literal

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from resus.tables.settings.reading import (
    ColumnSettings,
    FileSettings,
    JoinSettings,
    PredictorSettings,
    ScoreSettings,
)
from resus.tables.settings.section import Code, SettingsSection, as_lists


class ExclusionSettings(SettingsSection):
    label: str | None = Field(default=None, description="Its name in the report and on the page")
    below: float | None = Field(default=None, description="A number under this excludes")
    above: float | None = Field(default=None, description="A number over this excludes")
    levels: tuple[str, ...] = Field(default=(), description="These levels of a category exclude")

    @classmethod
    def suggested_keys(cls) -> list[str]:
        return [*cls.model_fields, *ColumnSettings.model_fields]

    @property
    def has_bounds(self) -> bool:
        return self.below is not None or self.above is not None


class SplitSettings(SettingsSection):
    by: Literal["auto", "year", "site", "random"] = Field(
        default="auto",
        description="`auto` is the latest year where it is large enough, or else random",
    )
    test: tuple[int | str, ...] = Field(default=(), description="The years or sites to test on")
    share: float = Field(
        default=0.2, gt=0, lt=1, description="The share of patients in a random test set"
    )


class ReportSettings(SettingsSection):
    min_count: int = Field(
        default=5, ge=0, description="Tables of patients hide counts under this, other than 0"
    )


class EventSettings(SettingsSection):
    date: datetime.date = Field(description="Required. The day on which it began, as 2024-03-01")
    label: str = Field(max_length=120, description="Required. Such as a new protocol")


class DescribeSettings(SettingsSection):
    also_adjust_for: tuple[str, ...] = Field(
        default=(), description="More predictors that precede the care, to count as case mix"
    )


class RuleRow(SettingsSection):
    """A row of `[[rules.NAME]]`. Each study extends it with the keys that say what to do."""

    # Whom the study leaves out, as entries of a `when`, so that a row for them alone is refused.
    OUT_OF_SCOPE: ClassVar[Mapping[str, Any]] = {}

    when: dict[str, Any] = Field(
        default={}, description="Whom the row is for, by column. Without it, everyone else"
    )

    @classmethod
    def also_known(cls, settings: "Settings") -> Collection[str]:
        """Columns that are known before the decision here, though their role says otherwise."""
        return ()


class Settings(SettingsSection):
    study: str | None = None
    method: Literal["recommended", "paper"] = "recommended"
    seed: int = Field(default=0, ge=0, lt=2**31)
    file: FileSettings = Field(default_factory=FileSettings)
    columns: dict[str, ColumnSettings] = Field(default={})
    predictors: dict[str, PredictorSettings] = Field(default={})
    exclusions: dict[str, ExclusionSettings] = Field(default={})
    scores: dict[str, ScoreSettings] = Field(default={})
    join: JoinSettings | None = None
    select: dict[str, tuple[Code, ...]] = Field(default={})
    split: SplitSettings = Field(default_factory=SplitSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    events: tuple[EventSettings, ...] = Field(default=(), max_length=20)
    describe: DescribeSettings = Field(default_factory=DescribeSettings)
    # Each study says what these two may hold.
    limits: dict[str, Any] = Field(default={})
    training: dict[str, Any] = Field(default={})
    # Likewise. They are kept as written, and checked against the table's columns.
    rules: dict[str, tuple[dict[str, Any], ...]] = Field(default={})
    subgroups: dict[str, tuple[dict[str, Any], ...]] = Field(default={})

    @field_validator("rules", "subgroups", mode="before")
    @classmethod
    def _each_rule_has_a_name_and_rows(cls, given: Any, info: ValidationInfo) -> Any:
        is_named = isinstance(given, dict) and "when" not in given
        if not (is_named and all(isinstance(r, dict | list | tuple) for r in given.values())):
            raise ValueError(f"Begin each row with its name, as in [[{info.field_name}.ecpr]]")
        return {name: [rows] if isinstance(rows, dict) else rows for name, rows in given.items()}

    @field_validator("scores")
    @classmethod
    def _a_score_is_read_by_its_name(cls, given: dict[str, ScoreSettings]) -> Any:
        return {
            name: score if score.names_a_source else score.model_copy(update={"source": name})
            for name, score in given.items()
        }

    @field_validator("select", mode="before")
    @classmethod
    def _one_value_is_a_list(cls, given: Any) -> Any:
        return as_lists(given)

    @model_validator(mode="before")
    @classmethod
    def _exclusions_are_mapped_as_columns(cls, given: Any) -> Any:
        """The rule belongs to the model, and its header and codes only to this file."""
        if not (_is_table_of_tables(given, "exclusions") and _is_table_of_tables(given, "columns")):
            return given
        rules, columns = {}, dict(given.get("columns", {}))
        for name, keys in given.get("exclusions", {}).items():
            mapping = {key: keys[key] for key in keys if key in ColumnSettings.model_fields}
            if mapping and (name in columns or name in given.get("predictors", ())):
                raise ValueError(
                    f"{name} is mapped twice. Move {', '.join(mapping)} out of [exclusions.{name}]."
                )
            rules[name] = {key: keys[key] for key in keys if key not in mapping}
            columns |= {name: mapping} if mapping else {}
        return given | {"exclusions": rules, "columns": columns} if rules else given


def _is_table_of_tables(given: Any, key: str) -> bool:
    tables = given.get(key, {}) if isinstance(given, dict) else None
    return isinstance(tables, dict) and all(isinstance(one, dict) for one in tables.values())
