"""Who is included, and their windows in time order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from resus.arrays import Array, Bools, Floats, Ints
from resus.columns.common import ADULT_YEARS
from resus.columns.tbi import GCS, WINDOW_HOURS, WINDOWS
from resus.errors import InputError
from resus.learn.episodes import starts
from resus.model import graph
from resus.model.model import Refusal
from resus.studies.tbi.roles import adjust_only
from resus.tables.flow import Cohort, exclude
from resus.tables.split import site_index
from resus.tables.table import Table

OUTCOME = "died_28d"
HORIZON_HOURS = WINDOWS * WINDOW_HOURS
# Of the eligible patients, the share whose outcome may be unknown.
MOST_LOST = 0.1
_FEWEST_LOST = 10
OUTCOME_UNKNOWN = "Outcome unknown"
_WINDOW = (pl.col("hour") // WINDOW_HOURS).cast(pl.Int64)
_OFF_THE_GRID = f"The hour is not the start of a {WINDOW_HOURS}-hour window (0, 2, 4 and so on)"


def cohort(table: Table) -> Cohort:
    """The included rows, by patient and hour. An age or outcome given once holds for all rows."""
    _refuse_contradictions(table)
    # So that `check` finds a misspelt name too.
    adjust_only(table)
    frame = table.frame.sort("patient_id", "hour", nulls_last=True).with_columns(
        pl.col(OUTCOME, "age", "site", "sex").forward_fill().backward_fill().over("patient_id")
    )
    if GCS.unobtainable_flag not in frame:
        # A model of an earlier release declares no such flag.
        frame = frame.with_columns(pl.lit(False).alias(GCS.unobtainable_flag))
    rules = {
        # The reader names a row that has no identifier after its position.
        "Patient unknown": pl.col("patient_id").str.contains(r"^row \d+$"),
        "Age unknown": pl.col("age").is_null(),
        f"Under {ADULT_YEARS} years": pl.col("age").min().over("patient_id") < ADULT_YEARS,
        OUTCOME_UNKNOWN: pl.col(OUTCOME).is_null(),
        "Hour unknown": pl.col("hour").is_null(),
        f"After the first {HORIZON_HOURS} hours": pl.col("hour") >= HORIZON_HOURS,
    }
    found = exclude(frame, rules)
    return replace(found, bias=_selection_bias(found))


def _selection_bias(found: Cohort) -> str | None:
    """Day 28 is mostly unknown for those who left early, so the rest are deaths and long stays."""
    lost = found.excluded.filter(reason=OUTCOME_UNKNOWN)["patient_id"].n_unique()
    share = lost / max(lost + found.included["patient_id"].n_unique(), 1)
    if lost < _FEWEST_LOST or share <= MOST_LOST:
        return None
    return (
        f"death by day 28 is unknown for {share:.0%} of the eligible patients, and leaving out "
        f"over {MOST_LOST:.0%} biases any estimate. Complete {OUTCOME}, from a death register"
    )


def out_of_scope() -> tuple[Refusal, ...]:
    """The same rules, for a saved model."""
    age, hour = graph.carry_forward(graph.number("age")), graph.number("hour")
    windows = hour / WINDOW_HOURS
    return (
        Refusal("not_scored", "Age is unknown", graph.is_unknown(age)),
        Refusal("not_scored", f"Under {ADULT_YEARS} years", age < ADULT_YEARS),
        Refusal("not_scored", "The hour is unknown", graph.is_unknown(hour)),
        Refusal("not_scored", _OFF_THE_GRID, hour > graph.apply("floor", windows) * WINDOW_HOURS),
        Refusal("not_scored", f"After the first {HORIZON_HOURS} hours", hour >= HORIZON_HOURS),
    )


@dataclass(frozen=True, eq=False)
class Stays:
    """A cohort's rows. Each patient's are together and in time order."""

    frame: pl.DataFrame
    # The cohort's: why no gain can be estimated from them, however many they are.
    bias: str | None = None

    @cached_property
    def is_first(self) -> Bools:
        return starts(self.frame["patient_id"].rle_id().to_numpy())

    @property
    def is_last(self) -> Bools:
        return np.roll(self.is_first, -1)

    @cached_property
    def patient(self) -> Ints:
        return np.cumsum(self.is_first) - 1

    @cached_property
    def window(self) -> Ints:
        return self.frame.select(_WINDOW).to_series().to_numpy()

    @cached_property
    def admissions(self) -> pl.DataFrame:
        """Each patient's first row."""
        return self.frame.filter(self.is_first)

    @property
    def patients(self) -> int:
        return self.admissions.height

    @cached_property
    def died(self) -> Bools:
        return self.admissions[OUTCOME].to_numpy()

    @cached_property
    def sites(self) -> Ints | None:
        return site_index(self.admissions) if self.admissions["site"].n_unique() > 1 else None

    def values(self, column: str) -> Floats:
        return self.frame[column].cast(pl.Float64).to_numpy()

    def first_values(self, columns: Sequence[str]) -> pl.DataFrame:
        """A row for each patient, with their first `row` and first known value of each column."""
        by_patient = self.frame.group_by("patient_id", maintain_order=True)
        return by_patient.agg(pl.col("row", *columns).drop_nulls().first())

    def total(self, by_row: Array, rows: Ints | slice = slice(None)) -> Floats:
        """Each patient's sum of values that belong to `rows`."""
        return np.bincount(self.patient[rows], by_row, self.patients).astype(np.float64)

    def measured_next(self, column: str) -> Ints:
        """The rows whose next row has that column."""
        return np.flatnonzero(~np.isnan(np.roll(self.values(column), -1)) & ~self.is_last)

    def grid(self, by_row: Array) -> Floats:
        """(patients, windows), unknown where there is no row."""
        table = np.full((self.patients, WINDOWS), np.nan)
        table[self.patient, self.window] = by_row
        return table

    def among(self, patients: Bools) -> "Stays":
        return Stays(self.frame.filter(patients[self.patient]), self.bias)

    def sample(self, patients: int, rng: np.random.Generator) -> Bools:
        return rng.permutation(self.patients) < patients


def stays_of(table: Table, included: Cohort) -> Stays:
    """Refuses data in which there is nothing to study."""
    stays = Stays(included.included, included.bias)
    if not stays.frame.height:
        raise InputError(
            f"{table.name}: every row was excluded: {included.reasons}. Check those columns."
        )
    unmeasured = [
        f"{table.name}, column {column}: no included patient has a value after their first row. "
        f"Give a row for each {WINDOW_HOURS}-hour window, with one patient_id on all of them."
        for column in ("temp_c", "map_mmhg")
        if not len(stays.measured_next(column))
    ]
    if unmeasured:
        raise InputError(*unmeasured)
    return stays


def _refuse_contradictions(table: Table) -> None:
    frame = table.frame.select("row", "patient_id", "hour", OUTCOME, window=_WINDOW)
    repeated = frame.drop_nulls("window").filter(pl.len().over("patient_id", "window") > 1)
    outcome = pl.col(OUTCOME)
    changing = frame.filter((outcome.any() & ~outcome.all()).over("patient_id"))
    problems = []
    if repeated.height:
        example = repeated.sort("patient_id", "window", "row").head(2)
        problems.append(
            f"{table.name}, column hour: {repeated.height:,} rows are duplicate windows, such as "
            f"rows {' and '.join(map(str, example['row']))} of patient {example['patient_id'][0]} "
            f"(hour {' and '.join(f'{hour:g}' for hour in example['hour'])}). Keep one row per "
            f"patient per {WINDOW_HOURS}-hour window, averaging the readings within it."
        )
    elif (between := frame.filter(pl.col("hour") % WINDOW_HOURS != 0)).height:
        problems.append(
            f"{table.name}, column hour: {between.height:,} row(s) do not start a window, such as "
            f"row {between['row'][0]} (hour {between['hour'][0]:g}). Give the start of each "
            f"{WINDOW_HOURS}-hour window: 0, 2, 4 and so on. A reading at hour 3.5 belongs to 2."
        )
    if changing.height:
        example = changing.filter(pl.col("patient_id") == changing["patient_id"][0])
        yes, no = (example.filter(which)["row"][0] for which in (outcome, ~outcome))
        problems.append(
            f"{table.name}, column {OUTCOME}: the outcome changes within "
            f"{changing['patient_id'].n_unique():,} patient(s), such as {example['patient_id'][0]} "
            f"(yes on row {yes}, no on row {no}). Give death by day 28 on each of a patient's rows."
        )
    if problems:
        raise InputError(*problems)
