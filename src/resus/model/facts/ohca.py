"""What a cardiac-arrest model records about its fit."""

from collections.abc import Mapping
from typing import Literal

from resus.model.facts import Facts, Record, SavedChange


class SceneLimits(Record):
    """The run's `[limits]`."""

    min_scene_min: int
    max_scene_min: int
    min_scene_no_ecpr_min: int = 0
    may_decide: tuple[str, ...] = ()


class SavedCondition(Record):
    column: str
    test: str
    value: bool | float | str
    words: str


class SavedRow(Record):
    """A row of the protocol. It has no time, and no `then`, if it leaves the time to the crew."""

    words: str
    conditions: tuple[SavedCondition, ...]
    leave_at_min: int | None
    # Formats 1 and 2 always say to leave.
    then: Literal["local_protocol", "leave"] | None = "leave"
    # Those whom it decides for, and those of them who left under CPR within a minute of its time.
    # No row has `patients` where one row's are too few to show, since the rest would reveal them.
    patients: int | None
    # None where it is too few to show.
    left_then: int | None
    # These are for a user's own rule: the time from which a crew may leave, where that is before
    # `leave_at_min`, and how the row goes beyond the default limits.
    may_leave_from_min: int | None = None
    beyond_limits: str | None = None


class ProtocolEffects(Record):
    """What the card says of the protocol, beside its verdict and its gain in survival."""

    patients: int
    # Why the gain is not estimable, if it is not.
    shortfall: str | None
    recovery_gain: SavedChange | None
    change_in_transports: SavedChange | None
    # The share of patients who are transported under CPR in usual care.
    usual_transports: float
    # For a user's own rule that is not for everyone.
    gain_among_them: SavedChange | None = None


class OhcaFacts(Facts):
    protocol: tuple[SavedRow, ...]
    # In survival, by policy.
    gains: Mapping[str, SavedChange | None]
    # Formats 1 and 2 have these effects only as sentences, in `protocol_finding`.
    protocol_effects: ProtocolEffects | None = None
    protocol_finding: tuple[str, ...] = ()
    limits: SceneLimits
    # The earliest time with no known ECPR district. Formats 1 and 2 keep to it only for a
    # shockable rhythm.
    no_ecpr_min: int = 0
    no_ecpr_any_rhythm: bool = False
    cycle_min: int
    best_fixed_min: int | None

    @property
    def limits_in_words(self) -> str:
        """For the card and the report alike."""
        low, high = self.limits.min_scene_min, self.limits.max_scene_min
        words = f"Times are kept from {low} to {high} minutes"
        if self.no_ecpr_min <= low:
            return f"{words}."
        whom = "any patient" if self.no_ecpr_any_rhythm else "a shockable patient"
        return f"{words}, and from {self.no_ecpr_min} for {whom} with no known ECPR district."


FACTS = OhcaFacts
