"""Files and folders that appear whole or not at all.

Each is drafted in a scratch folder beside its place, and then renamed. The folder's process holds
a lock in it, so that a later command can tell what a killed one left, and sweep it away.
"""

import errno
import json
import os
import secrets
import shutil
import socket
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from resus import access_lists
from resus.errors import InputError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

# A folder of this name is about single patients, and stays its owner's alone.
PRIVATE = "rows"
_PREFIX = ".resus-unfinished-"
_LOCK, _DRAFT, _ASIDE = "lock", "new", "replaced"
# Windows renames nothing that is open, and a virus scanner or an indexer briefly opens new files.
_PAUSES_S = (0.1, 0.3, 1, 3) if sys.platform == "win32" else ()
_NOT_ALLOWED = "Close it in any other program, and check that you may write there, or choose"
_REMEDIES: dict[int | None, str] = {
    errno.EACCES: _NOT_ALLOWED,
    errno.EPERM: _NOT_ALLOWED,
    errno.ENAMETOOLONG: "Shorten its path, or choose",
    # As Windows says of a path that is longer than 260 characters.
    errno.ENOENT: "Check its path, shorten it if it is long, or choose",
}


@contextmanager
def new_file(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once the block ends, and its permissions
    unless it is `private`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    place = path.resolve()
    with _beside(place) as scratch:
        draft = scratch / f"{_DRAFT}{path.suffix}"
        draft.touch(mode=0o600 if private else 0o666)
        if private:
            access_lists.restrict(draft)
        yield draft
        _flush(draft)
        if not private:
            _keep_permissions(place, draft)
        _patiently(draft.replace, place)


@contextmanager
def new_folder(path: Path, refuse: Callable[[], None]) -> Iterator[Path]:
    """A folder to fill, which takes the place and permissions of `path` once the block ends.

    `refuse` raises if `path` may not be replaced. It is called before the work and again after
    it, since another process or the user may have written there meanwhile.
    """
    place = path.resolve()
    sweep(place.parent)
    refuse()
    with _beside(place) as scratch:
        draft = scratch / _DRAFT
        draft.mkdir()
        # Before it is filled, so that a file which the old folder lacked inherits from it too.
        access_lists.copy(place, draft)
        yield draft
        refuse()
        for entry in [*draft.rglob("*"), draft]:
            if entry.is_file():
                _flush(entry)
            if PRIVATE in (name := entry.relative_to(draft)).parts:
                access_lists.restrict(entry)
            else:
                _keep_permissions(place / name, entry)
        if place.exists():
            _patiently(place.rename, scratch / _ASIDE)
        _patiently(draft.rename, place)


def write_private(folder: Path, name: str, content: bytes | memoryview) -> None:
    """A file in the folder's `PRIVATE` part."""
    (folder / PRIVATE).mkdir(mode=0o700, exist_ok=True)
    access_lists.restrict(folder / PRIVATE)
    (folder / PRIVATE / name).touch(mode=0o600)
    (folder / PRIVATE / name).write_bytes(content)


@contextmanager
def scratch_folder(parent: Path | None = None, *, stands_in_for: str = "") -> Iterator[Path]:
    """If this process is killed, the next one to work in `parent` removes the folder."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    sweep(parent)
    scratch = parent / f"{_PREFIX}{secrets.token_hex(4)}"
    if sys.platform == "win32" and stands_in_for and not (parent / stands_in_for).exists():
        # A new result would keep a private folder's access list, and shut its owner's team out.
        scratch.mkdir()
    else:
        scratch.mkdir(mode=0o700)
        access_lists.restrict(scratch)
    lock = (scratch / _LOCK).open("w", encoding="utf-8")
    try:
        # A sweep touches no folder whose lock is empty, as it stays on a disk that cannot lock.
        with suppress(OSError):
            _take(lock)
            json.dump({"host": socket.gethostname(), "place": stands_in_for}, lock)
            lock.flush()
        yield scratch
    finally:
        with suppress(OSError), lock:
            _clear(scratch, stands_in_for, lock)


def sweep(parent: Path) -> None:
    """Remove the scratch folders of this user's dead processes, and undo their unfinished swaps."""
    for scratch in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError, ValueError, KeyError):
            is_ours = sys.platform == "win32" or scratch.lstat().st_uid == os.getuid()
            if is_ours and (scratch / _LOCK).stat().st_size:
                with (scratch / _LOCK).open("r+", encoding="utf-8") as lock:
                    _take(lock)
                    owner = json.load(lock)
                    # On some shared disks, one machine cannot see another's locks.
                    if owner["host"] == socket.gethostname():
                        _clear(scratch, owner["place"], lock)


def _take(lock: IO[str]) -> None:
    """Raises `OSError` if it is held. The system lets go of it when its process ends."""
    if sys.platform == "win32":
        msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear(scratch: Path, place: str, lock: IO[str]) -> None:
    """It raises, and removes nothing, if a result that was set aside cannot be put back."""
    if (scratch / _ASIDE).exists() and (scratch / _DRAFT).exists():
        _patiently((scratch / _ASIDE).rename, scratch.with_name(place))
    if sys.platform == "win32":
        # Windows deletes nothing that is marked read-only.
        for entry in scratch.rglob("*"):
            entry.chmod(stat.S_IREAD | stat.S_IWRITE | stat.S_IEXEC)
    # The lock goes last, so that a kill in here still leaves a folder that will be swept.
    for entry in scratch.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != _LOCK:
            entry.unlink()
    lock.close()
    shutil.rmtree(scratch)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`, so that moving out of it is one rename."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent, stands_in_for=path.name) as scratch:
            yield scratch
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Nothing was changed. "
            f"{_REMEDIES.get(error.errno, 'Free some space, or choose')} another --out."
        ) from error


def _patiently(rename: Callable[[Path], object], target: Path) -> None:
    for pause in _PAUSES_S:
        try:
            rename(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    rename(target)


def _keep_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    if sys.platform == "win32":
        access_lists.copy(old, new)
        return
    # Unlike `copymode`, this copies Linux's access control list too. The times are not wanted.
    shutil.copystat(old, new)
    os.utime(new)
    if old.stat().st_gid != new.stat().st_gid:
        try:
            os.chown(new, -1, old.stat().st_gid)
        except OSError:
            # What one group was allowed must not pass to another.
            new.chmod(new.stat().st_mode & ~stat.S_IRWXG)


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
