"""What every report adds to its study's findings: cautions, methods, exclusions and a checklist."""

import platform
from functools import cache

import polars as pl

from resus import extras
from resus.evaluate.results import Analysis
from resus.report import cells, guidelines, prose
from resus.report.blocks import Caution, Findings, Grid, Opening, Prose, Section
from resus.report.plots import flow_chart
from resus.tables.flow import Cohort

LIBRARIES = ("resus", "numpy", "scipy", "polars", "jax", "scikit-learn")
ROWS_LISTED = 12


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | extras.releases(LIBRARIES)


def faults_by_column(faults: pl.DataFrame) -> list[tuple[str, int, str]]:
    """Each column with impossible values, their number, and the first rows that hold them."""
    grouped = faults.group_by("column").agg(pl.len(), pl.col("row").head(ROWS_LISTED))
    return [
        (column, total, ", ".join(map(str, rows)) + (", ..." if total > len(rows) else ""))
        for column, total, rows in grouped.sort("column").iter_rows()
    ]


def whole_finding(result: Analysis, told: Prose) -> list[str]:
    """The headline and its lines, with whatever puts them in doubt."""
    whole = prose.report(
        "resus.report", "whole_finding.md", result=result, told=told, doubts=_doubts(result)
    )
    return [whole.headline, *whole.lines]


def first_page(result: Analysis, told: Opening) -> Opening:
    """With whatever puts it in doubt."""
    cautions = [Caution(doubt) for doubt in _doubts(result)]
    return Opening(told.headline, [*([Section("", cautions)] if cautions else []), *told.sections])


def _doubts(result: Analysis) -> list[str]:
    (found,) = prose.sections("resus.report", "doubts.md", result=result)
    return [str(paragraph) for paragraph in found.blocks]


def closing_sections(result: Analysis, findings: Findings) -> list[Section]:
    if not findings.prose.methods:
        return []
    table, told = result.table, findings.prose
    items, own = dict(told.checklist), table.settings.exclusions
    applied = [c for c in table.columns if c.name in own and c.name in table.present]
    if findings.guideline and (labels := [own[c.name].label or c.label for c in applied]):
        item = guidelines.ELIGIBILITY[findings.guideline]
        items[item] = f"{items.get(item, '')} Local exclusions are by: {'; '.join(labels)}.".strip()
    methods = list(told.methods)
    if findings.guideline == "TARGET":
        trial, items = guidelines.target_trial(items)
        methods.append(trial)
    later = prose.sections(
        "resus.report",
        "appendix.md",
        result=result,
        guideline=findings.guideline,
        flow=flow_chart(result.cohort, result.arms),
        exclusions=_exclusions(result.cohort),
        impossible=_impossible_values(result.all_faults),
        absent=[c.name for c in table.columns if c.role == "predictor" and table.lacks(c)],
        departures=Grid("departures", ["Departure", "Reason"], list(told.departures.items())),
        checklist=findings.guideline and guidelines.checklist(findings.guideline, items),
    )
    return [Section("Methods", methods), *later]


def _exclusions(cohort: Cohort) -> Grid:
    # These count rows of a file, not patients of some kind, so they are never hidden.
    reasons = {f"  {reason}": rows for reason, rows in cohort.flow.items()}
    steps = {"Rows read": cohort.read, **reasons, "Rows included": cohort.included.height}
    rows: list[cells.Row] = [[step, cells.decimal(count, 0)] for step, count in steps.items()]
    return Grid("exclusions", ["Step", "Rows"], rows)


def _impossible_values(faults: pl.DataFrame) -> Grid:
    rows: list[cells.Row] = [
        [column, cells.decimal(total, 0), listed]
        for column, total, listed in faults_by_column(faults)
    ]
    return Grid("impossible_values", ["Column", "Values", "Rows"], rows)
