"""Where a text file's table starts, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from resus.errors import InputError
from resus.tables import words
from resus.tables.files import sheet
from resus.tables.files.sheet import Wanted
from resus.tables.settings import FileSettings

SEPARATORS = ",;\t|"
NOT_A_ROW = SEPARATORS + ' "\r\n\xa0\x1a'


@dataclass(frozen=True)
class Layout:
    separator: str
    # One for each cell of a row. It is empty where the header has no name.
    headers: list[str]
    # How many of them the header row has.
    named: int
    header_row: int
    lines_before_data: int
    # As in `40, "fall, at home"`.
    has_padded_quotes: bool


def layout_of(start: str, path: Path, settings: FileSettings, wanted: Wanted) -> Layout:
    text = start.removeprefix("\ufeff")
    if "\0" in text[:8]:
        raise UnicodeError
    if not text.strip(NOT_A_ROW):
        raise sheet.empty(path)
    most = (settings.header_row or 0) + 2 * sheet.MAX_TITLE_ROWS
    lines = list(islice(io.StringIO(text, newline=""), most))
    cut = re.compile(f"[{re.escape(settings.separator or SEPARATORS)}]")
    starts = _row_starts(lines)
    top = pairwise([*starts, len(lines)][: sheet.MAX_TITLE_ROWS + 2])
    rough = [_rough_cells("".join(lines[start:end]), cut) for start, end in top]
    header_row = settings.header_row or sheet.header_position(rough, wanted.known) + 1
    if header_row > len(starts):
        raise InputError(f"study.toml, file: {path.name} has no row {header_row}. Fix header_row.")
    first = starts[header_row - 1]
    separator = settings.separator or _separator(lines[first:])
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True)
    headers = [words.tidy(header) for header in next(reader)]
    sheet.check_shape(path.name, 0, len(headers))
    before_data = first + reader.line_num
    # Some programs end the header with a separator and not the rows, or the other way about.
    rows = csv.reader(lines[before_data:], delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if any(row))
    width = widths.most_common(1)[0][0] if widths else len(headers)
    if any(headers[width:]) or widths[len(headers)]:
        width = len(headers)
    sheet.check_shape(path.name, 0, width)
    padded = (headers + [""] * width)[:width]
    is_padded = ' "' in text and re.search(padded_quote(separator), text) is not None
    return Layout(separator, padded, len(headers), header_row, before_data, is_padded)


def padded_quote(separator: str) -> str:
    """Spaces before a quotation mark that opens a cell, and does not close or double one."""
    mark = re.escape(separator)
    return f'(?<=[{mark}\r\n]) +(?="[^"{mark}\r\n])'


def _rough_cells(row: str, cut: re.Pattern[str]) -> list[str]:
    """A quoted cell stays one, or a note such as "no pulse, age, sex" could pass for headers."""
    quoted = f'(?<![^{SEPARATORS} ])"[^"]*"'
    return cut.split(re.sub(quoted, lambda cell: cut.sub(" ", cell[0]), row), sheet.MAX_COLUMNS)


def _separator(lines: list[str]) -> str:
    possible = "".join(sorted(set(SEPARATORS) & set(lines[0]), key=lambda s: -lines[0].count(s)))
    if len(possible) > 1:
        try:
            return csv.Sniffer().sniff("".join(lines[:20])[:10_000], possible).delimiter
        except csv.Error:
            pass
    return possible[:1] or ","


def _row_starts(lines: list[str]) -> list[int]:
    """A header that was wrapped in a spreadsheet runs over several lines, in quotation marks."""
    starts, is_open = [], False
    for number, line in enumerate(lines):
        starts += [] if is_open else [number]
        if line.count('"') % 2:
            is_open = not is_open and re.search(f'(?:^|[{SEPARATORS}])"', line) is not None
    return starts
