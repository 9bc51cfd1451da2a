"""A user's file or frame, read into the declared columns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

from resus.errors import InputError
from resus.tables import config, formats, mapping, words
from resus.tables.column import Column
from resus.tables.convert import FAULTS, Converted, absent, convert
from resus.tables.flow import NOT_SELECTED
from resus.tables.settings import FileSettings, Settings
from resus.tables.sheet import Sheet, Wanted
from resus.tables.table import Table

if TYPE_CHECKING:
    import pandas

Data: TypeAlias = Union[str, os.PathLike[str], pl.DataFrame, "pandas.DataFrame"]


def load(
    data: Data, columns: Sequence[Column], settings: Settings, *, scoring: bool = False
) -> Table:
    source = formats.as_source(data)
    sha256 = formats.sha256(source)
    sheet = formats.read(source, settings.file, mapping.wanted(columns, settings))
    own = (
        not settings.file.inherited
        or sha256 == settings.file.sha256
        or mapping.is_own_export(sheet, columns, settings)
    )
    problems, out, faults, resolved, present = [], {}, [], {}, set()
    for column in columns:
        how, mapped = mapping.settings_of(column.name, settings), True
        section = mapping.section_of(column.name, settings)
        problems += mapping.faults_in(column, how, section)
        if not own:
            how, mapped = mapping.inherit(column, how, sheet)
        if isinstance(how.labels, str):
            path = (
                Path(how.labels) if Path(how.labels).is_absolute() else source.parent / how.labels
            )
            t = formats.read(path, FileSettings(), Wanted())
            how = how.model_copy(update={"labels": dict(zip(t.cells[0], t.cells[1]))})
        position = None if how.ignore else sheet.find(how.source or column.name)
        done = absent(column, len(sheet.rows))
        if position is None:
            if column.required:
                problems.append(mapping.absent(column, how.source or column.name, sheet, section))
        else:
            from resus.tables.cells import Reading

            file = settings.file if mapped else FileSettings(inherited=True)
            labels = {words.key(k): v for k, v in (how.labels or {}).items()}
            try:
                done = convert(
                    sheet,
                    position,
                    Reading(
                        column,
                        how,
                        file,
                        f"{sheet.name}, column {sheet.headers[position]}",
                        section,
                        scoring,
                        labels,
                        sheet.semicolons,
                    ),
                )
            except InputError as error:
                problems += error.problems
            resolved[column.name] = how.model_copy(update={"source": sheet.headers[position]})
        out |= done.series
        faults += done.faults
        if out[column.name].null_count() < len(sheet.rows):
            present.add(column.name)
    if problems:
        raise InputError(*problems)
    ids = pl.int_range(1, len(sheet.rows) + 1, eager=True).cast(pl.String)
    out["patient_id"] = (
        out["patient_id"].fill_null("row " + ids) if "patient_id" in present else ids
    )
    if "date" in present and "year" in out:
        out["year"] = out["year"].fill_null(out["date"].dt.year())
        present.add("year")
    frame = pl.DataFrame({"row": sheet.rows, **out})
    settings = settings.model_copy(
        update={"columns": resolved, "file": settings.file.model_copy(update={"sha256": sha256})}
    )
    return Table(
        frame,
        tuple(columns),
        frozenset(present),
        pl.concat([FAULTS, *faults]),
        settings,
        sheet.name,
        sha256,
        sheet.notes,
    )
