"""Markup from the report's templates. Everything put into them is escaped."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from resus.report import layout

HOW_TO_READ = (
    "Ranges in brackets are 95% intervals unless a table says otherwise, and points are percentage "
    "points. resus is research software, not a medical device."
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(values))


def printable(words: str) -> str:
    """With no character that XML forbids."""
    return _NOT_IN_XML.sub(" ", words)


def without_backticks(words: str) -> str:
    """A pair of them marks code."""
    return re.sub("`([^`]*)`", r"\1", words)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("resus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "kind": lambda block: type(block).__name__,
        "numeric": layout.numeric,
        "crowded": layout.crowded,
        "width_needed": layout.width_needed,
        "widths": layout.WIDTHS,
        "zoom_to_one_page": layout.zoom_to_one_page,
        "how_to_read": HOW_TO_READ,
        "without_backticks": without_backticks,
    }
    return environment
