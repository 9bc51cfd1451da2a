"""A registry of arrests as it is, by the Utstein template. It needs no times on scene."""

from dataclasses import dataclass, replace

import polars as pl

from resus.columns.ohca import BYSTANDER_CPR_GIVEN, COLUMNS
from resus.evaluate import description
from resus.evaluate.description import Description, Measure
from resus.evaluate.weighting import MOST_UNKNOWN
from resus.studies.ohca import cohort
from resus.studies.ohca.readiness import Readiness, SceneTimes, readiness, scene_times
from resus.tables.flow import exclude
from resus.tables.table import Table

_SHOCKABLE = pl.col("shockable")
_WITNESS = pl.col("witness")
BY_BYSTANDER, BY_EMS, UNWITNESSED = map(_WITNESS.eq, ("bystander", "ems", "none"))
COMPARATOR = BY_BYSTANDER & _SHOCKABLE
HELPED = pl.col("had_bystander_cpr") | pl.col("bystander_aed")
_NOT_BY_EMS = ~BY_EMS.fill_null(False)

# A death in the field is known without word from a hospital.
_STOPPED = pl.col("terminated")

SURVIVED = Measure("Survived to discharge", pl.col("survived"), certain=_STOPPED)
UTSTEIN_SURVIVAL = Measure("Utstein survival", SURVIVED.answer, COMPARATOR, _STOPPED)
ROSC = Measure("ROSC on scene", pl.col("rosc_on_scene"))
RECOVERY = Measure("Good recovery", pl.col("good_neuro"), certain=_STOPPED)
RECOVERY_OF_SURVIVORS = Measure("Good recovery in survivors", RECOVERY.answer, SURVIVED.answer)
SHOCKABLE = Measure("Shockable rhythm", _SHOCKABLE)
BYSTANDER_CPR = Measure("Bystander CPR", pl.col("had_bystander_cpr"), _NOT_BY_EMS)
BYSTANDER_AED = Measure("Bystander AED", pl.col("bystander_aed"), _NOT_BY_EMS)
TERMINATED = Measure("Terminated in the field", _STOPPED)
UNDER_CPR = Measure("Transported under CPR", pl.col("under_cpr"))
_CHARTED = (
    SURVIVED, UTSTEIN_SURVIVAL,
    replace(SURVIVED, label="Utstein survival, with bystander help", among=COMPARATOR & HELPED),
    ROSC, SHOCKABLE, BYSTANDER_CPR, BYSTANDER_AED, TERMINATED, UNDER_CPR,
)  # fmt: skip
# The response time, the team and all that follows are the service's own, and so are not here.
_CASE_MIX = (
    "age", "sex", "witness", "shockable", "public_place", "bystander_aed", "medical_cause",
    "cardiac_cause", "diabetes", "hypertension", "heart_disease", "daytime", "urban", "dnr",
    "arrest_in_transport",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OhcaDescription(Description):
    # None with too few times.
    scene: SceneTimes | None
    readiness: Readiness
    # Most of the transported have no outcome, so that none is given.
    lacks_hospital_outcomes: bool


def describe(table: Table) -> OhcaDescription:
    """Of every arrest in which resuscitation was attempted, at any age and of any cause."""
    arrests = exclude(table.frame, cohort.not_treated_arrests(table))
    frame, lacks_hospital_outcomes = _with_survival(arrests.included)
    frame = _with_answers(frame, table)
    case_mix = {c.label: pl.col(c.name) for c in table.columns if c.name in _CASE_MIX}
    case_mix[BYSTANDER_CPR.label] = BYSTANDER_CPR.answer
    return OhcaDescription(
        **vars(description.describe(table, arrests, frame, _CHARTED, case_mix)),
        scene=scene_times(frame),
        readiness=readiness(table, frame),
        lacks_hospital_outcomes=lacks_hospital_outcomes,
    )


def own_bystander_cpr(table: Table) -> list[str]:
    """A registry that has only yes and no declares it as a predictor, or was imported with it."""
    (standard,) = (column for column in COLUMNS if column.name == "bystander_cpr")
    names = (*standard.synonyms, BYSTANDER_CPR_GIVEN.name)
    return [
        column.name
        for column in table.columns
        if column.kind == "yes_no"
        and (column.name in names or column.label.lower() == standard.label.lower())
    ]


def _with_survival(frame: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """Where little but the deaths in the field is known, a share of the known would be near 0."""
    stopped, survived = frame["terminated"].fill_null(False), frame["survived"]
    elsewhere = survived.filter(~stopped)
    if stopped.any() and elsewhere.null_count() > MOST_UNKNOWN * len(elsewhere):
        return frame.with_columns(survived=pl.lit(None, pl.Boolean)), True
    # Some sites record an outcome only for those who reach a hospital.
    return frame.with_columns(survived=pl.coalesce(survived, pl.when(stopped).then(False))), False


def _with_answers(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    """What follows from other columns is filled in, and all else stays unknown."""
    rosc, stopped = pl.col("rosc_on_scene"), pl.col("terminated")
    if "rosc_min" in table.present:
        in_time = (pl.col("rosc_min") <= pl.col("scene_min")).fill_null(True)
        timed = pl.col("rosc_min").is_not_null() & in_time
        rosc = pl.coalesce(rosc, pl.when(~cohort.faulty(table, "rosc_min")).then(timed))
    return frame.with_columns(
        good_neuro=cohort.good_recovery(table),
        rosc_on_scene=rosc,
        # If either is unknown, the answer could be known only where it is no.
        under_cpr=pl.when(rosc.is_not_null() & stopped.is_not_null()).then(~rosc & ~stopped),
        had_bystander_cpr=pl.coalesce(pl.col("bystander_cpr") != "none", *own_bystander_cpr(table)),
    )
