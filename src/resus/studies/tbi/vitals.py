"""The two vital signs that are advised, and the bands to choose from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from resus.arrays import Bools, Floats
from resus.clinical.tbi_limits import BANDS, SEVERE_GCS, SEVERE_HOURS, band_in_words
from resus.columns.tbi import GCS
from resus.model import graph
from resus.model.facts.tbi import BandLimits
from resus.model.graph import Node
from resus.studies.tbi.settings import Limits
from resus.tables.column import Column


@dataclass(frozen=True)
class Vital:
    column: str
    label: str
    unit: str
    # The limits.
    low: float
    high: float
    # The bands to choose from overlap: each is `width` wide, and `step` above the one before.
    width: float
    step: float
    # Roughly the standard deviation among intensive-care patients. Priors are on this scale.
    scale: float
    severe_low: float = -np.inf
    # As it is charted. No advised edge is finer.
    decimals: int = 0

    @cached_property
    def bands(self) -> Floats:
        """(bands, 2): each includes both of its edges."""
        width = min(self.width, self.high - max(self.low, self.severe_low))
        highest = self.high - width
        lows = np.append(np.arange(self.low, highest, self.step), highest)
        lows = np.unique(np.round(lows, 6))
        return np.column_stack([lows, np.round(lows + width, 6)])

    @property
    def advice(self) -> tuple[str, str]:
        """The names of its columns in `predict`."""
        return BANDS[self.column]

    def scaled(self, values: Floats) -> Floats:
        """Distance from the middle of the limits. A wild reading counts as an extreme one."""
        return np.clip((values - (self.low + self.high) / 2) / self.scale, -4, 4)

    def floor(self) -> Node:
        """The lowest value that may be advised for each row.

        Only a fully tested GCS over 8 earns the lower floor.
        """
        if self.severe_low <= self.low:
            return graph.constant(self.low)
        severe = _is_unrecorded() | _lately(_is_untested()) | _lately(_is_low())
        return graph.where(severe, self.severe_low, self.low)

    def guideline(self) -> Node:
        """The band that spans all that may be advised for each row."""
        return graph.join([self.floor(), self.high])

    def widened(self, band: Node) -> Node:
        """About the same middle, to twice the width where the limits leave room.

        A ward can keep to a wider band, and its gain stands out more from the noise.
        """
        below, above = band.take(0) - self.floor(), self.high - band.take(1)
        room = graph.clip(below, 0, graph.clip(above, 0, self.width / 2))
        # Each edge is rounded inward, so that it stays within the limits.
        outward: Floats = np.array([-1, 1]) * 10.0**self.decimals
        return graph.apply("floor", (band + room * [-1, 1]) * outward + 1e-6) / outward

    def named(self, band: Floats | Sequence[float]) -> str:
        return band_in_words(band[0], band[1], self.unit).strip()


def _is_low() -> Node:
    return graph.number("gcs") <= SEVERE_GCS


def _is_untested() -> Node:
    return graph.number(GCS.unobtainable_flag) > 0


def _is_unrecorded() -> Node:
    return graph.is_unknown(graph.carry_forward(graph.number("gcs")))


def _lately(holds: Node) -> Node:
    """Whether it held of the latest GCS, or of one in the last `SEVERE_HOURS`."""
    hour, is_charted = graph.number("hour"), _is_untested() | ~graph.is_unknown(graph.number("gcs"))
    latest = graph.carry_forward(graph.where(is_charted, holds, np.nan))
    last_hour = graph.carry_forward(graph.where(holds, hour, np.nan))
    return (latest > 0) | (hour - last_hour <= SEVERE_HOURS)


def advised(limits: Limits | BandLimits) -> tuple[Vital, Vital]:
    temp_c = limits.temp_low_c, limits.temp_high_c
    mmhg, floor = (limits.map_low_mmhg, limits.map_high_mmhg), limits.severe_map_low_mmhg
    return (
        Vital("temp_c", "Temperature", "°C", *temp_c, width=0.5, step=0.1, scale=0.7, decimals=1),
        Vital("map_mmhg", "MAP", "mmHg", *mmhg, width=10, step=2.5, scale=12, severe_low=floor),
    )


def as_vital(column: Column, values: Floats) -> Vital | None:
    """Any measurement, with bands like a vital sign's. None if it hardly varies."""
    low, lower, upper, high = np.nanquantile(values, [0.05, 0.25, 0.75, 0.95], method="lower")
    scale = float(upper - lower) / 1.35
    if not scale:
        return None
    width = float(f"{0.8 * scale:.1g}")
    return Vital(column.name, column.label, column.unit, low, high, width, width / 2, scale)


def within(values: Floats, bands: Floats) -> Bools:
    """(values, bands). A value on either edge is in the band, as a ward reads it."""
    return (values[:, None] >= bands[:, 0]) & (values[:, None] <= bands[:, 1])


def doubts_of_the_gcs(vitals: Sequence[Vital]) -> dict[str, Node]:
    """In words, each reason for the higher floor other than a low score, and when it holds."""
    found: dict[str, Node] = {}
    untested = _lately(_is_untested())
    for vital in vitals:
        if vital.severe_low > vital.low:
            raised = f"{vital.label} floor is {vital.severe_low:g} because"
            found |= {
                f"{raised} a GCS could not be fully tested or read": untested & ~_lately(_is_low()),
                f"{raised} no GCS is recorded": _is_unrecorded() & ~untested,
            }
    return found


def position(vitals: Sequence[Vital], advice: dict[str, Node], notes: dict[str, Node]) -> Node:
    """Text: where the latest readings lie against the advised bands, and a note that holds."""
    labels: list[str] = []
    holds: list[Node] = []
    for vital in vitals:
        value, (low, high) = graph.number(vital.column), (advice[name] for name in vital.advice)
        has_band = ~(graph.is_unknown(low) & graph.is_unknown(high))
        places = {
            "is below the band": value < low,
            "is in the band": has_band
            & ~(graph.is_unknown(value) | (value < low) | (value > high)),
            "is above the band": value > high,
            "was not measured": has_band & graph.is_unknown(value),
        }
        labels += [f"{vital.label} {place}" for place in places]
        holds += places.values()
    labels += notes
    holds += notes.values()
    return graph.apply("name_highest", graph.join(holds), labels=labels, count=len(vitals) + 1)
