"""Several sites' summaries, as one result."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from resus import studies
from resus.api import outputs
from resus.api.computed import ReportedRun
from resus.api.run import Run
from resus.api.summaries import Summary, file_of, sites_in
from resus.errors import InputError
from resus.evaluate.pooling.result import PooledResult, pooled_result
from resus.report.pooling.findings import pooled_report
from resus.report.write import write_document
from resus.tables.config import Config


def pool(
    summaries: Iterable[Summary], out: str | os.PathLike[str] | None = None, *, force: bool = False
) -> Run:
    """Combine sites that each tested the same rules, scores or model on their own patients.

    Parameters
    ----------
    summaries : list of paths or runs
        One for each site, from `compare` or `validate`: its `summary.json`, that file's folder or
        contents, or the run itself.
    out : path, optional
        A folder for the report. Without it, nothing is written.
    force : bool
        Replace an earlier pooling in `out`.

    Returns
    -------
    Run
        Its `summary` has `rules` and `scores` by name. Of a model, it has `gain` and `verdict`,
        or `auroc`.

    Examples
    --------
    >>> import resus
    >>> run = resus.fit("triage", resus.simulate("triage", patients=3000))
    >>> sites = [resus.simulate("triage", patients=2000, seed=seed) for seed in (1, 2, 3)]
    >>> resus.pool([resus.validate(run, site) for site in sites]).auroc.low > 0.5
    True
    """
    is_one = isinstance(summaries, str | os.PathLike | Mapping)
    given: list[Summary] = [summaries] if is_one else list(summaries)  # type: ignore[list-item]
    read = [path for path in map(file_of, given) if path]
    with outputs.folder_if(out, "pool", force=force, inputs=read, kept=()) as folder:
        result = pooled_result(sites_in(given))
        report = pooled_report(f"{studies.named(result.study).title}: pooled sites", result)
        return PooledRun.of(report, read, pooled=result).written_to(folder, out)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PooledRun(ReportedRun):
    # Every estimate that the report gives.
    pooled: PooledResult

    @property
    def result(self) -> NoReturn:
        raise InputError("Pooled summaries hold no patient's scores. `pooled` has the estimates.")

    def compare(self, rules: Config) -> NoReturn:
        raise InputError("Pooled summaries hold no patients. Have each site run `resus compare`.")

    def write(self, folder: Path) -> None:
        write_document(self.report, folder)
