"""A policy short enough to sign: rows of conditions, of which the first that fits applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from resus.arrays import Bools, Floats, Ints
from resus.clinical.scene_time import EARLY_MIN
from resus.model import graph
from resus.model.compute import compute
from resus.model.graph import Node
from resus.studies.ohca.nuisance.conditions import Condition, all_hold
from resus.studies.ohca.recommended.policy import CHOICE_MIN, MUST_LEAVE
from resus.studies.ohca.recommended.sample import uniform
from resus.studies.ohca.windows import window

MOST_ROWS = 8
MOST_INPUTS = 5
MOST_CONDITIONS_A_ROW = 3
# The minutes, and whether the crew must then leave. None leaves the time to the crew.
CHOICES: tuple[tuple[int | None, bool], ...] = (
    *zip(CHOICE_MIN.tolist(), MUST_LEAVE.tolist(), strict=True),
    (None, False),
)
# A row must decide for this share of patients, and add this much to survival overall.
_SMALLEST_ROW = 0.01
_WORTH_A_ROW = 0.0003
# A further condition must raise its row's worth by this factor.
_WORTH_A_CONDITION = 1.05
_BEAM = 6
_UNKNOWN = 0.1
# A crew that cannot answer ends at the last row, so it says to leave early only if that is better
# for everyone by this much survival.
_COST_OF_AN_EARLY_DEFAULT = 0.01

# Ascending positions among the statements.
_Parts = tuple[int, ...]
# A row's conditions, and its position among `CHOICES`.
_Row = tuple[_Parts, int]


@dataclass(frozen=True)
class ProtocolRow:
    # Empty in the last row.
    conditions: tuple[Condition, ...]
    leave_at_min: int | None
    # Otherwise that time is only a minimum.
    must_leave: bool


@dataclass(frozen=True)
class Protocol:
    rows: tuple[ProtocolRow, ...]

    @property
    def words(self) -> list[str]:
        """Whom each row is for."""
        named = ["; ".join(part.words for part in row.conditions) for row in self.rows[:-1]]
        return [*named, "Everyone else" if named else "Everyone"]

    @property
    def row(self) -> Node:
        """The position of each patient's row. An unknown input meets no condition."""
        fits = [all_hold(row.conditions) for row in self.rows[:-1]]
        return graph.apply("argmax", graph.join([*fits, 1.0]))

    @property
    def leave_at_min(self) -> Node:
        """Unknown where the time is left to the crew."""
        minutes = [-1 if row.leave_at_min is None else row.leave_at_min for row in self.rows]
        advised = graph.lookup(self.row, minutes)
        return graph.where(advised < 0, np.nan, advised)

    @property
    def must_leave(self) -> Node:
        return graph.lookup(self.row, [row.must_leave for row in self.rows])

    @property
    def window(self) -> Node:
        return window(self.leave_at_min, self.must_leave)

    def kept_to(self, no_ecpr_min: int) -> "Protocol":
        """A row is earlier than that only if it asks for an ECPR district."""

        def kept(row: ProtocolRow) -> ProtocolRow:
            asked = {condition.column: condition.value for condition in row.conditions}
            if row.leave_at_min is None or asked.get("ecpr_district"):
                return row
            return replace(row, leave_at_min=max(row.leave_at_min, no_ecpr_min))

        return Protocol(tuple(map(kept, self.rows)))


@dataclass(frozen=True)
class Answers:
    """What a protocol could ask, and the answers for some patients."""

    statements: Sequence[Condition]
    # (patients, statements)
    holds: Bools
    # Crews often cannot answer, so rows are judged on these, in which some answers are hidden.
    known_to_hold: Bools

    @classmethod
    def of(cls, frame: pl.DataFrame, statements: Sequence[Condition]) -> "Answers":
        holds = compute(graph.join([0.0, *(s.holds for s in statements)]), frame)[:, 1:] > 0
        if not statements:
            return cls(statements, holds, holds)
        columns, column = np.unique([s.column for s in statements], return_inverse=True)
        # The first draw is the one by which patients are sampled.
        is_known = uniform(frame, columns.tolist(), len(columns) + 1)[:, 1:] > _UNKNOWN
        return cls(statements, holds, holds & is_known[:, column])

    def among(self, patients: Bools) -> "Answers":
        return Answers(self.statements, self.holds[patients], self.known_to_hold[patients])


def distil(worth: Floats, answers: Answers) -> Protocol:
    """`worth` has a column for each of `CHOICES`. What counts is its total, and not how often the
    protocol matches the full policy.

    The last row is the best choice for a patient of whom nothing is known. On top goes, again and
    again, the exception that adds the most.
    """
    is_early = np.append(MUST_LEAVE & (CHOICE_MIN <= EARLY_MIN), False)
    default = int((worth.mean(axis=0) - is_early * _COST_OF_AN_EARLY_DEFAULT).argmax())
    rows: list[_Row] = [((), default)]
    statements, search = answers.statements, _ExceptionSearch(worth, default, answers)
    # Age is always asked, since the protocol is for adults.
    inputs = {"age"}
    while statements and len(rows) < MOST_ROWS:
        found = search.best(inputs)
        if found is None:
            break
        rows.insert(0, found)
        search.adopt(found)
        inputs |= {statements[part].column for part in found[0]}
    return Protocol(
        tuple(
            ProtocolRow(tuple(statements[part] for part in parts), *CHOICES[choice])
            for parts, choice in _without_idle_rows(rows, answers.holds)
        )
    )


class _ExceptionSearch:
    """A beam search for the row that adds the most to those adopted so far.

    The beam keeps the groups with the highest total gain, and also those whose patients would gain
    most from their own best choices, since a further condition may help. Patients run along the
    last axis of every array.
    """

    def __init__(self, worth: Floats, default: int, answers: Answers) -> None:
        self._worth = np.array((worth - worth[:, [default]]).T, np.float32, order="C")
        self._current = np.zeros(len(worth), np.float32)
        self._holds = np.ascontiguousarray(answers.known_to_hold.T)
        self._children = answers.known_to_hold.astype(np.float32, order="C")
        self._columns = [statement.column for statement in answers.statements]
        self._totals: dict[_Parts, Floats] = {}
        self._summed = np.vstack([np.ones_like(self._current), self._worth]).T.copy()

    def adopt(self, row: _Row) -> None:
        parts, choice = row
        self._current = np.where(self._members(parts), self._worth[choice], self._current)

    def best(self, inputs: set[str]) -> _Row | None:
        """It reads no more than `MOST_INPUTS` columns, with the `inputs` that are read already."""
        best, best_total = None, _WORTH_A_ROW * len(self._current)
        helps = np.maximum(self._worth - self._current, 0)
        choices = np.flatnonzero(helps.sum(axis=1) > best_total)
        if not len(choices):
            return None
        changing = np.array([self._current, helps.max(axis=0)])
        beam: list[_Parts] = [()]
        for _ in range(MOST_CONDITIONS_A_ROW):
            # These are (parents, statements), and `gains` is (parents, choices, statements).
            members = np.array([self._members(parent) for parent in beam])
            within = (changing[:, None] * members).reshape(2 * len(beam), -1)
            current, upside = np.split(within @ self._children, 2)
            totals = np.array([self._totals_within(parent) for parent in beam])
            sizes, gains = totals[:, 0], totals[:, 1 + choices] - current[:, None]
            is_open = np.array([self._may_join(parent, inputs) for parent in beam])
            is_open &= sizes >= _SMALLEST_ROW * len(self._current)
            by_total = _highest(gains.max(axis=1), is_open, beam)
            if not by_total:
                break
            parts, (parent, child) = next(iter(by_total.items()))
            if (own := gains[parent, :, child]).max() > best_total * _WORTH_A_CONDITION:
                best, best_total = (parts, int(choices[own.argmax()])), float(own.max())
            beam = list(by_total | _highest(upside**2 / np.maximum(sizes, 1), is_open, beam))
        return best

    def _members(self, parts: _Parts) -> Bools:
        return np.asarray(self._holds[list(parts)].all(axis=0))

    def _may_join(self, parent: _Parts, inputs: set[str]) -> Bools:
        asked = {self._columns[part] for part in parent}
        known = inputs | asked
        is_full = len(known) >= MOST_INPUTS
        return np.array([c not in asked and (c in known or not is_full) for c in self._columns])

    def _totals_within(self, parent: _Parts) -> Floats:
        """(1 + choices, statements): the patients who meet both, and then each choice's worth.
        No row changes these, and most parents come up again for the next one."""
        if parent not in self._totals:
            inside = np.flatnonzero(self._members(parent))
            self._totals[parent] = self._summed.take(inside, 0).T @ self._children.take(inside, 0)
        return self._totals[parent]


def _highest(
    scores: Floats, is_open: Bools, parents: Sequence[_Parts]
) -> dict[_Parts, tuple[int, int]]:
    """The best `_BEAM` groups, each with its position in those (parents, statements) arrays."""
    found: dict[_Parts, tuple[int, int]] = {}
    candidates = np.flatnonzero(is_open)
    for position in candidates[np.argsort(-scores.ravel()[candidates], kind="stable")].tolist():
        parent, child = divmod(position, scores.shape[1])
        found.setdefault(tuple(sorted((*parents[parent], child))), (parent, child))
        if len(found) == _BEAM:
            break
    return found


def _without_idle_rows(rows: list[_Row], holds: Bools) -> list[_Row]:
    """Later exceptions can leave an earlier one with almost nobody to decide for."""

    def advice(kept: list[_Row]) -> Ints:
        fits = [holds[:, parts].all(axis=1) for parts, _ in kept]
        return np.select(fits, [choice for _, choice in kept])

    for position in reversed(range(len(rows) - 1)):
        shorter = rows[:position] + rows[position + 1 :]
        if (advice(rows) != advice(shorter)).mean() < _SMALLEST_ROW / 2:
            rows = shorter
    return rows
