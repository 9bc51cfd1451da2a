"""What every analysis returns, and `load` reads back."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

import polars as pl

from resus.api import frames, outputs
from resus.errors import InputError
from resus.model import store
from resus.model.model import Model
from resus.tables.config import Config
from resus.tables.load import Data

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from resus.evaluate.estimate import Estimate, Interval
    from resus.evaluate.results import Analysis
    from resus.evaluate.verdict import Verdict

Value = TypeVar("Value")
# In a comparison's folder, this has a folder with the model of each rule.
RULES = "rules"


@dataclass(frozen=True, repr=False)
class OnRequest(Mapping[str, Value], Generic[Value]):
    """A mapping whose values are made when they are asked for."""

    names: Sequence[str]
    make: Callable[[str], Value]

    def __getitem__(self, name: str) -> Value:
        if name not in self.names:
            raise KeyError(f"There is no {name!r} in this run. It has: {', '.join(self.names)}.")
        return self.make(name)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{', '.join(self.names)}>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Run(os.PathLike[str]):
    """A finished analysis. It prints as its finding, and can be given wherever a run's folder can.

    A folder keeps no patient's scores. So a run that was loaded from one has intervals, which do
    not subtract, pictures for figures, and no `result` or `per_patient`.
    """

    # None until it is saved.
    path: Path | None
    # What `summary.json` holds.
    summary: Mapping[str, Any]
    # The one that made it, such as "fit" or "validate".
    command: str

    @property
    def verdict(self) -> "Verdict":
        """What the gain allows us to say, such as "benefit" or "not_shown"."""
        verdict: Verdict = self._from_summary("verdict")
        return verdict

    @property
    def gain(self) -> "Estimate | Interval | None":
        """Survival under the policy less that under usual care. None if it is not estimable."""
        return self._estimate("gain")

    @property
    def auroc(self) -> "Estimate | Interval | None":
        """Of a risk model, on patients that it did not learn from."""
        return self._estimate("auroc")

    @property
    def threshold(self) -> float:
        """The risk from which a risk model alerts."""
        return float(self._from_summary("threshold"))

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """The report's tables by name, each with a row for every number. See `frames.tidy`."""
        tables = self.summary["tables"]
        return OnRequest(list(tables), lambda name: frames.tidy(**tables[name]))

    @property
    def figures(self) -> Mapping[str, "Figure"]:
        """The report's figures by name."""
        from resus.report.figures import from_picture

        pictures = {png.stem: png for png in sorted(Path(self).glob("figures/[!.]*.png"))}
        return OnRequest(list(pictures), lambda name: from_picture(pictures[name]))

    @cached_property
    def model(self) -> Model:
        return store.load(Path(self))

    @property
    def result(self) -> "Analysis":
        """The study's typed result, with every estimate that the report gives."""
        raise InputError(
            f"{self.path} keeps no patient's scores. To have them, repeat the {self.command} in "
            "Python, with its study.toml as the config."
        )

    def per_patient(self) -> frames.Frame:
        """Each evaluated patient's out-of-fold `prediction`, `weight` and `influence` score.

        `row` and `patient_id` lead back to the data. If those were a pandas frame, so is this,
        with the patients' own index.
        """
        return self.result.per_patient()

    def predict(
        self, data: Data, *, config: Config | None = None, policy: str = "full"
    ) -> frames.Frame:
        """Advice for new patients, as `resus.predict` gives it."""
        from resus.api.predict import predict

        return predict(self, data, config=config, policy=policy)

    def compare(self, rules: Config) -> "Run":
        """Other rules on this run's patients, as `resus.compare` gives them, with nothing refitted.

        `rules` is such as `{"ecpr": [{"when": {"shockable": True}, "leave_by_min": 10}]}`, or a
        study.toml, of which only the rules are taken.
        """
        raise InputError(f"{self.path} keeps no patients. Give the data to `resus.compare`.")

    def save(self, out: str | os.PathLike[str], *, force: bool = False) -> Self:
        """Write the run's folder, and return the run with that `path`.

        `force` replaces an earlier run there, but never an input or a file of your own.
        """
        with outputs.folder(Path(out), self.command, force=force, inputs=self.inputs) as folder:
            self.write(folder)
        return replace(self, path=Path(out))

    @property
    def inputs(self) -> Sequence[Path]:
        """The files that saving it may not replace."""
        return [Path(self)]

    def write(self, folder: Path) -> None:
        """Fill an empty folder. `save` is the safe way to make one."""
        bookkeeping = shutil.ignore_patterns(".resus-*")
        shutil.copytree(self, folder, ignore=bookkeeping, dirs_exist_ok=True)

    def __fspath__(self) -> str:
        if self.path is None:
            raise InputError("This run has no folder yet. Its `save` writes one.")
        return str(self.path)

    def __repr__(self) -> str:
        headline, *lines = self.summary["finding"]
        mark = ["Simulated data: not for patient care."] if self.summary["simulated"] else []
        report = [] if self.path is None else [f"Report: {self.path / 'report.html'}"]
        return "\n".join([*mark, headline, *(f"- {line}" for line in lines), *report])

    def _repr_html_(self) -> str:
        from resus.report.page import render

        return render("notebook.html", summary=self.summary, figures=list(self.figures))

    def _from_summary(self, key: str) -> Any:
        if key not in self.summary:
            raise AttributeError(f"This {self.command} of {self.summary['study']} has no {key}.")
        return self.summary[key]

    def _estimate(self, key: str) -> "Estimate | Interval | None":
        from resus.evaluate.estimate import Interval

        limits = self._from_summary(key)
        return None if limits is None else Interval(**limits)


# A run, its model, or the folder of either.
RunLike: TypeAlias = Run | Model | str | os.PathLike[str]
