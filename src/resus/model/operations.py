"""What each operation of a graph computes. Saved models rely on these meanings never changing.

An operation takes its inputs' matrices, then its settings by name. A constant has one row, and
one row or one column stretches to fit. Those that are classes take their settings first, and
`words` gives no matrix but `DistinctTexts`, for the other operations of `resus.model.words`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from resus.arrays import Array, Floats
from resus.model import text, words


def _number(frame: pl.DataFrame, column: str) -> Floats:
    return frame[column].cast(pl.Float64).to_numpy()[:, None]


def _level(frame: pl.DataFrame, column: str, levels: list[str]) -> Floats:
    position = frame[column].cast(pl.String).cast(pl.Enum(levels), strict=False).to_physical()
    return position.cast(pl.Float64).to_numpy()[:, None]


def _mentions(
    frame: pl.DataFrame, column: str, terms: list[list[str]], table: Floats, ignore: str = ""
) -> Floats:
    texts, position = text.distinct(frame[column], ignore)
    has, term = text.find(texts, terms)
    sums = np.zeros((len(texts), table.shape[1]))
    np.add.at(sums, has, table[term])
    return sums[position]


def _join(*parts: Array) -> Array:
    rows = max(map(len, parts))
    stretched = [part if len(part) == rows else part.repeat(rows, axis=0) for part in parts]
    return np.concatenate(stretched, axis=1)


def _affine(values: Floats, weights: Floats, bias: Floats) -> Floats:
    # In place, since a second array this large is mapped afresh from the system for each chunk.
    result = values @ weights
    result += bias
    return result


def _band(values: Floats, edges: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values, side="right"))


def _lookup(index: Floats, table: Floats) -> Floats:
    known = ~np.isnan(index)
    return np.where(known, table[np.where(known, index, 0)[:, 0].astype(np.intp)], np.nan)


def _argmax(values: Floats) -> Floats:
    """The first column with the highest known value."""
    first: Array = np.where(np.isnan(values), -np.inf, values).argmax(axis=1)
    return first[:, None].astype(np.float64)


def _name_highest(scores: Floats, labels: list[str], count: int) -> Array:
    """Text: the labels of the `count` highest scores above 0, highest first, joined by ", "."""
    written = np.full((len(scores), 1), "", dtype=object)
    # Most rows have nothing to name.
    rows = np.flatnonzero((scores > 0).any(axis=1))
    if not len(rows):
        return written
    left = np.fmax(scores[rows], 0)
    for place in range(count):
        highest = left.argmax(axis=1)
        named = np.flatnonzero(left[np.arange(len(left)), highest])
        if not len(named):
            break
        rows, left, highest = rows[named], left[named], highest[named]
        listed = np.array([f", {label}" if place else label for label in labels], dtype=object)
        written[rows, 0] += listed[highest]
        left[np.arange(len(left)), highest] = 0
    return written


def _sentences(*texts: Array, leads: list[str]) -> Array:
    """Text: each text that is not empty, after its lead and before a full stop."""

    @cache
    def written(*row: str) -> str:
        return " ".join(
            [f"{lead}{words}." for lead, words in zip(leads, row, strict=True) if words]
        )

    columns = _join(*texts).T.tolist()
    return np.array(list(map(written, *columns)), dtype=object)[:, None]


def sum_of_trees(values: Floats, columns: Floats, cuts: Floats, leaves: Floats) -> Floats:
    """The sum over full binary trees, one a row. Fork i leads to 2i + 1, or if above to 2i + 2."""
    # Trees ask the same few questions, so each is answered once. The rest is work on bytes.
    pairs = np.column_stack([columns.ravel(), cuts.ravel()]).view(np.complex128)
    asked, question = np.unique(pairs, return_inverse=True)
    answers = np.ascontiguousarray(values.T)[asked.real.astype(np.intp)] > asked.imag[:, None]
    above = answers[question.reshape(cuts.shape)]
    # From the bottom up, the leaf that each fork leads to.
    leaf: Array = np.arange(leaves.size).reshape(*leaves.shape, 1)
    leaf = leaf.astype(np.min_scalar_type(leaves.size))
    while (forks := leaf.shape[1] // 2) >= 1:
        left, right = leaf[:, ::2], leaf[:, 1::2]
        leaf = left + (right - left) * above[:, forks - 1 : 2 * forks - 1]
    return np.asarray(leaves.take(leaf[:, 0]).sum(axis=0)[:, None])


def _highest_output(values: Floats, indices: Floats, table: Floats, **layers: Floats) -> Floats:
    """A network's highest output over each row's known `indices`, of which it has at least one.

    That row of `table` is added to `values`. ReLU comes before each layer, whose arrays are
    `weights_0` and `bias_0`, and so on.
    """
    values, indices = (
        np.broadcast_to(v, (max(len(values), len(indices)), v.shape[1])) for v in (values, indices)
    )
    indices = np.sort(indices, axis=1)
    row, place = np.nonzero(np.diff(indices, axis=1, prepend=-1) > 0)
    hidden = values[row]
    hidden += table[indices[row, place].astype(np.intp)]
    for layer in range(len(layers) // 2):
        np.maximum(hidden, 0, out=hidden)
        hidden = _affine(hidden, layers[f"weights_{layer}"], layers[f"bias_{layer}"])
    return np.asarray(np.maximum.reduceat(hidden, np.flatnonzero(place == 0), axis=0))


def _previous(starts: Array, values: Floats) -> Floats:
    """The value on the same patient's row before; unknown on the first."""
    return np.where(starts[:, None], np.nan, np.roll(values, 1, axis=0))


def _carry_forward(starts: Array, values: Floats) -> Floats:
    """The patient's latest known value, up to and including this row."""
    usable = ~np.isnan(values) | starts[:, None]
    source = np.maximum.accumulate(np.where(usable, np.arange(len(values))[:, None], 0), axis=0)
    return np.take_along_axis(values, source, axis=0)


def _hold_best(starts: Array, scores: Floats, margin: float) -> Floats:
    """`argmax`, but the column chosen on the patient's row before stays while its score is known
    and within `margin` of the highest. Unknown where no score is known."""
    known = np.where(np.isnan(scores), -np.inf, scores)
    highest, chosen = known.max(axis=1), known.argmax(axis=1)
    follows = np.append(~starts, False)
    rows = np.flatnonzero(starts)
    while len(rows := rows[follows[rows + 1]] + 1):
        held = chosen[rows - 1]
        stays = np.isfinite(highest[rows - 1]) & (known[rows, held] >= highest[rows] - margin)
        chosen[rows[stays]] = held[stays]
    return np.where(np.isfinite(highest), chosen, np.nan)[:, None]


def _comparison(compare: Callable[..., Array]) -> Callable[..., Floats]:
    return lambda *values: compare(*values).astype(np.float64)


def _across(reduce: Callable[..., Floats]) -> Callable[[Floats], Floats]:
    return lambda values: reduce(values, axis=1, keepdims=True)


def _take(values: Floats, columns: Sequence[int]) -> Floats:
    return values[:, columns]


# These take the table first.
READERS: dict[str, Callable[..., Any]] = {
    "number": _number,
    "level": _level,
    "mentions": _mentions,
    "words": words.Read,
}

# These take first which rows start a patient. Each patient's rows are together, in time order.
OVER_TIME: dict[str, Callable[..., Array]] = {
    "previous": _previous,
    "carry_forward": _carry_forward,
    "hold_best": _hold_best,
}

ROW_BY_ROW: dict[str, Callable[..., Any]] = {
    "constant": lambda values: values[None, :],
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "exp": np.exp,
    "log": np.log,
    "floor": np.floor,
    "sigmoid": lambda values: 1 / (1 + np.exp(-values)),
    "less": _comparison(np.less),
    "at_most": _comparison(np.less_equal),
    "equal": _comparison(np.equal),
    "is_unknown": _comparison(np.isnan),
    "where": lambda condition, then, otherwise: np.where(condition > 0, then, otherwise),
    "join": _join,
    "take": _take,
    "affine": _affine,
    "band": _band,
    "lookup": _lookup,
    "interpolate": lambda values, knots, heights: np.interp(values, knots, heights),
    "trees": sum_of_trees,
    "sum": _across(np.sum),
    "max": _across(np.max),
    "argmax": _argmax,
    "name_highest": _name_highest,
    "sentences": _sentences,
    "has_other_word": words.HasOtherWord,
    "matches": words.Matches,
    "highest_match": words.HighestMatch,
    "highest_output": _highest_output,
}
