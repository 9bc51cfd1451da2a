"""Independent pieces of work, spread over the cores or over a cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from importlib import import_module
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from resus import cluster, notices, progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_client: ContextVar[Any] = ContextVar("client", default=None)
_is_nested = ContextVar("is_nested", default=False)


def each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    label: str,
    keep: Callable[[Item, Result], None] = lambda item, result: None,
) -> list[Result]:
    """`work` on each item, in order. It must be pure, and should use one core. For a cluster it
    must also pickle, with all that it refers to, so it may hold no progress callback or lock.

    Only the outermost call spreads its work, since that already fills the cores. It calls `keep`
    in this process with each result, as that arrives.
    """
    if _is_nested.get() or not len(items):
        return [work(item) for item in items]
    client = _client.get()
    finished = _on_threads if client is None else partial(cluster.finished, client)
    results = {}
    with progress.stage(label, len(items)) as advance, repeatable():
        for position, (result, given) in finished(partial(_on_one_core, work), items):
            results[position] = result
            keep(items[position], result)
            for notice in given:
                notices.give(notice)
            advance(1)
    return [results[position] for position in range(len(items))]


@contextmanager
def repeatable() -> Iterator[None]:
    """Matrix products use one thread inside this block, since their rounding depends on how many
    share them. It is `each` that fills the cores."""
    # The limit reaches only libraries that are loaded, and SciPy has a BLAS of its own.
    import_module("scipy.linalg")
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Inside this block, `each` sends its work, and so patient data, to that Dask scheduler's
    workers. With None, nothing changes."""
    if address is None:
        yield
        return
    with cluster.connected(address) as client:
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only a further import can bring a new one."""
    return ThreadpoolController()


def _on_threads(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
    """Threads are enough, since JAX and NumPy release the interpreter's lock, and they
    share compiled code and data. An enclosing `joblib.parallel_config` overrides them."""
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    return enumerate(pool(delayed(work)(item) for item in items))


def _on_one_core(work: Callable[[Item], Result], item: Item) -> tuple[Result, list[str]]:
    # Set on the working thread, since OpenMP's limit is per thread. It is not put back here,
    # since BLAS has one limit for the process, and other threads still rely on it.
    _thread_pools(len(sys.modules)).limit(limits=1)
    token = _is_nested.set(True)
    try:
        with notices.collected() as given:
            return work(item), given
    finally:
        _is_nested.reset(token)
