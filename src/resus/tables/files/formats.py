"""One reader for every format. Each format's library is imported only when it is needed."""

import hashlib
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from resus.errors import InputError
from resus.tables import words
from resus.tables.files import refusals
from resus.tables.files.raw import RawTable, ReadRequest
from resus.tables.settings import FileSettings

TEXT = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat", ".gz")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
STATISTICAL = (".sas7bdat", ".xpt", ".dta", ".sav", ".zsav")
SUFFIXES = (*TEXT, *WORKBOOKS, *PARQUET, *STATISTICAL)
# By a file's first bytes, the suffix that it should have.
_SIGNATURES = {b"PK\3\4": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls", b"PAR1\x15": ".parquet"}
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")
_MARKUP = re.compile(rb"(?i)\W*(?:\?xml|!doctype|html|head|meta|style|table|div)\b[^,;\t\n]*>")


def read(source: Path | pl.DataFrame, settings: FileSettings, request: ReadRequest) -> RawTable:
    if isinstance(source, pl.DataFrame):
        found = _from_frame(source, "The table", request)
    else:
        found = _from_file(source, settings, request)
    if found.rows.is_empty():
        raise refusals.no_rows(found.name)
    return found


def as_source(data: Any) -> Path | pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data)
    try:
        path = Path(data)
    except TypeError:
        raise InputError(
            f"The data is a {type(data).__name__}. Give a path, or a Polars or pandas DataFrame."
        ) from None
    try:
        size = path.stat().st_size
    except (OSError, ValueError):
        raise InputError(f"There is no file {path}. Check its name and folder.") from None
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give one table, or use `resus import`.")
    if not size:
        raise refusals.empty(path)
    refusals.check_size(path.name, size)
    return path


def sha256(source: Path | pl.DataFrame) -> str:
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Could not read {source}: {error.strerror}.") from None
    digest = hashlib.sha256()
    for column in source:
        digest.update(column.name.encode())
        if column.dtype == pl.Categorical:
            column = column.cast(pl.String)
        if column.dtype != pl.Object and not column.dtype.is_nested():
            digest.update(column.hash().to_numpy().data)
    return digest.hexdigest()


def _from_file(path: Path, settings: FileSettings, request: ReadRequest) -> RawTable:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ""):
        raise InputError(
            f"{path.name}: resus does not read {suffix} files. It reads .csv and .tsv (also as "
            f".gz), {', '.join([*WORKBOOKS, '.parquet', *STATISTICAL])}."
        )
    try:
        suffix = _true_suffix(path)
        if suffix in WORKBOOKS:
            from resus.tables.files import workbook

            return workbook.read(path, settings, request)
        if suffix in PARQUET:
            return _from_parquet(path, request)
        if suffix in STATISTICAL:
            from resus.tables.files import statistical

            return statistical.read(path, settings, request)
        from resus.tables.files import delimited

        return delimited.read(path, settings, request)
    except (OSError, pl.exceptions.PolarsError, zipfile.BadZipFile, zlib.error) as error:
        raise refusals.damaged(path, error) from None


def _true_suffix(path: Path) -> str:
    """Many a program names its text or its web page .xls, so that Excel will open it."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(100_000)
    if suffix in STATISTICAL:
        return suffix
    if known := [own for signature, own in _SIGNATURES.items() if start.startswith(signature)]:
        return known[0]
    plain = start.replace(b"\0", b"") if start.startswith(_UTF_16) else start
    if b"<" in plain[:100] and _MARKUP.match(plain[:1000]):
        raise InputError(
            f"{path.name} is a web page or XML, and not a table. Open it in a spreadsheet and save "
            "it as .xlsx. For NEMSIS's XML, use `resus import nemsis`."
        )
    is_text = b"\0" not in plain[:100] and (b"\n" in plain or b"\r" in plain)
    if suffix == ".gz" and not (is_text or start.startswith(b"\x1f\x8b")):
        raise OSError("it is not compressed")
    return ".csv" if is_text and suffix in WORKBOOKS else suffix


def _from_frame(frame: pl.DataFrame, name: str, request: ReadRequest) -> RawTable:
    refusals.check_shape(name, *frame.shape)
    headers = [words.tidy(header) for header in frame.columns]
    cells = {position: frame.to_series(position) for position in request.positions_in(headers)}
    return RawTable(name, headers, cells, pl.int_range(1, frame.height + 1, eager=True))


def _from_pandas(frame: Any) -> pl.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    if frame.columns.has_duplicates:
        twice = words.listed(map(str, frame.columns[frame.columns.duplicated()]))
        raise InputError(f"The table has more than one column named {twice}. Keep one.")
    # Arrow has no type for a column that mixes numbers and words.
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype.kind in "Oc"}
    return pl.from_pandas(frame.astype(mixed).rename(columns=str))


def _from_parquet(path: Path, request: ReadRequest) -> RawTable:
    scan = pl.scan_parquet(path, glob=False, n_rows=request.most_rows)
    headers = [words.tidy(header) for header in scan.collect_schema().names()]
    height = scan.select(pl.len()).collect().item()
    refusals.check_shape(path.name, height, len(headers))
    cells = {i: scan.select(pl.nth(i)).collect().to_series() for i in request.positions_in(headers)}
    return RawTable(path.name, headers, cells, pl.int_range(1, height + 1, eager=True))
