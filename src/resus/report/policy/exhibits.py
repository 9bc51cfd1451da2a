"""The tables and figures that every policy study shares. Templates know this module as `shared`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.arrays import Bools
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import Overlap
from resus.evaluate.results import PolicyResult
from resus.evaluate.small_counts import any_small
from resus.evaluate.subgroups import LARGEST_SITES as LARGEST_SITES
from resus.evaluate.variance import ENOUGH_SITES as ENOUGH_SITES
from resus.report.blocks import Figure, Grid
from resus.report.cells import Cell, Row, count, decimal, points
from resus.report.plots import forest
from resus.report.policy.confounding import confounding_figure as confounding_figure
from resus.report.policy.habits import habits_table as habits_table
from resus.report.prespecified import OF_A_POLICY, factors_table
from resus.report.who import who

GAIN_AXIS = "Gain in survival, percentage points"


def overlap_shown(overlap: Overlap, min_count: int) -> dict[str, Any]:
    """Its fields for a table, a sentence or the summary, with a bound for a small count."""

    def shown(patients: int, others: int = 0) -> Cell:
        if any_small(patients, min_count=min_count):
            return Cell(f"under {min_count}", None)
        if patients and any_small(others, min_count=min_count):
            return Cell(f"over {patients + others - min_count:,}", None)
        return Cell(f"{patients:,}", patients)

    followed = shown(overlap.followed, overlap.patients - overlap.followed)
    return vars(overlap) | {"patients": shown(overlap.patients), "followed": followed}


def gains_figure(
    name: str, rows: Mapping[str, Estimate | Interval | None], *, is_first_stressed: bool = True
) -> Figure:
    stress = next(iter(rows)) if is_first_stressed else None

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        forest(axes, rows, reference=0, scale=100, stress=stress)
        axes.set_xlabel(GAIN_AXIS)

    return Figure(name, draw, (7.0, 0.8 + 0.24 * len(rows)))


def subgroups_figure(result: PolicyResult) -> Figure | None:
    drawn = {
        f"{factor.name}: {subgroup.label}": subgroup.gain
        for factor in result.subgroups
        for subgroup in factor.subgroups
        if subgroup.gain is not None
    }
    return gains_figure("subgroups", {"All patients": result.gain, **drawn}) if drawn else None


def subgroups_table(result: PolicyResult, name: str = "subgroups") -> Grid:
    """`name` is "subgroups" or "prespecified", which is also the result's field."""
    factors, survived = getattr(result, name), result.usual_care.scores > 0
    return factors_table(name, factors, result.evaluated, survived, OF_A_POLICY, points)


def sensitivity_table(result: PolicyResult) -> Grid:
    everyone = who(result.evaluated)
    rows: list[Row] = [["As reported", count(everyone), points(result.gain)]]
    if by_patient := result.gain_ignoring_sites:
        rows.append(["With no allowance for sites", count(everyone), points(by_patient)])
    rows += [
        [part.label, count(who(result.evaluated, part.members), everyone), points(part.gain)]
        for part in result.restrictions
    ]
    return Grid("sensitivity", ["Analysis", "Patients", "Gain, points"], rows)


def standard_errors(gain: Estimate) -> Grid:
    errors = {"Plain": gain.plain_standard_error, "Adjusted": gain.standard_error}
    rows: list[Row] = [
        [kind, replace(decimal(100 * error, 2), data=error)] for kind, error in errors.items()
    ]
    return Grid("standard_errors", ["", "Standard error, points"], rows)


def points_among(gain: Estimate | Interval | None, frame: pl.DataFrame, members: Bools) -> Cell:
    """Beside the gain over all patients, its every digit would give away how many they are."""
    if (cell := points(gain)).data is None:
        return cell
    as_printed = Cell(cell.text, {end: round(value, 3) for end, value in cell.data.items()})
    return replace(cell, instead=as_printed).revealing(who(frame, members), who(frame, ~members))
