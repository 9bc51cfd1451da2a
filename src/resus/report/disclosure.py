"""Hiding small counts, and every cell from which adding and subtracting would recover them.

Each count is a vector, that of the patients whom it counts. A reader can work out whatever lies in
the span of the counts that are shown. So cells are cleared one at a time, the largest first, and
one is hidden if it would bring a small count, or any sum of small counts, into that span.
"""

from collections.abc import Sequence

import numpy as np

from resus.arrays import Floats
from resus.evaluate.small_counts import any_small
from resus.report.cells import Cell
from resus.report.who import BUCKETS, Who

HIDDEN = Cell("hidden", None)
# Tallies are whole numbers, so what is left of one is either rounding error or far above this.
_ROUNDING = 1e-4


def replacements(cells: Sequence[Cell], stated: Sequence[Who], min_count: int) -> dict[int, Cell]:
    """What to show for each cell that cannot be shown, by its `id`.

    `stated` are the counts that the report gives whatever their size.
    """
    small = [
        count for cell in cells for count in cell.reveals if any_small(count, min_count=min_count)
    ]
    if not small:
        return {}
    changed = {}
    known, known_or_small = _Span(stated), _Span([*stated, *small])

    def cleared(cell: Cell | None) -> Cell:
        if cell is None:
            return HIDDEN
        if any_small(*cell.reveals, min_count=min_count):
            return cleared(cell.instead)
        if not len(new := known.beyond(cell.reveals)):
            return cell
        unrelated = known_or_small.beyond(cell.reveals)
        if len(unrelated) < len(new):
            return cleared(cell.instead)
        known.extend(new)
        known_or_small.extend(unrelated)
        return cell

    for cell in sorted((c for c in cells if c.reveals), key=_turn):
        if (shown := cleared(cell)) is not cell:
            changed[id(cell)] = shown
    return changed


def _turn(cell: Cell) -> tuple[int, int]:
    """A test of a whole variable comes after the counts that it compares."""
    return -min(filter(None, map(int, cell.reveals)), default=0), len(cell.reveals)


class _Span:
    """All that can be made by adding and subtracting some counts, as an orthonormal basis."""

    def __init__(self, counts: Sequence[Who | int]) -> None:
        self._basis, self._rank = np.empty((BUCKETS, BUCKETS)), 0
        self.extend(self.beyond(counts))

    def beyond(self, counts: Sequence[Who | int]) -> Floats:
        """The directions that these counts would add."""
        tallies = [count.tally for count in counts if isinstance(count, Who)]
        left, basis = np.array(tallies, float).reshape(-1, BUCKETS), self._basis[: self._rank]
        # Twice, since one pass leaves rounding error in proportion to the registry's size.
        for _ in range(2):
            left = left - left @ basis.T @ basis
            if np.linalg.norm(left) <= _ROUNDING:
                return np.empty((0, BUCKETS))
        _, lengths, directions = np.linalg.svd(left, full_matrices=False)
        return np.asarray(directions[lengths > _ROUNDING])

    def extend(self, directions: Floats) -> None:
        self._basis[self._rank : self._rank + len(directions)] = directions
        self._rank += len(directions)
