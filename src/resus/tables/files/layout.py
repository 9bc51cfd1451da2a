"""Where a text file's table starts, and its dialect."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from resus.errors import InputError
from resus.tables import words
from resus.tables.files import raw, refusals
from resus.tables.files.raw import ReadRequest
from resus.tables.settings import FileSettings

# In order of preference. The comma is last, since a header such as "Age, years" may hold one.
SEPARATORS = "\t|;,"
NOT_A_ROW = SEPARATORS + ' "\r\n\xa0\x1a`~'
# Stands in for a separator such as NEMSIS's `~|~`, since the csv module takes one character.
_STAND_IN = "\x1f"


@dataclass(frozen=True)
class Layout:
    separator: str
    # Whether a space follows each separator, as in `40, "fall, at home"`.
    is_padded: bool
    # One for each cell of a row. It is empty where the header has no name.
    headers: list[str]
    # The number of cells in the header row itself.
    header_width: int
    header_row: int
    lines_before_data: int

    @property
    def is_plain(self) -> bool:
        return not self.is_padded and len(self.separator) == 1


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if len(separator) == 1:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = split_rows((line.replace(separator, _STAND_IN) for line in lines), _STAND_IN)
    return ([cell.strip() for cell in row] for row in rows)


def layout_of(text: str, path: Path, settings: FileSettings, request: ReadRequest) -> Layout:
    """`text` is the start of the file."""
    if not text.strip(NOT_A_ROW):
        raise refusals.empty(path)
    most = (settings.header_row or 0) + 2 * refusals.MAX_TITLE_ROWS
    lines = list(islice(io.StringIO(text, newline=""), most))
    header_row, start, end = _find_header(lines, path, settings, request)
    if not text[sum(map(len, lines[:end])) :].strip():
        raise refusals.no_rows(path.name)
    separator, is_padded = _dialect("".join(lines[start:end]), lines[end:], settings)
    header, *rows = split_rows(lines[start:], separator)
    headers = [words.tidy(cell) for cell in header]
    # Some programs end the header with a separator and not the rows, or the other way about.
    widths = Counter(len(row) for row in rows if any(row))
    width = widths.most_common(1)[0][0] if widths else len(headers)
    if any(headers[width:]) or widths[len(headers)]:
        width = len(headers)
    refusals.check_shape(path.name, 0, max(width, len(headers)))
    headers = (headers + [""] * width)[:width]
    return Layout(separator, is_padded, headers, len(header), header_row, end)


def _find_header(
    lines: list[str], path: Path, settings: FileSettings, request: ReadRequest
) -> tuple[int, int, int]:
    """The header's row number, and the lines at which it starts and ends.

    A title above it has no dialect, so here any separator ends a cell.
    """
    as_commas = str.maketrans(dict.fromkeys(settings.separator or SEPARATORS + "^~", ","))
    reader = csv.reader((line.translate(as_commas) for line in lines), skipinitialspace=True)
    rows, ends = [], [0]
    for row in islice(reader, settings.header_row or refusals.MAX_TITLE_ROWS + 1):
        rows.append(row[: refusals.MAX_COLUMNS])
        ends.append(reader.line_num)
    number = settings.header_row or raw.header_position(rows, request.known) + 1
    if number > len(rows):
        raise InputError(f"study.toml, file: {path.name} has no row {number}. Fix header_row.")
    return number, ends[number - 1], ends[number]


def _dialect(header: str, rows: list[str], settings: FileSettings) -> tuple[str, bool]:
    marks = re.findall(r"[|^~]+", header)
    usual = max(header.count(separator) for separator in "\t;,")
    if settings.separator and len(settings.separator) > 1:
        return settings.separator, False
    if not settings.separator and len(marks) > usual and len(set(marks)) == 1 and marks[0] != "|":
        return marks[0], False
    # A mark in a header such as "Pain (0|1)" is in few of the rows.
    counts = {mark: sum(mark in row for row in rows) for mark in SEPARATORS if mark in header}
    likely = "".join(mark for mark in counts if 2 * counts[mark] >= max(counts.values()))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        dialect = sniffer.sniff(header[:10_000], settings.separator or likely or SEPARATORS)
    except csv.Error:  # The file has one column.
        return settings.separator or ",", False
    return dialect.delimiter, dialect.skipinitialspace
