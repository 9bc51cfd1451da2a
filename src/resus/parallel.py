"""Independent pieces of work, spread over the cores."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from resus import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
    """`work` on each item, in order. It must be pure, and should use one core.

    Threads are enough, since JAX, LightGBM and NumPy release the interpreter's lock, and they
    share compiled code and data. An enclosing `joblib.parallel_config` overrides them.
    """
    results = []
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    with progress.stage(label, len(items)) as advance, threadpool_limits(1):
        for result in pool(delayed(work)(item) for item in items):
            results.append(result)
            advance(1)
    return results
