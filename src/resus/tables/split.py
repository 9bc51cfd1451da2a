"""Splits that never put one patient on both sides."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from resus.arrays import Array, Bools, Floats, Ints
from resus.errors import InputError
from resus.tables.settings import SplitSettings

# A latest year is large enough to test on if it has this many events and non-events, or as many
# as a random share would have, and if it leaves at least half of the events to train on.
ENOUGH_TEST_EVENTS = 100


@dataclass(frozen=True)
class Split:
    is_test: Bools
    # Completes "Tested on ...".
    description: str


def split(frame: pl.DataFrame, outcome: str, settings: SplitSettings, seed: int) -> Split:
    by = settings.by
    if by == "auto" and settings.test:
        by = "year" if all(str(value).isdigit() for value in settings.test) else "site"
    if by == "auto":
        by = "year" if _latest_year_will_do(frame, outcome, settings.share) else "random"
    if by == "random":
        is_test = random_share(frame, outcome, settings.share, seed)
        return Split(is_test, f"a random {settings.share:.0%} of patients")

    values = frame["year"].cast(pl.Int64).cast(pl.String) if by == "year" else frame["site"]
    found = sorted(values.drop_nulls().unique())
    if len(found) < 2:
        raise InputError(
            f'study.toml, split: by = "{by}" needs two or more values in the column {by}, and the '
            f'data have {len(found)}. Map that column, or set by = "random".'
        )
    chosen = [str(value) for value in settings.test]
    if not chosen and by == "year":
        chosen = found[-1:]
    elif not chosen:
        shuffled = np.random.default_rng(seed).permutation(found)
        chosen = sorted(map(str, shuffled[: max(1, int(settings.share * len(found)))]))
    if not set(chosen) < set(found):
        raise InputError(
            f"study.toml, split: test = {chosen} must name some, and not all, of the data's "
            f"values of {by}: {', '.join(found[:30])}."
        )
    is_test = _whole_patients(frame, values.is_in(chosen).fill_null(False))
    return Split(is_test, f"the patients of {'' if by == 'year' else 'site '}{', '.join(chosen)}")


def random_share(frame: pl.DataFrame, outcome: str, share: float, seed: int) -> Bools:
    """The rows of that share of the patients, with the same share of those who had the outcome."""
    patient, order = _shuffled_within_outcome(frame, outcome, seed)
    chosen: Floats = np.floor((order + 1) * share) - np.floor(order * share)
    return chosen[patient] > 0


def folds(frame: pl.DataFrame, outcome: str, count: int, seed: int) -> Ints:
    """Each row's fold, from 0. Patients stay whole, and outcomes are spread evenly."""
    patient, order = _shuffled_within_outcome(frame, outcome, seed)
    return (order % count)[patient]


def patient_index(frame: pl.DataFrame) -> Ints:
    """Each row's patient, numbered from 0 in order of first appearance."""
    if frame["patient_id"].n_unique() == frame.height:
        return np.arange(frame.height)
    first_row = pl.col("index").min().over("patient_id")
    numbered = frame.select("patient_id").with_row_index()
    index: Array = numbered.select(first_row.rank("dense")).to_series().to_numpy()
    return index.astype(np.int64) - 1


def site_index(frame: pl.DataFrame) -> Ints:
    """Each row's site, numbered from 0. Rows with no site make one more."""
    return frame["site"].fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def _shuffled_within_outcome(frame: pl.DataFrame, outcome: str, seed: int) -> tuple[Ints, Ints]:
    patient = patient_index(frame)
    had_outcome = np.bincount(patient, frame[outcome].fill_null(False).to_numpy()) > 0
    shuffled = np.random.default_rng(seed).permutation(len(had_outcome))
    order = np.empty_like(shuffled)
    order[shuffled[np.argsort(had_outcome[shuffled], kind="stable")]] = np.arange(len(shuffled))
    return patient, order


def _whole_patients(frame: pl.DataFrame, chosen: pl.Series) -> Bools:
    patient = patient_index(frame)
    return (np.bincount(patient, chosen.to_numpy()) > 0)[patient]


def _latest_year_will_do(frame: pl.DataFrame, outcome: str, share: float) -> bool:
    if frame["year"].drop_nulls().n_unique() < 2:
        return False
    is_latest = _whole_patients(frame, (frame["year"] == frame["year"].max()).fill_null(False))
    patient = patient_index(frame)
    had_outcome = np.bincount(patient, frame[outcome].fill_null(False).to_numpy()) > 0
    tested = np.bincount(patient, is_latest) > 0
    rarer = had_outcome if had_outcome.mean() < 0.5 else ~had_outcome
    enough = min(ENOUGH_TEST_EVENTS, share * rarer.sum())
    return bool(enough <= (rarer & tested).sum() <= rarer.sum() / 2)
