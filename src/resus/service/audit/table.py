"""One study's part of the audit log, as a table in the study's own columns."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

import polars as pl

from resus.tables import words
from resus.tables.column import Column

# A patient who is scored again after this long is on another visit.
VISIT_HOURS = 24
_ABOUT = ("request_id", "answered_at", "model_id", "policy", "interface", "encounter_id")
_FEEDBACK = ("feedback", "feedback_reason", "feedback_comment")
_RECORDS_AT_A_TIME = 1000


def every_row(
    database: sqlite3.Connection, study: str, columns: tuple[Column, ...], request_id: str | None
) -> pl.DataFrame:
    """Each row that was scored: its inputs, then `answer_` columns, then the latest feedback."""
    parts = [
        pl.DataFrame(rows, infer_schema_length=None)
        for rows in _rows(database, study, request_id)
        if rows
    ]
    if not parts:
        return pl.DataFrame()
    frame = pl.concat(parts, how="diagonal_relaxed")
    needed = [c.name for c in columns if c.required and c.role in ("design", "predictor")]
    frame = frame.with_columns(pl.lit(None).alias(n) for n in needed if n not in frame.columns)
    first = [column.name for column in columns if column.name in frame.columns]
    last = [*(name for name in frame.columns if name.startswith("answer_")), *_ABOUT, *_FEEDBACK]
    frame = frame.with_columns(pl.col(pl.Null).cast(pl.String))
    return frame.select(*first, pl.exclude(*first, *last), *last)


def one_per_decision(frame: pl.DataFrame) -> pl.DataFrame:
    """A visit's first scored answer, or a window's last. Otherwise a patient whose chart was
    opened ten times would count ten times. Feedback on any of the answers stays."""
    patient = ["patient_id", "encounter_id"]
    if "hour" in frame.columns:
        hour = pl.col("hour")
        same = pl.coalesce(hour.cast(pl.Float64, strict=False).cast(pl.String), hour)
        frame = frame.filter(hour.is_not_null())
    else:
        patient += [name for name in ("date", "year") if name in frame.columns]
        gap = pl.col("answered_at").str.to_datetime(time_zone="UTC").diff()
        is_new = (gap > pl.duration(hours=VISIT_HOURS)) & pl.col("encounter_id").is_null()
        same = is_new.fill_null(False).cum_sum().over(patient)
    key = [*patient, "_same"]
    has_feedback = pl.col("feedback").is_not_null()
    return (
        frame.with_row_index("_order")
        .with_columns(_same=same)
        .with_columns(pl.col(_FEEDBACK).filter(has_feedback).last().over(key))
        .sort(
            pl.col("answer_status") == "not_scored",
            "_order",
            descending=[False, "hour" in frame.columns],
        )
        .unique(key, keep="first")
        .sort("_order")
        .drop("_order", "_same")
    )


def _rows(
    database: sqlite3.Connection, study: str, only: str | None
) -> Iterator[list[dict[str, Any]]]:
    feedback = {
        (request_id, patient_id): given
        for request_id, patient_id, *given in database.execute(
            "SELECT request_id, patient_id, outcome, reason, comment FROM feedback "
            "WHERE study = ? ORDER BY rowid",
            (study,),
        )
    }
    answers = database.execute(
        f"SELECT inputs, predictions, {', '.join(_ABOUT)} FROM answers WHERE study = ? "
        "AND request_id = coalesce(?, request_id) ORDER BY rowid",
        (study, only),
    )
    while records := answers.fetchmany(_RECORDS_AT_A_TIME):
        yield [row for record in records for row in _rows_of(feedback, *record)]


def _rows_of(
    feedback: dict[tuple[str, str | None], list[Any]], inputs: str, predictions: str, *about: str
) -> Iterator[dict[str, Any]]:
    request_id = about[0]
    for row, prediction in zip(json.loads(inputs), json.loads(predictions), strict=True):
        name = prediction.pop("patient_id")
        given = feedback.get((request_id, name)) or feedback.get((request_id, None))
        # A row's number, or "unknown", would be joined to the outcome of some other patient.
        is_named = not words.is_unknown(row.get("patient_id", "").casefold())
        yield {
            **row,
            "patient_id": name if is_named else f"{request_id}/{name}",
            **{f"answer_{key}": value for key, value in prediction.items() if key != "hour"},
            **dict(zip(_ABOUT, about, strict=True)),
            **dict(zip(_FEEDBACK, given or [None] * len(_FEEDBACK), strict=True)),
        }
