"""What `--out` may replace: nothing without `--force`, never an input, and in a folder only what
an earlier run of the same command wrote."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import polars as pl

from resus import atomic
from resus.errors import InputError
from resus.tables.write import check_suffix, write

# In each folder of results: its command, and the SHA-256 of each file as it was written.
MANIFEST = ".resus-manifest.json"
# What file managers leave in any folder that was opened, and macOS beside each file on a
# memory stick or a shared disk.
LITTER = re.compile(r"\.DS_Store|Thumbs\.db|[Dd]esktop\.ini|\._.+")
_NAMES_LISTED = 3
_NO_MANIFEST = " Releases up to 0.2.0 did not list what they wrote, so none of it is replaced."


def table_writer(
    out: str | os.PathLike[str] | None,
    *,
    force: bool,
    inputs: Sequence[Path] = (),
    private: bool = False,
) -> Callable[[pl.DataFrame], None]:
    """Refuses now, before the work, what the returned function would refuse to replace."""
    if out is None:
        return lambda frame: None
    check_suffix(out)
    refuse_file(Path(out), force=force, inputs=inputs)

    def write_table(frame: pl.DataFrame) -> None:
        refuse_file(Path(out), force=force, inputs=inputs)
        write(frame, out, private=private)

    return write_table


def refuse_file(out: Path, *, force: bool, inputs: Sequence[Path]) -> None:
    with _readable(out):
        if not out.exists():
            return
        if not out.is_file():
            kind = "a folder" if out.is_dir() else "not an ordinary file"
            raise InputError(f"{out} is {kind}. Give --out the name of a file.")
        _refuse_inputs(out, [out], inputs)
    _refuse_unforced(out, force)


@contextmanager
def folder(
    out: Path, command: str, *, force: bool, inputs: Sequence[Path] = (), kept: Sequence[str] = ()
) -> Iterator[Path]:
    """A folder to fill, which then becomes `out`. The files of `out` named in `kept` stay as is."""

    def refuse() -> None:
        with _readable(out):
            _refuse_folder(out, command, force, inputs, kept)

    with atomic.new_folder(out, refuse) as draft:
        yield draft
        # A kept file is the user's from now on, unless it is the very one that was drafted.
        files = {_name(f, draft): _sha256(f) for f in sorted(draft.rglob("*")) if f.is_file()}
        for name in kept:
            (draft / name).write_bytes((out / name).read_bytes())
        manifest = json.dumps({"command": command, "files": files}, indent=1)
        (draft / MANIFEST).write_text(manifest, encoding="utf-8")


def folder_if(
    out: str | os.PathLike[str] | None,
    command: str,
    *,
    force: bool,
    inputs: Sequence[Path],
    kept: Sequence[str],
) -> AbstractContextManager[Path | None]:
    """`folder`, or None where nothing is to be written."""
    if out is None:
        return nullcontext()
    return folder(Path(out), command, force=force, inputs=inputs, kept=kept)


def _refuse_folder(
    out: Path, command: str, force: bool, inputs: Sequence[Path], kept: Sequence[str]
) -> None:
    if not out.resolve().exists():
        return
    if out.resolve().samefile(Path.cwd()):
        raise InputError(f"{out} is the current folder. Give --out the name of a new one.")
    if not out.is_dir():
        raise InputError(f"{out} is a file. Give --out the name of a new folder.")
    if not any(out.iterdir()):
        return
    replaced = [entry for entry in _files(out) if _name(entry, out) not in kept]
    _refuse_inputs(out, replaced, inputs)
    written = {out / name for name in _written(out, command)}
    if others := [_name(e, out) for e in replaced if e.is_symlink() or e not in written]:
        more = f" and {len(others) - _NAMES_LISTED:,} more" if len(others) > _NAMES_LISTED else ""
        raise InputError(
            f"{out} already exists and holds {', '.join(others[:_NAMES_LISTED])}{more}, which "
            f"`resus {command}` did not write or which changed since, so even --force will not "
            "replace it. Move those out of it, or choose another --out."
            + ("" if (out / MANIFEST).exists() else _NO_MANIFEST)
        )
    _refuse_unforced(out, force)


def _written(out: Path, command: str) -> list[str]:
    """The files in `out` that `command` wrote, and that have not changed since."""
    if not (out / MANIFEST).exists():
        return []
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        writer, digests = manifest["command"], dict(manifest["files"])
    except (ValueError, KeyError, TypeError):
        return []
    if writer != command:
        raise InputError(
            f"{out} already exists and holds a result of `resus {writer}`, so even --force will "
            f"not replace it with one of `resus {command}`. Choose another --out."
        )
    present = [name for name in digests if (out / name).is_file()]
    return [MANIFEST, *(name for name in present if _sha256(out / name) == digests[name])]


def _refuse_inputs(out: Path, replaced: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Files are compared by device and inode, which sees through links of either kind."""
    doomed = {_identity(entry) for entry in replaced if entry.is_file()}
    for given in inputs:
        for file in given.rglob("*") if given.is_dir() else [given]:
            if file.is_file() and _identity(file) in doomed:
                raise InputError(
                    f"{file} is an input of this command and would be lost, so even --force will "
                    f"not replace {out}. Choose another --out, or give a copy as the input."
                )


def _refuse_unforced(out: Path, force: bool) -> None:
    if not force:
        raise InputError(
            f"{out} already exists. Choose another --out, or add --force (force=True in Python)."
        )


@contextmanager
def _readable(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Could not look into {error.filename or out}: {error.strerror}. Choose another --out."
        ) from error


def _files(folder: Path) -> Iterator[Path]:
    """Files and links at any depth. `rglob` would pass over a folder that it cannot read."""
    for entry in sorted(folder.iterdir()):
        if entry.is_dir() and not entry.is_symlink():
            yield from _files(entry)
        elif not LITTER.fullmatch(entry.name):
            yield entry


def _name(entry: Path, folder: Path) -> str:
    return entry.relative_to(folder).as_posix()


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _sha256(file: Path) -> str:
    with file.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()
