"""A report's prose, from its templates to blocks.

A study keeps its templates in `report/templates`, and may include those of this package. They are
Jinja over a few marks, each at the start of a line:

    # Part                      First page, Finding, Results, Methods, Departures or Checklist
    ## Title                    a section, a departure from the paper or an item of the checklist
    - Text                      an item of a list
    ! Text                      a caution
    {{ grid_or_figure }} Title  a table or a figure; the lines under it are its note

A blank line ends a block, and other lines continue it. A list drops its empty items. What `{{ }}`
inserts is always plain text on one line, so a user's label can never be taken for a mark.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template, Undefined
from jinja2.ext import Extension

from resus.evaluate import instrument
from resus.report import cells, references
from resus.report.blocks import Block, Caution, Exhibit, Opening, Points, Prose, Section

# These start what `{{ }}` inserts and the number of a table or a figure, and mark a blank line.
_TEXT, _EXHIBIT, _BLANK = "\x00", "\x01", "\x02"
_BLOCK_START = re.compile(rf"{_BLANK}|\n(?=[ \t]*(?:##? |- |! |{_EXHIBIT}))")
_TAG_ALONE = re.compile(r"(?ms)^[ \t]*(\{%(?:(?!%\}).)*%\}|\{#(?:(?!#\}).)*#\})\n")

_exhibits: ContextVar[list[Exhibit]] = ContextVar("exhibits")


def report(package: str, template: str | Template, **context: Any) -> Prose:
    """The template of a whole report, from that package's `templates`."""
    parts: dict[str, list[Block | _Heading]] = {}
    part: list[Block | _Heading] = []
    for block in _blocks(package, template, context):
        if isinstance(block, _Heading) and block.level == 1:
            part = parts.setdefault(block.title, [])
        else:
            part.append(block)
    headline, *lines = _texts(parts["Finding"])
    departures, checklist = (_entries(parts.get(name, [])) for name in ("Departures", "Checklist"))
    return Prose(
        headline,
        lines,
        _sections(parts.get("Results", [])),
        [block for block in parts.get("Methods", []) if not isinstance(block, _Heading)],
        departures,
        checklist,
        _opening(*parts["First page"]) if "First page" in parts else None,
    )


def sections(package: str, template: str | Template, **context: Any) -> list[Section]:
    """A template that has sections, and no parts."""
    return _sections(_blocks(package, template, context))


@dataclass(frozen=True)
class _Heading:
    level: int
    title: str


class _LinesAsWritten(Extension):
    """A tag on its own takes no line, and only a line that was written blank ends a block.

    Jinja's `trim_blocks` would also join the words on either side of a tag that ends a line.
    """

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return _TAG_ALONE.sub(r"\1", re.sub(r"(?m)^[ \t]*\n", f"{_BLANK}\n", source))


@cache
def environment(package: str) -> Environment:
    made = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("resus.report")]),
        extensions=[_LinesAsWritten],
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        finalize=_inserted,
        # A template is rendered about once, so folding its constants costs more than it saves.
        optimized=False,
    )
    made.filters |= {
        "decimal": cells.decimal,
        "percent": cells.percent,
        "per_100": cells.per_100,
        "points": cells.points,
        "in_points": cells.in_points,
        "in_all": cells.in_all,
        "verdict": cells.VERDICTS.__getitem__,
        "number": lambda value: f"{value:z,.0f}",
        "g": lambda value: f"{value:zg}",
        "counted": counted,
        "listed": _listed,
    }
    made.globals |= {"instrument": instrument, "PAPERS": references.PAPERS}
    return made


def _inserted(value: Any) -> str:
    if isinstance(value, Exhibit):
        _exhibits.get().append(value)
        return f"{_EXHIBIT}{len(_exhibits.get()) - 1}"
    if value is None:
        raise ValueError("A template inserted None.")
    text = "" if type(value) is Undefined else str(value)
    return _TEXT + re.sub(r"[\s\x00-\x1f]+", " ", text.replace(_TEXT, "")).strip()


def counted(count: float, noun: str) -> str:
    """ "1 site", or "1,204 sites"."""
    return f"{count:,.12g} {noun if count == 1 else noun + 's'}"


def _listed(items: Iterable[Any], last: str = "and") -> str:
    """ "age, sex and pulse"."""
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def _blocks(
    package: str, template: str | Template, context: Mapping[str, Any]
) -> list[Block | _Heading]:
    exhibits: list[Exhibit] = []
    token = _exhibits.set(exhibits)
    try:
        rendered = environment(package).get_template(template).render(context)
    finally:
        _exhibits.reset(token)
    found: list[Block | _Heading] = []
    for passage in _BLOCK_START.split(rendered):
        for block in _parsed(passage.strip(), exhibits):
            if isinstance(block, Points) and found and isinstance(found[-1], Points):
                found[-1] = Points([*found[-1].items, *block.items])
            else:
                found.append(block)
    return found


def _parsed(passage: str, exhibits: Sequence[Exhibit]) -> Iterator[Block | _Heading]:
    mark, _, text = passage.partition(" ")
    title, _, rest = text.partition("\n")
    if mark in ("#", "##"):
        yield _Heading(len(mark), _one_line(title))
        yield from _parsed(rest.strip(), exhibits)
    elif mark.startswith(_EXHIBIT):
        exhibit = exhibits[int(mark[1:])]
        yield replace(exhibit, title=_one_line(title), note=_one_line(f"{exhibit.note} {rest}"))
    elif mark == "-":
        yield Points([item] if (item := _one_line(text)) else [])
    elif mark == "!":
        yield Caution(_one_line(text))
    elif paragraph := _one_line(passage):
        yield paragraph


def _one_line(text: str) -> str:
    return " ".join(text.replace(_TEXT, "").split())


def _sections(blocks: Iterable[Block | _Heading]) -> list[Section]:
    found: list[tuple[str, list[Block]]] = []
    for block in blocks:
        if isinstance(block, _Heading):
            found.append((block.title, []))
        else:
            found[-1][1].append(block)
    return [Section(title, its_blocks) for title, its_blocks in found]


def _opening(headline: Block | _Heading, *blocks: Block | _Heading) -> Opening:
    return Opening(next(_texts([headline])), _sections(blocks))


def _entries(blocks: Iterable[Block | _Heading]) -> dict[str, str]:
    """A later entry replaces an earlier one of the same title."""
    return {section.title: " ".join(_texts(section.blocks)) for section in _sections(blocks)}


def _texts(blocks: Iterable[Block | _Heading]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Points):
            yield from block.items
        elif isinstance(block, str):
            yield block
        else:
            raise ValueError(f"Only paragraphs and lists may stand here, and not {block}.")
