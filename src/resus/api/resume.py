"""Replicates that are kept as they finish, so that an interrupted rehearsal can go on."""

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from resus import atomic, parallel
from resus.errors import InputError
from resus.evaluate.estimate import Interval
from resus.evaluate.power import Replicate

# Each save writes every replicate so far.
_MOST_SAVES = 100


class Task(NamedTuple):
    has_effect: bool
    patients: int
    number: int


@dataclass(frozen=True)
class Progress:
    # None where nothing is kept.
    path: Path | None
    # All that the replicates depend on, by the name that a message gives it.
    inputs: Mapping[str, object]
    done: dict[Task, Replicate]

    @classmethod
    def beside(
        cls, out: str | os.PathLike[str] | None, inputs: Mapping[str, object], *, force: bool
    ) -> "Progress":
        """With `force`, progress that cannot be used is dropped, and not refused."""
        if out is None:
            return cls(None, inputs, {})
        path = Path(f"{Path(out).resolve()}.unfinished.json")
        if not path.exists():
            return cls(path, inputs, {})
        if not path.is_file() or not path.read_bytes().startswith(b'{"inputs"'):
            raise InputError(
                f"{path} is where the rehearsal would keep its progress, but resus did not write "
                "it. Move it, or choose another --out."
            )
        try:
            saved = json.loads(path.read_text(encoding="utf-8"))
            changed = [name for name, value in inputs.items() if saved["inputs"][name] != value]
            done = {Task(*task): _replicate(**result) for task, result in saved["done"]}
            problem = changed and f"an unfinished rehearsal that differs in {', '.join(changed)}"
        except (ValueError, KeyError, TypeError):
            problem = "damaged"
        if not problem:
            logging.getLogger("resus").info(f"Resuming after {len(done)} replicates.")
            return cls(path, inputs, done)
        if force:
            return cls(path, inputs, {})
        raise InputError(
            f"{path} is {problem}. To finish that rehearsal, repeat its command. To start afresh, "
            "add --force or choose another --out."
        )

    def run(
        self, work: Callable[[Task], Replicate], tasks: Sequence[Task], label: str
    ) -> list[Replicate]:
        between_saves = max(len(tasks) // _MOST_SAVES, 1)

        def keep(task: Task, replicate: Replicate) -> None:
            self.done[task] = replicate
            if self.path is not None and len(self.done) % between_saves == 0:
                done = [(task, asdict(result)) for task, result in self.done.items()]
                with atomic.new_file(self.path) as draft:
                    draft.write_text(json.dumps({"inputs": self.inputs, "done": done}), "utf-8")

        parallel.each(work, [task for task in tasks if task not in self.done], label, keep)
        return [self.done[task] for task in tasks]

    def discard(self) -> None:
        if self.path is not None:
            self.path.unlink(missing_ok=True)


def _replicate(**fields: Any) -> Replicate:
    intervals = {name: Interval(**kept) for name, kept in fields.items() if isinstance(kept, dict)}
    fields |= intervals
    return Replicate(**fields)
