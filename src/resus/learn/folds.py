"""Cross-fitting (Chernozhukov et al. 2018): each row is predicted by models fitted without it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from resus import parallel
from resus.arrays import Array, Bools, Ints

# An array with an entry for each row, or a list, tuple, mapping or dataclass of such things.
ByRow = TypeVar("ByRow")


def out_of_fold(fit_and_predict: Callable[[Bools], ByRow], fold: Ints, label: str) -> ByRow:
    """The one loop over folds. `fold` is (rows,), and `label` names the work in a progress bar.

    `fit_and_predict` is told which rows are held out. It fits on the others, and gives its
    predictions for those rows. They come back whole, in the order of the rows. It must suit
    `parallel.each`.

    >>> outcome = np.array([1.0, 0, 1, 1])
    >>> def mean_of_others(held_out):
    ...     return np.full(held_out.sum(), outcome[~held_out].mean())
    >>> out_of_fold(mean_of_others, np.array([0, 0, 1, 1]), "Cross-fitting")
    array([1. , 1. , 0.5, 0.5])
    """
    return out_of_folds(fit_and_predict, [fold], label)[0]


def out_of_folds(
    fit_and_predict: Callable[[Bools], ByRow], splits: Sequence[Ints], label: str
) -> list[ByRow]:
    """`out_of_fold` for each of several splits, whose folds all share the cores."""
    tasks = [(split, number) for split, fold in enumerate(splits) for number in np.unique(fold)]
    parts = parallel.each(lambda task: fit_and_predict(splits[task[0]] == task[1]), tasks, label)
    found = []
    for fold in splits:
        rows = [np.flatnonzero(fold == number) for number in np.unique(fold)]
        found.append(_map_arrays(partial(_placed, rows), *parts[: len(rows)]))
        del parts[: len(rows)]
    return found


def averaged(repeats: Sequence[ByRow]) -> ByRow:
    if len(repeats) == 1:
        return repeats[0]
    mean: ByRow = _map_arrays(lambda *arrays: sum(arrays[1:], arrays[0]) / len(arrays), *repeats)
    return mean


def concatenate_rows(parts: Sequence[ByRow]) -> ByRow:
    whole: ByRow = _map_arrays(lambda *arrays: np.concatenate(arrays), *parts)
    return whole


def take_rows(by_row: ByRow, rows: Ints | Bools) -> ByRow:
    taken: ByRow = _map_arrays(lambda array: array[rows], by_row)
    return taken


def _placed(rows: Sequence[Ints], *parts: Array) -> Array:
    """One array, with each part at its own rows."""
    whole = np.empty((sum(map(len, rows)), *parts[0].shape[1:]), np.result_type(*parts))
    for own, part in zip(rows, parts, strict=True):
        whole[own] = part
    return whole


def _map_arrays(function: Callable[..., Array], *alike: Any) -> Any:
    """`function` of the arrays at each place in containers that have one structure."""
    first = alike[0]
    if first is None:
        return None
    if isinstance(first, Mapping):
        return {key: _map_arrays(function, *(one[key] for one in alike)) for key in first}
    if isinstance(first, list | tuple):
        return type(first)(_map_arrays(function, *same) for same in zip(*alike, strict=True))
    if is_dataclass(first) and not isinstance(first, type):
        by_name = ({f.name: getattr(one, f.name) for f in fields(one)} for one in alike)
        return replace(first, **_map_arrays(function, *by_name))
    return function(*alike)
