"""A column from several: yes if any of them is, or the first of them that is filled."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.settings import ColumnSettings
from resus.tables.values import categories, cells
from resus.tables.values.cells import ParseContext
from resus.tables.values.convert import Converted

_SHORT_ANSWERS = {word for others in words.YES_NO.values() for word in others}


def are_read_apart(mapping: ColumnSettings) -> bool:
    """Whether each header is read to values of its own, and not gathered into one of cells."""
    return bool(mapping.any_of) or not all(isinstance(part, str) for part in mapping.first_of)


def first_filled(parts: Sequence[tuple[pl.Series, ParseContext]]) -> tuple[pl.Series, ParseContext]:
    """Each row's first cell that does not mean unknown, and the context in which to read it."""
    (first, context), *others = parts
    if not others:
        return first, context
    if len({units.in_brackets(own.header, own.column) for _, own in parts} - {None}) > 1:
        raise context.error(
            "the headers in first_of name different units.",
            'Give each its own {here}, as { source = "...", unit = "..." }.',
        )
    filled = pl.select(pl.coalesce([_known_cells(raw, own) for raw, own in parts])).to_series()
    is_number = context.column.kind == "number"
    labels = {code: word for _, own in parts[::-1] for code, word in own.file_labels.items()}
    place = context.place + "".join(f" or {words.shown(own.header)}" for _, own in others)
    return filled, replace(context, place=place, file_labels=labels if is_number else {})


def _known_cells(raw: pl.Series, context: ParseContext) -> pl.Series:
    found, known = cells.of(raw, context.place), []
    meaningful = {*context.coded, *categories.standard_words(context.column)}
    for cell in found.distinct.to_list():
        word = words.key(cell or "")
        label = word if word in context.coded else words.key(context.labels.get(word, word))
        is_unknown = context.is_missing(word) or context.is_missing(label)
        is_unknown |= words.is_unknown(label) and label not in meaningful
        if label != word and context.column.kind != "number":
            cell = context.labels[word]  # Each header has its own value labels.
        known.append(None if is_unknown else cell)
    return found.by_row(pl.Series(known, dtype=pl.String))


def with_plain_answers(raw: pl.Series, context: ParseContext) -> ParseContext:
    """The context of a header of `any_of`, whose shared codes may be meant for the others."""
    mapping = context.mapping
    if not mapping.codes:
        return context
    if all(len(code) > 1 and not words.is_number(code) for code in context.coded):
        taken = {*context.coded, *context.missing}
        codes = {
            answer: (*mapping.codes.get(answer, ()), *(w for w in others if w not in taken))
            for answer, others in words.YES_NO.items()
        }
        return replace(context, mapping=mapping.model_copy(update={"codes": codes}))
    held = words.keys(cells.of(raw, context.place).distinct.drop_nulls().unique().to_list())
    held = frozenset(word for word in held if not words.is_unknown(word))
    is_plain = len(held) > 1 and held <= _SHORT_ANSWERS and held.isdisjoint(context.coded)
    if is_plain and not context.scoring:
        raise context.error(
            "it holds a plain yes and no, and the codes that any_of shares have neither.",
            'Give the codes to the header that has them {here}, as { source = "...", codes = '
            "{ yes = [...] } }.",
        )
    return context


def any_yes(parts: Sequence[Converted], column: Column) -> Converted:
    """No only where all are no, since an unknown one may have been yes."""
    answer = pl.select(pl.any_horizontal([part.series[column.name] for part in parts]))
    faults = tuple(fault for part in parts for fault in part.faults)
    return Converted({column.name: answer.to_series()}, faults)


def is_open(found: Converted, rows: pl.Series, column: Column) -> pl.Series:
    """Whether a later header may fill the row. It may not hide an impossible value."""
    is_unknown = found.series[column.name].is_null()
    if column.may_be_unobtainable:
        is_unknown &= ~found.series[column.unobtainable_flag]
    for faults in found.faults:
        is_unknown &= ~rows.is_in(faults["row"].implode())
    return is_unknown


def filled_in(earlier: Converted, later: Converted, gaps: pl.Series) -> Converted:
    series = {name: later.series[name].zip_with(gaps, own) for name, own in earlier.series.items()}
    faults = (*earlier.faults, *later.faults)
    if earlier.on_oxygen is None or later.on_oxygen is None:
        said = later.on_oxygen if earlier.on_oxygen is None else earlier.on_oxygen
        return Converted(series, faults, said)
    return Converted(series, faults, earlier.on_oxygen.fill_null(later.on_oxygen))
