"""Record linkage: which patients of a file were among an earlier set, going by their digests.

Equal values do not make one patient. With a few coarse columns most new patients have a twin, and
to drop them would remove the common kinds and leave the rare. So patients are linked only where
more agree than two samples of one population would, and few of the links can be coincidences.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
import scipy
from scipy.special import gammainc, logsumexp

from resus.arrays import Ints
from resus.tables.digests import OUTCOME, VALUES

# How unlikely the agreement must be between two samples that share nobody.
SIGNIFICANCE = 1e-4
# Shares of the new patients that coincidence may remove: with no need for more columns, and at all.
NEGLIGIBLE, TOLERATED = 0.002, 0.05
_ID = "patient_id"

Status = Literal[
    "checked",
    "indistinct",  # many agree, but no more than coincidence explains
    "inseparable",  # more agree than coincidence explains, but not which ones is known
]


@dataclass(frozen=True)
class TrainingOverlap:
    """What a validation found of the patients whom the model had met before."""

    status: Status | Literal["no_record", "columns_lacking", "same_data"]
    # The patients left out. None where that could not be checked.
    training_patients: int | None = None
    test_patients: int | None = None
    lacking: Sequence[str] = ()


@dataclass(frozen=True)
class Linkage:
    status: Status
    # The positions of each linked pair: `later` and `earlier`. Empty unless "checked".
    pairs: pl.DataFrame


@dataclass(frozen=True)
class _Agreement:
    keys: Sequence[str]
    # The most patients that could be paired one to one on those keys.
    pairs: int
    is_beyond_coincidence: bool
    # The expected share of the new patients that such pairing would remove.
    false_share: float
    # The share of earlier patients who have a twin among themselves.
    twinned: float


def link(earlier: pl.DataFrame, later: pl.DataFrame) -> Linkage:
    """Both are from `digests`, by one recipe."""
    shared = [n for n in ("year", "date", "site", OUTCOME, _ID) if n in earlier and n in later]
    tried: list[_Agreement] = []
    for keys in _ever_finer(shared):
        tried.append(found := _agreement(earlier, later, keys))
        error = found.false_share if found.is_beyond_coincidence else found.twinned
        if not found.pairs or error <= NEGLIGIBLE:
            break
    real = [found for found in tried if found.is_beyond_coincidence]
    best = min(real, key=lambda found: found.false_share, default=None)
    if best and best.false_share <= TOLERATED:
        return Linkage("checked", _pairs(earlier, later, best, shared))
    nobody = pl.DataFrame(schema={"later": pl.UInt32, "earlier": pl.UInt32})
    if real:
        return Linkage("inseparable", nobody)
    # Identifiers that differ prove nothing, since an export may renumber its patients.
    fewest = min(found.pairs for found in tried if _ID not in found.keys)
    return Linkage("checked" if fewest <= TOLERATED * later.height else "indistinct", nobody)


def _ever_finer(shared: Sequence[str]) -> Iterator[list[str]]:
    """The values alone come first, since any other column may have been amended."""
    keys = [VALUES]
    yield keys
    for step in (("year", "date"), ("site",), (OUTCOME,), (_ID,)):
        if more := [name for name in step if name in shared]:
            yield (keys := [*keys, *more])


def _agreement(earlier: pl.DataFrame, later: pl.DataFrame, keys: Sequence[str]) -> _Agreement:
    before, now = _counts(earlier, later, keys)
    pairs, size = int(np.minimum(before, now).sum()), earlier.height
    if _ID in keys:
        # Two files may both number their patients from 1, so that only the values must coincide.
        before, now = _counts(earlier, later, keys[:-1])
        coincidence = float(before @ now) / size / later.height
        most = min(size, later.height)
        is_real = _exceeds(pairs, 2 * coincidence * most)
        absent = (most - pairs) / max(later.height - pairs, 1)
    else:
        # Good and Turing: a new patient has an earlier twin as often as an earlier patient does.
        coincidence = float(before[before > 1].sum()) / size
        # A small earlier set may have no twins, where a large later one shows that they occur.
        later_twins = now[(now > 1) & (before == 0)].sum()
        by_coincidence = max(coincidence * later.height, later_twins / later.height * size)
        is_real = _exceeds(pairs, by_coincidence) or _too_few_unpaired(before, now)
        # A twin is removed only in the place of an earlier patient who is not in the file.
        absent = 1 - pairs / size
    false_share = absent * coincidence / max(1 - coincidence, 1 / size)
    return _Agreement(keys, pairs, is_real, false_share, coincidence)


def _exceeds(count: int, expected: float) -> bool:
    # The Poisson probability of that many or more.
    return bool(count > 0 and gammainc(count, expected) < SIGNIFICANCE)


def _too_few_unpaired(before: Ints, now: Ints) -> bool:
    """Whether the smaller set fits into the larger better than a sample of its population would.

    Of the t patients who have one set of values, the smaller set would hold X ~ Binomial(t, q),
    where q is its share of all, and max(0, 2X - t) would find no pair. Chernoff's bound on their
    sum D is P(D <= d) <= exp(sd) E[exp(-sD)], for any s > 0.
    """
    smaller, larger = sorted((before, now), key=np.sum)
    share, rates = smaller.sum() / (before + now).sum(), np.geomspace(1e-3, 10, 13)
    log_bound = rates * np.maximum(smaller - larger, 0).sum()
    for total, cells in zip(*np.unique(before + now, return_counts=True), strict=True):
        held = np.arange(total + 1)
        unpaired = np.maximum(2 * held - total, 0)
        terms = scipy.stats.binom.logpmf(held, total, share) - np.outer(rates, unpaired)
        log_bound += cells * logsumexp(terms, axis=1)
    return bool(log_bound.min() < np.log(SIGNIFICANCE))


def _counts(earlier: pl.DataFrame, later: pl.DataFrame, keys: Sequence[str]) -> tuple[Ints, Ints]:
    """How many patients of each set have each combination of the keys."""
    # The lowest bit tells the set, so that one sort counts both.
    sides = [frame.select(_key(keys)).to_series().to_numpy() for frame in (earlier, later)]
    both = np.sort(np.concatenate([(key << 1) + side for side, key in enumerate(sides)]))
    starts = np.flatnonzero(np.r_[True, both[1:] >> 1 != both[:-1] >> 1])
    now = np.add.reduceat((both & 1).astype(np.int64), starts)
    return np.diff(starts, append=len(both)) - now, now


def _pairs(
    earlier: pl.DataFrame, later: pl.DataFrame, found: _Agreement, shared: Sequence[str]
) -> pl.DataFrame:
    """One to one. Among twins, those who also agree in the other digests are paired first."""
    old, new = earlier.with_row_index("earlier"), later.with_row_index("later")
    left, right, paired = new, old, []
    others = [name for name in (OUTCOME, "year", "date", "site", _ID) if name in shared]
    others = [name for name in others if name not in found.keys]
    for count in range(len(others), -1, -1):
        keys = [*found.keys, *others[:count]]
        pairs = _numbered(left, keys, "later").join(_numbered(right, keys, "earlier"), on="key")
        paired.append(pairs := pairs.select("later", "earlier"))
        left = left.filter(~_among(left["later"], pairs["later"], new.height))
        right = right.filter(~_among(right["earlier"], pairs["earlier"], old.height))
    pairs = pl.concat(paired)
    # A file may hold one patient twice. Where twins occur, only an identifier shows a copy.
    if not found.twinned or _ID in later:
        same = _key(sorted({*found.keys, _ID}) if found.twinned else found.keys)
        originals = new[pairs["later"]].select(same, earlier=pairs["earlier"])
        copies = left.select("later", same).join(originals, on="key", maintain_order="left_right")
        pairs = pl.concat([pairs, copies.unique("later", keep="first").select("later", "earlier")])
    return pairs.sort("later")


def _numbered(frame: pl.DataFrame, keys: Sequence[str], position: str) -> pl.DataFrame:
    """Twins get successive keys, so that a join pairs them one to one."""
    frame = frame.select(position, _key(keys)).sort("key", maintain_order=True)
    key, place = frame["key"].to_numpy(), np.arange(frame.height, dtype=np.uint64)
    first = np.maximum.accumulate(np.where(np.roll(key, 1) != key, place, 0))
    return frame.with_columns(key=pl.Series(key + place - first))


def _among(positions: pl.Series, chosen: pl.Series, size: int) -> pl.Series:
    return pl.Series(np.bincount(chosen.to_numpy(), minlength=size)[positions.to_numpy()] > 0)


def _key(keys: Sequence[str]) -> pl.Expr:
    return pl.struct(keys).hash().alias("key")
