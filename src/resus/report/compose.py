"""A whole report in memory: a study's findings and the appendix, with small counts hidden."""

import dataclasses
import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from resus.evaluate.results import Analysis, Result
from resus.model import store
from resus.report import appendix, disclosure, references, terms
from resus.report.blocks import (
    Block,
    Figure,
    Findings,
    Grid,
    Opening,
    Points,
    Prose,
    Section,
    TableFigure,
)
from resus.report.cells import Cell

Kind = TypeVar("Kind", Grid, Figure)


@dataclass(frozen=True)
class Document:
    title: str
    key_figures: Mapping[str, Cell]
    opening: Opening
    sections: Sequence[Section]
    # What `summary.json` holds.
    summary: Mapping[str, Any]
    terms: Mapping[str, str]

    @property
    def grids(self) -> dict[str, Grid]:
        return _by_name([*self.opening.sections, *self.sections], Grid)

    @property
    def figures(self) -> dict[str, Figure]:
        return _by_name(self.sections, Figure)


@dataclass(frozen=True)
class Report(Document):
    """Of a table of patients."""

    result: Analysis
    # The command that repeats it.
    again: str
    names_rows: bool


def compose(title: str, result: Analysis, findings: Findings, command: str) -> Report:
    """`command` would repeat it, and lacks only the data and the folder: "fit ohca"."""
    table = result.table
    finding = appendix.whole_finding(result, findings.prose)
    body = [*findings.prose.results, *appendix.closing_sections(result, findings)]
    if findings.prose.first_page is None:
        opening = _opening_with(finding)
    else:
        opening = appendix.first_page(result, findings.prose.first_page)
        body.insert(0, Section("Summary for the reviewer", [finding[0], Points(finding[1:])]))
    sections = [*opening.sections, *body]
    min_count = table.settings.report.min_count
    cells = [cell for grid in _by_name(sections, Grid).values() for cell in _cells(grid)]
    hidden = disclosure.replacements(cells, findings.stated, min_count)
    sections = _as_shown(sections, hidden, min_count)
    on_top = [opening.headline, *findings.key_figures]
    passages = list(dict.fromkeys([*on_top, *_passages(sections)]))
    overlap = {} if result.training_overlap is None else {"overlap": result.training_overlap}
    summary = {
        "study": table.settings.study,
        "command": command.split()[0],
        "patients": result.patients,
        "simulated": table.simulated,
        **(_of_the_model(result) if isinstance(result, Result) else {}),
        **findings.summary,
        **overlap,
        "finding": finding,
        "notices": result.notices,
        "rows_read": result.cohort.read,
        "excluded": result.cohort.flow,
        "exclusions_not_checked": result.cohort.unchecked,
        "data_sha256": table.sha256,
        "seed": table.settings.seed,
        "versions": appendix.versions(),
        **({"pooling": result.share} if result.share else {}),
        "tables": _tables(sections),
        "text": [p for p in passages if any(map(str.isdigit, p)) and p not in table.notes],
    }
    return Report(
        title,
        findings.key_figures,
        Opening(opening.headline, sections[: len(opening.sections)]),
        [*sections[len(opening.sections) :], *_references(passages)],
        _as_json(summary, hidden),
        terms.used_in(passages),
        result,
        f"resus {command} {_quoted(table.name)} --config study.toml --out again",
        names_rows=bool(findings.prose.methods),
    )


def document(
    title: str, told: Prose, key_figures: Mapping[str, Cell], summary: Mapping[str, Any]
) -> Document:
    """A report that was made from no patient's row, and so has nothing to hide."""
    finding, sections = [told.headline, *told.lines], told.results
    whole = {**summary, "finding": finding, "tables": _tables(sections)}
    passages = [*finding, *_passages(sections)]
    return Document(
        title,
        key_figures,
        _opening_with(finding),
        [*sections, *_references(passages)],
        _as_json(whole, {}),
        terms.used_in(passages),
    )


def _opening_with(finding: Sequence[str]) -> Opening:
    headline, *lines = finding
    return Opening(headline, [Section("", [Points(lines)])])


def _references(passages: Sequence[str]) -> list[Section]:
    cited = references.cited_in(passages)
    return [Section("References", [Points(cited)])] if cited else []


def _tables(sections: Sequence[Section]) -> dict[str, Any]:
    grids = _by_name(sections, Grid)
    return {name: {"headers": grid.headers, "rows": grid.rows} for name, grid in grids.items()}


def _of_the_model(result: Result) -> dict[str, Any]:
    model = result.model
    return {
        "study": model.study,
        "method": model.method,
        "gradient_steps": result.gradient_steps,
        "use": model.use(),
        "simulated": model.simulated or result.table.simulated,
        "model_id": store.identity(model),
    }


def _by_name(sections: Sequence[Section], kind: type[Kind]) -> dict[str, Kind]:
    blocks = [block for section in sections for block in section.blocks if isinstance(block, kind)]
    found = {block.name: block for block in blocks}
    if len(found) < len(blocks):
        raise ValueError(f"Names are repeated in {sorted(block.name for block in blocks)}.")
    return found


def _cells(grid: Grid) -> list[Cell]:
    return [cell for row in grid.rows for cell in row if isinstance(cell, Cell)]


def _passages(sections: Sequence[Section]) -> Iterator[str]:
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Grid):
            labels = (cell for row in block.rows for cell in row if isinstance(cell, str))
            yield from (*block.headers, *labels)
        if isinstance(block, Grid | Figure | TableFigure):
            yield from (block.title, block.note)
        elif isinstance(block, Points):
            yield from block.items
        else:
            yield block if isinstance(block, str) else block.text


def _as_shown(
    sections: Sequence[Section], hidden: Mapping[int, Cell], min_count: int
) -> list[Section]:
    grids = {name: _screened(g, hidden, min_count) for name, g in _by_name(sections, Grid).items()}

    def shown(block: Block) -> Block | None:
        if isinstance(block, TableFigure):
            return _figure_of(block, grids[block.table_name])
        return grids[block.name] if isinstance(block, Grid) else block

    return [Section(s.title, list(filter(None, map(shown, s.blocks)))) for s in sections]


def _screened(grid: Grid, hidden: Mapping[int, Cell], min_count: int) -> Grid:
    if not any(id(cell) in hidden for cell in _cells(grid)):
        return grid
    rows = [[hidden.get(id(cell), cell) for cell in row] for row in grid.rows]
    note = (
        f"{grid.note} A figure is hidden or rounded where it would give away a count under "
        f"{min_count}, by itself or by subtraction."
    )
    return replace(grid, rows=rows, note=note.strip())


def _figure_of(figure: TableFigure, grid: Grid) -> Figure | None:
    """None where most of the table is hidden, since what is left would mislead."""
    cells = _cells(grid)
    if sum(cell is disclosure.HIDDEN for cell in cells) > len(cells) * figure.most_hidden:
        return None
    return Figure(
        figure.name,
        lambda canvas: figure.draw(canvas, grid),
        figure.inches,
        title=figure.title,
        note=figure.note,
    )


def _as_json(value: Any, hidden: Mapping[int, Cell]) -> Any:
    """What is not finite, or is a cell that a table hides, becomes null."""
    if isinstance(value, Cell):
        return _as_json(hidden.get(id(value), value).data, hidden)
    if hasattr(value, "as_dict"):
        return _as_json(value.as_dict(), hidden)
    if hasattr(value, "model_dump"):
        return _as_json(value.model_dump(mode="json"), hidden)
    if dataclasses.is_dataclass(value):
        return _as_json({f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, hidden)
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, hidden) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _as_json(value.tolist(), hidden)
    if isinstance(value, list | tuple):
        return [_as_json(item, hidden) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _quoted(name: str) -> str:
    """For a command. Double quotes serve in every shell, and Windows' cmd knows no others."""
    quoted = shlex.quote(name)
    return f'"{name}"' if quoted != name and re.fullmatch(r"[\w .,()+-]+", name) else quoted
