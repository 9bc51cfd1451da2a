"""Files and folders that appear whole or not at all."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from resus.errors import InputError

# What file managers leave in any folder that was opened.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
_ASIDE = "replaced"
# A process of its own, whose input ends when ours does. If that was in the middle of a swap, it
# puts the earlier result back.
_SWEEP = """
import os, sys
scratch, aside, path = sys.argv[1:]
sys.stdin.read()
if os.path.isdir(aside) and not os.path.exists(path):
    os.rename(aside, path)
import shutil
shutil.rmtree(scratch)
"""


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once the block ends well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    with _beside(path) as scratch:
        draft = scratch / path.name
        yield draft
        _flush(draft)
        draft.replace(path)


@contextmanager
def new_folder(path: Path, *, force: bool, holds: Collection[str]) -> Iterator[Path]:
    """A folder to fill, which becomes `path` once the block ends well.

    `holds` names what such a folder may contain. `force` replaces none that has anything else.
    """
    _refuse_if_taken(path, force, holds)
    path = path.resolve()
    with _beside(path) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _flush(file)
        # Another process may have finished into the same place meanwhile.
        _refuse_if_taken(path, force, holds)
        _swap(draft, path, scratch / _ASIDE, force)


def _swap(draft: Path, path: Path, aside: Path, force: bool) -> None:
    try:
        if force and path.exists():
            path.rename(aside)
        elif path.exists():
            path.rmdir()
        draft.rename(path)
    except BaseException:
        if aside.exists():
            aside.rename(path)
        raise


def _refuse_if_taken(path: Path, force: bool, holds: Collection[str]) -> None:
    if path.resolve() == Path.cwd():
        raise InputError(f"{path} is the current folder. Give --out the name of a new one.")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give --out the name of a new folder.")
    if others := sorted(
        e.name for e in path.iterdir() if e.name not in holds and e.name not in LITTER
    ):
        raise InputError(
            f"{path} already exists and holds {', '.join(others[:3])}, which this command does "
            "not write, so even --force will not replace it. Choose another --out."
        )
    if not force:
        raise InputError(f"{path} already exists. Choose another --out, or add --force.")


@contextmanager
def scratch_folder(
    parent: Path | None = None, *, stands_in_for: Path | None = None
) -> Iterator[Path]:
    """A private folder that is removed afterwards, even if this process is killed outright."""
    scratch = Path(tempfile.mkdtemp(prefix=".resus-unfinished-", dir=parent)).resolve()
    paths = (scratch, scratch / _ASIDE, stands_in_for or scratch)
    command = [sys.executable or "", "-ISc", _SWEEP, *map(str, paths)]
    quiet = subprocess.DEVNULL
    with ExitStack() as afterwards:
        # Where no process can start, as in an embedded Python, only the sweep after a kill is lost.
        with suppress(OSError):
            sweeper = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
            )
            afterwards.callback(afterwards.enter_context(sweeper).kill)
        afterwards.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`, so that moving out of it is one rename."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent, stands_in_for=path) as scratch:
            yield scratch
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Nothing was changed. "
            "Free some space, or choose another --out."
        ) from error


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
