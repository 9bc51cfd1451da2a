"""The tables that a map names: their files, the rows that are wanted, and their times."""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

import numpy as np
import polars as pl

from resus.arrays import Bools
from resus.errors import InputError
from resus.sources import archives
from resus.sources.long.item_map import ItemMap, SourceTable
from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.files import formats
from resus.tables.files.raw import ReadRequest
from resus.tables.files.refusals import NoRowsError
from resus.tables.settings import Code, ColumnSettings, unknown_name
from resus.tables.values import cells, convert, elapsed, times
from resus.tables.values.cells import ParseContext

log = logging.getLogger("resus")

# Which of a column's cells are wanted.
Test = Callable[[pl.Series], pl.Series]

TIME = pl.Datetime("ms")
_SECONDS = Column("time", "Time", "number", unit="s")


def matcher(codes: Sequence[Code]) -> Callable[[str], bool]:
    """Tests a cell against codes in any case, in which * stands for any text."""
    patterns = (".*".join(map(re.escape, words.key(code).rstrip(".").split("*"))) for code in codes)
    either = re.compile("|".join(patterns))
    return lambda cell: either.fullmatch(words.key(cell).rstrip(".")) is not None


def is_among(column: pl.Series, codes: Sequence[Code]) -> pl.Series:
    text, matches = column.cast(pl.String), matcher(codes)
    return text.is_in([cell for cell in text.drop_nulls().unique() if matches(cell)]).fill_null(
        False
    )


def identifiers(column: pl.Series) -> pl.Series:
    found = cells.of(column, column.name)
    return found.by_row(cells.identifiers(found.distinct))


@dataclass
class Database:
    folder: Path
    item_map: ItemMap
    # A column whose times have a zone, and one whose times have none.
    _by_zoned: dict[bool, str] = field(default_factory=dict)

    @property
    def has_zones(self) -> bool:
        """Whether the times that were read so far were moved to UTC."""
        return self.item_map.file.time_zone is not None or True in self._by_zoned

    def files(self, table: SourceTable) -> list[Path]:
        """Of a table that is there in two formats, only one is read."""
        pattern = PurePath(table.file)
        base = Path(pattern.anchor) if pattern.anchor else self.folder
        named = [self.folder / pattern] if (self.folder / pattern).is_file() else []
        found = named or sorted(base.glob(_in_any_case(pattern.relative_to(pattern.anchor))))
        by_stem = {
            file.with_name(file.name.lower().removesuffix(".gz")).with_suffix(""): file
            for file in found
            if file.is_file()
            and file.suffix.lower() in formats.SUFFIXES
            and not file.name.startswith(".")
        }
        if not (by_stem or table.optional):
            raise InputError(
                f"{self.folder} has no table {table.file}. Give the folder that holds it."
            )
        return list(by_stem.values())

    def rows(
        self, table: SourceTable, headers: Collection[str], only: pl.Series | None = None
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each file's name and its rows that fit `where`. `only` is a header's wanted values."""
        headers = list(dict.fromkeys([*headers, *table.where]))
        tests: dict[str, Test] = {h: partial(is_among, codes=c) for h, c in table.where.items()}
        if only is not None:
            tests[only.name] = lambda keys: identifiers(keys).is_in(only.implode()).fill_null(False)
        for file in self.files(table):
            if file.suffix.lower() in formats.PARQUET:
                yield file.name, _from_parquet(file, headers, table.optional_headers, tests)
            else:
                try:
                    frame = self._from_sheet(file, headers, table.optional_headers)
                except NoRowsError:
                    log.warning(f"{file.name} has no rows.")
                    continue
                yield file.name, frame.filter(True, *(test(frame[h]) for h, test in tests.items()))

    def context(
        self, column: Column, mapping: ColumnSettings, place: str, section: str
    ) -> ParseContext:
        return ParseContext(column, mapping, self.item_map.file, place, section)

    def times(self, column: pl.Series, place: str, *, needs_clock: bool) -> pl.Series:
        """In UTC where a zone is known. A cell that is not a time is null."""
        context = self.context(_SECONDS, ColumnSettings(), place, "[file]")
        if not column.count():
            return pl.Series([None] * len(column), dtype=TIME)
        if unit := units.find(self.item_map.offsets or "?", _SECONDS):
            found = cells.of(column, place)
            numbers = found.by_row(convert.parse(found, context).values)
            seconds = units.convert(numbers.to_numpy(), unit, units.of(_SECONDS)[0])
        else:
            moments = _moments(column, context)
            if not needs_clock:
                moments = moments._replace(second=np.nan_to_num(moments.second))
            offset_s = elapsed.offset_s(moments, self.item_map.file.time_zone)
            if self.item_map.file.time_zone:
                # In the hour in which the clocks change, the hour before tells the offset.
                before = moments._replace(second=moments.second - 3600)
                earlier_s = elapsed.offset_s(before, self.item_map.file.time_zone)
                offset_s = np.where(np.isnan(offset_s), earlier_s, offset_s)
            seconds = moments.day * times.DAY_S + moments.second - np.nan_to_num(offset_s)
            if needs_clock and self.item_map.file.time_zone is None:
                self._refuse_mixed_zones(np.isnan(offset_s)[~np.isnan(seconds)], place)
        return pl.Series(np.round(seconds * 1000), nan_to_null=True).cast(pl.Int64).cast(TIME)

    def _refuse_mixed_zones(self, is_local: Bools, place: str) -> None:
        self._by_zoned |= {not local: place for local in np.unique(is_local).tolist()}
        if len(self._by_zoned) > 1:
            raise InputError(
                f"{self._by_zoned[True]} has times with a zone, and {self._by_zoned[False]} has "
                'times with none. Set time_zone, such as "Europe/Oslo", under [file] in study.toml.'
            )

    def _from_sheet(
        self, file: Path, headers: Sequence[str], optional: Sequence[str]
    ) -> pl.DataFrame:
        keys = {words.header_key(header) for header in headers}
        sheet = formats.read(formats.as_source(file), self.item_map.file, ReadRequest(keys, keys))
        found = _positions(file, sheet.headers, headers, optional)
        frame = pl.DataFrame({header: sheet.cells[position] for header, position in found.items()})
        return frame.with_columns(_empty(headers, found))


def _in_any_case(pattern: PurePath) -> str:
    """So that a map finds the same files on Linux as on Windows."""
    name = re.sub(
        r"\[.*?\]|([A-Za-z])",
        lambda found: f"[{found[1]}{found[1].swapcase()}]" if found[1] else found[0],
        pattern.name,
    )
    return str(pattern.parent / name)


def _moments(column: pl.Series, context: ParseContext) -> times.Moments:
    if not isinstance(column.dtype, pl.Datetime):
        found = cells.of(column, context.place)
        return times.parse([found], context)[0].by_row(found)
    day, second = np.divmod(column.dt.epoch("ms").to_numpy() / 1000, times.DAY_S)
    offset_s = np.full(len(day), 0 if column.dtype.time_zone else np.nan)
    return times.Moments(day, second, offset_s, np.zeros(len(day), np.bool_))


def _from_parquet(
    file: Path, headers: Sequence[str], optional: Sequence[str], tests: Mapping[str, Test]
) -> pl.DataFrame:
    """Streamed, so that only the rows that pass the tests are ever held."""
    with archives.intact(file, pl.exceptions.PolarsError):
        scan = pl.scan_parquet(file, glob=False)
        found = _positions(file, scan.collect_schema().names(), headers, optional)
        scan = scan.select(pl.nth(position).alias(header) for header, position in found.items())
        scan = scan.with_columns(_empty(headers, found))
        for header, test in tests.items():
            distinct = scan.select(pl.col(header).unique()).collect(engine="streaming").to_series()
            scan = scan.filter(pl.col(header).is_in(distinct.filter(test(distinct)).implode()))
        return scan.collect(engine="streaming")


def _positions(
    file: Path, present: Sequence[str], headers: Sequence[str], optional: Sequence[str]
) -> Mapping[str, int]:
    keys = [words.header_key(header) for header in present]
    absent = [header for header in headers if words.header_key(header) not in keys]
    if lacking := [header for header in absent if header not in optional]:
        raise InputError(
            *(f"{file.name}: {unknown_name('column', header, list(present))}" for header in lacking)
        )
    if absent:
        log.warning(f"{file.name} has no {words.listed(absent)}, and is read without it.")
    return {h: keys.index(words.header_key(h)) for h in headers if h not in absent}


def _empty(headers: Sequence[str], found: Collection[str]) -> list[pl.Expr]:
    return [pl.lit(None, pl.String).alias(header) for header in headers if header not in found]
