"""The tables of `study.toml` that say how to read the data."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    field_validator,
    model_validator,
)

from resus.errors import InputError
from resus.tables.settings.section import Code, SettingsSection, as_lists, parse, unknown_name

# Starts the name of a score's column, so that a score may be called anything.
SCORE_PREFIX = "scores."
_KEYS_OF_A_PART = ("source", "unit", "scale", "missing", "unobtainable", "codes", "otherwise")
_MOST_PARTS = 50


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f'There is no encoding "{name}". Use a name such as "cp1252"') from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class FileSettings(SettingsSection):
    encoding: Encoding | None = Field(
        default=None, description="Of a text file, such as `cp1254`, if it is not found"
    )
    missing: tuple[Code, ...] = Field(
        default=(), description="Codes that mean unknown in every column"
    )
    separator: str | None = Field(
        default=None,
        pattern=r"^(?:[,;\t: ]|[|^~]{1,3})$",
        description="Of a text file, if it is not found",
    )
    sheet: str | None = Field(
        default=None, description="Of a workbook, if more than one could be meant"
    )
    header_row: int | None = Field(
        default=None, ge=1, description="Counted from 1, if it is not found"
    )
    decimal: Literal[".", ","] | None = Field(
        default=None,
        description="The decimal mark, where `1,234` or `1.234` could be read both ways",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="Where `03/04/2020` could be read both ways"
    )
    time_zone: str | None = Field(
        default=None,
        description="Such as `Europe/Oslo`, so that `since` allows for a change of the clocks",
    )
    repeats: Literal["first", "rows"] | None = Field(
        default=None,
        description="Where a REDCap record's rows differ: take each form's `first` repeat, or "
        "read the repeats as `rows`",
    )
    sha256: str | None = Field(
        default=None, description="Written by `fit`, so that the run knows its own file again"
    )
    inherited: bool = Field(
        default=False,
        description="A standard header may stand in for a mapped one, as when `validate` and "
        "`predict` have no `--config`",
    )


class ColumnSettings(SettingsSection):
    source: str | None = Field(default=None, description="The header in your file")
    any_of: tuple["str | ColumnSettings", ...] = Field(
        default=(),
        description="Headers, in place of `source`. Yes if any is yes, and no if all are",
    )
    first_of: tuple["str | ColumnSettings", ...] = Field(
        default=(), description="Headers, in place of `source`. The first that is known is taken"
    )
    ignore: bool = Field(
        default=False, description="Do not read this column, though the file has it"
    )
    unit: str | None = Field(default=None, description="The unit in your file, after `scale`")
    scale: float = Field(default=1, gt=0, description="Multiplies each number: 0.1 for tenths")
    missing: tuple[Code, ...] = Field(default=(), description="Codes that mean unknown")
    unobtainable: tuple[Code, ...] = Field(
        default=(), description="Codes that mean a vital sign was tried and could not be measured"
    )
    codes: dict[str, tuple[Code, ...]] = Field(
        default={}, description="Your codes for each level, or for `yes` and `no`, or for a number"
    )
    otherwise: str | None = Field(
        default=None, description="The level of every known value not in `codes`"
    )
    labels: str | dict[str, str] | None = Field(
        default=None,
        description="Each code's words: a table, or a file with the codes and then the words",
    )
    since: str | None = Field(
        default=None, description="A header. The value is the time from that timestamp to `source`"
    )
    source_date: str | None = Field(
        default=None, description="The header of the date, where `source` is a time of day"
    )
    since_date: str | None = Field(
        default=None, description="The header of the date, where `since` is a time of day"
    )
    median: float | None = Field(
        default=None, exclude=True, description="Ignored. Runs of 0.2.0 and earlier may hold it"
    )

    @field_validator("missing", "unobtainable", "codes", mode="before")
    @classmethod
    def _one_code_is_a_list(cls, given: Any) -> Any:
        return as_lists(given)

    @field_validator("source", "since", mode="before")
    @classmethod
    def _is_one_header(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError(
                "Give one header. Several go in any_of or first_of, and the date of a time in "
                "source_date or since_date"
            )
        return given

    @field_validator("any_of", "first_of", mode="before")
    @classmethod
    def _are_headers(cls, given: Any) -> Any:
        """Checked here, since a fault in a union would be told once for each of its types."""
        if not isinstance(given, list | tuple) or len(given) > _MOST_PARTS:
            raise ValueError(f'List up to {_MOST_PARTS} headers, as ["icu", "died"]')
        return [part if isinstance(part, str) else _part(part) for part in given]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.source, self.any_of, self.first_of))) > 1:
            raise ValueError("Give only one of source, any_of and first_of")
        if (self.source_date or self.since_date) and not self.since:
            raise ValueError(
                "source_date and since_date go with since. Name the time to count from"
            )
        return self

    def parts(self) -> list["ColumnSettings"]:
        """The settings for each header. One given as a table shares none of the column's."""
        alone = {"any_of": (), "first_of": ()}
        return [
            self.model_copy(update=alone | {"source": part}) if isinstance(part, str) else part
            for part in self.any_of or self.first_of
        ] or [self]

    def sources(self, name: str) -> list[str]:
        """The headers that hold the values of the column `name`."""
        return [part.source or name for part in self.parts()]

    def headers(self, name: str) -> list[str]:
        """Its sources, and the headers of the times and dates that they need."""
        return [*self.sources(name), *filter(None, [self.since, self.source_date, self.since_date])]

    @property
    def names_a_source(self) -> bool:
        return bool(self.source or self.any_of or self.first_of)


def _part(given: Any) -> ColumnSettings:
    try:
        part = parse(ColumnSettings, given, "In a header's table")
    except InputError as error:
        raise ValueError(" ".join(error.problems)) from None
    if not part.source or part.model_dump(exclude_defaults=True).keys() - set(_KEYS_OF_A_PART):
        raise ValueError(
            f"A header's table needs a source, and may have {', '.join(_KEYS_OF_A_PART[1:])}"
        )
    return part


class PredictorSettings(ColumnSettings):
    kind: Literal["number", "yes_no", "category"] = Field(
        description="Required: `number`, `yes_no` or `category`"
    )
    label: str | None = Field(default=None, description="Its name in the report and on the page")
    range: tuple[float, float] | None = Field(
        default=None, description="The possible values of a number"
    )
    levels: tuple[str, ...] = Field(
        default=(),
        description="Of a category. By default those of `codes`, or else those in the data",
    )
    known_before: bool = Field(
        default=False,
        description="It is recorded before the decision, though it seems to leak the outcome",
    )


class KeptPredictor(PredictorSettings):
    """A run's own predictor, where the config for new data does not mention it."""


class ScoreSettings(ColumnSettings):
    label: str | None = Field(default=None, description="Its name in the report")
    worse: Literal["higher", "lower"] = Field(
        default="higher", description="Which values mean a sicker patient. It is never guessed"
    )
    kind: Literal["points", "risk"] | None = Field(
        default=None,
        description="By default a risk if higher is worse and it holds percentages or fractions",
    )
    levels: tuple[str, ...] = Field(
        default=(), description="Of a score in words: all of them, from the mildest to the worst"
    )
    range: tuple[float, float] | None = Field(default=None, description="Its possible values")
    alert_at: float | str | None = Field(
        default=None, description="It alerts at this value or level, or worse, as your file has it"
    )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "ScoreSettings":
        if self.unit not in (None, "%"):
            raise ValueError('A score\'s only unit is "%", for a risk from 0 to 100')
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("Write range = [lowest, highest]")
        if not self.levels:
            if isinstance(self.alert_at, str):
                raise ValueError("Write alert_at as a number with no quotes, or list the levels")
        elif len({level.casefold() for level in self.levels}) < max(len(self.levels), 2):
            raise ValueError("List two or more levels, each once")
        elif self.worse == "lower" or self.kind == "risk" or self.range:
            raise ValueError("List levels from mildest to worst, with no worse, kind or range")
        elif self.alert_at not in (None, *self.levels):
            raise ValueError(unknown_name("level", str(self.alert_at), list(self.levels)))
        return self


class JoinSettings(SettingsSection):
    file: str = Field(description="Required. Looked for beside study.toml, then beside the data")
    on: str = Field(description="Required. The header of the key in the data")
    key: str | None = Field(
        default=None, description="The header of the key in `file`, if it differs"
    )
    encoding: Encoding | None = Field(default=None, description="Of `file`")
    sheet: str | None = Field(default=None, description="Of `file`")
    unmatched: dict[str, Code] = Field(
        default={},
        description="By header of `file`, the cell of a row that it lacks. Otherwise unknown",
    )
