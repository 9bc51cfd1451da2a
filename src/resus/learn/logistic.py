"""Penalised logistic regression by Newton's method, on dense or sparse designs."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from resus.arrays import Array, Floats
from resus.learn.newton import maximise
from resus.model.compute import CHUNK_ROWS

TOLERANCE = 1e-6
# Keeps the system solvable where a column is constant or separates the outcomes.
LEAST_PENALTY = 1e-8
MANY_ROWS, THINNING = 50_000, 8
# Keeps a start moderate where a column separates the outcomes of the few rows.
THINNED_PENALTY = float(THINNING)
# A rough fit takes about this many events, and as many other rows.
ROUGH_ROWS, ROUGH_TOLERANCE = 4000, 20.0
COMMON_SHARE = 0.05


def fit_logistic(
    design: Any,
    outcome: Array,
    penalty: Floats | float = 0.0,
    *,
    weights: Floats | float = 1.0,
    offset: Floats | float = 0.0,
    pull: Floats | float = 0.0,
    start: Floats | None = None,
    information: Floats | None = None,
    tolerance: float = TOLERANCE,
) -> Floats:
    """The coefficients b that maximise the log-likelihood minus b'Pb / 2, plus pull'b.

    `penalty` is P, its diagonal or one number. The design brings its own intercept column. An
    outcome may be a proportion, with its number of trials as the weight. A `pull` of Pm
    shrinks toward m, and not 0. `information`, X'WX from near the answer, stands in for each
    step's own: the answer is the same, in more steps that each cost far less. The search ends
    once a full step would gain less than `tolerance`.
    """
    size = design.shape[1]
    matrix = np.diag(penalty * np.ones(size)) if np.ndim(penalty) < 2 else 1.0 * np.array(penalty)
    matrix[np.diag_indices(size)] += LEAST_PENALTY

    def evaluate(coefficients: Floats) -> tuple[float, Floats]:
        logit = design @ coefficients.astype(design.dtype) + offset
        # np.logaddexp(0, logit), at several times its speed.
        softplus = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
        return float(np.sum(weights * (outcome * logit - softplus), dtype=np.float64)), logit

    def objective(coefficients: Floats, state: tuple[float, Floats]) -> float:
        return float(state[0] - coefficients @ (matrix @ coefficients / 2 - pull))

    fixed = None if information is None else _cholesky(information + matrix)

    def newton_step(coefficients: Floats, state: tuple[float, Floats]) -> tuple[Floats, float]:
        risk = expit(state[1])
        residual = (weights * (outcome - risk)).astype(design.dtype)
        gradient = design.T @ residual - matrix @ coefficients + pull
        if fixed:
            direction = linalg.cho_solve(fixed, gradient, check_finite=False)
        else:
            curvature = gram(design, weights * risk * (1 - risk)) + matrix
            direction = linalg.lu_solve(linalg.lu_factor(curvature), gradient)
        return direction, float(gradient @ direction)

    if start is None and len(outcome) >= MANY_ROWS:
        # The long first steps are taken on a few of the rows, and only the last on all.
        few, weight, shift = (
            np.broadcast_to(v, len(outcome))[::THINNING] for v in (outcome, weights, offset)
        )
        start = fit_logistic(
            design[::THINNING],
            few,
            matrix + THINNED_PENALTY * np.eye(size),
            weights=weight * THINNING,
            offset=shift,
            pull=pull,
        )
    return maximise(
        evaluate,
        objective,
        newton_step,
        np.zeros(size) if start is None else start,
        name="a logistic regression",
        tolerance=2 * tolerance,
    )


def _cholesky(matrix: Floats) -> Any:
    """It overwrites the matrix, whose transpose is in the order that LAPACK need not copy."""
    return linalg.cho_factor(matrix.T, lower=True, overwrite_a=True)


def fit_roughly(design: Any, outcome: Array, penalty: Floats, pull: Floats | float = 0.0) -> Floats:
    """`fit_logistic` on evenly spaced rows, and so near the answer that the information there
    serves every later step. The design's first column is the intercept."""
    kinds = [np.flatnonzero(outcome == kind) for kind in (0, 1)]
    spacing = 1 + np.array([len(rows) for rows in kinds]) // ROUGH_ROWS
    few = np.concatenate([rows[::step] for rows, step in zip(kinds, spacing, strict=True)])
    start = np.zeros(design.shape[1])
    start[0] = np.log((len(kinds[1]) + 0.5) / (len(kinds[0]) + 0.5))
    return fit_logistic(
        design[few], outcome[few], penalty, weights=spacing[outcome[few].astype(np.intp)],
        pull=pull, start=start, tolerance=ROUGH_TOLERANCE,
    )  # fmt: skip


def information_at(design: Any, coefficients: Floats) -> Floats:
    risk = expit(design @ coefficients)
    return gram(design, risk * (1 - risk))


def gram(design: Any, weights: Floats) -> Floats:
    """X'WX."""
    root = np.sqrt(weights).astype(design.dtype)
    if sparse.issparse(design):
        return _sparse_gram(sparse.csr_array(design), root)
    scaled = design * root[:, None]
    return np.asarray(scaled.T @ scaled, dtype=np.float64)


def _sparse_gram(design: Any, root: Floats) -> Floats:
    """Columns that are often filled multiply many times faster as dense ones."""
    cells = design.data * np.repeat(root, np.diff(design.indptr))
    scaled = sparse.csr_array((cells, design.indices, design.indptr), shape=design.shape)
    is_common = np.bincount(design.indices, minlength=design.shape[1]) > COMMON_SHARE * len(root)
    common, rare = scaled[:, is_common], scaled[:, ~is_common]
    among_common, across = (np.zeros((part.shape[1], common.shape[1])) for part in (common, rare))
    for first in range(0, len(root), CHUNK_ROWS):
        dense = common[first : first + CHUNK_ROWS].toarray()
        among_common += dense.T @ dense
        across += rare[first : first + CHUNK_ROWS].T @ dense
    blocks = np.block([[(rare.T @ rare).toarray(), across], [across.T, among_common]])
    back = np.argsort(np.argsort(is_common, kind="stable"))
    return np.asarray(blocks[np.ix_(back, back)], dtype=np.float64)
