"""Rows that wait on disk in groups, so that memory stays flat however many are read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import polars as pl

from resus import atomic
from resus.errors import InputError


class Spill:
    def __init__(self, folder: Path) -> None:
        self._names = (folder / str(number) for number in count())
        self._files: dict[tuple[str, int], list[Path]] = defaultdict(list)
        self._empty: dict[str, pl.DataFrame] = {}

    def add(self, table: str, rows: pl.DataFrame, group_of: pl.Expr) -> None:
        self._empty[table] = rows.clear()
        for (group,), part in rows.group_by(group_of.alias("group")):
            part.write_ipc(file := next(self._names), compression="lz4")
            self._files[table, group].append(file)

    def rows(self, table: str, group: int) -> pl.DataFrame:
        # As bytes, since Polars would take a path for a pattern, and Windows keeps a mapped file.
        saved = (pl.read_ipc(file.read_bytes()) for file in self._files[table, group])
        parts = [self._empty[table], *saved]
        # One table's files may be of years whose columns differ.
        return pl.concat(parts, how="diagonal")


@contextmanager
def spill() -> Iterator[Spill]:
    try:
        with atomic.scratch_folder() as scratch:
            yield Spill(scratch)
    except OSError as error:
        raise InputError(
            f"Could not use the temporary folder: {error}. Free some space, or set TMPDIR."
        ) from error
