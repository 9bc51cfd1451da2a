"""A registry of stays in intensive care, as it is."""

import polars as pl

from resus.evaluate import description
from resus.evaluate.description import Description, Measure
from resus.studies.tbi.cohort import HORIZON_HOURS, OUTCOME, OUTCOME_UNKNOWN, cohort
from resus.tables.table import Table

# What is measured this soon after entry is taken to precede the unit's care.
ENTRY_HOURS = 4
_AT_ENTRY = (
    "age", "sex", "gcs", "sofa", "map_mmhg", "temp_c", "heart_rate", "resp_rate", "spo2",
    "lactate", "hemoglobin", "glucose",
)  # fmt: skip
_MEASURES = (
    Measure("Survived to day 28", ~pl.col(OUTCOME)),
    Measure("First GCS of 8 or less", pl.col("gcs") <= 8),
    Measure("Ever 38 °C or over", pl.col("highest temp_c") >= 38),
    Measure("Ever a MAP under 65", pl.col("lowest map_mmhg") < 65),
)


def describe(table: Table) -> Description:
    """A patient has the first known value of each column."""
    stays = description.with_unknown_outcomes(cohort(table), OUTCOME_UNKNOWN)
    windows = stays.included.filter(pl.col("hour") < HORIZON_HOURS).sort("hour", "row")
    is_early = pl.col("hour") < ENTRY_HOURS
    patients = windows.group_by("patient_id", maintain_order=True).agg(
        pl.exclude("patient_id").drop_nulls().first(),
        pl.col(_AT_ENTRY[2:]).filter(is_early).drop_nulls().first().name.prefix("early "),
        pl.col("temp_c").max().name.prefix("highest "),
        pl.col("map_mmhg").min().name.prefix("lowest "),
    )
    labels = {column.name: column.label for column in table.columns}
    case_mix = {labels[n]: pl.col(n if n in _AT_ENTRY[:2] else f"early {n}") for n in _AT_ENTRY}
    return description.describe(table, stays, patients, _MEASURES, case_mix)
