"""What `[limits]` in study.toml may hold."""

from typing import Self

from pydantic import Field, model_validator

from resus.arrays import Bools
from resus.studies.ohca.timeline import CYCLE_MIN, HORIZON_MIN, TIMES_MIN
from resus.tables.settings import Section


class Limits(Section):
    min_scene_min: int = Field(2, ge=0, le=HORIZON_MIN, description="The earliest time to advise")
    max_scene_min: int = Field(30, ge=0, le=HORIZON_MIN, description="The latest time to advise")

    @property
    def allowed(self) -> Bools:
        """For each of `TIMES_MIN`."""
        return (self.min_scene_min <= TIMES_MIN) & (self.max_scene_min >= TIMES_MIN)

    @model_validator(mode="after")
    def _leave_a_choice(self) -> Self:
        if not self.allowed.any():
            raise ValueError(
                f"Advice is a multiple of {CYCLE_MIN} minutes, and there is none from "
                f"min_scene_min = {self.min_scene_min} to max_scene_min = {self.max_scene_min}. "
                "Widen them."
            )
        return self
