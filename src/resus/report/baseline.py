"""The table of patient characteristics, by group."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from resus.arrays import Array, Floats
from resus.evaluate.balance import chi_square_test, kruskal_wallis_test, standardised_difference
from resus.evaluate.groups import without_rare_text
from resus.report import cells
from resus.report.blocks import Grid
from resus.report.cells import Cell, Row
from resus.report.who import Who, who
from resus.tables.column import Column, spoken


def baseline(
    name: str,
    groups: Mapping[str, pl.DataFrame],
    columns: Sequence[Column],
    *,
    compare: bool = True,
    unit: str = "Patients",
) -> Grid:
    """Each column that has values, in each group that has rows. Text and dates are left out.

    It brings its own note, to which a template may add.
    """
    frames = {label: frame for label, frame in groups.items() if frame.height}
    compare = compare and len(frames) > 1
    extra = ([] if len(frames) != 2 else ["Std. difference"]) + ["p"] if compare else []
    everyone = [who(frame) for frame in frames.values()]
    rows: list[Row] = [[unit, *map(cells.count, everyone)]]
    for column in columns:
        if column.kind == "category" and any(
            frame[column.name].dtype == pl.String for frame in frames.values()
        ):
            frames = without_rare_text(frames, column.name)
        series = [frame[column.name] for frame in frames.values()]
        if column.kind in ("text", "date") or all(s.null_count() == len(s) for s in series):
            continue
        values, counts = _tally(series)
        unknown = [who(frame, frame[column.name].is_null()) for frame in frames.values()]
        known = [group - gaps for group, gaps in zip(everyone, unknown, strict=True)]
        if column.kind == "number":
            described = [_medians(column, values, counts)]
        else:
            described = _levels(column, values, list(frames.values()), known)
        if compare:
            # A test and all of its counts but one give away the last.
            behind = [n for row in described for c in row if isinstance(c, Cell) for n in c.reveals]
            tests = _comparison(column, values, counts)[-len(extra) :]
            described[0] += [test.revealing(*behind) for test in tests]
        if any(map(int, unknown)):
            described.append(["  unknown", *map(cells.count, unknown, everyone)])
        rows += described
    headers = ["", *frames, *extra]
    note = "Median (quartiles), or count (share of those in whom it is known)."
    if compare:
        test = "Mann–Whitney" if len(frames) == 2 else "Kruskal–Wallis"
        note += f" p is from the {test} or chi-square test."
    if len(extra) == 2:
        note += (
            " A standardised difference over 0.1 is usually taken to matter. A category's is that "
            "of the level that differs most."
        )
    return Grid(name, headers, [r + [""] * (len(headers) - len(r)) for r in rows], note=note)


def _tally(series: Sequence[pl.Series]) -> tuple[Array, Floats]:
    """The distinct known values in order, and their counts by group: all that the table needs."""
    tallies = [s.drop_nulls().rename("value").value_counts() for s in series]
    values = pl.concat(tallies).select("value").unique().sort("value")
    counts = [
        values.join(t, on="value", how="left", maintain_order="left")["count"] for t in tallies
    ]
    return values["value"].to_numpy(), np.column_stack([c.fill_null(0) for c in counts]) * 1.0


def _medians(column: Column, values: Array, counts: Floats) -> Row:
    return [column.heading, *(quartiles(values, group) for group in counts.T)]


def _levels(
    column: Column, values: Array, frames: Sequence[pl.DataFrame], known: Sequence[Who]
) -> list[Row]:
    def row(label: str, level: object) -> Row:
        having = (who(frame, frame[column.name] == level) for frame in frames)
        return [label, *map(cells.count, having, known)]

    if column.kind == "yes_no":
        return [row(column.label, True)]
    levels = [row(f"  {spoken(level)}", level) for level in values]
    return [[column.label, *[""] * len(frames)], *levels]


def quartiles(values: Array, counts: Array) -> Cell | str:
    if not counts.sum():
        return ""
    # Linear interpolation between order statistics, as NumPy and R do by default.
    position = np.array([0.5, 0.25, 0.75]) * (counts.sum() - 1)
    below, above = (
        values[np.searchsorted(np.cumsum(counts), place, side="right")]
        for place in (np.floor(position), np.ceil(position))
    )
    median, lower, upper = below + (above - below) * (position % 1)
    digits = 0 if (values % 1 == 0).all() or abs(median) >= 100 else 1 if abs(median) >= 10 else 2
    text = f"{median:,.{digits}f} ({lower:,.{digits}f} to {upper:,.{digits}f})".replace("-", "−")
    return Cell(text, {"median": median, "lower": lower, "upper": upper}, (int(counts.sum()),))


def _comparison(column: Column, values: Array, counts: Floats) -> list[Cell]:
    is_number = column.kind == "number"
    p = kruskal_wallis_test(counts) if is_number else chi_square_test(counts)
    difference = standardised_difference(counts, values if is_number else None)
    return [cells.BLANK if difference is None else cells.decimal(difference, 2), cells.p_value(p)]
