"""HTML from the report's templates. Everything put into them is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from resus.report.blocks import Grid
from resus.report.cells import Cell

# In characters, beside a column of labels.
_ROOM_FOR_NUMBERS = 62


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("resus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "kind": lambda block: type(block).__name__,
        "numeric": _numeric,
        "crowded": _crowded,
    }
    return environment.get_template(template).render(values)


def _crowded(grid: Grid) -> bool:
    """Whether the numbers of a row are so long that each interval goes under its value."""
    lengths = (sum(len(c.text) for c in row if isinstance(c, Cell)) for row in grid.rows)
    return max(lengths, default=0) > _ROOM_FOR_NUMBERS


def _numeric(grid: Grid) -> list[bool]:
    """Which columns hold numbers, and so are set to the right."""
    return [any(isinstance(c, Cell) for c in column) for column in zip(*grid.rows, strict=True)]
