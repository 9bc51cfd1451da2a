"""The director's page, which is about the advised bands or the user's own rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.verdict import Verdict
from resus.report.blocks import Grid
from resus.report.cells import VERDICTS, Cell, Row, decimal, in_all, percent, verdict_cell
from resus.studies.tbi.evaluation.negative_control import ControlCheck
from resus.studies.tbi.evaluation.rule_gains import RuleEstimate
from resus.studies.tbi.report.rules import check_of
from resus.studies.tbi.report.tables import commonest_bands
from resus.studies.tbi.result import PerWindowResult, StaysResult

# Totals are not by the year, since the usual sources shift each patient's dates.
PATIENTS = 1000
PERIOD = f"per {PATIENTS:,} patients"
_SURVIVORS = f"Difference in survivors {PERIOD}"


@dataclass(frozen=True)
class Proposal:
    """Bands that a director could adopt."""

    # As a sentence names it.
    name: str
    verdict: Verdict
    gain: Estimate | None
    shortfall: str | None
    check: ControlCheck | None

    @property
    def survivors(self) -> Interval | None:
        return self.gain.interval.scaled(PATIENTS) if self.gain else None


def of_the_advice(result: StaysResult) -> Proposal:
    return Proposal(
        "the advised bands", result.verdict, result.gain, result.shortfall, result.negative_control
    )


def of_the_rules(rules: Mapping[str, RuleEstimate]) -> list[Proposal]:
    return [
        Proposal(f"“{name}”", r.evaluation.verdict, r.gain, r.evaluation.shortfall, check_of(r))
        for name, r in rules.items()
    ]


def key_figures(proposals: Sequence[Proposal], usual_care: Estimate) -> dict[str, Cell]:
    """Several proposals have the table of `verdicts` instead."""
    first, *others = proposals
    if others:
        return {}
    return {
        f"Verdict on {first.name}": verdict_cell(first.verdict),
        **({_SURVIVORS: in_all(first.survivors, signed=True)} if first.gain else {}),
        "28-day survival under usual care": percent(usual_care),
        "Patients evaluated": decimal(len(usual_care.scores), 0),
    }


def verdicts(proposals: Sequence[Proposal]) -> Grid:
    rows: list[Row] = [
        [each.name.strip("“”"), VERDICTS[each.verdict], in_all(each.survivors, signed=True)]
        for each in proposals
    ]
    return Grid("rule_verdicts", ["Rule", "Verdict", _SURVIVORS], rows)


def bands(result: PerWindowResult, given: pl.DataFrame) -> Grid:
    """`given` has the rows with advice."""
    rows: list[Row] = []
    for vital, commonest in zip(result.vitals, commonest_bands(result, given), strict=True):
        low, high = vital.advice
        span = given.select(pl.min(low), pl.max(high)).row(0)
        share = given.group_by(low, high).len().select(pl.max("len")).item() / given.height
        rows.append([vital.label, commonest, percent(round(share, 2), 0), vital.named(span)])
    headers = ["Vital sign", "Advised most often", "Share of windows", "All advice lies within"]
    return Grid("bands", headers, rows)
