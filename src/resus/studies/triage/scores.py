"""A user's own scores, as comparators. Nothing about them is chosen from the outcome."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from resus import notices
from resus.arrays import Floats
from resus.errors import InputError
from resus.studies.triage.performance import Comparator, OwnScore
from resus.tables.column import Column
from resus.tables.mapping.scores import PERCENT, is_score
from resus.tables.settings import SCORE_PREFIX, ScoreSettings
from resus.tables.table import Table

# So that 7 / 100 is the same number as 0.07.
_DECIMALS = 12


def own_scores(table: Table, frame: pl.DataFrame, taken: Collection[str]) -> list[OwnScore]:
    """Those that some row of `frame` has. `taken` are the names of the other comparators."""
    found: list[OwnScore] = []
    for column in filter(is_score, table.columns):
        name = column.name.removeprefix(SCORE_PREFIX)
        if frame[column.name].count():
            label = column.label
            while label in (*taken, *(score.label for score in found)):
                label += " (yours)"
            found.append(_read(name, replace(column, label=label), table, frame))
        elif not table.settings.scores[name].ignore:
            notices.give(f"The score {column.label} is left out, since no patient tested has it.")
    return found


def _read(name: str, column: Column, table: Table, frame: pl.DataFrame) -> OwnScore:
    given = table.settings.scores[name]
    levels = ("no", "yes") if column.kind == "yes_no" else given.levels
    everyone, values = (_numbers(rows[column.name]) for rows in (table.frame, frame))
    is_risk = not levels and _is_risk(np.unique(everyone[~np.isnan(everyone)]), column, given)
    whole = 100 if column.unit == PERCENT else 1

    def oriented(written: Floats) -> Floats:
        if is_risk:
            risk = written / whole
            return np.round(1 - risk if given.worse == "lower" else risk, _DECIMALS)
        return -written if given.worse == "lower" else written

    alert_at = levels.index(given.alert_at) if isinstance(given.alert_at, str) else given.alert_at
    if len(levels) == 2 and alert_at is None and given.worse == "higher":
        alert_at = 1
    if column.kind == "yes_no" and (given.worse == "lower" or alert_at != 1):
        raise InputError(
            f"study.toml, [{column.name}]: it holds yes and no, and alerts at yes. If no is the "
            'worse, write levels = ["yes", "no"] in place of worse and alert_at.'
        )
    if is_risk and alert_at is not None and not 0 <= alert_at <= whole:
        raise InputError(
            f"study.toml, [{column.name}]: its risks run from 0 to {whole}. Write alert_at so too."
        )
    score = oriented(values)
    cut = None if alert_at is None else float(oriented(np.array(alert_at, float)))
    comparator = Comparator(score, score >= (np.inf if cut is None else cut), "", is_risk)
    read = OwnScore(name, column.label, comparator, given.worse == "lower", levels, cut)
    rule = "" if cut is None else read.from_value(cut)
    return replace(read, comparator=replace(comparator, rule=rule))


def _numbers(values: pl.Series) -> Floats:
    return values.to_physical().cast(pl.Float64).to_numpy()


def _is_risk(distinct: Floats, column: Column, given: ScoreSettings) -> bool:
    is_percent = column.unit == PERCENT
    fits = distinct[0] >= 0 and 0 < distinct[-1] <= (100 if is_percent else 1)
    if given.kind == "risk" and not fits:
        remedy = (
            "Give any code for unknown as missing" if is_percent else 'For percent, set unit = "%"'
        )
        raise InputError(
            f"study.toml, [{column.name}]: it is a risk, but its values run from {distinct[0]:g} "
            f"to {distinct[-1]:g}. {remedy} there."
        )
    looks_so = given.worse == "higher" and (is_percent or (distinct % 1 > 0).any())
    return given.kind == "risk" or bool(given.kind is None and fits and looks_so)
