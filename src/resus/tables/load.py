"""A user's file or frame, read into the declared columns."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

from resus.errors import InputError
from resus.tables import config, words
from resus.tables.column import Column
from resus.tables.files import formats, redcap
from resus.tables.files.raw import RawTable, ReadRequest
from resus.tables.flow import exclusion_flag
from resus.tables.mapping import custom_columns, garbled, headers, inherit, linked_files
from resus.tables.mapping.reader import ColumnReader
from resus.tables.settings import Code, FileSettings, PredictorSettings, ScoreSettings, Settings
from resus.tables.table import Table
from resus.tables.values import categories
from resus.tables.values.convert import FAULTS

if TYPE_CHECKING:
    import pandas

Data: TypeAlias = Union[str, os.PathLike[str], pl.DataFrame, "pandas.DataFrame"]
# Without these, a termination or a ROSC with no time passes for a transport under CPR.
_HOW_AN_ARREST_ENDED = ("terminated", "rosc_on_scene")


def load(
    data: Data,
    columns: Sequence[Column],
    settings: Settings,
    *,
    scoring: bool = False,
    each_alone: bool = False,
    monitoring: bool = False,
) -> Table:
    """The table, or every reason why it cannot be read.

    With `scoring`, only `columns` are read, `[select]` leaves nobody out, and a few odd patients
    are faults where in a fit they would put the whole column in doubt. `each_alone` is for
    rows of unrelated requests: they are in standard units whatever the settings map, no column is
    judged as a whole, and the input gets no hash. With `monitoring`, dated patients need no
    outcome, and a predictor may change its unit or its codes from some month on.
    """
    table, problems = load_what_can_be(
        data, columns, settings, scoring=scoring, each_alone=each_alone, monitoring=monitoring
    )
    if problems:
        raise InputError(*problems)
    return table


def load_what_can_be(
    data: Data,
    columns: Sequence[Column],
    settings: Settings,
    *,
    scoring: bool = False,
    each_alone: bool = False,
    monitoring: bool = False,
) -> tuple[Table, list[str]]:
    """The table with its unreadable columns empty, and what is wrong with each."""
    source = formats.as_source(data)
    sha256 = "" if each_alone else formats.sha256(source)
    problems: list[str] = []
    if not scoring:
        columns, problems = custom_columns.added_to(columns, settings)
        problems += config.unknown_columns(settings, columns)
    is_for_this_file = not settings.file.inherited or sha256 == settings.file.sha256
    request = headers.read_request(columns, settings)
    if is_for_this_file:
        sheet, settings = _read_and_join(source, columns, settings, request, scoring)
    else:
        # The run's encoding could garble another file unnoticed.
        sheet = formats.read(source, FileSettings(), request)
        sheet = sheet if each_alone else redcap.by_record(sheet, _repeats(columns, settings))
    if not each_alone:
        garbled.refuse(sheet, settings)

    reader = ColumnReader(
        source, sheet, settings, scoring, each_alone, monitoring, problems=problems
    )
    _add_all(reader, columns)
    series = {"row": sheet.rows, **reader.series}
    if "year" in series and "date" in series and series["date"].count():
        series["year"] = series["year"].fill_null(series["date"].dt.year())
    selected = None if scoring or reader.problems else _selected(series, reader)
    present = frozenset(
        column.name
        for column in reader.columns
        if (
            series[column.name] if selected is None else series[column.name].filter(selected)
        ).count()
    )
    series["patient_id"] = _identifiers(series.get("patient_id"), sheet)
    if selected is not None:
        series[exclusion_flag("Outside the selection in study.toml")] = ~selected
    faults = pl.concat(reader.faults).sort("row", maintain_order=True) if reader.faults else FAULTS
    lookalikes = _lookalikes(reader)
    unread = (headers.not_read(name, header) for name, header in lookalikes.items())
    redefined = [] if is_for_this_file or each_alone else inherit.redefined_notes(reader.resolved)
    notes = (*sheet.notes, *dict.fromkeys(reader.notes), *redefined, *unread)
    resolved = _resolved(reader, sha256)
    table = Table(
        pl.DataFrame(series),
        tuple(reader.columns),
        present,
        faults,
        resolved,
        sheet.name,
        sha256,
        notes,
        lookalikes,
        tuple(reader.found),
    )
    return table, list(dict.fromkeys(reader.problems))


def _read_and_join(
    source: Path | pl.DataFrame,
    columns: Sequence[Column],
    settings: Settings,
    request: ReadRequest,
    scoring: bool,
) -> tuple[RawTable, Settings]:
    repeats = _repeats(columns, settings)
    sheet = redcap.by_record(formats.read(source, settings.file, request), repeats)
    if settings.join is None:
        return sheet, settings
    inputs = [
        header
        for c in columns
        if c.role != "design"
        for header in headers.settings_of(c.name, settings).headers(c.name)
    ]
    if scoring and all(sheet.find(header) is not None for header in inputs):
        return sheet, settings
    path = linked_files.locate(settings.join.file, source, "[join]")
    join = settings.join.model_copy(update={"file": str(path)})
    sheet = linked_files.joined(sheet, path, join, request, repeats)
    return sheet, settings.model_copy(update={"join": join})


def _repeats(columns: Sequence[Column], settings: Settings) -> str | None:
    has_windows = any(column.name == "hour" and not column.own for column in columns)
    return settings.file.repeats or ("rows" if has_windows else None)


def _add_all(reader: ColumnReader, columns: Sequence[Column]) -> None:
    """Read the columns. Each one's text is freed after its last use, to save memory."""
    sheet, settings = reader.sheet, reader.settings
    positions = [
        {i for key in headers.keys_read(column, settings) for i in sheet.by_key.get(key, ())}
        | {i for gist in headers.gists_read(column, settings) for i in sheet.by_gist.get(gist, ())}
        for column in columns
    ]
    uses = Counter(position for used in positions for position in used)
    for column, used in zip(columns, positions, strict=True):
        reader.add(column)
        uses.subtract(used)
        for position in used:
            if not uses[position]:
                sheet.cells.pop(position, None)


def _identifiers(given: pl.Series | None, sheet: RawTable) -> pl.Series:
    if given is not None and not given.has_nulls():
        return given
    count = pl.int_range(1, len(sheet.rows) + 1, eager=True).cast(pl.String)
    # A bare number could be another patient's identifier.
    return given.fill_null("row " + count) if given is not None and given.count() else count


def _selected(series: dict[str, pl.Series], reader: ColumnReader) -> pl.Series | None:
    selected = None
    for column in reader.columns:
        if (codes := reader.settings.select.get(column.name)) is not None:
            chosen = _is_among(series[column.name], codes, column)
            selected = chosen if selected is None else selected & chosen
    if selected is not None and not selected.any():
        reader.problems.append(
            f"study.toml, [select]: no row of {reader.sheet.name} is selected. Give the values as "
            "they are after mapping, and map each column that is named."
        )
    return selected


def _is_among(values: pl.Series, codes: Sequence[Code], column: Column) -> pl.Series:
    standard = categories.standard_words(column)
    selected = words.keys(standard.get(word, word) for word in words.keys(codes))
    distinct = values.drop_nulls().unique()
    spelt = [words.key(value) for value in distinct.cast(pl.String)]
    chosen = [words.key(standard.get(word, word)) in selected for word in spelt]
    return values.is_in(distinct.filter(pl.Series(chosen, dtype=pl.Boolean)).implode()).fill_null(
        False
    )


def _lookalikes(reader: ColumnReader) -> dict[str, str]:
    sheet = reader.sheet
    used = {
        words.header_key(header)
        for name, mapping in reader.resolved.items()
        for header in mapping.headers(name)
    }
    return {
        column.name: words.shown(sheet.headers[position])
        for column in reader.lacking
        if column.role in ("predictor", "eligibility") or column.name in _HOW_AN_ARREST_ENDED
        for name in (*reversed(column.synonyms), column.name)
        for position in sheet.by_gist.get(words.gist(name), ())
        if words.header_key(sheet.headers[position]) not in used
    }


def _resolved(reader: ColumnReader, sha256: str) -> Settings:
    settings = reader.settings
    if settings.file.inherited:
        return settings
    resolved = reader.resolved.items()
    predictors = {
        name: mapping for name, mapping in resolved if isinstance(mapping, PredictorSettings)
    }
    mapped = {
        name: mapping
        for name, mapping in resolved
        if mapping.model_fields_set and not isinstance(mapping, PredictorSettings | ScoreSettings)
    }
    return settings.model_copy(
        update={
            "file": settings.file.model_copy(update={"sha256": sha256}),
            "columns": settings.columns | mapped,
            "predictors": settings.predictors | predictors,
        }
    )
