"""The audit log: a SQLite file in which a record is on the disk before its answer is sent."""

import json
import logging
import os
import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import quote

from resus import access_lists
from resus.errors import InputError
from resus.service.faults import refusal

if TYPE_CHECKING:
    from resus.service.served import Prediction, Row, Served

FORMAT_VERSION = 1
# "rsus", by which SQLite's header tells this file from another program's.
APPLICATION_ID = 0x72737573
_SCHEMA = f"""
BEGIN;
CREATE TABLE answers (
    request_id TEXT PRIMARY KEY, answered_at TEXT NOT NULL, study TEXT NOT NULL,
    model_id TEXT NOT NULL, policy TEXT NOT NULL, interface TEXT NOT NULL, encounter_id TEXT,
    inputs TEXT NOT NULL, predictions TEXT NOT NULL
);
CREATE TABLE feedback (
    received_at TEXT NOT NULL, study TEXT NOT NULL, request_id TEXT NOT NULL,
    patient_id TEXT, outcome TEXT NOT NULL, reason TEXT, comment TEXT
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# SQLite keeps working files beside a log, even to read it.
_REMEDY = "Check that it is the right file, in a folder that you can write to, on a disk with room."


class Answer(NamedTuple):
    request_id: str
    interface: str
    encounter_id: str | None
    rows: Sequence["Row"]
    predictions: list["Prediction"]


class Feedback(NamedTuple):
    request_id: str
    # None for all of the request's patients.
    patient_id: str | None
    outcome: str
    reason: str | None
    comment: str | None


class AuditLog:
    """With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.state: Literal["off", "on", "failing"] = "off" if path is None else "on"
        self._database = None if path is None else _open_to_write(path)
        self._opened = path and (path.resolve(), path.stat())

    @property
    def is_on(self) -> bool:
        return self._database is not None

    def keep(self, served: "Served", answers: Sequence[Answer]) -> None:
        if not self.is_on or not answers:
            return
        outcomes = {column.name for column in served.model.columns if column.role == "outcome"}
        about = (_now(), served.model.study, served.identity, served.policy)
        records = []
        for request_id, interface, encounter_id, rows, predictions in answers:
            inputs = [{k: cell for k, cell in row.items() if k not in outcomes} for row in rows]
            content = json.dumps(inputs), json.dumps(predictions)
            records.append((request_id, *about, interface, encounter_id, *content))
        self._commit("answers", records)

    def feedback(self, study: str, given: Sequence[Feedback]) -> None:
        if self.is_on:
            self._commit("feedback", [(_now(), study, *one) for one in given])

    def patients_of(self, study: str, request_id: str) -> set[str] | None:
        """None if no such answer was kept."""
        query = "SELECT predictions FROM answers WHERE request_id = ? AND study = ?"
        found = self._database and self._database.execute(query, (request_id, study)).fetchone()
        return {one["patient_id"] for one in json.loads(found[0])} if found else None

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _commit(self, table: str, records: Sequence[tuple[str | None, ...]]) -> None:
        assert self._database and self._opened
        path, opened = self._opened
        try:
            # SQLite would go on writing to a file that was deleted, and every record be lost.
            if not os.path.samestat(path.stat(), opened):
                raise OSError("another file has taken its place")
            with self._database:
                places = ", ".join("?" * len(records[0]))
                self._database.executemany(f"INSERT INTO {table} VALUES ({places})", records)
        except (OSError, sqlite3.Error) as error:
            self.state = "failing"
            logging.getLogger("resus").error("Could not write to the audit log: %s.", error)
            why = "It cannot be written, so the request was not answered."
            raise refusal("audit log", why, 503) from None
        self.state = "on"


def open_to_read(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the one that `serve --audit` was given.")
    try:
        # `as_uri` would name the server of a Windows network drive, which SQLite refuses.
        name = quote(bytes(path.resolve()), safe="")
        database = sqlite3.connect(f"file:{name}?mode=ro", uri=True)
        _check_format(database, path)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as an audit log: {error}. {_REMEDY}") from None
    return database


def _open_to_write(path: Path) -> sqlite3.Connection:
    try:
        # SQLite gives its journal the mode of the file.
        path.touch(mode=0o600)
        database = sqlite3.connect(path, timeout=1, check_same_thread=False)
        if not database.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]:
            database.executescript(_SCHEMA)
        _check_format(database, path)
        path.chmod(0o600)
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        # On macOS, a plain fsync leaves a record in the drive's own cache.
        database.execute("PRAGMA fullfsync = ON")
        # A read makes the journal's two files, which on Windows take after their folder.
        _check_format(database, path)
        for ending in ("", "-wal", "-shm"):
            access_lists.restrict(Path(f"{path.resolve()}{ending}"))
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path} cannot be the audit log: {error}. {_REMEDY}") from None
    return database


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    application, version = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID:
        raise InputError(f"{path} is not an audit log of resus. Give another file.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release of resus reads up to "
            f"{FORMAT_VERSION}. Upgrade resus."
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
