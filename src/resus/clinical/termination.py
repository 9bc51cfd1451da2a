"""Published rules for terminating resuscitation, for looking back at a registry. Never advice.

A rule is met when all of its criteria are. An unknown criterion is not met.
"""

from collections.abc import Mapping

import polars as pl

# Morrison et al., N Engl J Med 2006.
_BLS = {
    "not witnessed by EMS": pl.col("witness") != "ems",
    "no shock given": ~pl.col("shock_given"),
    "no ROSC before transport": pl.col("rosc_min").is_null(),
}
# As stated in doi:10.1038/s41746-024-01278-3.
_ALS = _BLS | {
    "not witnessed by a bystander": pl.col("witness") != "bystander",
    "no bystander CPR": pl.col("bystander_cpr") == "none",
}
RULES: Mapping[str, Mapping[str, pl.Expr]] = {"BLS": _BLS, "ALS": _ALS}

# By convention, treatment is futile where fewer than this share survive.
FUTILE_SURVIVAL = 0.01


def is_met(rule: str) -> pl.Expr:
    return pl.all_horizontal(RULES[rule].values()).fill_null(False)
