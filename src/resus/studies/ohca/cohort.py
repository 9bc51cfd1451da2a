"""Who is included, and which recorded times cannot be true."""

from dataclasses import replace

import polars as pl

from resus.errors import InputError
from resus.studies.ohca.plan import RECOVERED, adjust_only
from resus.studies.ohca.scope import EXCLUSIONS, NOT_TREATED_ARRESTS
from resus.studies.ohca.selection_bias import selection_bias
from resus.studies.ohca.timeline import HORIZON_MIN, RESUSCITATION_MIN
from resus.tables.flow import Cohort, exclude
from resus.tables.mapping import headers
from resus.tables.table import Table

LONG_SCENE = f"On scene for over {HORIZON_MIN} minutes without ROSC"

_CANNOT_TELL = pl.lit(None, pl.Boolean)
_ROSC_AFTER_DEPARTURE = pl.col("rosc_min") > pl.col("scene_min")
_ROSC_DENIED = pl.col("rosc_min").is_not_null() & ~pl.col("rosc_on_scene")
_SURVIVED_TERMINATION = pl.col("terminated") & pl.col("survived")


def cohort(table: Table) -> Cohort:
    # So that `check` refuses a wrong name in `may_decide`, as `fit` would.
    adjust_only(table)
    return select(table, drop_long_scenes=table.settings.method == "paper")


def not_treated_arrests(table: Table) -> dict[str, pl.Expr]:
    """The rows that even a description leaves out, by reason."""
    return {
        "Repeats an earlier row": _repeats(table),
        "Amended by a later row": _amended(table),
        **{one.label: one.holds for one in NOT_TREATED_ARRESTS},
    }


def select(table: Table, *, drop_long_scenes: bool) -> Cohort:
    """Dropping long scenes, as the paper does, selects on the future: long failed attempts vanish,
    and staying looks better than it is."""
    if header := table.lookalikes.get("terminated"):
        raise InputError(
            f"{table.name} has no terminated, so each termination would count as a transport "
            f"under CPR. {headers.not_read('terminated', header)}"
        )
    rules = not_treated_arrests(table) | {one.label: one.holds for one in EXCLUSIONS}
    unusable = {
        # The reader empties an impossible cell, and an empty `rosc_min` would mean no ROSC.
        "Impossible time on scene or time to ROSC": faulty(table, "scene_min", "rosc_min"),
        "ROSC after departure": _ROSC_AFTER_DEPARTURE,
        "Time on scene unknown": pl.col("scene_min").is_null(),
        "ROSC on scene at an unknown time": pl.col("rosc_on_scene") & pl.col("rosc_min").is_null(),
        "A time to ROSC, but no ROSC on scene": _ROSC_DENIED,
        "Impossible age": faulty(table, "age"),
        "Survival unknown": pl.col("survived").is_null(),
        "Survived, but terminated in the field": _SURVIVED_TERMINATION,
    }
    rules |= unusable
    if drop_long_scenes:
        rules[LONG_SCENE] = RESUSCITATION_MIN > HORIZON_MIN
    found = exclude(table.frame.with_columns(good_neuro=good_recovery(table)), rules)
    bias = selection_bias(found, unusable)
    return replace(found, bias=bias, notes=_shared_names(found.included))


def good_recovery(table: Table) -> pl.Expr:
    """From `good_neuro` or `cpc`. A death counts as no, unless the registry records neither."""
    good = pl.coalesce("good_neuro", pl.col("cpc") <= 2)
    return pl.col("survived") & good if table.present & {"good_neuro", "cpc"} else good


def with_outcomes(frame: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Survival, and `RECOVERED` if it is known in most survivors. Where it is not, it is the share
    of like survivors who recovered: leaving them out would leave out survivors only."""
    known = frame.filter("survived")["good_neuro"].is_not_null()
    if known.sum() <= len(known) / 2:
        return frame, ("survived",)
    good = pl.col("good_neuro").cast(pl.Float64)
    alike = good.mean().over("survived", "shockable", pl.col("rosc_min").is_null())
    filled = pl.coalesce(good, alike, good.mean().over("survived"))
    return frame.with_columns(filled.alias(RECOVERED)), ("survived", RECOVERED)


def contradictions(table: Table) -> pl.DataFrame:
    """Cells that another cell of the row rules out, shaped as `Table.faults`."""
    checks = (
        (_ROSC_AFTER_DEPARTURE, "rosc_min",
         pl.format("ROSC on scene cannot come after departure, at {} min", "scene_min")),
        (_ROSC_DENIED, "rosc_min", pl.lit("there is a time to ROSC, but rosc_on_scene is no")),
        (_SURVIVED_TERMINATION, "survived",
         pl.lit("resuscitation was terminated in the field")),
    )  # fmt: skip
    found = [
        table.frame.filter(holds).select(
            "row", column=pl.lit(name), value=pl.col(name).cast(pl.String), problem=problem
        )
        for holds, name, problem in checks
    ]
    return pl.concat(found).sort("row", maintain_order=True)


def _repeats(table: Table) -> pl.Expr:
    """As where two exports overlap. Each copy would count as new evidence."""
    if "patient_id" not in table.present:
        return _CANNOT_TELL
    if table.frame["patient_id"].n_unique() == table.frame.height:
        return pl.lit(False)
    return ~pl.struct(pl.exclude("row")).is_first_distinct()


def _amended(table: Table) -> pl.Expr:
    """Only a date tells a corrected copy from the same patient's second arrest."""
    if not {"patient_id", "date"} <= table.present:
        return _CANNOT_TELL
    # An exact copy is left out as a repeat, so it amends nothing.
    arrest = pl.struct("patient_id", "date", "site", "age", is_copy=_repeats(table))
    return pl.when(pl.col("date").is_not_null()).then(~arrest.is_last_distinct())


def _shared_names(included: pl.DataFrame) -> tuple[str, ...]:
    again = included.filter(~pl.struct("patient_id", "site", "year").is_first_distinct())["row"]
    if again.is_empty():
        return ()
    return (
        f"Rows with the patient_id of an earlier row: {len(again):,}, starting at row {again[0]}. "
        "Each counts as another arrest. If they are corrected copies, keep only the last, or map "
        "date so that they can be told apart.",
    )


def faulty(table: Table, *columns: str) -> pl.Expr:
    rows = table.faults.filter(pl.col("column").is_in(columns))["row"]
    return pl.col("row").is_in(rows.cast(table.frame["row"].dtype).implode())
