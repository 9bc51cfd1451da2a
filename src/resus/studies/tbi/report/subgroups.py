"""The recommended policy's gain by sex, age, first GCS and site."""

import numpy as np
import polars as pl

from resus.arrays import Bools
from resus.clinical.tbi_limits import SEVERE_GCS
from resus.evaluate.estimate import Estimate
from resus.report import cells
from resus.report.blocks import Grid, Section
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.gain import MIN_EVENTS
from resus.studies.tbi.report.gains import gain_figure

LARGEST_SITES = 12


def subgroups_section(stays: Stays, gain: Estimate) -> Section:
    groups = _subgroups(stays)
    gains = {
        label: gain.among(chosen)
        if min(stays.died[chosen].sum(), (~stays.died[chosen]).sum()) >= MIN_EVENTS
        else None
        for label, chosen in groups.items()
    }
    rows: list[list[cells.Cell | str]] = [
        [label, cells.count(chosen.sum()), cells.count(stays.died[chosen].sum(), chosen.sum()),
         cells.points(gains[label])]
        for label, chosen in groups.items()
    ]  # fmt: skip
    caution = (
        "These are descriptions, with no verdict. Among this many intervals one may miss zero by "
        "chance, and one that does is not thereby different from one that does not. A group with "
        f"under {MIN_EVENTS} deaths or survivors is not estimable."
    )
    shown = {"Everyone": gain} | {label: each for label, each in gains.items() if each is not None}
    return Section(
        "Subgroups",
        [
            caution,
            gain_figure("subgroup_gains", "The gain in each subgroup", dict(shown)),
            Grid("subgroups", "Subgroups", ["Group", "Patients", "Died", "Gain, points"], rows),
        ],
    )


def _subgroups(stays: Stays) -> dict[str, Bools]:
    age, gcs = pl.col("age"), pl.col("gcs")
    first = stays.frame.group_by("patient_id", maintain_order=True).agg(
        pl.col("age", "sex", "site", "gcs").drop_nulls().first()
    )
    rules = {
        "Women": pl.col("sex") == "female",
        "Men": pl.col("sex") == "male",
        "Under 50 years": age < 50,
        "50 to 69 years": age.is_between(50, 70, "left"),
        "70 years or over": age >= 70,
        f"First GCS {SEVERE_GCS} or less": gcs <= SEVERE_GCS,
        f"First GCS over {SEVERE_GCS}": gcs > SEVERE_GCS,
    }
    if stays.sites is not None:
        sizes = first["site"].drop_nulls().value_counts().sort("count", "site", descending=True)
        for site in sorted(sizes["site"].head(LARGEST_SITES)):
            rules[f"Site: {site}"] = pl.col("site") == site
    chosen = {
        label: first.select(rule.fill_null(False)).to_series().to_numpy()
        for label, rule in rules.items()
    }
    return {label: patients for label, patients in chosen.items() if np.any(patients)}
