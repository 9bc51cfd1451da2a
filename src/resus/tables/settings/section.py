"""What every table of a settings file shares: its keys are checked, and its faults are told."""

from difflib import get_close_matches
from typing import Any, ClassVar, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    model_validator,
)

from resus.errors import InputError

Code = int | float | str
_MOST_FAULTS = 50


class SettingsSection(BaseModel):
    """A table of `study.toml`. An unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    # A recommended run leaves these keys out of its study.toml, since they did nothing.
    PAPER_ONLY: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = cls.suggested_keys()
        unknown = (
            [key for key in given if key not in cls.model_fields] if isinstance(given, dict) else []
        )
        if unknown:
            raise ValueError(" ".join(unknown_name("key", key, known) for key in unknown[:10]))
        return given

    @classmethod
    def suggested_keys(cls) -> list[str]:
        return list(cls.model_fields)


AnySection = TypeVar("AnySection", bound=SettingsSection)


def parse(section: type[AnySection], values: Any, place: str) -> AnySection:
    """`values` as that section, or every fault in them."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problems = []
        for fault in error.errors()[:_MOST_FAULTS]:
            key = ".".join(str(part) for part in fault["loc"])
            message = fault["msg"].removeprefix("Value error, ").rstrip(".?")
            problems.append(f"{place}{', ' + key if key else ''}: {message}.")
        raise InputError(*problems) from None


def unknown_name(what: str, name: str, known: list[str]) -> str:
    nearest = get_close_matches(str(name), known, n=1)
    remedy = f'The nearest is "{nearest[0]}".' if nearest else f"Use one of: {', '.join(known)}."
    return f'There is no {what} "{name}". {remedy}'


def as_lists(given: Any) -> Any:
    """One code may be written without its brackets, and true or false without quotes."""
    if isinstance(given, dict):
        return {key: as_lists(codes) for key, codes in given.items()}
    codes = given if isinstance(given, list | tuple) else [given]
    return [str(code).lower() if isinstance(code, bool) else code for code in codes]
