"""Running a graph on a table."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from resus.arrays import Array, Bools, Ints
from resus.model.graph import Node
from resus.model.operations import OVER_TIME, READERS, ROW_BY_ROW

# Rows at a time: enough to spread Python's overhead, and few enough to stay in cache.
CHUNK_ROWS = 8192
# Fewer where a layer is so wide that its values would pass this many cells.
CHUNK_CELLS = 2**17
# Plans share each operation that is a class, since it is slow to set up and keeps its answers.
_set_up: WeakValueDictionary[Hashable, Callable[..., Array]] = WeakValueDictionary()


class _Step(NamedTuple):
    op: str
    call: Callable[..., Array]
    # Positions among a plan's values: those it reads, its own, and those that it is last to read.
    inputs: tuple[int, ...]
    output: int
    finished: list[int]


class _Plan(NamedTuple):
    steps: list[_Step]
    # The constants, and None for each value still to be computed.
    values: list[Array | None]
    wanted: list[int]
    columns: frozenset[str]
    looks_back: bool
    widest: int
    # The position of each value that the caller supplies.
    given: dict[Node, int]


def compute(node: Node, frame: pl.DataFrame, dtype: DTypeLike | None = None) -> Array:
    """The node's matrix, with a row for each of the frame's."""
    return compute_all([node], frame, dtype)[0]


def compute_all(
    nodes: Sequence[Node],
    frame: pl.DataFrame,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
) -> list[Array]:
    """Each node's matrix. Where a node looks back in time, a patient's rows must be in order."""
    plan = _plan(tuple(nodes))
    if plan.looks_back:
        patient = frame["patient_id"]
        starts = patient.ne_missing(patient.shift(1)).to_numpy()
    else:
        starts = np.ones(frame.height, dtype=np.bool_)
    results: list[Array] = []
    for rows in _chunks(starts, min(CHUNK_ROWS, CHUNK_CELLS // plan.widest + 1)):
        values = _run(plan, frame[rows], starts[rows])
        results = results or [
            np.empty((frame.height, v.shape[1]), dtype or v.dtype, order) for v in values
        ]
        for result, value in zip(results, values, strict=True):
            result[rows] = value
    return results


class Precomputed:
    """A table with some nodes worked out, for running many graphs that share them.

    It is for training: the graphs run row by row, in single precision.
    """

    def __init__(self, frame: pl.DataFrame, shared: Sequence[Node]) -> None:
        self.frame = frame
        self._shared = dict(zip(shared, compute_all(shared, frame, np.float32), strict=True))
        self._read: dict[Hashable, Array] = {}

    def __contains__(self, node: object) -> bool:
        return isinstance(node, Node) and (node in self._shared or node.op in READERS)

    def compute(self, nodes: Sequence[Node], rows: Ints) -> list[Array]:
        """Each node's matrix at those rows, of which there is at least one."""
        plan = _planned(tuple(nodes), self, np.float32)
        given = {position: self._value(node) for node, position in plan.given.items()}
        parts = []
        for chunk in np.array_split(rows, len(rows) * plan.widest // CHUNK_CELLS + 1):
            values = plan.values.copy()
            for position, whole in given.items():
                values[position] = whole.take(chunk, axis=0)
            found = _run(plan._replace(values=values), self.frame, np.ones(len(chunk), np.bool_))
            parts.append([np.broadcast_to(v, (len(chunk), v.shape[1])) for v in found])
        return [np.concatenate(same) for same in zip(*parts, strict=True)]

    def _value(self, node: Node) -> Array:
        if node in self._shared:
            return self._shared[node]
        if (key := (node.op, _settings_key(node))) not in self._read:
            self._read[key] = READERS[node.op](self.frame, **node.settings).astype(np.float32)
        return self._read[key]


def in_order(nodes: Iterable[Node], given: Container[Node] = ()) -> list[Node]:
    """The nodes and all that they need, each once and after its inputs, unless it is `given`."""
    ordered: dict[Node, None] = {}
    pending = [(node, False) for node in reversed(list(nodes))]
    while pending:
        node, inputs_done = pending.pop()
        if inputs_done or node in given:
            ordered[node] = None
        elif node not in ordered:
            pending.append((node, True))
            pending.extend((needed, False) for needed in reversed(node.inputs))
    return list(ordered)


def columns_read(nodes: Iterable[Node]) -> set[str]:
    return set(_plan(tuple(nodes)).columns)


@lru_cache(maxsize=16)
def _plan(nodes: tuple[Node, ...]) -> _Plan:
    """Kept, since a service runs one graph on a few rows at a time."""
    return _planned(nodes)


def _planned(
    nodes: tuple[Node, ...], given: Container[Node] = (), dtype: DTypeLike | None = None
) -> _Plan:
    """Nodes alike share a step, and those that are `given` have none."""
    steps: list[_Step] = []
    values: list[Array | None] = []
    alike: dict[Hashable, int] = {}
    position: dict[Node, int] = {}
    for node in in_order(nodes, given):
        if node in given:
            key: Hashable = (node.op, _settings_key(node)) if node.op in READERS else node
            position[node] = alike.setdefault(key, len(values))
            values += [None] * (position[node] == len(values))
            continue
        inputs = tuple(position[needed] for needed in node.inputs)
        key = (node.op, _settings_key(node))
        position[node] = alike.setdefault((key, inputs), len(values))
        if position[node] < len(values):
            continue
        operation = READERS.get(node.op) or OVER_TIME.get(node.op) or ROW_BY_ROW[node.op]
        call: Callable[..., Array] = partial(operation, **node.settings)
        if isinstance(operation, type):
            call = _set_up.get(key) or _set_up.setdefault(key, operation(**node.settings))
        if dtype is not None:
            call = _in_precision(
                _affine if node.op == "affine" else operation, node.settings, dtype
            )
        if node.op != "constant":
            steps.append(_Step(node.op, call, inputs, len(values), []))
        values.append(call() if node.op == "constant" else None)
    wanted = [position[node] for node in nodes]
    last_reader = {needed: step for step in steps for needed in step.inputs}
    for needed in last_reader.keys() - set(wanted):
        last_reader[needed].finished.append(needed)
    columns = frozenset(node.settings["column"] for node in position if node.op in READERS)
    looks_back = any(step.op in OVER_TIME for step in steps)
    widths = [len(node.settings["bias"]) for node in position if node.op == "affine"]
    supplied = {node: place for node, place in position.items() if node in given}
    return _Plan(steps, values, wanted, columns, looks_back, max(widths, default=1), supplied)


def _affine(values: Array, weights: Array, bias: Array) -> Array:
    """It keeps each column in one piece, on which the other operations are quicker."""
    result: Array = (weights.T @ values.T).T
    result += bias
    return result


def _in_precision(
    operation: Callable[..., Array], settings: Mapping[str, Any], dtype: DTypeLike
) -> Callable[..., Array]:
    cast = {k: v.astype(dtype) if isinstance(v, np.ndarray) else v for k, v in settings.items()}
    return lambda *inputs: operation(*inputs, **cast).astype(dtype, copy=False)


def _settings_key(node: Node) -> Hashable:
    return tuple(
        (name, value.shape, value.tobytes())
        if isinstance(value, np.ndarray)
        else (name, repr(value))
        for name, value in node.settings.items()
    )


def _run(plan: _Plan, frame: pl.DataFrame, starts: Bools) -> list[Array]:
    values: list[Any] = plan.values.copy()
    with np.errstate(all="ignore"):
        for op, call, reads, output, finished in plan.steps:
            inputs = map(values.__getitem__, reads)
            if op in READERS:
                values[output] = call(frame)
            elif op in OVER_TIME:
                full = [np.broadcast_to(v, (frame.height, v.shape[1])) for v in inputs]
                values[output] = call(starts, *full)
            else:
                values[output] = call(*inputs)
            for needed in finished:
                values[needed] = None
    return [values[wanted] for wanted in plan.wanted]


def _chunks(starts: Bools, size: int) -> Iterator[slice]:
    """Runs of rows that divide no patient."""
    cuts = np.append(np.flatnonzero(starts), len(starts))
    first = 0
    while True:
        last = int(cuts[min(int(np.searchsorted(cuts, first + size)), len(cuts) - 1)])
        yield slice(first, last)
        first = last
        if first == len(starts):
            return
