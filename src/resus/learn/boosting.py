"""Gradient-boosted trees (Friedman 2001), shallow and with random cuts (Geurts et al. 2006).

Each tree may ask only a few questions of the form "is this column above that cut?": those that
served the last tree best, and others drawn at random. Rows that answer them all alike form a cell,
so one pass over the rows sums each cell's derivatives, and the tree is grown on the cells. The
model of each fold and the model of all rows grow side by side, and share only the random draws.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from resus.arrays import Array, Bools, Floats, Ints
from resus.model import graph
from resus.model.compute import CHUNK_ROWS
from resus.model.graph import Node
from resus.model.operations import sum_of_trees

Loss = Literal["binary", "l2"]

DEPTH, CUTS_PER_COLUMN = 3, 63
# A tree's answers fit in one byte.
QUESTIONS, KEPT_QUESTIONS = 8, 2
MAX_TREES, PATIENCE = 300, 40
LEAF_PENALTY, LEAST_LEAF_HESSIAN = 10.0, 3.0
# A fork's gain is about chi-squared where there is nothing to find, and must exceed this.
LEAST_GAIN = 4.0
# A non-event is learned from with a probability of this many times its risk, within these bounds.
KEPT_PER_RISK, KEPT_SHARES = 10.0, (0.1, 1.0)
# No input reaches it, so a fork that only fills out a tree always goes left.
NEVER = 1e300
# (cells, questions): each cell's answers. The first question's cut is NEVER.
_ANSWERS = (2 * np.arange(2**QUESTIONS)[:, None] >> np.arange(QUESTIONS + 1)) & 1


@dataclass(frozen=True)
class Boosted:
    # (trees, forks), (trees, forks) and (trees, leaves), level by level.
    columns: Ints
    cuts: Floats
    leaves: Floats
    # What the trees add for each row when grown without that row's fold.
    out_of_fold: Floats

    def node(self, inputs: Node) -> Node:
        columns = self.columns * 1.0
        return graph.apply("trees", inputs, columns=columns, cuts=self.cuts, leaves=self.leaves)


def fit_boosted(
    inputs: Floats,
    target: Array,
    offset: Floats,
    fold: Ints,
    *,
    learning_rate: float,
    loss: Loss = "binary",
    rising: Bools | bool = False,
    seed: int = 0,
) -> Boosted:
    """Trees whose sum, added to `offset`, predicts `target`: its log odds, or its mean for "l2".

    A leaf's value is `learning_rate` · -Σg / (Σh + LEAF_PENALTY), where g and h are the loss's
    first and second derivatives. The folds' held-out loss chooses the number of trees.

    `inputs` is (rows, columns), and an unknown one counts as lower than any other. `target`,
    `offset` and `fold` are (rows,). A row with an unknown target is predicted, and not learned
    from. The sum never falls as a column that is marked in `rising`, (columns,), goes up.
    """
    # A stream of its own, since the same seed may have sampled or simulated these rows.
    rng = np.random.default_rng([seed, *b"trees"])
    rows, weight = _learned_from(target, offset, loss, rng)
    questions = _Questions.about(inputs[rows])
    is_rising = np.broadcast_to(rising, inputs.shape[1])[questions.column]
    # Model k leaves out fold k, and the last leaves out nothing. These are (models, rows).
    folds, fold = np.unique(fold, return_inverse=True)
    models = np.arange(len(folds) + 1)[:, None]
    weights = (weight * (fold[rows] != models)).astype(np.float32)
    score = np.tile(offset[rows].astype(np.float32), (len(models), 1))
    truth, held_out = target[rows].astype(np.float32), fold[rows] * len(rows) + np.arange(len(rows))
    least_gain = LEAST_GAIN * (np.var(truth - score[0]) if loss == "l2" else 1)

    trees: list[tuple[Ints, Floats, Floats]] = []
    losses: list[float] = []
    kept: Ints = np.ones((len(models), KEPT_QUESTIONS), dtype=np.intp)
    while len(trees) < MAX_TREES and (not trees or len(trees) - np.argmin(losses) <= PATIENCE):
        offered = questions.offer(kept, rng)
        cell = questions.cells(offered[:, 1:]) + len(_ANSWERS) * models
        sums = _sums_by_cell(cell, *_derivatives(score, truth, weights, loss))
        asked, leaves, leaf_of_cell, gains = _grow(sums, is_rising[offered], least_gain)
        leaves *= learning_rate
        score += leaves[models, leaf_of_cell].astype(np.float32).take(cell)
        asked = offered[models, asked]
        trees.append((questions.column[asked], questions.cut[asked], leaves))
        losses.append(float(np.sum(weight * _loss(score.take(held_out), truth, loss))))
        kept = offered[models, np.argsort(-gains, axis=1, kind="stable")[:, :KEPT_QUESTIONS]]

    chosen = [np.stack(part, axis=1) for part in zip(*trees[: np.argmin(losses) + 1], strict=True)]
    out_of_fold = np.empty(len(inputs))
    for model in range(len(folds)):
        own = np.flatnonzero(fold == model)
        for some in np.array_split(own, 1 + len(own) // CHUNK_ROWS):
            out_of_fold[some] = sum_of_trees(inputs[some], *(part[model] for part in chosen))[:, 0]
    columns, cuts, leaves = (part[-1] for part in chosen)
    return Boosted(columns, cuts, leaves, out_of_fold)


def _learned_from(
    target: Array, offset: Floats, loss: Loss, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Rows and their weights. A non-event at low risk says little, so a sample of those stands
    for them all, weighted by the inverse of its probability."""
    share = np.ones(len(target))
    if loss == "binary":
        share = np.where(target, 1, np.clip(KEPT_PER_RISK * expit(offset), *KEPT_SHARES))
    rows = np.flatnonzero((rng.random(len(target)) < share) & ~np.isnan(target))
    return rows, 1 / share[rows]


def _cuts(values: Floats) -> Floats:
    """Each lies midway between two values, so that rounding takes no row across it."""
    known = np.sort(values[~np.isnan(values)].astype(np.float32)).astype(np.float64)
    if not len(known):
        return np.array([NEVER])
    quantiles = known[np.arange(CUTS_PER_COLUMN + 1) * len(known) // (CUTS_PER_COLUMN + 1)]
    # The top value's lower neighbour is added so that a rare flag can be asked about too.
    below = np.unique([*quantiles, known[max(np.searchsorted(known, known[-1]) - 1, 0)]])
    below = below[below < known[-1]]
    cuts = (below + known[np.searchsorted(known, below, side="right")]) / 2
    if len(known) < len(values):
        cuts = np.append(-NEVER, cuts)
    return cuts if len(cuts) else np.array([NEVER])


@dataclass(frozen=True)
class _Questions:
    """All that may be asked, by number. Question 0 has the cut NEVER."""

    column: Ints
    cut: Floats
    # Where each column's questions begin, and where the last one's end.
    starts: Ints
    # (columns, rows): how many of the column's cuts lie under the row's value.
    bins: Array

    @classmethod
    def about(cls, inputs: Floats) -> "_Questions":
        cuts = [_cuts(values) for values in inputs.T]
        bins = [
            np.where(np.isnan(values), 0, np.searchsorted(own, values)).astype(np.uint8)
            for own, values in zip(cuts, inputs.T, strict=True)
        ]
        counts = [len(own) for own in cuts]
        column = np.append(0, np.repeat(np.arange(len(cuts)), counts))
        return cls(
            column, np.concatenate([[NEVER], *cuts]), np.cumsum([1, *counts]), np.array(bins)
        )

    def offer(self, kept: Ints, rng: np.random.Generator) -> Ints:
        """(models, 1 + QUESTIONS): question 0, those kept, a new cut in the column of each of
        those, and a cut in each of some other columns."""
        others = np.resize(rng.permutation(len(self.bins)), QUESTIONS - 2 * KEPT_QUESTIONS)
        columns = np.hstack([self.column[kept], np.tile(others, (len(kept), 1))])
        places = rng.random(columns.shape[1]) * np.diff(self.starts)[columns]
        return np.hstack([0 * kept[:, :1], kept, self.starts[columns] + places.astype(np.intp)])

    def cells(self, offered: Ints) -> Array:
        """From (models, QUESTIONS) to (models, rows): the row of `_ANSWERS` that each matches."""
        column = self.column[offered]
        # Question 0 wraps round to 255, which no bin is above.
        last_bin_below = (offered - self.starts[column]).astype(np.uint8)
        answers = self.bins[column] > last_bin_below[..., None]
        bits = 2 ** np.arange(QUESTIONS, dtype=np.uint8)
        return np.asarray(np.einsum("mqr,q->mr", answers.view(np.uint8), bits))


def _derivatives(score: Array, truth: Array, weights: Array, loss: Loss) -> tuple[Array, Array]:
    if loss == "l2":
        return weights * (score - truth), weights
    risk = 0.5 + 0.5 * np.tanh(0.5 * score)  # expit, at several times its speed
    return weights * (risk - truth), weights * risk * (1 - risk)


def _loss(score: Array, truth: Array, loss: Loss) -> Array:
    if loss == "l2":
        return np.asarray(np.square(score - truth))
    return np.asarray(np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score))) - truth * score)


def _sums_by_cell(cell: Ints, gradient: Array, hessian: Array) -> Floats:
    """From (models, rows) each, to (2, models, cells)."""
    size = len(cell) * len(_ANSWERS)
    sums = [np.bincount(cell.ravel(), values.ravel(), size) for values in (gradient, hessian)]
    return np.reshape(sums, (2, len(cell), -1))


def _grow(sums: Floats, is_rising: Bools, least_gain: float) -> tuple[Ints, Floats, Ints, Floats]:
    """Each model's tree: its (models, forks) questions, its (models, leaves) values, the (models,
    cells) leaf of each cell, and the (models, questions) gain from each question. Every fork takes
    the question that lowers the loss most.

    After a question about a rising column, all values on the left stay under the midpoint of the
    two sides' values and all on the right stay over it, which makes the whole tree monotone.
    """
    count, cells = sums.shape[1], np.arange(len(_ANSWERS))
    model = np.arange(count)[:, None]
    sides = np.hstack([1.0 - _ANSWERS, _ANSWERS])
    node = np.zeros((count, len(cells)), dtype=np.intp)
    low, high = np.full((count, 1), -np.inf), np.full((count, 1), np.inf)
    asked, gains = [], np.zeros(is_rising.shape)
    for level in range(DEPTH):
        nodes = np.arange(2**level)
        within = sums[:, :, None] * (node[:, None] == nodes[:, None])
        # These are (models, nodes, sides, questions).
        gradient, hessian = (within @ sides).reshape(2, count, len(nodes), 2, -1)
        curvature = hessian + LEAF_PENALTY
        value = np.clip(-gradient / curvature, low[..., None, None], high[..., None, None])
        worth = -(2 * gradient + curvature * value) * value
        # The first question leaves the node whole, on the left.
        gain = worth.sum(axis=2) - worth[:, :, 0, :1]
        gain *= gain > least_gain
        gain *= (hessian >= LEAST_LEAF_HESSIAN).all(axis=2)
        gain *= ~is_rising[:, None] | (value[:, :, 0] <= value[:, :, 1])
        best = gain.argmax(axis=2)
        np.add.at(gains, (model, best), gain.max(axis=2))
        values = value[model, nodes, :, best]
        is_bounded, middle = is_rising[model, best] & (best > 0), values.mean(axis=2)
        low = np.dstack([low, np.where(is_bounded, middle, low)]).reshape(count, -1)
        high = np.dstack([np.where(is_bounded, middle, high), high]).reshape(count, -1)
        node = 2 * node + _ANSWERS[cells, best[model, node]]
        asked.append(best)
    return np.hstack(asked), values.reshape(count, -1), node, gains
