"""Whether a standard header in a new file is in the standard form, where the run's own file had
other units or codes under that same header."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from resus.tables import units, words
from resus.tables.column import Column
from resus.tables.files.sheet import Sheet
from resus.tables.settings import ColumnSettings, FileSettings, Settings
from resus.tables.values import convert, numbers
from resus.tables.values.cells import Cells, Parsed, Reading

# `standard`: the run's way cannot be meant. `unsettled`: it could, and gives other values.
Form = Literal["standard", "alike", "unsettled"]

_SHARE_OF_FAULTS = 0.1
_ROWS_FOR_A_MEDIAN = 10
_ROWS_FOR_EVERY_CODE = 30
# Units of one quantity mostly differ by more than this, and two registries' medians by less.
_FACTOR = 2.5


def is_rescaled(column: Column, how: ColumnSettings) -> bool:
    in_another_unit = numbers.given_unit(column, how) != units.of(column)[0]
    return _shares_header(column, how) and (in_another_unit or how.scale != 1)


def is_redefined(column: Column, how: ColumnSettings, file: FileSettings) -> bool:
    is_coded = any((how.codes, how.labels, how.missing, how.unobtainable, file.missing))
    return is_rescaled(column, how) or (_shares_header(column, how) and is_coded)


def median_to_save(values: pl.Series) -> float | None:
    """Rounded, so that it is no patient's own value."""
    middle = values.median()
    return float(f"{middle:.2g}") if isinstance(middle, float) else None


def form_of(cells: Cells, standard: Reading, runs: Reading) -> Form:
    ours, theirs = (convert.parse(cells, replace(r, each_alone=True)) for r in (standard, runs))
    is_known = ours.values.is_not_null()
    known = cells.counts[is_known.to_numpy()].sum()
    our_faults, their_faults = (cells.counts[list(p.problems)].sum() for p in (ours, theirs))
    if known and our_faults <= _SHARE_OF_FAULTS * known:
        is_beyond_slips = their_faults - our_faults > _SHARE_OF_FAULTS * known
        is_unusual = _is_usual(ours, cells, runs) and not _is_usual(theirs, cells, runs)
        if is_beyond_slips or is_unusual or _lacks_codes(cells, runs, known):
            return "standard"
    return "unsettled" if (is_known & ours.values.ne_missing(theirs.values)).any() else "alike"


def problems(forms: Mapping[str, Form], sheet: Sheet, settings: Settings) -> list[str]:
    """A file is in one form throughout, so a column that shows the standard settles them all."""
    unsettled = [name for name, form in forms.items() if form == "unsettled"]
    if not unsettled or "standard" in forms.values() or _has_been_renamed(sheet, settings):
        return []
    return [
        f"{sheet.name}, column {', '.join(unsettled)}: the file that the run was fitted on had its "
        "own units or codes under this header, and these values make sense both that way and in "
        "the standard way. If this file is like that one, add --config RUN/study.toml. If it is in "
        "the standard units and codes, give --config an empty file."
    ]


def _shares_header(column: Column, how: ColumnSettings) -> bool:
    is_standard = words.header_key(how.source or column.name) == column.name
    return is_standard and not (how.ignore or how.since)


def _is_usual(parsed: Parsed, cells: Cells, runs: Reading) -> bool:
    """Whether the median is like a real cohort's, and like that of the run's own patients."""
    is_known = parsed.values.is_not_null().to_numpy()
    if runs.column.kind != "number" or not is_known.any():
        return True
    values, counts = parsed.values.to_numpy()[is_known], cells.counts[is_known]
    median = np.quantile(values, 0.5, weights=counts, method="inverted_cdf")
    low, high = runs.column.typical or (-np.inf, np.inf)
    if (fitted := runs.how.median) and fitted > 0 and counts.sum() >= _ROWS_FOR_A_MEDIAN:
        low, high = max(low, fitted / _FACTOR), min(high, fitted * _FACTOR)
    return bool(low <= median <= high)


def _lacks_codes(cells: Cells, runs: Reading, rows: int) -> bool:
    would_show = len(runs.how.codes) >= (1 if rows >= _ROWS_FOR_EVERY_CODE else 2)
    found = words.keys(cells.distinct.drop_nulls().unique().to_list()) if would_show else None
    return found is not None and found.isdisjoint(runs.coded)


def _has_been_renamed(sheet: Sheet, settings: Settings) -> bool:
    """Whether standard headers have taken the place of all the registry's own."""
    renamed = {
        name: key
        for name, how in settings.columns.items()
        if how.source and (key := words.header_key(how.source)) != name
    }
    found = sheet.by_key.keys()
    return not found.isdisjoint(renamed) and found.isdisjoint(set(renamed.values()) - set(renamed))
