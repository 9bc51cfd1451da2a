"""What a map may hold: where the stays are, and which item is which variable in which unit."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from resus.sources.long import variables
from resus.tables import toml
from resus.tables.settings import Code, FileSettings, SettingsSection, parse, unknown_name

Codes = Annotated[
    tuple[Code, ...], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]


class SourceTable(SettingsSection):
    # A name or a pattern, below the folder of the data.
    file: str
    optional: bool = False
    # Headers that a file may lack. They are then empty.
    optional_headers: tuple[str, ...] = ()
    # By header, the values of the rows to read. A * stands for any text.
    where: dict[str, Codes] = Field(default_factory=dict)
    stay_id: str | None = None
    patient_id: str | None = None

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if not (self.stay_id or self.patient_id):
            raise ValueError("Name the header that says whose row it is, as stay_id or patient_id")
        return self


class StayTable(SourceTable):
    """Each key names a header."""

    entry: str | None = None
    exit: str | None = None
    discharge: str | None = None
    age: str | None = None
    birth: str | None = None
    sex: str | None = None
    site: str | None = None
    diagnosis: str | None = None
    death: str | None = None
    hospital_death: str | None = None
    last_alive: str | None = None
    died_28d: str | None = None
    # By `sex` or `died_28d`, the codes for each level.
    codes: dict[Literal["sex", "died_28d"], dict[str, Codes]] = Field(default_factory=dict)

    @property
    def headers(self) -> dict[str, str]:
        others = {"file", "optional", "optional_headers", "where", "codes"}
        return self.model_dump(exclude=others, exclude_none=True)

    @model_validator(mode="after")
    def _diagnosis_is_of_a_stay(self) -> Self:
        if self.diagnosis and not (self.stay_id or self.entry):
            raise ValueError("A diagnosis needs a stay_id, or a later injury would count too")
        return self


class Item(SettingsSection):
    variable: str
    unit: str | None = None
    scale: float = Field(default=1, gt=0)
    missing: Codes = ()
    # For `ventilated`. Any other known value is no.
    yes: Codes = ()

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_enough(cls, given: Any) -> Any:
        return {"variable": given} if isinstance(given, str) else given

    @field_validator("variable")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in variables.BY_NAME:
            raise ValueError(unknown_name("variable", name, list(variables.BY_NAME)))
        return name


class ObservationTable(SourceTable):
    time: str
    # With no `item` and `value`, the keys of `items` are headers.
    item: str | None = None
    value: str | None = None
    unit: str | None = None
    items: dict[str, Item] = Field(default_factory=dict)
    # By header, the values that mark an infusion as stopped.
    stopped: dict[str, Codes] = Field(default_factory=dict)
    rate_holds_hours: float = Field(default=4, gt=0, le=96)

    @model_validator(mode="after")
    def _is_long_or_wide(self) -> Self:
        if bool(self.item) != bool(self.value) or not (self.item or self.items):
            raise ValueError("Name the headers `item` and `value`, or else list headers in `items`")
        return self


class ItemMap(SettingsSection):
    file: FileSettings = Field(default_factory=FileSettings)
    # Every time is a number of these from a moment of the stay's own, and not a date.
    offsets: Literal["ms", "s", "min", "h"] | None = None
    stays: tuple[StayTable, ...] = Field(min_length=1)
    observations: tuple[ObservationTable, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_what_the_study_needs(self) -> Self:
        named = {field for table in self.stays for field in table.headers}
        needs = [("age", "birth"), ("died_28d", "death", "hospital_death")]
        needs += [] if self.offsets else [("entry",)]
        if lacking := [" or ".join(either) for either in needs if named.isdisjoint(either)]:
            raise ValueError(f"No table under [[stays]] names a header for {'; '.join(lacking)}")
        return self


def read(path: Path) -> ItemMap:
    if_absent = "It says which item is which variable: see docs/how-to/icu.md, or give --map."
    return parse(ItemMap, toml.read(path, if_absent), str(path))
