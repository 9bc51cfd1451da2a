"""What `[training]` may hold. The recommended method has nothing to tune."""

from typing import Literal

from pydantic import Field

from resus.tables.settings import Section


class Training(Section):
    epochs: int = Field(30, ge=1, le=1000, description="Paper method: passes over the decisions")
    batch: int = Field(256, ge=1, le=65_536, description="Paper method: decisions in each step")
    learning_rate: float = Field(1e-4, gt=0, le=0.1, description="Paper method: Adam's step size")
    weight: Literal["softmax", "raw"] = Field(
        "softmax", description="Paper method: how WD3QNE weighs its two targets"
    )
    trees: int = Field(100, ge=1, le=5000, description="Paper method: in each importance forest")
