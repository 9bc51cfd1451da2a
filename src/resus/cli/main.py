"""The entry point: messages to standard error, and the exit status."""

import atexit
import gc
import io
import logging
import os
import signal
import sys

from resus import progress
from resus.cli.commands import app
from resus.errors import InputError

INPUT_AT_FAULT = 2
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
# A supervisor's request, and a closed terminal or, on Windows, Ctrl-Break.
_ENDINGS = (signal.SIGTERM, signal.SIGBREAK if sys.platform == "win32" else signal.SIGHUP)
_INTERRUPTED = [128 + number for number in (signal.SIGINT, *_ENDINGS)]


def main() -> None:
    # Importing makes many objects and next to no garbage, and at exit none is worth looking for.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    log = logging.getLogger("resus")
    log.addHandler(_ToStandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        # `check` prints the user's own words, whatever the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Exiting, where the default would die on the spot, clears away half-written output.
    for ending in _ENDINGS:
        # `nohup` asks for a closed terminal to be ignored.
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        with progress.shown():
            app(prog_name="resus")
    except InputError as error:
        print(f"resus: {error}", file=sys.stderr)
        sys.exit(INPUT_AT_FAULT)
    except SystemExit as leaving:
        if isinstance(leaving.code, int) and leaving.code in _INTERRUPTED:
            # All is cleared away by now. Python's own shutdown would wait for threads that are
            # still training, or abort under them.
            sys.stderr.flush()
            os._exit(leaving.code)
        raise


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, since a progress bar stands in for it while one is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
