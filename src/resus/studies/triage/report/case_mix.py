"""How new patients differ from those that a model was trained on."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from resus.model import text
from resus.report.blocks import Grid
from resus.report.cells import BLANK, Cell, decimal, percent
from resus.report.who import Who, who
from resus.studies.triage.inputs import whole_texts
from resus.tables.column import Column

# A standardised difference beyond this is called a shift.
SHIFTED = 0.2


def describe(frame: pl.DataFrame, columns: Sequence[Column]) -> dict[str, Any]:
    """Means, spreads and shares only, so that a model can carry them."""
    measures = {}
    for key, (_, values, is_share) in _measures(columns).items():
        mean, spread = frame.select(mean=values.mean(), spread=values.std(ddof=0)).row(0)
        measures[key] = {"mean": mean, "spread": spread, "is_share": is_share}
    return measures


def common_complaints(frame: pl.DataFrame) -> list[str]:
    return [phrase for (phrase,) in whole_texts(frame, "complaint") if phrase != text.EMPTY]


def familiar_share(frame: pl.DataFrame, common: Sequence[str]) -> float:
    texts, position = text.distinct(frame["complaint"])
    return float(texts.is_in(list(common)).to_numpy()[position].mean())


def shift(
    then: Mapping[str, Any], frame: pl.DataFrame, columns: Sequence[Column]
) -> tuple[Grid, dict[str, Cell]]:
    """The table, and the standardised difference of each measure that has shifted."""
    rows: list[list[Cell | str]] = []
    now, shifted = describe(frame, columns), {}
    for key, (label, values, is_share) in _measures(columns).items():
        before, after = then[key], now[key]
        if before["mean"] is None or before["mean"] == after["mean"] == 0:
            continue
        if after["mean"] is None:
            rows.append([label, _shown(before), "not recorded", ""])
            continue
        spread = ((before["spread"] ** 2 + after["spread"] ** 2) / 2) ** 0.5
        gap = after["mean"] - before["mean"]
        series = frame.select(values).to_series()
        behind: list[Who | int] = [series.count()]
        if is_share:
            behind = [who(frame, series == 1), who(frame, series == 0)]
        difference = (decimal(gap / spread, 2, signed=True) if spread else BLANK).revealing(*behind)
        if abs(gap) > SHIFTED * spread:
            shifted[key] = difference
        rows.append([label, _shown(before), _shown(after).revealing(*behind), difference])
    headers = ["", "Training patients", "These patients", "Std. difference"]
    note = f"Means or shares. A standardised difference beyond ±{SHIFTED} is taken as a shift."
    return Grid("case_mix", "The shift in case mix", headers, rows, note), shifted


def _shown(measure: Mapping[str, Any]) -> Cell:
    return percent(measure["mean"]) if measure["is_share"] else decimal(measure["mean"], 1)


def _measures(columns: Sequence[Column]) -> dict[str, tuple[str, pl.Expr, bool]]:
    """By its name in the saved model: each one's label, its values, and whether it is a share."""
    found = {}
    for column in columns:
        values, shares = pl.col(column.name), {}
        if column.kind == "number":
            key = f"{column.label}{', ' * bool(column.unit)}{column.unit}"
            found[key] = (column.heading, values, False)
        elif column.kind == "yes_no":
            shares[column.label] = values
        shares |= {f"{column.label}: {level}": values == level for level in column.levels}
        shares[f"{column.label} unknown"] = values.is_null()
        found |= {label: (label, rule.cast(pl.Float64), True) for label, rule in shares.items()}
    return found
