"""A user's rules against usual care.

A rule is often for a few patients, and moves only some of their crews. So its overlap is also
judged among its own patients, where the rest of the registry cannot hide a lack of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from resus.arrays import Bools, Ints
from resus.evaluate.confounding import Sensitivity
from resus.evaluate.estimate import Estimate
from resus.evaluate.offpolicy import MINIMUMS, Overlap
from resus.evaluate.pooling.shares import covers_few
from resus.evaluate.subgroups import Division, Factor, compared
from resus.evaluate.variance import Adjustment
from resus.model.compute import compute
from resus.studies import prespecified, user_rules
from resus.studies.ohca.evaluation import checks, costs
from resus.studies.ohca.evaluation.gains import PolicyContrast, PolicyEstimate, ScoredCohort
from resus.studies.ohca.evaluation.late_times import extended_to
from resus.studies.ohca.evaluation.outlook import Outlook, outlook
from resus.studies.ohca.rules import Rule, WindowRow, windows_of
from resus.studies.ohca.timeline import LAST_MIN
from resus.studies.ohca.windows import Windows
from resus.tables.table import Table

# Among a rule's own patients, on top of the usual minimums for the whole registry.
OWN_MINIMUMS = replace(MINIMUMS, effective_patients=50)


@dataclass(frozen=True)
class RuleContrast(PolicyContrast):
    # The report's, under which a count of patients is hidden.
    min_count: int = 0

    @cached_property
    def held(self) -> Bools:
        """Whose crew left under CPR before the minimum stay was over."""
        return self.course.left_before(self.windows.stay_min)

    @cached_property
    def hastened(self) -> Bools:
        """Who was still in arrest on scene after the latest departure."""
        return self.course.still_there_after(self.windows.leave_by_min)

    @property
    def unsupported_moves(self) -> Bools:
        """For each crew that is moved, whether almost none leaves at its new time."""
        return np.asarray(self.support[self.held | self.hastened] < MINIMUMS.support)

    @cached_property
    def own_overlap(self) -> Overlap:
        own = self.advised if self.advised.any() else ~self.advised
        survived, unsupported = self.evaluation.observed().scores > 0, self.unsupported_moves
        share = float(unsupported.sum() / max(len(unsupported), 1))
        return Overlap.of(self.weight[own], survived[own], share)

    @cached_property
    def shortfall(self) -> str | None:
        if self.advised.sum() < MINIMUMS.effective_patients:
            # The count itself may be too small to show.
            return f"it gives a time to fewer than {MINIMUMS.effective_patients:g} patients here"
        return super().shortfall or self.own_overlap.shortfall(OWN_MINIMUMS)

    def model_shortfall(self, outcome: str = "survived") -> str | None:
        if covers_few(self.advised, self.min_count):
            return "it is for so few patients that a gain would tell how they fared"
        return super().model_shortfall(outcome)

    def value_at_any_size(self, outcome: str = "survived") -> Estimate | None:
        if (value := super().value_at_any_size(outcome)) is None:
            return None
        floor = self.least_error(outcome)
        return replace(value, adjustment=replace(value.adjustment, floor=floor))

    def among_its_own(self, gain: Estimate | None) -> Estimate | None:
        """From a gain over all patients, to which the others add nothing."""
        if gain is None:
            return None
        floor = gain.adjustment.floor / self.advised.mean()
        sites = self.evaluation.sites[self.advised]
        return Estimate(gain.scores[self.advised], sites, Adjustment(floor=floor, is_weighted=True))

    def only_for(self, patients: Bools) -> "RuleContrast":
        ends = (self.windows.stay_min, self.windows.leave_by_min)
        windows = Windows(*(np.where(patients, minutes, np.nan) for minutes in ends))
        return replace(self, windows=windows, saved=windows)


@dataclass(frozen=True, eq=False)
class RowEstimate:
    """Of the patients whom one row decides for. It has no gain if it gives no time."""

    members: Bools
    gain: Estimate | None
    shortfall: str | None


@dataclass(frozen=True, eq=False)
class RuleEstimate:
    rule: Rule
    contrast: RuleContrast
    # Over all included patients, with the verdict.
    policy: PolicyEstimate
    # Among the patients to whom it gives a time.
    gain_among_them: Estimate | None
    recovery_gain_among_them: Estimate | None
    rows: tuple[RowEstimate, ...]
    # Who might have fitted an earlier row, but for an unknown value.
    passed_over: Bools
    change_in_costs: costs.SceneCosts | None
    # In its place, where only the outcome models give a gain.
    model_change_in_costs: costs.SceneCosts | None
    hidden_confounding: Sensitivity | None
    prespecified: tuple[Factor, ...]
    outlook: Outlook

    @property
    def has_late_time(self) -> bool:
        return any(time > LAST_MIN for row in self.rule.rows for time in row.action.times_min)


def of_rules(table: Table, evaluation: ScoredCohort) -> dict[str, RuleEstimate]:
    """Each rule in the table's settings."""
    rules = user_rules.read(table, WindowRow)
    named, least = prespecified.divisions(table, evaluation.frame), table.settings.report.min_count
    return {name: _of_rule(rule, evaluation, named, least) for name, rule in rules.items()}


def _of_rule(
    rule: Rule, evaluation: ScoredCohort, named: Mapping[str, Division], min_count: int
) -> RuleEstimate:
    windows = Windows.of(compute(windows_of(rule), evaluation.frame))
    contrast = RuleContrast(extended_to(evaluation, windows), windows, windows, min_count=min_count)
    policy, position = contrast.estimate(), rule.row_of(evaluation.frame)
    gain, requirement = policy.gain, (contrast.own_overlap, OWN_MINIMUMS, contrast.advised)
    only_by_models = gain is None and not contrast.model_shortfall()

    def gain_among(members: Bools) -> Estimate | None:
        alone = contrast.only_for(members)
        own = alone.among_its_own(alone.gain())
        # The rule changes nothing for the members to whom it gives no time.
        return gain and own and gain.among(members)

    return RuleEstimate(
        prespecified=compared(named, gain_among),
        rule=rule,
        contrast=contrast,
        policy=policy,
        gain_among_them=contrast.among_its_own(policy.gain),
        recovery_gain_among_them=contrast.among_its_own(policy.recovery_gain),
        rows=tuple(_of_row(contrast, position, number) for number in range(len(rule.rows))),
        passed_over=rule.passed_over(evaluation.frame),
        change_in_costs=costs.change_in_costs(contrast),
        model_change_in_costs=costs.change_by_models(evaluation, windows)
        if only_by_models
        else None,
        hidden_confounding=Sensitivity(gain, checks.slope_of(contrast), {}) if gain else None,
        outlook=outlook(contrast, [requirement], always_modelled=True),
    )


def _of_row(contrast: RuleContrast, position: Ints, number: int) -> RowEstimate:
    members = position == number
    alone = contrast.only_for(members)
    return RowEstimate(members, alone.among_its_own(alone.gain()), alone.shortfall)
