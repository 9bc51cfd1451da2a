"""A user's own scores, as a comparison's findings and as part of a model's report."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from resus.evaluate.discrimination import FEW_EVENTS
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.small_counts import any_small
from resus.report import prose
from resus.report.blocks import Exhibit, Findings, Grid, TableFigure
from resus.report.cells import Row, decimal, p_value
from resus.report.who import Who, who
from resus.studies.triage.performance import (
    ENOUGH_EVENTS,
    ComparatorPerformance,
    RiskMetrics,
    ScoredVisits,
    ScorePerformance,
)
from resus.studies.triage.report import figures, first_page, tables
from resus.studies.triage.result import ScoreComparison

PACKAGE = "resus.studies.triage.report"
# In a large test, a smaller gap in a share or a ratio is certain and yet of no account.
WORTH_SAYING = 0.05


def tell(result: ScoreComparison) -> Findings:
    visits, min_count = result.visits, result.table.settings.report.min_count
    own = {one.score.label for one in result.scores.values()}
    context = {"result": result, "visits": visits, "comparisons": result.comparisons}
    published = {name: one for name, one in result.comparisons.items() if name not in own}
    return Findings(
        prose.report(PACKAGE, "compare.md", **context, **shared_context(result.scores, min_count)),
        key_figures={},
        summary={
            "events": visits.events,
            "scores": summary(result.scores),
            "comparators": of_comparators(published, min_count),
        },
        guideline="TRIPOD+AI",
        stated=stated(result.comparisons.values(), visits),
    )


def shared_context(scores: Mapping[str, ScorePerformance], min_count: int) -> dict[str, Any]:
    def named(exhibit: Exhibit, name: str) -> Exhibit:
        """The name becomes part of a file's, so an unusual one gives way to its number."""
        tag = name if re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name) else list(scores).index(name) + 1
        if isinstance(exhibit, TableFigure):
            exhibit = replace(exhibit, table_name=f"{exhibit.table_name}_of_{tag}")
        return replace(exhibit, name=f"{exhibit.name}_of_{tag}")

    return {
        "own_scores": scores,
        "named": named,
        "paired": _paired,
        "ranked": ranked,
        "tables": tables,
        "figures": figures,
        "first_page": first_page,
        "is_off": is_off,
        "min_count": min_count,
        "ENOUGH_EVENTS": ENOUGH_EVENTS,
        "FEW_EVENTS": FEW_EVENTS,
    }


def is_off(ratio: Estimate | Interval) -> bool:
    """Surely not 1, and by enough to matter: a national registry can show any gap.

    The limits are judged as they are printed, since one that rounds to 1 would belie the words.
    """
    return (
        not round(ratio.low, 2) <= 1 <= round(ratio.high, 2) and abs(ratio.value - 1) > WORTH_SAYING
    )


def ranked(comparisons: Mapping[str, ComparatorPerformance]) -> dict[str, Any]:
    """The rivals that it ranks `better` and `worse` than, those `tied`, and its `leads`."""
    rivals = {
        name.replace("Logistic regression", "logistic regression"): one.model_lead
        for name, one in comparisons.items()
        # It is no merit to beat a score that was read backwards.
        if one.auroc and one.auroc.high >= 0.5 and not one.comparator.uses_model
    }
    leads = {name: lead for name, lead in rivals.items() if lead}
    better = [name for name, lead in leads.items() if lead.low > 0]
    worse = [name for name, lead in leads.items() if lead.high < 0]
    tied = [name for name in rivals if name not in better + worse]
    return {"better": better, "tied": tied, "worse": worse, "leads": leads}


def summary(scores: Mapping[str, ScorePerformance]) -> dict[str, Any]:
    # A score that shares its name with a published one goes by its label.
    labels = {label for one in scores.values() for label in one.comparisons}
    names = {one.score.label: name for name, one in scores.items() if name not in labels}
    return {
        name: {
            **flat(one.metrics),
            "label": one.score.label,
            "kind": "risk" if one.visits.is_risk else "points",
            "worse": "lower" if one.score.lower_is_worse else "higher",
            "rule": one.score.comparator.rule or None,
            "patients": one.visits.frame.height,
            "events": one.visits.events,
            "lead_over": {
                names.get(label, label): other.model_lead
                for label, other in one.comparisons.items()
            },
        }
        for name, one in scores.items()
    }


def of_comparators(
    comparisons: Mapping[str, ComparatorPerformance], min_count: int
) -> dict[str, Any]:
    return {
        name: {
            "rule": one.comparator.rule,
            "uses_model": one.comparator.uses_model,
            "patients": one.patients,
            "events": one.events,
            "partial_for": None if any_small(partial_for, min_count=min_count) else partial_for,
            "auroc": one.auroc,
            "model_lead": one.model_lead,
            "accuracy": one.accuracy,
        }
        for listed, one in comparisons.items()
        for partial_for in [one.comparator.partial_for]
        for name in (listed, *one.comparator.same_as)
    }


def flat(metrics: RiskMetrics) -> Mapping[str, Any]:
    others = {name: value for name, value in vars(metrics).items() if name != "accuracy"}
    return {**others, **metrics.accuracy}


def stated(comparisons: Iterable[ComparatorPerformance], visits: ScoredVisits) -> list[Who]:
    """Each method's accuracy gives away its four counts."""
    return [
        who(visits.frame, method.applies & (method.alert == alerts) & (visits.outcome == critical))
        for method in (one.comparator for one in comparisons)
        for alerts, critical in product((True, False), repeat=2)
    ]


def _paired(performance: ScorePerformance) -> Grid:
    rows: list[Row] = []
    for name, one in performance.comparisons.items():
        lead, counts = one.model_lead, (decimal(one.patients, 0), decimal(one.events, 0))
        p = p_value(lead.p_value if lead else None)
        rows.append([name, *counts, decimal(one.auroc), decimal(lead, signed=True), p])
    headers = ["Against", "Patients", "Critical", "Its AUROC", f"Lead of {performance.score.label}"]
    return Grid("paired", [*headers, "p"], rows)
