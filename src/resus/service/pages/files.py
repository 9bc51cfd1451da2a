"""The templates, styles and scripts beside this module. All that is put into them is escaped."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_PACKAGE = "resus.service.pages"


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)


def inlined(*paths: str) -> Markup:
    """Our own files, one after another, to stand in a page as they are."""
    return Markup("\n".join(files(_PACKAGE).joinpath(p).read_text(encoding="utf-8") for p in paths))
