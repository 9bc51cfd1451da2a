"""The per-window gain in parts of the patients."""

from dataclasses import replace

import polars as pl

from resus.arrays import Bools
from resus.clinical.tbi_limits import SEVERE_GCS
from resus.evaluate.estimate import Estimate
from resus.report.blocks import Section
from resus.report.policy import robustness, subgroups
from resus.report.policy.gains import Evaluated
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.estimator import MIN_EVENTS
from resus.studies.tbi.report.patients import first_values

_AGE, _GCS = pl.col("age"), pl.col("gcs")
FACTORS = {
    "Age": {
        "Under 50": _AGE < 50,
        "50 to 69": _AGE.is_between(50, 70, "left"),
        "70 or more": _AGE >= 70,
    },
    "First GCS": {
        f"{SEVERE_GCS} or less": _GCS <= SEVERE_GCS,
        f"Over {SEVERE_GCS}": _GCS > SEVERE_GCS,
    },
}


def subgroups_section(stays: Stays, gain: Estimate) -> Section:
    def among(chosen: Bools) -> Estimate | None:
        events = min(stays.died[chosen].sum(), (~stays.died[chosen]).sum())
        return gain.among(chosen) if events >= MIN_EVENTS else None

    patients = first_values(stays, ["age", "sex", "site", "year", "gcs"])
    evaluated = Evaluated(patients, ~stays.died, gain, among)
    section = subgroups.section(evaluated, FACTORS)
    return replace(section, blocks=[*section.blocks, robustness.table(evaluated, {})])
