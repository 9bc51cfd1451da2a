"""Cells as numbers in a column's declared unit."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats
from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.settings import ColumnSettings
from resus.tables.values import bounds, durations, gcs, remarks
from resus.tables.values.cells import Cells, ParseContext, Parsed

_TYPED = re.compile(
    rf"(?P<sign>{bounds.SIGN})? ?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,'’]| (?=\d{3}))*)(?P<power>e[+-]?\d+)? ?\+? ?"
    r"(?P<unit>.{0,20}?) ?(?:(?:or|and) (?:older|over|more|above|younger|under|less|below))?",
    re.ASCII,
)
_NOT_NUMBERS = [float(code) for code in (*words.NOT_VALUES, *words.UNOBTAINABLE) if code.isdigit()]
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}

Mark = Literal[".", ","]


def parse(cells: Cells, context: ParseContext) -> tuple[Parsed, Floats]:
    """The values, and the numbers as they were written, for telling what unit they are in."""
    mapping, column = context.mapping, context.column
    written = cells.distinct.cast(pl.Float64, strict=False).to_numpy().copy()
    special = context.missing | words.keys(mapping.unobtainable) | {*context.coded, *context.labels}
    own = (*context.missing, *context.coded)
    special |= {code for word in own for code in words.labelled(word)[1]}
    is_irregular = ~np.isfinite(written)
    if (written >= min(_NOT_NUMBERS)).any():
        is_irregular |= np.isin(written, _NOT_NUMBERS)
    if special:
        codes = [float(code.replace(",", ".")) for code in special if words.is_number(code)]
        is_irregular |= np.isin(written, codes)
    points_in_doubt = context.semicolons or (
        not context.each_alone and _could_be_thousands(written, cells.distinct)
    )
    if points_in_doubt or context.file.decimal == ",":
        is_irregular |= cells.distinct.str.contains(r"\.\d{3}$").fill_null(False).to_numpy()
    if cells.distinct.has_nulls():
        is_irregular &= cells.distinct.is_not_null().to_numpy()

    problems: dict[int, str] = {}
    unobtainable = np.zeros(len(written), dtype=np.bool_)
    own_unit, signs, on_oxygen = _parse_irregular(
        cells, context, is_irregular, written, unobtainable, problems
    )
    written = bounds.as_typed(written)
    values = in_declared_unit(written, mapping.scale, given_unit(column, mapping), column)
    for position, value in own_unit.items():
        values[position] = round(value, bounds.DECIMALS)
    for position, sign in signs.items():
        values[position] = bounds.nearest_allowed(values[position], sign, column)
    parsed = checked(values, column, problems, unobtainable)
    if column.name == gcs.COLUMN:
        # An earlier, better score must not stand in for one that cannot be read.
        unobtainable[list(parsed.problems)] = True
    return replace(parsed, on_oxygen=on_oxygen) if on_oxygen else parsed, written


def _could_be_thousands(written: Floats, text: pl.Series) -> bool:
    """Whether a point may group thousands, as in a column of 950 and 1.051, or of 30 and 1.250."""
    if len(written) < 2:
        return False
    known = written[np.isfinite(written)]
    whole = known[known % 1 == 0]
    if len(whole) < len(known) and 100 <= whole.max(initial=0) < 1000:
        return True
    # A program that pads one number's decimals with zeros pads them all.
    is_padded = text.str.contains(r"^[1-9]\d{0,2}\.\d\d0$").any()
    return bool(is_padded and text.str.contains(r"^[1-9]\d{0,2}$").any())


def given_unit(column: Column, mapping: ColumnSettings) -> units.Unit:
    return (units.find(mapping.unit, column) if mapping.unit else None) or units.of(column)[0]


def in_declared_unit(written: Floats, scale: float, unit: units.Unit, column: Column) -> Floats:
    declared = units.of(column)[0]
    if scale == 1 and unit == declared:
        return written.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        return np.round(units.convert(written * scale, unit, declared), bounds.DECIMALS)


def impossible(values: Floats, column: Column) -> dict[str, Bools]:
    """Each way in which a value cannot be true, and the values that are so."""
    ways = {}
    for problem, side, low, high, of_decimals in column.impossible:
        tested = np.modf(values)[0] if of_decimals else values
        is_inside = (low <= tested) & (tested <= high)
        ways[problem] = is_inside if side == "inside" else ~is_inside & ~np.isnan(values)
    return ways


def is_impossible(values: Floats, column: Column) -> Bools:
    return np.asarray(np.logical_or.reduce(list(impossible(values, column).values())))


def checked(
    values: Floats, column: Column, problems: dict[int, str], unobtainable: Bools | None = None
) -> Parsed:
    for problem, is_so in impossible(values, column).items():
        if is_so.any():
            problems = dict.fromkeys(np.flatnonzero(is_so).tolist(), problem) | problems
            values[is_so] = np.nan
    return Parsed(pl.Series(values, nan_to_null=True), problems, unobtainable)


def _parse_irregular(
    cells: Cells,
    context: ParseContext,
    chosen: Bools,
    written: Floats,
    unobtainable: Bools,
    problems: dict[int, str],
) -> tuple[dict[int, float], dict[int, str], dict[int, bool]]:
    """Fill in the cells that are not plain numbers.

    Returns the values of those that name their own unit, the signs of those that are limits, and
    whether a saturation is said to be on oxygen.
    """
    positions = np.flatnonzero(chosen)
    if not len(positions):
        return {}, {}, {}
    column, tried = context.column, words.keys(context.mapping.unobtainable)
    if column.name == gcs.COLUMN and column.may_be_unobtainable:
        tried |= gcs.UNTESTED
    declared, second = units.of(column)[0], units.find("s", column)
    own_unit, typed, on_oxygen = {}, {}, {}
    written[positions] = np.nan
    for position, cell in zip(positions.tolist(), cells.distinct[positions].to_list(), strict=True):
        word = words.key(cell)
        label = words.key(context.labels.get(word, word))
        if len(coded := context.meanings(word) or context.meanings(label)) == 1:
            own_unit[position] = float(coded.pop())
        elif {word, label, *words.labelled(word)[1]} & tried or words.is_unobtainable(label):
            unobtainable[position] = True
        elif context.is_missing(word) or context.is_missing(label) or _means_unknown(word, label):
            continue
        elif second and (seconds := durations.seconds(word)) is not None:
            own_unit[position] = units.convert(seconds, second, declared)
        elif column.name == gcs.COLUMN and (coma := gcs.read(word)):
            written[position], unobtainable[position] = coma
        elif column.whole and (score := _named_score(word)) is not None:
            written[position] = score
        elif match := _TYPED.fullmatch((remarked := remarks.split(word, column.name)).reading):
            typed[position] = match
            if remarked.on_oxygen is not None:
                on_oxygen[position] = remarked.on_oxygen
        else:
            problems[position] = "not a number"

    mark = context.file.decimal or _decimal_mark(typed.values(), cells, context)
    for position, match in typed.items():
        number = _number(match, mark)
        unit = units.find(match["unit"], column) if match["unit"] else None
        if number is None or (match["unit"] and unit is None):
            problems[position] = "not a number"
        elif unit is None:
            written[position] = number
        else:
            number = float(bounds.as_typed(np.array(number)))
            own_unit[position] = units.convert(number, unit, declared)
    signs = {position: match["sign"] for position, match in typed.items() if match["sign"]}
    return own_unit, signs, on_oxygen


def _named_score(word: str) -> float | None:
    """Of "3 - Urgent", "ESI 3" or "Good (CPC 1)". A label with a number of its own is in doubt."""
    label, codes = words.labelled(word)
    is_plain = label == word or not re.search(r"\d", re.sub(r"\d{7}", "", label))
    return float(codes[0]) if codes and len(codes[0]) <= 2 and is_plain else None


def _means_unknown(word: str, label: str) -> bool:
    # A score of 0 may be labelled "None".
    return words.is_unknown(label) and (label == word or label not in ("", *words.NONE))


def _number(match: re.Match[str], mark: Mark) -> float | None:
    digits = re.sub("[ '’]", "", match["digits"])
    grouping = "," if mark == "." else "."
    if _GROUPED[grouping].fullmatch(digits.partition(mark)[0]):
        digits = digits.replace(grouping, "")
    try:
        return float(digits.replace(",", ".") + (match["power"] or ""))
    except ValueError:
        return None


def mark_shown(text: pl.Series) -> Mark | None:
    """The decimal mark, if some cells can be read with only the one, and none with the other."""
    shows = {
        mark: text.str.contains(
            rf"\d\{mark}(?:\d{{1,2}}|\d{{4,}})(?:[^\d.,]|$)|(?:^-?0|\d{{4}})\{mark}\d|\{other}\d{{3}}[.,]\d"
        ).any()
        for mark, other in (".,", ",.")
    }
    return None if shows[","] == shows["."] else "," if shows[","] else "."


def _decimal_mark(typed: Iterable[re.Match[str]], cells: Cells, context: ParseContext) -> Mark:
    """The decimal mark, as shown by the column's other cells, or else by its possible range."""
    marked = [m["digits"] for m in typed if "," in m["digits"] or "." in m["digits"]]
    if not marked or context.each_alone:
        return "."
    doubtful = [digits for digits in marked if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", digits)]
    if shown := mark_shown(cells.distinct):
        return shown
    if not doubtful:
        return "."
    thousands = np.array([float(re.sub("[.,]", "", digits)) for digits in doubtful])
    unit = given_unit(context.column, context.mapping)
    values = in_declared_unit(thousands, context.mapping.scale, unit, context.column)
    if is_impossible(values, context.column).any():
        return "," if any("," in digits for digits in doubtful) else "."
    beside_hundreds = cells.distinct.str.contains(r"^\d{3}$").any()
    if beside_hundreds and not context.semicolons and all("," in d for d in doubtful):
        return "."
    raise context.error(
        f'"{doubtful[0]}" could be {thousands[0]:.0f} or {thousands[0] / 1000:g}.',
        'Set decimal = "." or decimal = "," under [file] in study.toml.',
    )
