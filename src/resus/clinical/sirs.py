"""Systemic inflammatory response syndrome (Bone et al., Chest 1992;101:1644-1655)."""

from collections.abc import Mapping
from math import inf

import polars as pl

# One point for each criterion with any of its variables outside the closed range.
CRITERIA: tuple[dict[str, tuple[float, float]], ...] = (
    {"temp_c": (36, 38)},
    {"heart_rate": (-inf, 90)},
    {"resp_rate": (-inf, 20), "pco2_mmhg": (32, inf)},
    {"wbc": (4, 12), "bands": (-inf, 10)},
)
NORMAL = {name: limits for criterion in CRITERIA for name, limits in criterion.items()}


def abnormal(variable: str, value: pl.Expr) -> pl.Expr:
    return ~value.is_between(*NORMAL[variable])


def score(is_abnormal: Mapping[str, pl.Expr]) -> pl.Expr:
    """The criteria known to be met, 0 to 4. With no variable known, the score is unknown."""
    met = [
        pl.max_horizontal(is_abnormal[name].cast(pl.Int8) for name in criterion)
        for criterion in CRITERIA
    ]
    return pl.when(pl.coalesce(met).is_not_null()).then(pl.sum_horizontal(met))
