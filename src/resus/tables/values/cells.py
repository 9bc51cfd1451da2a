"""A column's distinct cells, so that each is parsed once however long the file is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from resus.arrays import Bools, Ints
from resus.errors import InputError
from resus.tables import words
from resus.tables.column import Column
from resus.tables.files import refusals
from resus.tables.settings import ColumnSettings, FileSettings

_FEWEST_ROWS_TO_DEDUPLICATE = 200

_WHOLE_FLOAT = r"^(\d+)\.0$"
_NO_IDENTIFIER = [
    "", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A", "None", ".", "-", "Not Applicable",
    "Not Recorded", "Not Reporting", "Not Applicable (7701001)", "Not Recorded (7701003)",
    "Not Reporting (7701005)",
]  # fmt: skip


@dataclass(frozen=True)
class Cells:
    # Text, and null where the cell is empty.
    distinct: pl.Series
    # Each row's position in `distinct`.
    index: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.index, minlength=len(self.distinct))

    def by_row(self, values: pl.Series) -> pl.Series:
        return values if len(values) == len(self.index) else values.gather(self.index)


class CodeBook:
    """Finds "VF (3011011)", "3011011" and "VF" under any one of the three."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._exact = meanings
        self._by_part: dict[str, set[str]] = {}
        for word, meaning in meanings.items():
            label, codes = words.labelled(word)
            for part in (label, *codes):
                self._by_part.setdefault(part, set()).add(meaning)

    def meanings(self, word: str) -> set[str]:
        if not self._exact:
            return set()
        if word in self._exact:
            return {self._exact[word]}
        label, codes = words.labelled(word)
        by_code = {meaning for code in codes or [word] for meaning in self._by_part.get(code, ())}
        # Where both have a code and the codes differ, the same label is not enough.
        return by_code or ({self._exact[label]} if label in self._exact else set())


@dataclass(frozen=True)
class ParseContext:
    """All that bears on how one column's cells are parsed."""

    column: Column
    mapping: ColumnSettings
    file: FileSettings
    # Starts a message: "visits.csv, column TEMP".
    place: str
    # The table of study.toml that holds `mapping`: "[columns.temp_c]".
    section: str
    scoring: bool = False
    semicolons: bool = False
    # The value labels of a SAS, Stata or SPSS file. They may quote patients, so are not saved.
    file_labels: Mapping[str, str] = field(default_factory=dict)
    # The rows are unrelated requests, so the column is not judged as a whole.
    each_alone: bool = False
    header: str = ""

    @cached_property
    def labels(self) -> dict[str, str]:
        """The words for each code's key."""
        given = self.mapping.labels if isinstance(self.mapping.labels, dict) else {}
        return {**self.file_labels, **_by_key(tuple(given.items()))}

    @cached_property
    def missing(self) -> frozenset[str]:
        return words.keys((*self.file.missing, *self.mapping.missing)) - {
            *self.coded,
            *words.keys(self.mapping.unobtainable),
        }

    @cached_property
    def coded(self) -> dict[str, str]:
        """What each of the user's codes stands for."""
        return {
            words.key(code): name for name, codes in self.mapping.codes.items() for code in codes
        }

    def is_missing(self, word: str) -> bool:
        """Whether `missing` lists the cell, or its label or its code."""
        return word in self.missing or bool(
            self._missing.meanings(word) and not self.meanings(word)
        )

    def meanings(self, word: str) -> set[str]:
        """What `codes` says of a cell. One that holds several choices may have several."""
        return self._coded.meanings(word)

    @cached_property
    def _missing(self) -> CodeBook:
        return CodeBook(dict.fromkeys(self.missing, "missing"))

    @cached_property
    def _coded(self) -> CodeBook:
        return CodeBook(self.coded)

    def error(self, evidence: str, remedy: str) -> InputError:
        where = f"under {self.section} in study.toml"
        if self.file.inherited:
            where += ", and give that file to --config"
        return InputError(f"{self.place}: {evidence} {remedy.replace('{here}', where)}")


@dataclass(frozen=True)
class Parsed:
    """A value for each distinct cell."""

    values: pl.Series
    # By position, why a cell could not be taken.
    problems: dict[int, str] = field(default_factory=dict)
    unobtainable: Bools | None = None
    # By position, what the remark after a saturation says.
    on_oxygen: dict[int, bool] = field(default_factory=dict)


def of(series: pl.Series, place: str) -> Cells:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{place}: its cells hold {series.dtype}. Give one number or word a cell.")
    head = series.head(100_000)
    if len(series) < _FEWEST_ROWS_TO_DEDUPLICATE or head.n_unique() > len(head) / 2:
        distinct, index = series, np.arange(len(series), dtype=np.uint32)
    else:
        codes = series.to_physical() if series.dtype == pl.Categorical else series
        first = codes.arg_unique()
        positions = pl.int_range(len(first), dtype=pl.UInt32, eager=True)
        distinct, index = series[first], codes.replace_strict(codes[first], positions).to_numpy()
    text = _as_text(distinct)
    if text.estimated_size() > refusals.MAX_CELL_BYTES:
        longest = int(text.str.len_bytes().fill_null(0).to_numpy().max())
        refusals.refuse_past(
            refusals.MAX_CELL_BYTES, longest, "bytes in a cell", place, "Shorten it."
        )
    return Cells(text, index)


def identifiers(text: pl.Series) -> pl.Series:
    """Identifiers are kept as they are: "007" is not "7", and no code means unknown."""
    text = text.str.strip_chars()
    if text.str.ends_with(".0").any():
        text = text.str.replace(_WHOLE_FLOAT, "${1}")
    unknown = text.is_in(_NO_IDENTIFIER)
    return text.set(unknown, None) if unknown.any() else text


def identifier(cell: str) -> str | None:
    """As `identifiers`, for one cell."""
    name = re.sub(_WHOLE_FLOAT, r"\1", cell.strip())
    return None if name in _NO_IDENTIFIER else name


@lru_cache(maxsize=16)
def _by_key(labels: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {words.key(code): label for code, label in labels}


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values
    if values.dtype == pl.Duration:
        return (values.dt.total_milliseconds() / 1000).cast(pl.String) + " s"
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)
