"""How a fitted run reads a file for which it is given no settings.

Standard headers are read the standard way, and any others through the run's mapping. The one
exception is the registry's own export, in which a standard header keeps the meaning it had.
"""

from collections.abc import Sequence

from resus.tables import words
from resus.tables.column import Column
from resus.tables.files.sheet import Sheet
from resus.tables.mapping import headers
from resus.tables.settings import (
    Code,
    ColumnSettings,
    FileSettings,
    KeptPredictor,
    PredictorSettings,
    Settings,
)
from resus.tables.values import categories


def is_own_export(sheet: Sheet, columns: Sequence[Column], settings: Settings) -> bool:
    """Whether the sheet has every header that the run mapped, and one of them is not standard."""
    sources = {
        column.name: source
        for column in columns
        if (source := headers.settings_of(column.name, settings).source)
        and (column.role != "design" or column.required)
        and not column.own
    }
    renamed = {source for name, source in sources.items() if source != name}
    if all(source in sheet.headers for source in sources.values()):
        return bool(renamed)
    # The same export with its headers in another case. Here AGE becomes age, and stays as it was.
    telling = [source for name, source in sources.items() if words.header_key(source) != name]
    return any(source not in sheet.headers for source in telling) and all(
        sheet.find(source) is not None for source in sources.values()
    )


def is_under_its_name(column: Column, how: ColumnSettings, sheet: Sheet) -> bool:
    """Whether a run's own predictor comes under its name and not its source, as in an audit log."""
    renamed = column.name in sheet.headers and how.source not in (None, *sheet.headers)
    return renamed and isinstance(how, KeptPredictor)


def under_its_name(column: Column, how: ColumnSettings) -> PredictorSettings:
    """The declaration of a run's own predictor, less the mapping of the registry's export."""
    declared = how.model_dump(include={"kind", "label", "range", "unit"})
    return PredictorSettings(**declared, levels=tuple(column.levels), otherwise=_pool(column, how))


def elsewhere(
    column: Column, how: ColumnSettings, settings: Settings, sheet: Sheet
) -> tuple[ColumnSettings, FileSettings]:
    """The settings for a column of any other file."""
    source, file = how.source or column.name, settings.file
    plain = FileSettings(inherited=True)
    only_mapped = source in sheet.headers and column.name not in sheet.headers
    has_standard = not only_mapped and sheet.find(column.name) is not None
    if how.since and sheet.find(how.since) is not None and sheet.find(source) is not None:
        return how, file
    if has_standard and source == column.name and not how.since:
        return (how, file) if column.own else (_where_standard_is_silent(column, how, file), plain)
    # An own column was read from "Bystander CPR", and this file has the standard `bystander_cpr`.
    is_anothers = source not in sheet.headers and words.header_key(source) in settings.columns
    if has_standard or how.ignore or (is_anothers and column.own):
        return ColumnSettings(otherwise=_pool(column, how)), plain
    return how, file


def _pool(column: Column, how: ColumnSettings) -> str | None:
    """The level of an own category's rare values."""
    return how.otherwise if column.own and not how.codes else None


def _where_standard_is_silent(
    column: Column, how: ColumnSettings, file: FileSettings
) -> ColumnSettings:
    """The run's codes for a standard header, less all that the standard would read otherwise."""
    if not how.model_fields_set and not file.missing:
        return how
    standard = categories.standard_words(column)

    def is_free(code: Code) -> bool:
        word = words.key(code)
        if column.kind == "number" and words.is_number(word):
            low, high = column.range or (-float("inf"), float("inf"))
            return not low <= float(word.replace(",", ".")) <= high
        return word not in standard

    agree = all(
        is_free(code) or standard.get(words.key(code)) == level
        for level, codes in how.codes.items()
        for code in codes
    )
    codes = dict(how.codes) if agree and not how.otherwise else {}
    for word, level in standard.items() if codes else ():
        codes[level] = (*codes.get(level, ()), word)
    labels = how.labels if isinstance(how.labels, dict) else {}
    return ColumnSettings(
        missing=tuple(filter(is_free, (*file.missing, *how.missing))),
        unobtainable=tuple(filter(is_free, how.unobtainable)),
        codes=codes,
        labels=labels if all(map(is_free, labels)) else {},
    )
