"""How new patients differ from those that a model was trained on."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from resus.model import text
from resus.report.blocks import Grid
from resus.report.cells import Cell, count, decimal, percent
from resus.studies.triage.inputs import whole_texts
from resus.tables.column import Column

# A standardised difference beyond this is called a shift.
SHIFTED = 0.2


def describe(frame: pl.DataFrame, columns: Sequence[Column]) -> dict[str, Any]:
    """Means, spreads and shares only, so that a model can carry them."""
    measures = {}
    for label, (values, is_share) in _measures(columns).items():
        mean, spread = frame.select(mean=values.mean(), spread=values.std(ddof=0)).row(0)
        measures[label] = {"mean": mean, "spread": spread, "is_share": is_share}
    return measures


def common_complaints(frame: pl.DataFrame) -> list[str]:
    return [phrase for (phrase,) in whole_texts(frame, "complaint") if phrase != text.EMPTY]


def familiar_share(frame: pl.DataFrame, common: Sequence[str]) -> float:
    texts, position = text.distinct(frame["complaint"])
    return float(texts.is_in(list(common)).to_numpy()[position].mean())


def shift(
    then: Mapping[str, Any], now: Mapping[str, Any], patients: int
) -> tuple[Grid, dict[str, float | None]]:
    """The table, and the standardised difference of each measure that has shifted."""
    rows: list[list[Cell | str]] = []
    shifted = {}
    for label, before in then.items():
        after = now[label]
        if before["mean"] is None or before["mean"] == after["mean"] == 0:
            continue
        if after["mean"] is None:
            rows.append([label, _shown(before), "not recorded", ""])
            continue
        spread = ((before["spread"] ** 2 + after["spread"] ** 2) / 2) ** 0.5
        gap = after["mean"] - before["mean"]
        difference = gap / spread if spread else None
        if abs(gap) > SHIFTED * spread:
            shifted[label] = difference
        behind = (
            count(round(after["mean"] * patients), patients)
            if after["is_share"]
            else count(patients)
        )
        shown = (_shown(after), decimal(difference, 2, signed=True) if spread else Cell("", None))
        rows.append([label, _shown(before), *(cell.hidden_with(behind) for cell in shown)])
    headers = ["", "Training patients", "These patients", "Std. difference"]
    note = f"Means or shares. A standardised difference beyond ±{SHIFTED} is taken as a shift."
    return Grid("case_mix", "The shift in case mix", headers, rows, note), shifted


def _shown(measure: Mapping[str, Any]) -> Cell:
    return percent(measure["mean"]) if measure["is_share"] else decimal(measure["mean"], 1)


def _measures(columns: Sequence[Column]) -> dict[str, tuple[pl.Expr, bool]]:
    found = {}
    for column in columns:
        values = pl.col(column.name)
        if column.kind == "number":
            found[f"{column.label}{', ' * bool(column.unit)}{column.unit}"] = (values, False)
        elif column.kind == "yes_no":
            found[column.label] = (values.cast(pl.Float64), True)
        for level in column.levels:
            found[f"{column.label}: {level}"] = ((values == level).cast(pl.Float64), True)
        found[f"{column.label} unknown"] = (values.is_null().cast(pl.Float64), True)
    return found
