"""Cross-fitting: each row gets its answer from a model that did not learn from it."""

from collections.abc import Callable, Sequence

import numpy as np

from resus import parallel
from resus.arrays import Array, Bools, Ints


def out_of_fold(work: Callable[[Bools], Sequence[Array]], fold: Ints, label: str) -> list[Array]:
    """`work` is told which rows are held out, and gives arrays with an entry for each of them.
    These come back whole, in the order of the rows. `work` must suit `parallel.each`."""
    held_out = [fold == number for number in np.unique(fold)]
    parts = parallel.each(work, held_out, label)
    back = np.argsort(np.argsort(fold, kind="stable"))
    return [np.concatenate(pieces)[back] for pieces in zip(*parts, strict=True)]
