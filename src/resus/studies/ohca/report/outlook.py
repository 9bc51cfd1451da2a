"""A service's totals, what the outcome models expect, and the arrests needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from resus.evaluate.estimate import Estimate, Interval, to_two_figures
from resus.report.blocks import Grid
from resus.report.cells import Cell, Row, decimal, in_all, points
from resus.report.policy.exhibits import points_among
from resus.studies.ohca.comparison import OhcaComparison
from resus.studies.ohca.evaluation.costs import SceneCosts
from resus.studies.ohca.evaluation.gains import PolicyEstimate
from resus.studies.ohca.evaluation.outlook import Outlook
from resus.studies.ohca.result import LEARNED, OhcaResult

TOTALS = {
    "survivors": "Survivors",
    "good_recoveries": "Good recoveries",
    "transports_under_cpr": "Transports under CPR",
    "unit_hours": "Unit-hours on scene",
    "field_terminations": "Field terminations",
}
_UNDATED_ARRESTS = 1000
# The true gains for which a size is given, among the patients who get a time.
_GAINS = (0.01, 0.02, 0.05, 0.1)


@dataclass(frozen=True)
class OutlookExhibits:
    """Templates know this as `ahead`."""

    result: OhcaComparison | OhcaResult

    @property
    def arrests(self) -> float:
        """Those of a year, for which totals are given, or a round number with no dates."""
        return self.result.arrests_a_year or _UNDATED_ARRESTS

    @property
    def period(self) -> str:
        return "a year" if self.result.arrests_a_year else f"per {_UNDATED_ARRESTS:,} arrests"

    @property
    def by_name(self) -> Mapping[str, Outlook]:
        learned = self.result.outlooks if isinstance(self.result, OhcaResult) else {}
        rules = {name: rule.outlook for name, rule in self.result.rules.items()}
        return {LEARNED[name]: each for name, each in learned.items()} | rules

    @property
    def usual_totals(self) -> dict[str, Interval | None]:
        result = self.result
        return self.totals(result.usual_care, result.usual_recovery, result.usual_costs)

    def changes(
        self, policy: PolicyEstimate, costs: SceneCosts | None
    ) -> dict[str, Interval | None]:
        return self.totals(policy.gain, policy.recovery_gain, costs)

    def survivors(self, outlook: Outlook) -> Interval | None:
        """By the models, in the `period`."""
        gain = outlook.model_gain
        return gain.interval.scaled(self.arrests) if gain else None

    def survivors_shown(self, outlook: Outlook) -> Cell:
        return in_all(self.survivors(outlook), signed=True)

    @cached_property
    def among_them(self) -> dict[Outlook, Cell]:
        """The table and the summary share these cells, so that they round them together."""
        return {
            each: points_among(each.model_gain_among_them, self.result.evaluated, each.advised)
            for each in self.by_name.values()
        }

    def years(self, patients: int | None) -> float | None:
        if patients is None or not self.result.arrests_a_year:
            return None
        return to_two_figures(patients / self.result.arrests_a_year)

    def model_gains(self) -> Grid:
        recovery = ["Gain in good recovery"] if self.result.usual_recovery else []
        rows: list[Row] = [
            [
                name,
                points(each.model_gain),
                self.among_them[each],
                self.survivors_shown(each),
                *(points(each.model_recovery_gain) for _ in recovery),
            ]
            for name, each in self.by_name.items()
            if each.model_gain
        ]
        among, survivors = "Among those given a time", f"Survivors {self.period}"
        return Grid("model_gains", ["", "Gain in survival", among, survivors, *recovery], rows)

    def sizes(self) -> Grid:
        rows: list[Row] = [
            [name, *map(self._size, [each.needed.fewest, *_by_gain(each).values()])]
            for name, each in self.by_name.items()
            if each.needed
        ]
        gains = [f"To show {100 * gain:g} point{'s' * (gain != _GAINS[0])}" for gain in _GAINS]
        return Grid("arrests_needed", ["", "For any verdict", *gains], rows)

    def summary(self, outlook: Outlook) -> dict[str, Any]:
        needed, patients = outlook.needed, outlook.patients_needed
        return {
            "model_gain": outlook.model_gain,
            "model_gain_among_them": self.among_them[outlook],
            "model_good_neuro_gain": outlook.model_recovery_gain,
            "model_survivors_a_year": self.result.arrests_a_year and self.survivors(outlook),
            "model_gain_extrapolates": outlook.model_gain and outlook.extrapolates,
            "no_model_gain_because": outlook.model_shortfall,
            "patients_needed": patients,
            "years_needed": self.years(patients),
            "no_size_because": outlook.no_size_because,
            "to_settle": needed
            and {
                "assumed_gain_among_them": to_two_figures(outlook.assumed_gain),
                "patients_for_any_verdict": needed.fewest,
                "years_for_any_verdict": self.years(needed.fewest),
                "patients_by_gain_among_them": _by_gain(outlook),
            },
        }

    def totals(
        self, survival: Estimate | None, recovery: Estimate | None, costs: SceneCosts | None
    ) -> dict[str, Interval | None]:
        """Each of `TOTALS`, in the `period`."""

        def total(each: Estimate | None, scale: float) -> Interval | None:
            return each.interval.scaled(scale * self.arrests) if each else None

        in_costs = (costs.transports, costs.minutes, costs.terminations) if costs else [None] * 3
        totals = map(total, (survival, recovery, *in_costs), (1, 1, 1, 1 / 60, 1))
        return dict(zip(TOTALS, totals, strict=True))

    def _size(self, patients: int | None) -> Cell:
        cell, years = decimal(patients, 0), self.years(patients)
        return Cell(f"{cell} ({years:,g} y)", patients) if years else cell


def _by_gain(outlook: Outlook) -> dict[float, int | None]:
    needed = outlook.needed
    return {gain: needed.to_show(gain * outlook.share) for gain in _GAINS} if needed else {}
