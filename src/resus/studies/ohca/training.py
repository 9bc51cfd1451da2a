"""What `[training]` in study.toml may hold."""

from typing import Literal

from pydantic import Field

from resus.studies.ohca.paper.settings import PaperTraining


class Training(PaperTraining):
    folds: int = Field(5, ge=2, le=20, description="Parts for cross-fitting")
    min_support: float = Field(
        0.003, ge=0.001, le=0.5,
        description="A time is advised only if this share of crews leave then with such a patient",
    )  # fmt: skip
    caution: float = Field(
        0.75, ge=0, le=10,
        description="The policy maximises its gain less this many standard errors",
    )  # fmt: skip
    late_predictors: tuple[Literal["mechanical_cpr", "ed_level"], ...] = Field(
        (), description="Name one only if, in your system, it is settled before the first decision"
    )
