"""All that the report is written from."""

from dataclasses import dataclass, replace
from functools import cached_property

from resus.model.model import Model
from resus.report.cells import Cell, percent
from resus.report.policy.gains import Evaluated
from resus.report.who import who
from resus.studies.ohca.evaluation.checks import Checks, check
from resus.studies.ohca.evaluation.gains import Evaluation, Trial
from resus.studies.ohca.published import Published
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL, PROTOCOL, Plan
from resus.tables.flow import Cohort
from resus.tables.table import Table

NAMES = {
    FULL: "Individual advice",
    PROTOCOL: "Protocol",
    BEST_FIXED: "Fixed time chosen in training",
}


@dataclass(frozen=True)
class Run:
    table: Table
    cohort: Cohort
    plan: Plan
    model: Model
    evaluation: Evaluation
    published: Published | None = None
    is_validation: bool = False

    @cached_property
    def trials(self) -> dict[str, Trial]:
        return {name: self.evaluation.of(name) for name in NAMES}

    @cached_property
    def checks(self) -> Checks:
        return check(self.evaluation, self.plan)

    @cached_property
    def evaluated(self) -> Evaluated | None:
        """Individual advice, if its gain is estimable."""
        if (gain := self.trials[FULL].gain()) is None:
            return None
        frame, among = self.evaluation.frame, self.evaluation.among
        survived = frame["survived"].to_numpy()
        return Evaluated(frame, survived, gain, lambda chosen: among(chosen).of(FULL).gain())

    @cached_property
    def share_advised(self) -> dict[str, Cell]:
        """One cell for the table and the summary, so that they hide it together."""
        frame, cells = self.evaluation.frame, {}
        for name, trial in self.trials.items():
            share = float(trial.advised.mean())
            cell = replace(percent(share), instead=Cell("over 99%", None) if share > 0.99 else None)
            cells[name] = cell.revealing(who(frame, trial.advised), who(frame, ~trial.advised))
        return cells

    @property
    def patients(self) -> int:
        """In the evaluation."""
        return self.evaluation.frame.height

    @property
    def is_cross_fitted(self) -> bool:
        """Whether the policies, and not only the evaluation's models, were."""
        return self.published is None and not self.is_validation

    @property
    def tested_on(self) -> str:
        """Completes "Tested on ..."."""
        if self.published is not None:
            return f"{self.published.tested_on} ({self.patients:,}, with long scenes put back)"
        if self.is_validation:
            return f"{self.patients:,} patients, with the advice frozen"
        return f"all {self.patients:,} patients, each with advice learned from others"
