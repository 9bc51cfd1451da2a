"""The patients of a JSON request, as rows. What their values mean is left to the reader."""

import math
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from resus.service.faults import MOST_FAULTS, Fault, RequestError, refusal
from resus.service.served import Row, Served
from resus.tables import words
from resus.tables.column import Column
from resus.tables.mapping import headers
from resus.tables.settings import Settings

MAX_ROWS = 10_000
MAX_CHARACTERS = 2000
MAX_UNKNOWN_KEYS = 200
# Words of a label that do not point to one measurement.
_VAGUE = {"time", "since", "rate", "level", "score", "scale", "total", "patient", "visit", "status"}


class PatientReader:
    def __init__(self, served: Served) -> None:
        model = served.model
        flags = [column.unobtainable_flag for column in model.columns if column.may_be_unobtainable]
        self._declared = {column.name: column for column in model.columns}
        self._declared |= {flag: Column(flag, flag, "yes_no") for flag in flags}
        self._needs_ids = model.time_column is not None
        settings = Settings(**model.settings)
        self._other_names = {
            column.name: {
                *headers.header_keys(column, settings),
                *column.synonyms,
                words.header_key(column.label),
            }
            for column in served.inputs
        }
        self._read = {column.name for column in model.to_read(served.policy)}
        self._may_mean = lru_cache(maxsize=1024)(self._inputs_like)

    def read(self, patients: Any) -> tuple[list[Row], list[str]]:
        """The rows, and the keys that were ignored."""
        if not isinstance(patients, list):
            raise refusal("patients", 'Send {"patients": [{"age": 54, ...}]}.')
        if len(patients) > MAX_ROWS:
            raise refusal("patients", f"Send at most {MAX_ROWS:,} rows at a time.", 413)
        rows: list[Row] = []
        faults: list[Fault] = []
        # For each key that is not a column, the columns that some patient has beside it.
        ignored: dict[str, set[str]] = {}
        first_seen: dict[str, int] = {}
        for position, patient in enumerate(patients):
            if not isinstance(patient, dict):
                faults.append(Fault(f"patients[{position}]", "Give an object of columns."))
                continue
            row, unknown, wrong = self._cells(patient)
            for key in unknown:
                first_seen.setdefault(key, position)
                ignored.setdefault(key, set()).update(row)
            if len(ignored) > MAX_UNKNOWN_KEYS:
                raise refusal("patients", f"Over {MAX_UNKNOWN_KEYS} keys are not columns.")
            if self._needs_ids and len(patients) > 1 and "patient_id" not in row:
                wrong.setdefault("patient_id", "Name the patient, so that rows form a history.")
            faults += [Fault(f"patients[{position}].{key}", why) for key, why in wrong.items()]
            if len(faults) >= MOST_FAULTS:
                break
            rows.append(row)
        if faults := faults + self._misspelt(first_seen, ignored):
            raise RequestError(*faults)
        return rows, sorted(ignored)

    def _cells(self, patient: dict[str, Any]) -> tuple[Row, list[str], dict[str, str]]:
        row, unknown, wrong = {}, [], {}
        for key, value in patient.items():
            if value in (None, "") or (isinstance(value, float) and math.isnan(value)):
                continue
            column = self._declared.get(key)
            if isinstance(value, dict | list):
                wrong[words.shown(key)] = "Give one value a column, not a list or an object."
            elif column is None:
                unknown.append(words.shown(key))
            elif problem := _wrong_type(value, column, is_read=key in self._read):
                wrong[key] = problem
            elif cell := _cell(value):
                row[key] = cell
        if words.is_unknown(row.get("patient_id", "").casefold()):
            row.pop("patient_id", None)
        return row, unknown, wrong

    def _misspelt(self, first_seen: dict[str, int], beside: dict[str, set[str]]) -> list[Fault]:
        """The keys that may be meant for an input, unless some patient has both."""
        lacking = {key: [n for n in self._may_mean(key) if n not in beside[key]] for key in beside}
        return [
            Fault(
                f"patients[{first_seen[key]}].{key}",
                f"There is no such column. If it is {' or '.join(names)}, send it by that name "
                "and in that column's unit. Otherwise leave it out.",
            )
            for key, names in lacking.items()
            if names
        ]

    def _inputs_like(self, key: str) -> list[str]:
        plain = words.header_key(key)
        exact = [name for name, others in self._other_names.items() if plain in others]
        telling = {word for word in plain.split("_") if len(word) > 3} - _VAGUE
        return exact or [
            name
            for name, others in self._other_names.items()
            if get_close_matches(plain, others, n=1, cutoff=0.72)
            or others.intersection(plain.split("_")) - _VAGUE
            or any(telling.intersection(other.split("_")) for other in others)
        ]


def _wrong_type(value: str | float, column: Column, *, is_read: bool) -> str | None:
    if isinstance(value, bool) and is_read and column.kind in ("number", "text"):
        return f"Give {'a number' if column.kind == 'number' else 'text'}, not true or false."
    if not isinstance(value, float) and len(str(value)) > MAX_CHARACTERS:
        return f"Give at most {MAX_CHARACTERS:,} characters."
    return None


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value.strip()
    return str(value).lower().removesuffix(".0")
