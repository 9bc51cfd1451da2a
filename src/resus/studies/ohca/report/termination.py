"""A retrospective audit of rules for terminating resuscitation. No model gives such advice."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from scipy import special

from resus.arrays import Bools
from resus.clinical.termination import FUTILE_SURVIVAL, RULES, is_met
from resus.evaluate.estimate import Interval, proportion
from resus.report import cells
from resus.report.blocks import Block, Caution, Grid, Section
from resus.report.cells import Row
from resus.report.who import who
from resus.studies.ohca.timeline import LEFT, TERMINATED, timeline

NEVER_ADVICE = (
    "This audit looks back at patients who were transported under CPR. It is not advice: nothing "
    "that resus predicts, exports or serves ever says to stop resuscitation."
)


def audit(
    frame: pl.DataFrame, min_count: int, more_rules: Mapping[str, Bools] | None = None
) -> tuple[Section, dict[str, Any]]:
    """The published rules, and any more, with the patients whom each of those flags."""
    ending = timeline(frame).ending
    # A termination is a death by definition, so it says nothing of whether stopping was right.
    judged = ending != TERMINATED
    published, absent = _published_rules(frame)
    flags = {
        name: (flagged & (ending == LEFT))[judged]
        for name, flagged in (published | dict(more_rules or {})).items()
    }
    frame, transported = frame.filter(judged), ending[judged] == LEFT
    survived = frame["survived"].to_numpy()

    blocks: list[Block] = [Caution(NEVER_ADVICE)]
    if absent:
        blocks.append(f"Rules that need {' or '.join(absent)} were not audited: the data lack it.")
    if not judged.all():
        blocks.append(
            "Patients whose resuscitation was terminated in the field are left out, since nobody "
            "knows whether they could have survived. Those who remain were chosen for transport by "
            "their crews, and may do better than all who meet a rule."
        )
    if flags:
        blocks += [_survivors(frame, flags, min_count), _accuracy(frame, flags, transported)]
    summary = {name: _conclusion(survived[flagged]) for name, flagged in flags.items()}
    return Section("Audit of rules for terminating resuscitation", blocks), summary


def exact_interval(count: int, total: int) -> Interval:
    """Clopper and Pearson's, which keeps its coverage where the count is 0 or close to it."""
    low = special.betaincinv(count, total - count + 1, 0.025) if count else 0
    high = special.betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return Interval(count / total, float(low), float(high))


def _published_rules(frame: pl.DataFrame) -> tuple[dict[str, Bools], list[str]]:
    flags, absent = {}, set()
    for rule in RULES:
        needed = set(is_met(rule).meta.root_names()) - {"rosc_min"}
        unknown = {name for name in needed if not frame[name].count()}
        absent |= unknown
        if not unknown:
            flags[f"{rule} rule"] = frame.select(is_met(rule)).to_series().to_numpy()
    return flags, sorted(absent)


def _conclusion(survived: Bools) -> str:
    if not len(survived):
        return "nobody was flagged"
    survival = exact_interval(int(survived.sum()), len(survived))
    if survival.high < FUTILE_SURVIVAL:
        return "yes"
    return "no" if survival.low > FUTILE_SURVIVAL else "cannot tell"


def _survivors(frame: pl.DataFrame, flags: Mapping[str, Bools], min_count: int) -> Grid:
    survived, rows = frame["survived"].to_numpy(), list[Row]()
    for name, flagged in flags.items():
        everyone, lived = who(frame, flagged), who(frame, flagged & survived)
        row: Row = [name, cells.count(everyone), "", ""]
        if total := int(everyone):
            # The limit for the most that a small count could be gives no count away.
            is_small = 0 < int(lived) < min_count
            at_most = min(total, min_count - 1) if is_small else int(lived)
            limit = cells.percent(exact_interval(at_most, total).high, 2).revealing(everyone)
            behind = () if is_small else (lived, everyone - lived)
            row[2:] = cells.count(lived, everyone), limit.revealing(*behind)
        rows.append([*row, _conclusion(survived[flagged])])
    return Grid(
        "termination_survivors",
        "Survivors among the patients whom each rule flags",
        ["Rule", "Flagged", "Survived", "Upper limit", f"Under {FUTILE_SURVIVAL:.0%}?"],
        rows,
        f"By convention a rule is acceptable if under {FUTILE_SURVIVAL:.0%} survive. The limit "
        "is that of an exact 95% interval; where the count is hidden, it is for the most that the "
        "count could be.",
    )


def _accuracy(frame: pl.DataFrame, flags: Mapping[str, Bools], transported: Bools) -> Grid:
    survived, rows = frame["survived"].to_numpy(), list[Row]()
    for name, flagged in flags.items():
        shares = (
            (flagged, ~survived),
            (~flagged, survived),
            (~flagged, survived & transported),
            (~survived, flagged),
            (survived, ~flagged),
        )
        row: Row = [name]
        for holds, among in shares:
            part, whole = who(frame, holds & among), who(frame, among)
            row.append(
                cells.decimal(proportion(int(part), int(whole))).revealing(part, whole - part)
            )
        rows.append(row)
    return Grid(
        "termination_accuracy",
        "Each rule as a test for death",
        ["Rule", "Sensitivity", "Specificity", "Specificity, without ROSC", "PPV", "NPV"],
        rows,
        "The usual bar for specificity is 0.99. As in the paper, it counts survivors who had ROSC "
        "on scene, whom no rule can flag. The next column leaves them out.",
    )
