"""Each arrest as the minute at which its decisions ended, and the way that they ended.

Within a minute, ROSC comes first, then a termination, then the decision to leave. Advice is given
in 2-minute cycles, but the record is read to the minute, so an odd minute is never moved.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints

CYCLE_MIN = 2
HORIZON_MIN = 30
# The times that a policy can advise.
TIMES_MIN = np.arange(0, HORIZON_MIN + 1, CYCLE_MIN)
# The record is followed a little past the horizon, for departures at about that time.
LAST_MIN = 35
MINUTES = np.arange(LAST_MIN + 1)
# Time on scene in arrest: it ends at ROSC, a termination or departure.
RESUSCITATION_MIN = pl.coalesce("rosc_min", "scene_min")

ROSC, TERMINATED, LEFT = 0, 1, 2
_ENDINGS = 3
# Times worked out from clock readings carry rounding error, which must not cost a whole minute.
_CLOCK_DIGITS = 4


@dataclass(frozen=True)
class Timeline:
    # Over `LAST_MIN` for a patient who was still on scene without ROSC when follow-up stopped.
    minute: Ints
    ending: Ints

    @property
    def place(self) -> Ints:
        """Ascending in the order in which the endings happen."""
        return place(self.minute, self.ending)

    @property
    def rate_of_leaving(self) -> Floats:
        """For each minute up to the last, the share of crews that left when faced with it."""
        departures, ended = np.bincount(self.minute, self.ending == LEFT), np.bincount(self.minute)
        return np.asarray(
            departures / np.maximum(ended[::-1].cumsum()[::-1] - ended + departures, 1)
        )

    def over_decisions(self, by_minute: Floats) -> Floats:
        """Each patient's sum over the decisions that their crew faced."""
        return np.asarray(np.append(0, by_minute.cumsum())[self.minute + (self.ending == LEFT)])

    def residuals(self, ending: int, hazard: Floats) -> Floats:
        """(patients, `MINUTES`). At each chance that the arrest had to end in that way: 1 if it
        did, less the `hazard`."""
        ended, chance = self.place, place(MINUTES, ending)[:, None]
        return np.asarray((ended == chance).T - (ended >= chance).T * hazard)

    def left_before(self, minutes: Floats | float) -> Bools:
        """Under CPR."""
        return np.asarray((self.ending == LEFT) & (self.minute < minutes))

    def still_there_after(self, minutes: Floats | float) -> Bools:
        """In arrest on scene, once the decision at that minute has been made."""
        return np.asarray(self.minute > minutes)

    def left_at_about(self, minutes: Floats | float) -> Bools:
        """Under CPR, and within a minute of that time."""
        left: Bools = (self.ending == LEFT) & (np.abs(self.minute - minutes) <= 1)
        return left


def place(minute: Ints, ending: Ints | int) -> Ints:
    return minute * _ENDINGS + ending


def timeline(frame: pl.DataFrame, step_min: int = 1, *, is_capped: bool = True) -> Timeline:
    """A ROSC or termination counts at the first decision that it precedes, and a departure at the
    nearest. Departures are then moved earlier as often as later, which favours neither action.
    One midway goes to the even minute, so that no other row can change it.

    With `step_min`, times fall on its multiples, and departures midway go up and down by turns.
    Unless it `is_capped`, follow-up goes on past `LAST_MIN`.
    """
    rosc_min, scene_min = (frame[name].to_numpy() for name in ("rosc_min", "scene_min"))
    had_rosc = ~np.isnan(rosc_min)
    terminated = frame["terminated"].fill_null(False).to_numpy()
    ending = np.select([had_rosc, terminated], [ROSC, TERMINATED], LEFT)
    steps = np.where(had_rosc, rosc_min, scene_min).round(_CLOCK_DIGITS) / step_min
    midway = (steps % 1 == 0.5) & (ending == LEFT) & (step_min > 1)
    nearest = np.where(midway, np.floor(steps) + np.cumsum(midway) % 2, np.round(steps))
    minute = step_min * np.where(ending == LEFT, nearest, np.ceil(steps))
    minute = np.minimum(minute, LAST_MIN + 1) if is_capped else minute
    return Timeline(minute.astype(np.int64), ending)
