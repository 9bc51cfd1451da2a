"""From a registry to a model, its evaluation and its report."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from resus import columns, notices, parallel, progress, studies
from resus.api import events, exclusions, frames, inputs, leaks, outputs, overlap, rules
from resus.api.computed import ComputedRun, log_what_was_left_out
from resus.api.run import Run
from resus.api.settings import resolve
from resus.model.facts import Evidence
from resus.model.model import Model
from resus.report.appendix import whole_finding
from resus.report.compose import compose
from resus.tables.config import Config
from resus.tables.load import Data, load
from resus.tables.settings import Settings
from resus.tables.table import Table


def fit(
    study: str,
    data: Data,
    out: str | os.PathLike[str] | None = None,
    method: str | None = None,
    config: Config | None = None,
    seed: int | None = None,
    *,
    ablations: bool = False,
    leave_one_site_out: bool = False,
    cluster: str | None = None,
    force: bool = False,
) -> Run:
    """Fit a model, and evaluate it on patients that it did not learn from.

    Parameters
    ----------
    study : {"triage", "ohca", "tbi"}
    data : path, or a Polars or pandas frame
        The registry, in the study's columns or in those that `config` maps.
    out : path, optional
        A folder for the model and its report. Without it, nothing is written.
    method : {"recommended", "paper"}, optional
        The paper's method needs the `paper` extra.
    config : path or dict, optional
        A `study.toml`, or what it would hold. `method` and `seed` override it.
    seed : int, optional
    ablations : bool
        For the cardiac-arrest paper: also train its variants.
    leave_one_site_out : bool
        For triage: also refit without each site in turn, test on that site, and pool the results.
    cluster : str, optional
        A Dask scheduler's address. Patient data are then sent to it and its workers.
    force : bool
        Replace an earlier run in `out`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import resus
    >>> run = resus.fit("triage", resus.simulate("triage", patients=3000))
    >>> 0.5 < run.auroc.low < run.auroc.value < run.auroc.high
    True
    """
    chosen = studies.named(study)
    settings = resolve(
        study,
        config,
        method=method,
        seed=seed,
        ablations=ablations,
        leave_one_site_out=leave_one_site_out,
    )
    chosen.require_for_fit(settings.method)
    read = inputs.of_data(data, config, settings)
    # The run's study.toml must repeat it, so it can stay only if the call overrides none of it.
    kept = inputs.settings_in(out, config)
    kept = kept if kept and settings == resolve(study, config) else []
    with (
        outputs.folder_if(out, "fit", force=force, inputs=read, kept=kept) as folder,
        parallel.on_cluster(cluster),
        parallel.repeatable(),
    ):
        table = read_for_fit(study, data, settings)
        with notices.collected() as given:
            result = chosen.fit(table)
        result = replace(result, notices=tuple(given))
        findings = chosen.tell(result)
        finding = whole_finding(result, findings.prose)
        result = replace(result, model=finished(result.model, table, result.patients, finding))
        report = compose(chosen.title, result, findings, f"fit {study}")
        run = ComputedRun.of(
            report, read, index=frames.index_of(data), seen=overlap.of_a_fit(result, chosen.outcome)
        )
        run = run.written_to(folder, out)
    log_what_was_left_out(result)
    return run


def read_for_fit(study: str, data: Data, settings: Settings, *, any_size: bool = False) -> Table:
    """The table, unless it has too few events or a predictor that leaks the outcome."""
    chosen, log = studies.named(study), logging.getLogger("resus")
    with progress.stage("Reading"):
        table = exclusions.flagged(load(data, columns.of(study), settings))
    for note in table.notes:
        log.info(note)
    rules.refuse_faults(chosen, table)
    cohort = chosen.cohort(table)
    if not (any_size and cohort.included.height):
        events.refuse_too_few(chosen, cohort, table.name)
    leaks.refuse_own(table, cohort, chosen.outcome)
    for note in cohort.notes:
        log.warning(note)
    return table


def finished(model: Model, table: Table, patients: int, finding: Sequence[str]) -> Model:
    """With the registry's own exclusions, and the evidence that its card will quote."""
    evidence = Evidence(
        title=studies.named(model.study).title,
        data_sha256=table.sha256,
        patients=patients,
        finding=tuple(finding),
    )
    recorded = {"evidence": evidence, "trained_with": tuple(sorted(table.present))}
    return replace(exclusions.enforced(model, table), facts=model.facts.model_copy(update=recorded))
