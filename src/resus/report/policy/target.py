"""The trial that a policy study imitates, and the TARGET items that every such study shares."""

from collections.abc import Mapping

from resus.report.blocks import Grid
from resus.report.guidelines import AUTHORS, TRIAL_PARTS
from resus.tables.flow import Cohort
from resus.tables.table import Table

_TITLE = "The target trial, and how it was emulated"


def items(table: Table, cohort: Cohort, headline: str) -> dict[str, str]:
    """A study adds its question, the rest of items 6 and 7, and its own results and limits."""
    years = cohort.included["year"].drop_nulls().to_numpy()
    period = f", from {years.min():.0f} to {years.max():.0f}" if len(years) else ""
    return {
        "1": headline,
        "5": f"{table.name}: {cohort.read:,} rows{period}. The authors should give its setting.",
        "6f": "The per-protocol difference in survival.",
        "6g": "Randomisation, adherence and complete follow-up.",
        "6h": "The difference between the arms' proportions, with a 95% interval.",
        "7h": "See “Methods”.",
        "8": f"{cohort.included.height:,} of {cohort.read:,} rows were included: see “Exclusions "
        "and data quality”.",
        "9": "See “The patients”.",
        "13": headline,
        "19": "study.toml repeats this run. The saved model holds no patient's row.",
    }


def side_by_side(checklist: Mapping[str, str]) -> tuple[Grid, dict[str, str]]:
    """Items 6 and 7 as one table, and the checklist with those items pointing to it."""
    rows = [
        [part.capitalize(), *(checklist.get(f"{item}{letter}", AUTHORS) for item in "67")]
        for letter, part in TRIAL_PARTS.items()
    ]
    moved = {f"{item}{letter}": f"See “{_TITLE}”." for item in "67" for letter in TRIAL_PARTS}
    grid = Grid("target_trial", _TITLE, ["", "The trial", "With this registry"], rows)
    return grid, {**checklist, **moved}
