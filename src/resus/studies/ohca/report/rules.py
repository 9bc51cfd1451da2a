"""The tables and the summary of a user's own rules, in a comparison, a fit or a validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from resus.evaluate.estimate import Interval
from resus.evaluate.offpolicy import MINIMUMS
from resus.report.blocks import Figure, Grid
from resus.report.cells import Cell, Row, count, decimal, in_all, percent, share
from resus.report.policy.exhibits import gains_figure, points_among
from resus.report.prespecified import rules_table
from resus.report.who import who
from resus.studies.ohca.comparison import OhcaComparison
from resus.studies.ohca.evaluation.model_gain import FEWEST_FOR_MODELS
from resus.studies.ohca.evaluation.rule_gains import RuleEstimate
from resus.studies.ohca.report.gains import (
    gain_cells,
    gain_headers,
    gain_summary,
    gains_table,
)
from resus.studies.ohca.report.outlook import TOTALS, OutlookExhibits
from resus.studies.ohca.result import OhcaResult
from resus.studies.ohca.rules import beyond_default_limits
from resus.studies.ohca.timeline import LEFT, TERMINATED

_AFFECTED = {
    "applies_to": "It gives a time to",
    "crews_staying_longer": "Crew would stay longer",
    "crews_leaving_sooner": "Crew would leave sooner",
    "passed_over_for_unknowns": "Passed over for an unknown",
}


@dataclass(frozen=True)
class RuleExhibits:
    """Templates know this as `own`. Its tables and its summary share their counts, so that a small
    one is hidden in both."""

    result: OhcaComparison | OhcaResult

    @cached_property
    def ahead(self) -> OutlookExhibits:
        return OutlookExhibits(self.result)

    @property
    def period(self) -> str:
        return self.ahead.period

    @cached_property
    def affected(self) -> dict[str, dict[str, Cell]]:
        frame, found = self.result.evaluated, {}
        for name, rule in self.result.rules.items():
            contrast = rule.contrast
            groups = (contrast.advised, contrast.held, contrast.hastened, rule.passed_over)
            counts = [count(who(frame, members), who(frame)) for members in groups]
            found[name] = dict(zip(_AFFECTED, counts, strict=True))
        return found

    @cached_property
    def row_patients(self) -> dict[str, list[Cell]]:
        frame = self.result.evaluated
        return {
            name: [count(who(frame, row.members), who(frame)) for row in rule.rows]
            for name, rule in self.result.rules.items()
        }

    @cached_property
    def row_gains(self) -> dict[str, list[Cell]]:
        frame = self.result.evaluated
        return {
            name: [points_among(row.gain, frame, row.members) for row in rule.rows]
            for name, rule in self.result.rules.items()
        }

    @cached_property
    def own_gains(self) -> dict[str, list[Cell]]:
        """In survival and in good recovery, among those to whom each rule gives a time."""
        return {
            name: [
                points_among(gain, self.result.evaluated, rule.contrast.advised)
                for gain in (rule.gain_among_them, rule.recovery_gain_among_them)
            ]
            for name, rule in self.result.rules.items()
        }

    @cached_property
    def model_changes(self) -> dict[str, dict[str, Cell]]:
        """As `changes`, for each rule of which only the outcome models can tell."""
        rules = self.result.rules.items()
        return {name: self._by_models(rule) for name, rule in rules if rule.model_change_in_costs}

    def changes(self, rule: RuleEstimate) -> dict[str, Interval | None]:
        return self.ahead.changes(rule.policy, rule.change_in_costs)

    def beyond_limits(self, rule: RuleEstimate) -> dict[int, str]:
        """By row number."""
        found = enumerate(map(beyond_default_limits, rule.rule.rows), start=1)
        return {number: how for number, how in found if how}

    def in_words(self) -> Grid:
        rows: list[Row] = [
            [name, words, row.action.words.capitalize()]
            for name, rule in self.result.rules.items()
            for words, row in zip(rule.rule.words, rule.rule.rows, strict=True)
        ]
        return Grid("rule_rows", ["Rule", "Patient", "With no ROSC"], rows)

    def as_read(self) -> Grid:
        rows: list[Row] = []
        for name, rule in self.result.rules.items():
            rows.append([name, "", "", ""])
            parts = (rule.rule.words, rule.rule.rows, self.row_gains[name], self.row_patients[name])
            for number, (words, row, found, patients) in enumerate(zip(*parts, strict=True), 1):
                gain = found if row.action.times_min else ""
                rows.append([f"  {number}. {words}", row.action.words.capitalize(), patients, gain])
        headers = ["Rule and row", "With no ROSC", "Patients", "Gain among them, points"]
        return Grid("rules", headers, rows)

    def gains(self) -> Grid:
        policies = {name: rule.policy for name, rule in self.result.rules.items()}
        return gains_table("rule_gains", "Rule", self.result, policies)

    def figure(self) -> Figure:
        gains = {name: rule.policy.gain for name, rule in self.result.rules.items()}
        return gains_figure("rule_gains", gains, is_first_stressed=False)

    def totals(self) -> Grid:
        by_rule = {name: _in_all(self.changes(rule)) for name, rule in self.result.rules.items()}
        return self._beside_usual_care("rule_totals", by_rule)

    def model_totals(self) -> Grid:
        return self._beside_usual_care("model_totals", self.model_changes)

    def who_is_affected(self) -> Grid:
        rows: list[Row] = [[name, *cells.values()] for name, cells in self.affected.items()]
        return Grid("rule_patients", ["Rule", *_AFFECTED.values()], rows)

    def prespecified(self) -> Grid:
        by_rule = {name: rule.prespecified for name, rule in self.result.rules.items()}
        frame = self.result.evaluated
        return rules_table(by_rule, frame, frame["survived"].to_numpy())

    def among_them(self) -> Grid:
        frame, rows, headers = self.result.evaluated, list[Row](), gain_headers(self.result)
        for name, rule in self.result.rules.items():
            own = rule.contrast.advised
            lived = who(frame, own & (self.result.usual_care.scores > 0))
            gains = self.own_gains[name][: len(headers)]
            rows.append([name, share(lived, who(frame, own)), *gains])
        return Grid("rule_gains_among", ["Rule", "Survival now", *headers], rows)

    def leads(self) -> Grid:
        rows: list[Row] = [
            [lead.first, lead.second, *gain_cells(self.result, lead.survival, lead.recovery)]
            for lead in self.result.leads
        ]
        return self._of_leads("rule_leads", rows)

    def model_leads(self) -> Grid:
        rows: list[Row] = [
            [
                lead.first,
                lead.second,
                *gain_cells(self.result, lead.model_survival, lead.model_recovery),
            ]
            for lead in self.result.leads
            if lead.model_survival
        ]
        return self._of_leads("model_leads", rows)

    def support(self) -> Grid:
        rows: list[Row] = []
        for name, rule in self.result.rules.items():
            found = _support(rule)
            sizes = [
                decimal(found.get(key), 0) for key in ("effective_patients", "effective_events")
            ]
            weight, unsupported = found.get("mean_weight"), found.get("unsupported_share")
            rows.append([name, *sizes, decimal(weight, 2), percent(unsupported, 0)])
        headers = ["Rule", "Effective sample", "Of the rarer outcome", "Mean weight", "Unsupported"]
        return Grid("rule_support", headers, rows)

    def summary(self) -> dict[str, Any]:
        leads = [
            {
                "first": x.first,
                "second": x.second,
                "lead": x.survival,
                "good_neuro_lead": x.recovery,
                "model_lead": x.model_survival,
                "model_good_neuro_lead": x.model_recovery,
            }
            for x in self.result.leads
        ]
        return {
            "rules": {name: self._about(name, rule) for name, rule in self.result.rules.items()},
            "rule_leads": leads,
            "arrests_a_year": self.result.arrests_a_year,
        }

    def _about(self, name: str, rule: RuleEstimate) -> dict[str, Any]:
        policy, costs, beyond = rule.policy, rule.change_in_costs, self.beyond_limits(rule)
        parts = (rule.rule.words, rule.rule.rows, self.row_gains[name], self.row_patients[name])
        by_models, is_dated = self.model_changes.get(name), self.result.arrests_a_year is not None
        return {
            **gain_summary(policy, costs),
            "gain_among_them": self.own_gains[name][0],
            "good_neuro_gain_among_them": self.own_gains[name][1],
            **self.ahead.summary(rule.outlook),
            **self.affected[name],
            "change_in_field_terminations": costs and costs.terminations,
            "change_in_scene_min": costs and costs.minutes,
            "change_a_year": self.changes(rule) if is_dated else None,
            "model_change_a_year": by_models if is_dated else None,
            "model_change_per_1000": None if is_dated else by_models,
            "overlap": _support(rule) or None,
            "hidden_confounding": rule.hidden_confounding,
            "rows": [
                {
                    "words": words,
                    **row.action.model_dump(mode="json"),
                    "patients": patients,
                    "gain_among_them": found,
                    "beyond_default_limits": beyond.get(number),
                }
                for number, (words, row, found, patients) in enumerate(zip(*parts, strict=True), 1)
            ],
        }

    def _of_leads(self, name: str, rows: list[Row]) -> Grid:
        return Grid(name, ["This", "Against", *gain_headers(self.result, "Lead")], rows)

    def _beside_usual_care(self, name: str, by_rule: Mapping[str, Mapping[str, Cell]]) -> Grid:
        now = self.ahead.usual_totals
        shown = {key: total for key, total in now.items() if total and total.value}
        rows: list[Row] = [["Usual care", *(decimal(total.value, 0) for total in shown.values())]]
        rows += [[rule, *(cells[key] for key in shown)] for rule, cells in by_rule.items()]
        return Grid(name, ["Rule", *(TOTALS[key] for key in shown)], rows)

    def _by_models(self, rule: RuleEstimate) -> dict[str, Cell]:
        """Crews that are hastened are only counted, so with few held these costs are counts."""
        outlook, contrast = rule.outlook, rule.contrast
        gains = outlook.model_gain, outlook.model_recovery_gain
        cells = _in_all(self.ahead.totals(*gains, rule.model_change_in_costs))
        if contrast.held.sum() < FEWEST_FOR_MODELS:
            for key, ending in (("transports_under_cpr", LEFT), ("field_terminations", TERMINATED)):
                ended_so = contrast.course.ending == ending
                parts = (contrast.hastened & ended_so, contrast.hastened & ~ended_so)
                cells[key] = cells[key].revealing(*(who(self.result.evaluated, p) for p in parts))
        return cells


def _in_all(totals: Mapping[str, Interval | None]) -> dict[str, Cell]:
    return {key: in_all(total, signed=True) for key, total in totals.items()}


def _support(rule: RuleEstimate) -> Mapping[str, float]:
    """Empty for a rule of so few patients that its effective sample could be read as a count."""
    overlap = rule.contrast.own_overlap
    if rule.contrast.advised.sum() < MINIMUMS.effective_patients:
        return {}
    keys = ("effective_patients", "effective_events", "mean_weight", "unsupported_share")
    return {key: getattr(overlap, key) for key in keys}
