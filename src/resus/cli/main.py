"""The entry point: messages to standard error, and the exit status."""

import atexit
import codecs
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
# A supervisor's request, and Ctrl-Break or a closed terminal.
if sys.platform == "win32":
    _ENDINGS = (signal.SIGTERM, signal.SIGBREAK)
else:
    _ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_INTERRUPTED = [128 + number for number in (signal.SIGINT, *_ENDINGS)]
_IN_ASCII = str.maketrans({"−": "-", "≥": ">=", "≤": "<="})


def main() -> None:
    # Importing makes many objects and next to no garbage, and at exit none is worth looking for.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    log = logging.getLogger("resus")
    log.addHandler(_ToStandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    # On Windows, output that goes to a file or a pipe is in a code page that lacks many signs.
    codecs.register_error("resus.spelled", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="resus.spelled")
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


def _spelled(error: UnicodeError) -> tuple[str, int]:
    """Signs become ASCII, since an escape would run into its number. Letters are escaped."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_IN_ASCII)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, since a progress bar stands in for it while one is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
