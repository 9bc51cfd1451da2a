"""How much room a table or the opening needs, on a screen and on paper."""

import math
import unicodedata
from collections.abc import Sequence

from resus.report.blocks import Block, Caution, Grid, Opening, Points
from resus.report.cells import Cell

# In characters, beside a column of labels.
_ROOM_FOR_NUMBERS = 62
# In ems. A character's width is that of a digit in the widest common font, Verdana.
_CHARACTER, _CELL_PADDING = 0.64, 1.0
# A column of sentences is hard to read in fewer characters than this.
_LEAST_FOR_WORDS = 13
# The style sheet has a rule for tables of each of these widths, in ems. The page has 63.
WIDTHS = (20, 24, 28, 32, 36, 42, 48, 56, 63, 78, 999)
# On Letter paper, which is shorter than A4: the characters in a line of print, and the lines that
# the title, the key figures and the closing note leave for the opening.
_PRINTED_LINE, _LINES_FOR_OPENING = 100, 38
_LEAST_ZOOM = 0.7


def crowded(grid: Grid) -> bool:
    """Whether the numbers of a row are so long that each interval goes under its value."""
    lengths = (sum(len(c.text) for c in row if isinstance(c, Cell)) for row in grid.rows)
    return max(lengths, default=0) > _ROOM_FOR_NUMBERS


def numeric(grid: Grid) -> list[bool]:
    """Which columns hold numbers, and so are set to the right."""
    return [any(isinstance(c, Cell) for c in column) for column in zip(*grid.rows, strict=True)]


def least_characters(grid: Grid) -> list[float]:
    """The width of each column, if its words wrap and each interval goes under its value."""
    return [max(map(_least, column)) for column in zip(grid.headers, *grid.rows, strict=True)]


def _least(cell: Cell | str) -> float:
    if isinstance(cell, Cell):
        value, bracket, interval = cell.text.partition(" (")
        return max(len(value), 0.85 * len(bracket + interval))
    indent = len(cell) - len(cell.lstrip())
    return indent + max(_longest(cell.split()), min(len(cell) / 3, _LEAST_FOR_WORDS))


def _longest(words: Sequence[str]) -> int:
    wide = (sum(unicodedata.east_asian_width(c) in "WF" for c in word) for word in words)
    return max((len(word) + extra for word, extra in zip(words, wide, strict=True)), default=0)


def width_needed(grid: Grid) -> int:
    """On a narrower screen each row becomes a list, since a table that scrolls cuts its numbers."""
    ems = sum(_CHARACTER * characters + _CELL_PADDING for characters in least_characters(grid))
    return next((width for width in WIDTHS if ems <= width), WIDTHS[-1])


def zoom_to_one_page(opening: Opening) -> float:
    """A long opening is printed smaller, down to a size that can still be read."""
    lines = 1.4 * _lines(opening.headline, 0.75) + sum(
        1.5 * bool(section.title) + sum(map(_printed_lines, section.blocks))
        for section in opening.sections
    )
    return round(min(max(_LINES_FOR_OPENING / lines, _LEAST_ZOOM), 1), 2)


def _printed_lines(block: Block) -> float:
    if isinstance(block, Grid):
        rows = (" ".join(map(str, row)) for row in (block.headers, *block.rows))
        return _lines(block.title) + sum(_lines(row, 0.9) for row in rows) + _lines(block.note, 1.3)
    if isinstance(block, Points):
        return sum(map(_lines, block.items))
    return _lines(block.text) + 1 if isinstance(block, Caution) else _lines(str(block))


def _lines(words: str, room: float = 1) -> float:
    """With the space that follows them."""
    return math.ceil(len(words) / (room * _PRINTED_LINE)) + 0.25
