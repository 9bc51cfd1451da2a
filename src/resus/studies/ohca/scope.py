"""Whom the study is not for. The cohort, the saved models and users' rules all read it here."""

from dataclasses import dataclass

import polars as pl

from resus.columns.common import ADULT_YEARS
from resus.model import graph
from resus.model.model import Refusal


@dataclass(frozen=True)
class Exclusion:
    column: str
    # The answer to a yes/no column that excludes, or the number under which a patient is excluded.
    value: bool | float
    # As the flow of patients words it, and as a saved model does.
    label: str
    reason: str

    @property
    def holds(self) -> pl.Expr:
        read = pl.col(self.column)
        return read == self.value if isinstance(self.value, bool) else read < self.value

    @property
    def refusal(self) -> Refusal:
        read = graph.number(self.column)
        holds = read.equals(self.value) if isinstance(self.value, bool) else read < self.value
        return Refusal("not_scored", self.reason, holds)

    @property
    def when(self) -> bool | dict[str, float]:
        """As a user would write it in a rule."""
        return self.value if isinstance(self.value, bool) else {"below": self.value}


# Even a description leaves these out.
NOT_TREATED_ARRESTS = (
    Exclusion("cardiac_arrest", False, "Not a cardiac arrest", "This is not a cardiac arrest"),
    Exclusion("resuscitation_attempted", False, "Resuscitation not attempted",
              "Resuscitation was not attempted"),
)  # fmt: skip
EXCLUSIONS = (
    *NOT_TREATED_ARRESTS,
    Exclusion("age", ADULT_YEARS, f"Under {ADULT_YEARS} years",
              f"Under {ADULT_YEARS} years: this model is for adults"),
    Exclusion("medical_cause", False, "Cause not medical", "The cause is not medical"),
    Exclusion("dnr", True, "Do-not-resuscitate order", "There is a do-not-resuscitate order"),
    Exclusion("arrest_in_transport", True, "Arrest began during transport",
              "The arrest began during transport"),
)  # fmt: skip
OUT_OF_SCOPE = tuple(one.refusal for one in EXCLUSIONS)
