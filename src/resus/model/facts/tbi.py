"""What a brain-injury model records about its fit."""

from collections.abc import Mapping
from typing import Literal

from resus.model.facts import Facts, Record, SavedChange


class BandLimits(Record):
    """The run's `[limits]`."""

    temp_low_c: float
    temp_high_c: float
    map_low_mmhg: float
    map_high_mmhg: float
    severe_map_low_mmhg: float
    may_decide: tuple[str, ...] = ()


class SevereInjury(Record):
    """The higher MAP floor holds at this GCS or less, and for so many hours after."""

    gcs: int
    hours: int
    # Whether it also holds while the GCS is unknown or not fully tested.
    unless_known: bool = False


class NetworkTraining(Record):
    """The run's `[training]`."""

    epochs: int
    batch: int
    learning_rate: float
    weight: Literal["softmax", "raw"]
    trees: int


class TargetRow(Record):
    """A row of a user's own rule, in words."""

    words: str
    # Of temperature and of MAP.
    bands: tuple[str, ...]
    # Under the higher floor, if that changes it.
    severe_map: str | None = None
    beyond_limits: str | None = None


class OwnRule(Record):
    rows: tuple[TargetRow, ...]
    gain: SavedChange | None
    # Whether the gain is clearly above what a negative control accounts for. None with no control.
    passes_control: bool | None
    # Whether a MAP floor raises any band above what was written, and tested.
    is_raised: bool = False


class TbiFacts(Facts):
    limits: BandLimits
    severe: SevereInjury
    rule: OwnRule | None = None
    # Recommended method: by vital sign, the labels of the traits that move its band.
    depends_on: Mapping[str, tuple[str, ...]] = {}
    # The rest are the paper method's. These are the inner sextile edges of temperature and MAP.
    edges: tuple[tuple[float, ...], ...] = ()
    # The labels of the state's inputs.
    inputs: tuple[str, ...] = ()
    # Whole returns, and the survival at each.
    curve: tuple[tuple[float, ...], tuple[float, ...]] = ((), ())
    training: NetworkTraining | None = None


FACTS = TbiFacts
