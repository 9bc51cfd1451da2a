"""A run that was computed in this process, and so still has its patients."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from resus.api import frames, overlap, rules
from resus.api.run import RULES, OnRequest, Run
from resus.errors import InputError
from resus.evaluate.estimate import Estimate
from resus.evaluate.results import Analysis, Comparison, Result
from resus.model import store
from resus.model.model import Model
from resus.report.appendix import faults_by_column
from resus.report.compose import Document, Report
from resus.report.figures import for_user
from resus.report.write import write_report
from resus.tables.config import Config

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReportedRun(Run):
    """It still has its report, and so can draw its figures."""

    report: Document
    files_read: Sequence[Path]

    @classmethod
    def of(cls, report: Document, files_read: Sequence[Path], **own_fields: Any) -> Self:
        """It has no folder yet."""
        return cls(
            path=None,
            summary=report.summary,
            command=report.summary["command"],
            report=report,
            files_read=files_read,
            **own_fields,
        )

    def written_to(self, draft: Path | None, out: str | os.PathLike[str] | None) -> Self:
        """`draft` is the folder that `outputs.folder_if` gave, and that will become `out`."""
        if draft is None or out is None:
            return self
        self.write(draft)
        return replace(self, path=Path(out))

    @property
    def figures(self) -> Mapping[str, "Figure"]:
        figures, simulated = self.report.figures, self.summary["simulated"]
        return OnRequest(list(figures), lambda name: for_user(figures[name], simulated))

    @property
    def inputs(self) -> Sequence[Path]:
        return self.files_read


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComputedRun(ReportedRun):
    report: Report
    # Of the data, if they were a pandas frame.
    index: "pandas.Index | None" = None
    # The patients whom its new model, fitted or recalibrated, has met.
    seen: overlap.Seen | None = None

    @property
    def result(self) -> Analysis:
        return self.report.result

    @property
    def model(self) -> Model:
        if not isinstance(self.result, Result):
            raise InputError(f"`{self.command}` makes no model. `fit` does.")
        return self.result.model

    def per_patient(self) -> frames.Frame:
        found = self.result.per_patient()
        if self.index is None:
            return found
        # A frame's rows are numbered from 1.
        return frames.like_input(found, self.index.take(found["row"].to_numpy() - 1))

    def compare(self, rules: Config) -> Run:
        from resus.api.compare import compare_again

        return compare_again(self, rules)

    def write(self, folder: Path) -> None:
        write_report(self.report, folder)
        if isinstance(self.result, Result) and (protocol := rules.protocol_toml(self.result)):
            (folder / "protocol.toml").write_text(protocol, encoding="utf-8")
        if self.command == "fit":
            self._write_model(self.model, folder)
        if isinstance(self.result, Result) and self.result.recalibrated is not None:
            self._write_model(self.result.recalibrated, folder / "recalibrated")
        for name, model in (
            self.result.models.items() if isinstance(self.result, Comparison) else ()
        ):
            self._write_model(model, folder / RULES / name)

    def _write_model(self, model: Model, run: Path) -> None:
        store.save(model, run / "model")
        if self.seen is not None:
            overlap.save(self.seen, model, run)

    def _estimate(self, key: str) -> Estimate | None:
        self._from_summary(key)
        estimate: Estimate | None = getattr(self.result, key)
        return estimate and replace(estimate, sample=self._sample)

    @cached_property
    def _sample(self) -> str:
        """Names the data, and the rows of it that were evaluated."""
        result = self.result
        rows = result.cohort.included["row"] if result.split is None else result.split[1]
        return result.table.sha256 + hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def log_what_was_left_out(result: Analysis) -> None:
    log, cohort = logging.getLogger("resus"), result.cohort
    log.info(f"{result.table.name}: {cohort.included.height:,} of {cohort.read:,} rows included.")
    for reason, rows in cohort.flow.items():
        if rows:
            log.info(f"  {rows:,} excluded: {reason}")
    for column, total, listed in faults_by_column(result.all_faults):
        log.info(f"  {column}: {total:,} impossible, and not used, in rows {listed}")
