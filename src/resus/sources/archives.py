"""The files in a folder or an archive, opened one at a time and never unpacked to disk."""

import gzip
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

from resus.errors import InputError

DAMAGE = (EOFError, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error)
ARCHIVES = (".zip", ".tar.gz")


def files(path: Path, suffix: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of each file that ends in `suffix`. Read them under `intact`."""
    name = path.name.lower()
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and _wanted(file, (suffix, *ARCHIVES)):
                yield from files(file, suffix)
    elif name.endswith(".zip"):
        yield from _zipped(path, suffix)
    elif name.endswith(".tar.gz"):
        yield from _tarred(path, suffix)
    else:
        with path.open("rb") as content:
            yield str(path), content


@contextmanager
def intact(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Name `path` if reading it inside this block shows it to be cut short or corrupt."""
    damage = DAMAGE + also
    try:
        yield
    except damage as error:
        raise InputError(
            f"{path} is cut short or damaged: {error}. Download or copy it again."
        ) from error
    except OSError as error:
        raise InputError(f"Could not read {error.filename or path}: {error.strerror}.") from error


def _zipped(path: Path, suffix: str) -> Iterator[tuple[str, IO[bytes]]]:
    with intact(path), zipfile.ZipFile(path) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.is_dir() or not _wanted(PurePath(member.filename), suffix):
                continue
            try:
                content = archive.open(member)
            except RuntimeError as error:  # a password, or a method such as Deflate64
                raise InputError(f"{path}: {error}. Unpack it, and give the folder.") from error
            with content:
                yield f"{path}: {member.filename}", content


def _tarred(path: Path, suffix: str) -> Iterator[tuple[str, IO[bytes]]]:
    with (
        intact(path),
        gzip.open(path) as stream,
        tarfile.open(fileobj=stream, mode="r:") as archive,
    ):
        for member in archive:
            wanted = member.isfile() and _wanted(PurePath(member.name), suffix)
            if wanted and (content := archive.extractfile(member)):
                yield f"{path}: {member.name}", content
        # The checksum is at the very end, past where tar stops.
        stream.read()


def _wanted(name: PurePath, suffix: str | tuple[str, ...]) -> bool:
    """Hidden files are not data: macOS puts one beside each file that it archives."""
    return name.name.lower().endswith(suffix) and not name.name.startswith(".")
