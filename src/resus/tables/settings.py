"""What `study.toml` may hold."""

from difflib import get_close_matches
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from resus.errors import InputError

Code = int | float | str


class Section(BaseModel):
    """A table of `study.toml`. An unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = list(cls.model_fields)
        unknown = [key for key in given if key not in known] if isinstance(given, dict) else []
        if unknown:
            raise ValueError(" ".join(unknown_name("key", key, known) for key in unknown))
        return given


class FileSettings(Section):
    encoding: str = "utf-8"
    missing: tuple[Code, ...] = ()


class ColumnSettings(Section):
    source: str | None = None
    ignore: bool = False
    unit: str | None = None
    scale: float = 1
    missing: tuple[Code, ...] = ()
    unobtainable: tuple[Code, ...] = ()
    codes: dict[str, tuple[Code, ...]] = {}
    otherwise: str | None = None
    labels: str | dict[str, str] | None = None


class SplitSettings(Section):
    by: Literal["auto", "year", "site", "random"] = Field(
        "auto", description="`auto` is the latest year where it is large enough, or else random"
    )
    test: tuple[int | str, ...] = Field((), description="The years or sites to test on")
    share: float = Field(0.2, gt=0, lt=1, description="The share of patients in a random test set")


class ReportSettings(Section):
    min_count: int = Field(
        5, ge=0, description="Tables of patients hide counts under this, other than 0"
    )


AnySection = TypeVar("AnySection", bound=Section)


class Settings(Section):
    study: str | None = None
    method: Literal["recommended", "paper"] = "recommended"
    seed: int = Field(0, ge=0, lt=2**31)
    file: FileSettings = Field(default_factory=FileSettings)
    columns: dict[str, ColumnSettings] = {}
    split: SplitSettings = Field(default_factory=SplitSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    # Each study says what these two may hold.
    limits: dict[str, Any] = {}
    training: dict[str, Any] = {}


def parse(section: type[AnySection], values: Any, place: str) -> AnySection:
    """`values` as that section, or every fault in them."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problems = []
        for fault in error.errors():
            key = ".".join(str(part) for part in fault["loc"])
            message = fault["msg"].removeprefix("Value error, ").rstrip(".?")
            problems.append(f"{place}{', ' + key if key else ''}: {message}.")
        raise InputError(*problems) from None


def unknown_name(what: str, name: str, known: list[str]) -> str:
    nearest = get_close_matches(str(name), known, n=1)
    remedy = f'The nearest is "{nearest[0]}".' if nearest else f"Use one of: {', '.join(known)}."
    return f'There is no {what} "{name}". {remedy}'
