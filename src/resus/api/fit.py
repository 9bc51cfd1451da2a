"""From a registry to a run folder."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from resus import atomic, columns, parallel, progress, studies
from resus.api.run import REPORT_FILES, Run, log_what_was_left_out
from resus.api.settings import resolve
from resus.errors import InputError
from resus.model import store
from resus.report.write import write_report
from resus.studies import Study
from resus.tables.load import Data, load
from resus.tables.table import Table


def fit(
    study: str,
    data: Data,
    out: str | os.PathLike[str],
    *,
    method: str | None = None,
    config: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    ablations: bool = False,
    cluster: str | None = None,
    force: bool = False,
) -> Run:
    """Fit and evaluate a model, and write its report. `method` and `seed` override `config`.

    `cluster` is a Dask scheduler's address. Patient data are then sent to it and its workers.
    """
    chosen = studies.named(study)
    settings = resolve(study, config, method=method, seed=seed, ablations=ablations)
    with (
        atomic.new_folder(Path(out), force=force, holds=(*REPORT_FILES, "model")) as folder,
        parallel.on_cluster(cluster),
    ):
        with progress.stage("Reading"):
            table = load(data, columns.of(study), settings)
        for note in table.notes:
            logging.getLogger("resus").info(note)
        _refuse_too_few_events(chosen, table)
        model, findings = chosen.fit(table)
        evidence = {
            "title": chosen.title,
            "data_sha256": table.sha256,
            "patients": int(findings.summary["patients"]),
            "finding": [findings.headline, *findings.lines],
        }
        model = replace(model, facts={**model.facts, "evidence": evidence})
        store.save(model, folder / "model")
        summary = write_report(folder, chosen.title, findings, model, table)
    log_what_was_left_out(findings, table)
    return Run(Path(out), summary)


def _refuse_too_few_events(study: Study, table: Table) -> None:
    cohort = study.cohort(table)
    outcomes = cohort.included.group_by("patient_id").agg(pl.col(study.outcome).any())
    yes = int(outcomes[study.outcome].sum())
    no = outcomes.height - yes
    if min(yes, no) >= study.min_events:
        return
    if outcomes.is_empty():
        remedy = "No row was included: check the exclusions."
    elif min(yes, no) == 0:
        remedy = "The outcome has one class only: check its column and its codes in study.toml."
    else:
        remedy = (
            "A model from so few would be mostly noise. Add years or sites, or test an existing "
            "model on these patients with `resus validate`."
        )
    excluded = "; ".join(f"{rows:,} ({reason})" for reason, rows in cohort.flow.items() if rows)
    raise InputError(
        f"{table.name}, column {study.outcome}: too few events. Of {outcomes.height:,} included "
        f"patients, {yes:,} are yes and {no:,} are no, and a fit needs at least "
        f"{study.min_events} of each. {remedy}"
        + (f" Rows excluded: {excluded}." if excluded else "")
    )
