"""How new patients differ from those that a model was trained on."""

from collections.abc import Sequence

import polars as pl

from resus.evaluate.estimate import rate
from resus.evaluate.small_counts import rounded
from resus.model import text
from resus.model.facts.triage import CaseMixMeasure, TriageFacts
from resus.model.model import Model
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.result import CaseMixShift, MeasureShift
from resus.tables.column import Column

# A standardised difference beyond this is called a shift.
SHIFTED = 0.2


def describe(
    frame: pl.DataFrame, columns: Sequence[Column], min_count: int = 0
) -> dict[str, CaseMixMeasure]:
    """Means, spreads and shares only, so that a model can carry them. The counts behind a share
    are rounded to a multiple of `min_count`, and fewer patients than that have no mean."""
    measures = {}
    for key, (_, values, is_share) in _measures(columns).items():
        known, mean, spread = frame.select(
            known=values.count(), mean=values.mean(), spread=values.std(ddof=0)
        ).row(0)
        if known < max(min_count, 1):
            mean = spread = None
        elif is_share:
            count, total = rounded([round(mean * known), known], min_count).tolist()
            mean = count / total
            spread = (mean * (1 - mean)) ** 0.5
        measures[key] = CaseMixMeasure(mean=mean, spread=spread, is_share=is_share)
    return measures


def shift(model: Model, frame: pl.DataFrame) -> CaseMixShift:
    """A standardised difference is (mean here - mean in training) / sqrt(mean of the variances)."""
    facts = TriageFacts.of(model.facts)
    columns = [column for column in model.columns if column.name in facts.case_mix_columns]
    described, measures = describe(frame, columns), {}
    for key, (label, values, _) in _measures(columns).items():
        before, here = facts.case_mix[key], described[key]
        if before.mean is None or before.mean == here.mean == 0:
            continue
        difference, has_shifted = None, False
        if here.mean is not None and here.spread is not None and before.spread is not None:
            gap, spread = here.mean - before.mean, ((before.spread**2 + here.spread**2) / 2) ** 0.5
            difference, has_shifted = gap / spread if spread else None, abs(gap) > SHIFTED * spread
        measures[key] = MeasureShift(label, values, before, here, difference, has_shifted)
    familiar = None
    if facts.common_complaints and frame["complaint"].count():
        texts, position = text.distinct(frame["complaint"])
        familiar = float(texts.is_in(facts.common_complaints).to_numpy()[position].mean())
    return CaseMixShift(rate(frame[OUTCOME].to_numpy()), measures, familiar)


def _measures(columns: Sequence[Column]) -> dict[str, tuple[str, pl.Expr, bool]]:
    """By its name in the saved model: each one's label, its values, and whether it is a share."""
    found = {}
    for column in columns:
        values, shares = pl.col(column.name), {}
        if column.kind == "number":
            key = f"{column.label}, {column.unit}" if column.unit else column.label
            found[key] = (column.heading, values, False)
        elif column.kind == "yes_no":
            shares[column.label] = values
        shares |= {f"{column.label}: {level}": values == level for level in column.levels}
        shares[f"{column.label} unknown"] = values.is_null()
        found |= {label: (label, rule.cast(pl.Float64), True) for label, rule in shares.items()}
    return found
