"""Work on a Dask cluster. Its workers, and its scheduler, receive patient data."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from resus import extras
from resus.errors import InputError

CONNECT_S = 3
FIRST_WORKER_S = 10
# Another release of any of these may give another result, or fail to read what it is sent.
SAME_RELEASE = (
    "resus", "jaxlib", "numpy", "optax", "polars", "scikit-learn", "scikit-survival",
    "scipy",
)  # fmt: skip


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of that scheduler, once it has workers that can do the work."""
    extras.require(["distributed"], "--cluster", extra="cluster")
    from distributed import Client

    # Given no address, Dask would look for a scheduler in its own settings, or start one.
    if not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise InputError(f"--cluster is {address!r}, which has no port. Give tcp://HOST:PORT.")
    try:
        client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"--cluster {address}: no Dask scheduler could be reached there ({error}). Check the "
            "address that `dask scheduler` printed, or leave out --cluster."
        ) from None
    with _without_tracebacks(), client:
        _check_workers(client, address)
        yield client


def finished(
    client: Any, work: Callable[[Any], Any], items: Sequence[Any]
) -> Iterator[tuple[int, Any]]:
    """The position and result of each item, as it is done."""
    import cloudpickle
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    # As bytes, so that Dask does not look inside for things to compute. As a task and not as
    # scattered data, so that the scheduler can send it again when a worker is lost.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        sent = client.submit(bytes, cloudpickle.dumps(work), pure=False)
        futures = client.map(_call, list(map(cloudpickle.dumps, items)), work=sent, pure=False)
    position = {future.key: index for index, future in enumerate(futures)}
    try:
        for future in as_completed(futures, loop=client.loop):
            yield position[future.key], pickle.loads(future.result())
    except KilledWorker:
        raise InputError(
            "--cluster: one piece of work ended every worker that tried it, which usually means "
            "too little memory. Give each worker more, or fewer threads."
        ) from None
    except FutureCancelledError:
        raise InputError("--cluster: the scheduler was lost. Restart it, and run again.") from None


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """A client that has lost its scheduler logs several, which would bury our own message."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    log = logging.getLogger("distributed.client")
    log.addFilter(is_plain)
    try:
        yield
    finally:
        log.removeFilter(is_plain)


def _call(item: bytes, work: bytes) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(pickle.loads(work)(pickle.loads(item))))


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_S)
    except TimeoutError:
        raise InputError(
            f"--cluster {address}: the scheduler has no workers. Start some with "
            f"`dask worker {address}`."
        ) from None
    problems = [
        f"--cluster, worker {worker}: {name} is {found if isinstance(found, str) else 'missing'} "
        f"there and {release} here. Install the same release on both."
        for name, release in extras.releases(SAME_RELEASE).items()
        for worker, found in client.run(version, name, on_error="return").items()
        if found != release
    ]
    if problems:
        raise InputError(*problems)
