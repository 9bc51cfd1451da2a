"""An additive logistic model: one smooth or shrunken term per input.

Each term gives its columns of the design, its penalty, and its fitted effect as a graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import linalg, sparse

from resus.arrays import Array, Floats
from resus.learn.logistic import fit_logistic, fit_roughly, information_at
from resus.model import graph, text
from resus.model.compute import compute
from resus.model.graph import Node

# A penalty this strong holds a value at zero.
PINNED = 1e6
# Until the data say otherwise, each step out from the normal range adds this to the log odds.
EXPECTED_STEP = 0.3
STEEPNESS_PENALTY, BEND_PENALTY = 20.0, 20.0
LEVEL_PENALTY, UNKNOWN_PENALTY = 2.0, 4.0
# Each coefficient then lies within about a twentieth of its standard error of the optimum.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class LinearSpline:
    """Straight between knots and flat beyond them. It is 0 at the knot nearest `centre`."""

    source: Node
    knots: Floats
    centre: float
    # Outside this range the effect may not fall as the value moves further out.
    normal: tuple[float, float] = (-np.inf, np.inf)

    def design(self, frame: pl.DataFrame) -> Any:
        size = len(self.knots)
        place = np.interp(compute(self.source, frame)[:, 0], self.knots, np.arange(size))
        unknown = np.isnan(place)
        left = np.where(unknown, size, np.minimum(np.floor(place), size - 2))
        right_share = np.where(unknown, 0, place - left)
        columns = np.column_stack([left, np.minimum(left + 1, size)])
        return _rows(columns, np.column_stack([1 - right_share, right_share]), size + 1)

    def penalty(self) -> Floats:
        steps, bends = (np.diff(np.eye(len(self.knots)), order, axis=0) for order in (1, 2))
        matrix = STEEPNESS_PENALTY * steps.T @ steps + BEND_PENALTY * bends.T @ bends
        centre = np.abs(self.knots - self.centre).argmin()
        matrix[centre, centre] += PINNED
        return np.asarray(linalg.block_diag(matrix, UNKNOWN_PENALTY))

    def outward_steps(self) -> Floats:
        """Rows whose product with the coefficients may not be negative."""
        steps = np.diff(np.eye(len(self.knots) + 1)[:-1], axis=0)
        below, above = self.knots[1:] <= self.normal[0], self.knots[:-1] >= self.normal[1]
        return np.vstack([-steps[below], steps[above]])

    def effect(self, coefficients: Floats) -> Node:
        known = graph.apply("interpolate", self.source, knots=self.knots, heights=coefficients[:-1])
        return graph.fill(known, coefficients[-1])


@dataclass(frozen=True)
class Levels:
    """One effect for each of `count` levels, and one for unknown."""

    source: Node
    count: int

    def design(self, frame: pl.DataFrame) -> Any:
        columns = compute(graph.fill(self.source, self.count), frame)
        return _rows(columns, np.ones_like(columns), self.count + 1)

    def penalty(self) -> Floats:
        return np.diag([*[LEVEL_PENALTY] * self.count, UNKNOWN_PENALTY])

    def outward_steps(self) -> Floats:
        return np.empty((0, self.count + 1))

    def effect(self, coefficients: Floats) -> Node:
        return graph.lookup(graph.fill(self.source, self.count), coefficients)


@dataclass(frozen=True)
class Mentions:
    """One effect for each term that a text may have, each with its own ridge penalty."""

    column: str
    terms: Sequence[Sequence[str]]
    penalties: Floats

    def design(self, frame: pl.DataFrame) -> Any:
        texts, position = text.distinct(frame[self.column])
        pairs = text.find(texts, self.terms)
        shape = (len(texts), len(self.terms))
        return sparse.csr_array((np.ones(len(pairs[0])), pairs), shape=shape)[position]

    def penalty(self) -> Floats:
        return np.diag(self.penalties)

    def outward_steps(self) -> Floats:
        return np.empty((0, len(self.terms)))

    def effect(self, coefficients: Floats) -> Node:
        return graph.mentions(self.column, self.terms, coefficients[:, None])


Term = LinearSpline | Levels | Mentions


@dataclass(frozen=True)
class Additive:
    """The terms on one table. Coefficients are the intercept, then each term's in turn."""

    terms: Sequence[Term]
    design: Any
    # Where each term's coefficients lie.
    spans: Sequence[slice]

    @classmethod
    def on(cls, frame: pl.DataFrame, terms: Sequence[Term]) -> "Additive":
        blocks = [sparse.csr_array(np.ones((frame.height, 1))), *(t.design(frame) for t in terms)]
        ends = np.cumsum([block.shape[1] for block in blocks])
        return cls(terms, sparse.hstack(blocks, format="csr"), list(map(slice, ends, ends[1:])))

    def fit(
        self,
        outcome: Array,
        rows: Any = slice(None),
        start: Floats | None = None,
        information: Floats | None = None,
    ) -> Floats:
        """The (coefficients,) b that maximise loglik(b) - b'Pb / 2 + pull'b, given Sb >= 0.

        P holds the terms' difference penalties (Eilers and Marx 1996), and S their outward steps,
        which `pull` draws toward `EXPECTED_STEP`. A step that goes the wrong way is held flat and
        the rest refitted, until none does. `outcome` has an entry for each row of the table.
        `information` is the (coefficients, coefficients) Fisher information of `rows` at `start`.
        """
        penalty = linalg.block_diag(0.0, *(term.penalty() for term in self.terms))
        steps = linalg.block_diag(np.empty((0, 1)), *(t.outward_steps() for t in self.terms))
        design, held = self.design[rows], np.zeros(len(steps), dtype=np.bool_)
        pull = STEEPNESS_PENALTY * EXPECTED_STEP * steps.sum(axis=0)
        if start is None:
            start = fit_roughly(design, outcome[rows], penalty, pull)
        if information is None:
            information = information_at(design, start)
        while True:
            start = fit_logistic(
                design, outcome[rows], penalty, pull=pull, start=start,
                information=information, tolerance=TOLERANCE,
            )  # fmt: skip
            wrong_way = (steps @ start < 0) & ~held
            if not wrong_way.any():
                return start
            held |= wrong_way
            penalty += PINNED * steps[wrong_way].T @ steps[wrong_way]

    def information(self, rows: Any, coefficients: Floats) -> Floats:
        return information_at(self.design[rows], coefficients)

    def effects_on(self, rows: Any, coefficients: Floats) -> Floats:
        """Each term's effect (columns) on those rows of the table."""
        by_term = linalg.block_diag(*(coefficients[span, None] for span in self.spans))
        return np.asarray(self.design[rows][:, 1:] @ by_term)

    def effects(self, coefficients: Floats) -> list[Node]:
        return [t.effect(coefficients[s]) for t, s in zip(self.terms, self.spans, strict=True)]


def _rows(columns: Floats, values: Floats, width: int) -> Any:
    """A sparse matrix from the same number of cells in each row."""
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    cells = (values.ravel(), columns.astype(np.int32).ravel(), starts)
    matrix = sparse.csr_array(cells, shape=(len(columns), width))
    matrix.eliminate_zeros()
    return matrix
