"""A registry's own report, which fits no policy."""

import os
from dataclasses import replace

from resus import columns, notices, parallel, progress, studies
from resus.api import exclusions, inputs, outputs
from resus.api.computed import ComputedRun, log_what_was_left_out
from resus.api.run import Run
from resus.api.settings import resolve
from resus.errors import InputError
from resus.report.compose import compose
from resus.tables.config import Config
from resus.tables.load import Data, load


def describe(
    study: str,
    data: Data,
    out: str | os.PathLike[str] | None = None,
    config: Config | None = None,
    *,
    force: bool = False,
) -> Run:
    """Report on a registry: its outcomes, completeness, trends and sites.

    For `ohca` it is an Utstein report, and needs no times on scene.

    Parameters
    ----------
    study : {"triage", "ohca", "tbi"}
    data : path, or a Polars or pandas frame
        The registry, in the study's columns or in those that `config` maps.
    out : path, optional
        A folder for the report. Without it, nothing is written.
    config : path or dict, optional
        A `study.toml`, or what it would hold. Its `[[events]]` are marked on the charts.
    force : bool
        Replace an earlier description in `out`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import resus
    >>> arrests = resus.simulate("ohca", patients=600).drop("scene_min", "rosc_min")
    >>> survival = resus.describe("ohca", arrests).summary["utstein"]["survival"]
    >>> survival["low"] < survival["value"] < survival["high"]
    True
    """
    describing = studies.named(study).describing
    if describing is None:
        raise InputError(f"The {study} study has no description. `resus check` lists its faults.")
    settings = resolve(study, config).model_copy(update={"method": "recommended"})
    declared = columns.to_describe(study, settings.predictors)
    read, kept = inputs.of_data(data, config, settings), inputs.settings_in(out, config)
    with (
        outputs.folder_if(out, "describe", force=force, inputs=read, kept=kept) as folder,
        parallel.repeatable(),
    ):
        with progress.stage("Reading"):
            table = exclusions.flagged(load(data, declared, settings))
        with progress.stage("Describing"), notices.collected() as given:
            result = describing.describe(table)
        result = replace(result, notices=tuple(dict.fromkeys(given)))
        report = compose(describing.title, result, describing.tell(result), f"describe {study}")
        run = ComputedRun.of(report, read).written_to(folder, out)
    log_what_was_left_out(result)
    return run
