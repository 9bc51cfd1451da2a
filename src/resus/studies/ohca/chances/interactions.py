"""The search for groups of patients whose level or trend a model of main effects misses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from resus.arrays import Floats
from resus.studies.ohca.chances.conditions import Condition

# Positions of conditions that all hold. A condition's opposite is its neighbour, at `position ^ 1`.
Group = tuple[int, ...]

# The score statistic that a group needs, among some hundreds tried.
_ENOUGH_Z = 3.5
_MOST_A_ROUND = 2
# Added to each score's variance, so that a few chance events in a tiny group do not pass.
_SMALL_GROUP_VARIANCE = 4


@dataclass(frozen=True)
class Misfit:
    """Each patient's score and information, with a row for each shape over time."""

    residual: Floats
    weight: Floats


def search(
    conditions: Sequence[Condition], holds: Floats, misfit: Misfit, found: Sequence[Group]
) -> list[Group]:
    """Pairs of conditions, or a third within a pair that has been found. No two of those returned
    are about the same two columns."""
    used = np.flatnonzero(misfit.weight[0])
    if not conditions or not len(used):
        return []
    rows = slice(used[0], used[-1] + 1)
    holds = holds[rows]
    children = np.ascontiguousarray(holds[:, ::2])
    pairs = list(dict.fromkeys(c for group in found for c in _corners(group[:2], 0)))
    parents = [(single,) for single in range(0, len(conditions), 2)] + pairs
    within = np.column_stack([children, *(holds[:, a] * holds[:, b] for a, b in pairs)])
    shapes = zip(misfit.residual[:, rows], misfit.weight[:, rows], strict=True)
    z = np.max([_z(within, children, residual, weight) for residual, weight in shapes], axis=0)

    def columns(group: Group) -> set[str]:
        return {conditions[part].column for part in group}

    chosen: list[Group] = []
    for best in np.argsort(-z, axis=None, kind="stable")[: int((z > _ENOUGH_Z).sum())]:
        parent, child = divmod(int(best), z.shape[1])
        group = (*parents[parent], 2 * child)
        repeats = any(len(columns(group) & columns(other)) > 1 for other in chosen)
        if len(columns(group)) == len(group) and not repeats and len(chosen) < _MOST_A_ROUND:
            chosen.append(group)
    # A group misfits as much as its opposite corners do. The smallest has the strongest effect.
    corners = [
        min(_corners(group, 2 * (len(group) > 2)), key=lambda c: holds[:, c].prod(axis=1).sum())
        for group in chosen
    ]
    return [corner for corner in corners if set(corner) not in map(set, found)]


def _corners(group: Group, kept: int) -> list[Group]:
    """The group with each condition after the first `kept` either way round."""
    flips = product((0, 1), repeat=len(group) - kept)
    return [
        (*group[:kept], *(part ^ f for part, f in zip(group[kept:], flip, strict=True)))
        for flip in flips
    ]


def _z(parents: Floats, children: Floats, residual: Floats, weight: Floats) -> Floats:
    """Rao's score test of each child's effect within each parent, beyond its effect in everyone."""

    def effect(groups: Floats) -> tuple[Floats, Floats]:
        both = (groups * weight[:, None]).T @ children
        share = both / np.maximum(weight @ groups, 1e-9)[:, None]
        score = (groups * residual[:, None]).T @ children - share * (residual @ groups)[:, None]
        return score, both * (1 - share)

    (score, variance), (overall, overall_variance) = (
        effect(parents),
        effect(np.ones_like(weight)[:, None]),
    )
    part = variance / np.maximum(overall_variance, 1e-9)
    spread = np.sqrt(np.maximum(variance * (1 - part), 0) + _SMALL_GROUP_VARIANCE)
    z: Floats = np.abs(score - part * overall) / spread
    return z
