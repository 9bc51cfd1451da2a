"""The search for groups of patients whose level or trend a model of main effects misses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import hypot

import numpy as np

from resus.arrays import Bools, Floats
from resus.model.compute import CHUNK_ROWS
from resus.studies.ohca.nuisance.conditions import Condition

# Ascending positions of conditions that all hold. A condition's opposite is at `position ^ 1`.
Group = tuple[int, ...]

# The score statistic that a group needs, by its number of conditions. Some hundreds of pairs are
# tried, and many thousands of the others.
_ENOUGH_Z = {2: 3.5, 3: 4.2, 4: 4.6}
# What a further condition must add, in quadrature.
_Z_TO_NARROW = 2.5
_MOST_PAIRS, _MOST_NARROWER = 4, 2
_BEAM = 6
# Added to each score's variance, so that a few random events in a tiny group do not pass.
_SMALL_GROUP_VARIANCE = 4


@dataclass(frozen=True)
class ResidualScores:
    """Each patient's score and information, with a row for each shape over time."""

    residual: Floats
    weight: Floats


class Search:
    """It keeps its sums over everyone, so a search without some patients reads only those.

    `holds` is (conditions, patients).
    """

    def __init__(
        self, conditions: Sequence[Condition], holds: Bools, residuals: ResidualScores
    ) -> None:
        self._columns = [condition.column for condition in conditions]
        self._counted = residuals.weight[0] > 0
        self._holds = holds.compress(self._counted, axis=1)
        both = np.vstack([residuals.residual, residuals.weight])
        self._values = both.compress(self._counted, axis=1)
        self._totals: dict[Group, Floats] = {}

    def groups(self, held_out: Bools | None = None) -> list[Group]:
        """Pairs of conditions that interact, and then narrower groups that stand out."""
        if not self._columns:
            return []
        gone = np.zeros(0, np.intp) if held_out is None else np.flatnonzero(held_out[self._counted])
        holds, values = self._holds.take(gone, axis=1), self._values.take(gone, axis=1)

        def sums(parents: Sequence[Group]) -> Floats:
            if unseen := [parent for parent in parents if parent not in self._totals]:
                self._totals |= zip(unseen, _sums(self._holds, self._values, unseen), strict=True)
            kept = np.array([self._totals[p] for p in parents]) - _sums(holds, values, parents)
            return _with_opposites(kept)

        # (statements and everyone, 2 · shapes, conditions and everyone)
        statements = sums([(part,) for part in range(0, len(self._columns), 2)])
        table = np.vstack([statements, sums([()])])
        table = _with_opposites(table.T).T
        singles: list[Group] = [(part,) for part in range(len(self._columns))]
        everyone, pairs = table[-1:, :, -1:], []
        for pair in self._best(singles, _interaction_z(table), _MOST_PAIRS, _ENOUGH_Z[2]):
            # A pair has the same statistic as its other corners. The smallest has most effect.
            corners = product(*((part, part ^ 1) for part in pair))
            pairs.append(
                min(corners, key=lambda both: table[both[0], table.shape[1] // 2, both[1]])
            )

        pair_z = _scan_z(table[:-1], everyone)
        beam, narrower = self._best(singles, pair_z, _BEAM), dict[Group, float]()
        for _ in range(2):
            if beam:
                beam = self._best(list(beam), _scan_z(sums(list(beam)), everyone), _BEAM)
                narrower |= beam

        def stands_out(group: Group) -> bool:
            wider = [pair_z[pair] for pair in combinations(group, 2)]
            wider += [z for other, z in narrower.items() if set(other) < set(group)]
            return narrower[group] > max(_ENOUGH_Z[len(group)], hypot(max(wider), _Z_TO_NARROW))

        passed = sorted(filter(stands_out, narrower), key=lambda group: -narrower[group])
        return pairs + passed[:_MOST_NARROWER]

    def _best(
        self, parents: Sequence[Group], z: Floats, most: int, least_z: float = 0.0
    ) -> dict[Group, float]:
        """Each is a parent with one more condition, and no two are about the same columns. `z` is
        (parents, conditions)."""
        found: dict[frozenset[str], tuple[Group, float]] = {}
        passed = np.flatnonzero(z > least_z)
        for best in passed[np.argsort(-z.take(passed), kind="stable")]:
            parent, child = divmod(int(best), z.shape[1])
            if len(found) == most:
                break
            group = tuple(sorted((*parents[parent], child)))
            columns = frozenset(self._columns[part] for part in group)
            if len(columns) == len(group):
                found.setdefault(columns, (group, float(z[parent, child])))
        return dict(found.values())


def _sums(holds: Bools, values: Floats, parents: Sequence[Group]) -> Floats:
    """(parents, values, statements and then everyone): sums over the patients who are in both.
    The parents have equally many conditions."""
    totals = np.zeros((len(parents), len(values), len(holds) // 2 + 1))
    parts = np.array(parents, np.intp)
    for first in range(0, holds.shape[1], CHUNK_ROWS // 4):
        patients = slice(first, first + CHUNK_ROWS // 4)
        part, own = holds[:, patients], values[:, patients]
        children = np.vstack([part[::2], np.ones_like(own[:1])])
        members = np.asarray(part[parts].all(axis=1), own.dtype)
        weighted = (members[:, None] * own).reshape(-1, own.shape[1])
        totals += (weighted @ children.T).reshape(totals.shape)
    return totals


def _with_opposites(sums: Floats) -> Floats:
    """Along the last axis, from statements and everyone to conditions and everyone. In the search,
    a patient whose answer is unknown counts with the opposite."""
    found = sums.repeat(2, axis=-1)[..., :-1]
    found[..., 1::2] = sums[..., -1:] - sums[..., :-1]
    return found


def _contrast(part: Floats, whole: Floats) -> tuple[Floats, Floats]:
    """The score for a part's differing from the whole, and its variance."""
    (residual, weight), (total, information) = (np.split(s, 2, axis=1) for s in (part, whole))
    share = weight / np.maximum(information, 1e-9)
    return residual - share * total, weight * (1 - share)


def _z(score: Floats, variance: Floats) -> Floats:
    """(parents, conditions), in the shape over time that gives the highest."""
    z: Floats = np.abs(score) / np.sqrt(np.maximum(variance, 0) + _SMALL_GROUP_VARIANCE)
    return np.asarray(z.max(axis=1)[:, :-1])


def _scan_z(sums: Floats, everyone: Floats) -> Floats:
    """Rao's score test of each child within each parent, against all other patients."""
    return _z(*_contrast(sums, everyone))


def _interaction_z(table: Floats) -> Floats:
    """The same for each child's effect within each parent, beyond its effect in everyone."""
    both = np.concatenate(_contrast(table, table[..., -1:]), axis=1)
    return _z(*_contrast(both[:-1], both[-1:]))
