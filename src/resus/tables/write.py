"""Writing a table for the user."""

import io
import os
from pathlib import Path

import polars as pl
import polars.selectors as cs

from resus import atomic
from resus.errors import InputError

# A spreadsheet runs a cell that starts so (OWASP, "CSV Injection").
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?%?$"


def check_suffix(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: give --out a name that ends in .csv or .parquet.")


def write(frame: pl.DataFrame, path: str | os.PathLike[str], *, private: bool = False) -> None:
    """As CSV or Parquet, by the suffix. The file appears whole or not at all."""
    check_suffix(path)
    with atomic.new_file(Path(path), private=private) as draft:
        if draft.suffix.lower() == ".csv":
            _inert(frame).write_csv(draft)
        else:
            # Through memory, since Polars reports a full disk as a fault in the Parquet.
            packed = io.BytesIO()
            frame.write_parquet(packed)
            draft.write_bytes(packed.getbuffer())


def csv_text(frame: pl.DataFrame) -> str:
    return _inert(frame).write_csv()


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    words = frame.select(cs.string(include_categorical=True) | cs.enum()).columns
    headers = pl.select(_as_text(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    return frame.with_columns(
        _as_text(pl.nth(frame.columns.index(name)).cast(pl.String)).alias(name) for name in words
    ).rename(dict(zip(frame.columns, headers, strict=True)))


def _as_text(cell: pl.Expr) -> pl.Expr:
    would_run = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)
    return pl.when(would_run).then("'" + cell).otherwise(cell)
