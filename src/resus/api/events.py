"""Whether a cohort has enough events to fit."""

import polars as pl

from resus.errors import InputError
from resus.studies import Study
from resus.tables.flow import Cohort


def count(study: Study, cohort: Cohort) -> tuple[int, int]:
    """The included patients, and how many of them ever had the outcome."""
    outcomes = cohort.included.group_by("patient_id").agg(pl.col(study.outcome).any())
    return outcomes.height, int(outcomes[study.outcome].sum())


def refuse_too_few(study: Study, cohort: Cohort, data_name: str) -> None:
    patients, yes = count(study, cohort)
    no = patients - yes
    if min(yes, no) >= study.min_events:
        return
    if not patients:
        remedy = "No row was included: check the exclusions."
    elif min(yes, no) == 0:
        remedy = "The outcome has one class only: check its column and its codes in study.toml."
    else:
        remedy = (
            "A model from so few would be mostly noise. Add years or sites, or test an existing "
            "model on these patients with `resus validate`."
        )
    if patients < cohort.included.height:
        remedy += " Rows with the same patient_id count as one patient."
    raise InputError(
        f"{data_name}, column {study.outcome}: too few events. Of {patients:,} included "
        f"patients, {yes:,} are yes and {no:,} are no, and a fit needs at least "
        f"{study.min_events} of each. {remedy}"
        + (f" Rows excluded: {cohort.reasons}." if cohort.reasons else "")
    )
