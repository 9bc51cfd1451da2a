"""The tables and the summary of a user's own rules, in a comparison, a fit or a validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from resus.arrays import Bools
from resus.report.blocks import Figure, Grid
from resus.report.cells import VERDICTS, Cell, Row, count, decimal, percent, points
from resus.report.policy.exhibits import gains_figure, points_among
from resus.report.prespecified import rules_table
from resus.report.who import who
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.estimator import MIN_EVENTS
from resus.studies.tbi.evaluation.negative_control import ControlCheck
from resus.studies.tbi.evaluation.rule_gains import Lead, RuleEstimate
from resus.studies.tbi.recommended.written import WrittenPolicy
from resus.studies.tbi.rules import DEFAULT_VITALS, Rule, beyond_default_limits

# A band with a lower propensity than this is out of reach in that window.
OUT_OF_REACH = 0.02
_AFFECTED = {
    "applies_to": "Ever given a target",
    "ever_off_target": "Ever outside it",
    "passed_over_for_unknowns": "Passed over for an unknown",
}
_ROW_HEADERS = [vital.label for vital in DEFAULT_VITALS]


@dataclass(frozen=True)
class RuleExhibits:
    """Templates know this as `yours`. Its tables and its summary share their counts, so that a
    small one is hidden in both."""

    stays: Stays
    rules: Mapping[str, RuleEstimate]
    leads: Sequence[Lead]

    beyond_limits = staticmethod(beyond_default_limits)

    @cached_property
    def affected(self) -> dict[str, dict[str, Cell]]:
        groups = {n: (r.targeted, r.off_target, r.passed_over) for n, r in self.rules.items()}
        return {
            n: dict(zip(_AFFECTED, map(self._count, g), strict=True)) for n, g in groups.items()
        }

    @cached_property
    def own_gains(self) -> dict[str, Cell]:
        return {
            name: points_among(found.gain_among_them, self.stays.admissions, found.targeted)
            for name, found in self.rules.items()
        }

    @cached_property
    def row_patients(self) -> dict[str, list[Cell]]:
        return {
            name: [self._count(found.ever(found.row == n)) for n in range(len(found.rule.rows))]
            for name, found in self.rules.items()
        }

    def gains(self) -> Grid:
        rows: list[Row] = [
            [
                name,
                points(found.gain),
                points(check.lead if (check := check_of(found)) else None),
                VERDICTS[found.evaluation.verdict],
                points(found.model_gain),
            ]
            for name, found in self.rules.items()
        ]
        headers = ["Rule", "Gain", "Beyond the negative control", "Verdict", "By the model alone"]
        return Grid("rule_gains", headers, rows)

    def figure(self) -> Figure:
        gains = {name: found.gain for name, found in self.rules.items()}
        return gains_figure("rule_gains", gains, is_first_stressed=False)

    def lead_table(self) -> Grid:
        rows: list[Row] = [[lead.first, lead.second, points(lead.survival)] for lead in self.leads]
        return Grid("rule_leads", ["This", "Against", "Lead in survival"], rows)

    def prespecified(self) -> Grid:
        by_rule = {name: found.prespecified for name, found in self.rules.items()}
        return rules_table(by_rule, self.stays.first_values(["age"]), ~self.stays.died)

    def in_words(self) -> Grid:
        rows: list[Row] = [
            [name, *row] for name, found in self.rules.items() for row in _rows(found.rule)
        ]
        return Grid("rule_rows", ["Rule", "For", *_ROW_HEADERS], rows)

    def as_read(self) -> Grid:
        rows: list[Row] = []
        for name, found in self.rules.items():
            rows.append([name, "", "", ""])
            counted = zip(_rows(found.rule, "  "), self.row_patients[name], strict=True)
            rows += [[*row, patients] for row, patients in counted]
        return Grid("rules", ["Rule and row", *_ROW_HEADERS, "Patients"], rows)

    def who_is_affected(self) -> Grid:
        rows: list[Row] = [
            [name, *self.affected[name].values(), self.own_gains[name]] for name in self.rules
        ]
        return Grid("rule_patients", ["Rule", *_AFFECTED.values(), "Gain among those"], rows)

    def support(self) -> Grid:
        labels = {vital.column: vital.label for vital in DEFAULT_VITALS}
        rows: list[Row] = [
            [
                name,
                labels[column],
                decimal(own["readings"], 0),
                percent(own["in_band"], 0),
                percent(own["out_of_reach"], 0),
            ]
            for name, found in self.rules.items()
            for column, own in _support(found).items()
        ]
        headers = ["Rule", "Vital sign", "Readings", "In the band", "Band out of reach"]
        return Grid("rule_support", headers, rows)

    def summary(self) -> dict[str, Any]:
        leads = [{"first": x.first, "second": x.second, "lead": x.survival} for x in self.leads]
        rules = {name: self._about(name, found) for name, found in self.rules.items()}
        return {"rules": rules, "rule_leads": leads} if rules else {}

    def _about(self, name: str, found: RuleEstimate) -> dict[str, Any]:
        rule, beyond = found.rule, beyond_default_limits(found.rule)
        rows = zip(rule.words, rule.rows, self.row_patients[name], strict=True)
        return {
            "verdict": found.evaluation.verdict,
            "gain": found.gain,
            "not_estimable_because": found.evaluation.shortfall,
            "model_gain": found.model_gain,
            "negative_control": about_control(check_of(found)),
            "gain_among_them": self.own_gains[name],
            **self.affected[name],
            "support": _support(found),
            "rows": [
                {
                    "words": words,
                    **row.action.model_dump(mode="json"),
                    "patients": patients,
                    "beyond_default_limits": beyond.get(number),
                }
                for number, (words, row, patients) in enumerate(rows, start=1)
            ],
        }

    def _count(self, members: Bools) -> Cell:
        return count(who(self.stays.admissions, members), who(self.stays.admissions))


def check_of(found: RuleEstimate) -> ControlCheck | None:
    return found.evaluation.check if found.gain else None


def about_control(check: ControlCheck | None) -> dict[str, Any] | None:
    if check is None:
        return None
    return {
        "column": check.vital.column,
        "label": check.vital.label,
        "gain": check.gain,
        "weight": check.weight,
        "lead": check.lead,
        "is_passed": check.is_passed,
    }


def as_table(name: str, written: WrittenPolicy) -> Grid:
    headers, rows = ["For", *_ROW_HEADERS], _rows(written.rule)
    if written.severe != written.rule:
        headers.append("MAP under the higher floor")
        rows = [[*row, raised[-1]] for row, raised in zip(rows, _rows(written.severe), strict=True)]
    return Grid(name, headers, rows)


def _rows(rule: Rule, indent: str = "") -> list[Row]:
    return [
        [f"{indent}{number}. {words}", *(row.action.band_words(vital) for vital in DEFAULT_VITALS)]
        for number, (words, row) in enumerate(zip(rule.words, rule.rows, strict=True), start=1)
    ]


def _support(found: RuleEstimate) -> dict[str, dict[str, float]]:
    """By vital sign, but for one that is steered in so few that its readings would tell of them."""
    stays = found.evaluation.prepared.stays
    return {
        part.vital.column: {
            "readings": len(part.rows),
            "in_band": float(part.in_band.mean()),
            "out_of_reach": float((part.in_band - part.action_residual < OUT_OF_REACH).mean()),
        }
        for part in found.evaluation.shifts
        if part.patients(stays).sum() >= MIN_EVENTS
    }
