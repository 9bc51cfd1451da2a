"""A rule as wards write them: target bands for temperature and MAP, row by row."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeAlias

from pydantic import Field, ValidationInfo, field_validator, model_validator

from resus.clinical.tbi_limits import SEVERE_GCS, band_in_words
from resus.columns.common import ADULT_YEARS
from resus.model import graph
from resus.model.graph import Node
from resus.studies import user_rules
from resus.studies.tbi.cohort import HORIZON_HOURS
from resus.studies.tbi.settings import NARROWEST_MAP_MMHG, Limits
from resus.studies.tbi.vitals import Vital, advised
from resus.tables.settings import RuleRow, Settings

DEFAULT_VITALS = advised(Limits.model_validate({}))
# What a target could be, which is far wider than the limits. A slip of unit falls outside.
_POSSIBLE = {"temp": (30, 42, "°C"), "map": (30, 180, "mmHg")}


class BandRow(RuleRow):
    """A band with one edge is open at the other. A vital sign with neither gets usual care."""

    OUT_OF_SCOPE: ClassVar[Mapping[str, Any]] = {
        "age": {"below": ADULT_YEARS},
        "hour": {"at_least": HORIZON_HOURS},
    }

    temp_low_c: float | None = Field(default=None, description="Keep temperature at or above this")
    temp_high_c: float | None = Field(default=None, description="Keep temperature at or below this")
    map_low_mmhg: float | None = Field(default=None, description="Keep MAP at or above this")
    map_high_mmhg: float | None = Field(default=None, description="Keep MAP at or below this")

    @classmethod
    def also_known(cls, settings: Settings) -> Collection[str]:
        return ("hour", "sex")

    @field_validator("temp_low_c", "temp_high_c", "map_low_mmhg", "map_high_mmhg", mode="before")
    @classmethod
    def _is_a_possible_target(cls, given: Any, info: ValidationInfo) -> Any:
        low, high, unit = _POSSIBLE[str(info.field_name).partition("_")[0]]
        is_number = isinstance(given, int | float) and not isinstance(given, bool)
        if given is not None and not (is_number and low <= given <= high):
            raise ValueError(f"Give a number from {low} to {high}, in {unit} and without quotes")
        return given

    @model_validator(mode="after")
    def _runs_upwards(self) -> Self:
        for vital in DEFAULT_VITALS:
            low, high = self.band(vital)
            if low is not None and high is not None and low >= high:
                raise ValueError(
                    f"the band is {'backwards' if low > high else 'a single value'}: "
                    f"{vital.advice[0]} = {low:g} must be below {vital.advice[1]} = {high:g}"
                )
        return self

    def band(self, vital: Vital) -> tuple[float | None, float | None]:
        return getattr(self, vital.advice[0]), getattr(self, vital.advice[1])

    def steers(self, vital: Vital) -> bool:
        return self.band(vital) != (None, None)

    def band_words(self, vital: Vital) -> str:
        return band_in_words(*self.band(vital), vital.unit)

    def held_at(self, floor: float, pressure: Vital) -> Self:
        """With no MAP advised under the floor, as a band that is open below would. A ceiling
        rises only as far as it must to leave room."""
        low, high = self.band(pressure)
        if not self.steers(pressure) or (low is not None and low >= floor):
            return self
        edges = floor, None if high is None else max(high, floor + NARROWEST_MAP_MMHG)
        return self.model_copy(update=dict(zip(pressure.advice, edges, strict=True)))

    @property
    def words(self) -> str:
        steered = filter(self.steers, DEFAULT_VITALS)
        return ", ".join(f"{v.label} {self.band_words(v)}" for v in steered) or "usual care"


Rule: TypeAlias = user_rules.Rule[BandRow]


def band_of(rule: Rule, vital: Vital) -> Node:
    """Each window's two edges, of which either or both may be unknown."""
    low = rule.by_row(lambda row: row.band(vital)[0])
    return graph.join([low, rule.by_row(lambda row: row.band(vital)[1])])


def at_floors(rule: Rule, pressure: Vital) -> tuple[Rule, Rule]:
    """The rule as it is advised under the usual MAP floor, and under that of a severe injury."""
    usual, severe = (
        replace(
            rule,
            rows=tuple(replace(r, action=r.action.held_at(floor, pressure)) for r in rule.rows),
        )
        for floor in (pressure.low, max(pressure.low, pressure.severe_low))
    )
    return usual, severe


def advised_bands(rule: Rule, vitals: tuple[Vital, Vital]) -> tuple[Node, Node]:
    """As written, but for a MAP under the patient's floor. Rows see only the latest GCS, so they
    cannot tell that it was taken with a tube, or was low an hour ago."""
    temperature, pressure = vitals
    usual, severe = at_floors(rule, pressure)
    band = band_of(usual, pressure)
    if severe != usual:
        band = graph.where(pressure.floor() > pressure.low, band_of(severe, pressure), band)
    return band_of(rule, temperature), band


def beyond_default_limits(rule: Rule) -> dict[int, str]:
    """By row number, how it goes beyond what a fit would advise by default."""
    found, has_severe = {}, True
    for number, row in enumerate(rule.rows, start=1):
        on_gcs = [condition for condition in row.conditions if condition.column.name == "gcs"]
        takes = [all(c.accepts(float(gcs)) for c in on_gcs) for gcs in range(3, SEVERE_GCS + 1)]
        ways = [_beyond(row.action, vital, has_severe and any(takes)) for vital in DEFAULT_VITALS]
        if any(ways):
            found[number] = ", and ".join(filter(None, ways))
        # No such patient is left after a row that asks nothing else, and takes them all.
        has_severe &= not (all(takes) and len(on_gcs) == len(row.conditions))
    return found


def _beyond(row: BandRow, vital: Vital, is_for_severe: bool) -> str | None:
    """An open edge is no target, and so breaks no limit."""
    edges = [edge for edge in row.band(vital) if edge is not None]
    target = f"{vital.label} {row.band_words(vital)}".replace("Temperature", "temperature")
    if any(not vital.low <= edge <= vital.high for edge in edges):
        return f"{target} is not within {vital.named((vital.low, vital.high))}"
    if is_for_severe and any(edge < vital.severe_low for edge in edges):
        return f"{target} goes below {vital.severe_low:g} at a GCS of {SEVERE_GCS} or less"
    return None
