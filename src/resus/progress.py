"""Progress of long work. Silent unless the command line, or a caller, turns it on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_shown = False
_bars: "Progress | None" = None


@contextmanager
def shown() -> Iterator[None]:
    """Show progress on standard error inside this block."""
    global _shown, _bars
    _shown = True
    try:
        yield
    finally:
        if _bars is not None:
            _bars.stop()
        _shown, _bars = False, None


@contextmanager
def stage(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """One named piece of work. Call what it yields with each amount done."""
    global _bars
    if not (_shown and sys.stderr.isatty()):
        if _shown:
            print(f"{label} ...", file=sys.stderr, flush=True)
        yield lambda amount: None
        return
    if _bars is None:
        _bars = _start_bars()
    bars = _bars
    task = bars.add_task(label, total=total)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    bars.start()
    return bars
