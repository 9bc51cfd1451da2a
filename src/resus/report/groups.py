"""Dividing patients into subgroups, so that nobody is left out of a table uncounted."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from resus.arrays import Bools

# Each level's label, and who is in it.
Levels = Mapping[str, pl.Expr]
SEX: Levels = {"Male": pl.col("sex") == "male", "Female": pl.col("sex") == "female"}
THE_REST = "Other or unknown"


def yes_no(column: str, yes: str, no: str) -> Levels:
    return {yes: pl.col(column), no: ~pl.col(column)}


def largest(frame: pl.DataFrame, column: str, most: int) -> Levels:
    """The commonest values of a column, such as the largest sites, in order of name."""
    sizes = frame[column].drop_nulls().value_counts().sort("count", column, descending=True)
    return {
        f"{value:g}" if isinstance(value, float) else str(value): pl.col(column) == value
        for value in sorted(sizes[column].head(most))
    }


def holds(frame: pl.DataFrame, rule: pl.Expr) -> Bools:
    return frame.select(rule.fill_null(False)).to_series().to_numpy()


def members(frame: pl.DataFrame, factors: Mapping[str, Levels]) -> dict[str, dict[str, Bools]]:
    """By factor and level. Empty levels are left out, and so is a factor that divides nobody."""
    found = {}
    for factor, levels in factors.items():
        groups = {level: holds(frame, rule) for level, rule in levels.items()}
        groups[THE_REST] = ~np.any([np.zeros(frame.height, bool), *groups.values()], axis=0)
        if len(groups := {level: rows for level, rows in groups.items() if rows.any()}) > 1:
            found[factor] = groups
    return found
