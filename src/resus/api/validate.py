"""The frozen model, tested on new patients."""

import os
from dataclasses import replace
from pathlib import Path

from resus import extras, notices, parallel, progress, studies
from resus.api import exclusions, frames, inputs, outputs, overlap, rules
from resus.api.computed import ComputedRun, log_what_was_left_out
from resus.api.run import Run, RunLike
from resus.api.saved import files_read, fitted_model_of, read_for
from resus.columns.common import CREW
from resus.errors import InputError
from resus.evaluate.linkage import TrainingOverlap
from resus.evaluate.results import Result
from resus.model.model import Model
from resus.report.compose import compose
from resus.tables import config as study_toml
from resus.tables.column import Column
from resus.tables.config import Config
from resus.tables.load import Data
from resus.tables.table import Table


def validate(
    run: RunLike,
    data: Data,
    out: str | os.PathLike[str] | None = None,
    config: Config | None = None,
    *,
    recalibrate: bool = False,
    against: RunLike | None = None,
    force: bool = False,
) -> Run:
    """Evaluate a frozen model on new patients.

    Patients that the model learned from or was tested on are left out, and counted. For triage,
    dated patients are also followed by month, with or without outcomes: see `summary["drift"]`.

    Parameters
    ----------
    run : Run or path
    data : path, or a Polars or pandas frame
    out : path, optional
        A folder for the report. Without it, nothing is written.
    config : path or dict, optional
        The mapping of these data, if it is neither the run's nor the standard one.
    recalibrate : bool
        For triage: also adjust the risks to these patients. The adjusted model is
        `result.recalibrated` of the returned run, and `recalibrated` in its folder.
    against : Run or path, optional
        For triage: another model, to compare with this one on the same patients.
    force : bool
        Replace an earlier validation in `out`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import resus
    >>> run = resus.fit("triage", resus.simulate("triage", patients=3000))
    >>> later = resus.simulate("triage", patients=2000, seed=1)
    >>> resus.validate(run, later).auroc.low > 0.5
    True
    """
    model = fitted_model_of(run, "validate")
    study = studies.named(model.study)
    if model.method == "paper":
        extras.require(study.paper_validation_needs, f"Validating a {model.study} paper's model")
    if recalibrate and study.recalibrate is None:
        raise InputError(f"A {model.study} model gives no risk to adjust. Leave out --recalibrate.")

    other = None if against is None else fitted_model_of(against, "--against")
    if other and (study.against is None or other.study != model.study):
        raise InputError("--against compares two triage models. Leave it out here.")

    read, kept = files_read(run, model, data, config), inputs.settings_in(out, config)
    read += [] if against is None else inputs.of_run(against)
    with (
        outputs.folder_if(out, "validate", force=force, inputs=read, kept=kept) as folder,
        parallel.repeatable(),
    ):
        table, seen, met = _new_patients(run, model, data, config)
        written = study_toml.read({} if config is None else config)
        are_new = bool(written.rules or written.subgroups)
        rules.refuse_faults(study, table, of_these_data=are_new)
        with notices.collected() as given:
            result = _of_those_left(study, model, exclusions.flagged(table), met)
            result = replace(result, training_overlap=met)
            if against is not None and other and study.against:
                as_it_reads, _, its_overlap = _new_patients(against, other, data, config)
                result = study.against(result, other, exclusions.flagged(as_it_reads), its_overlap)
            if recalibrate and study.recalibrate:
                result = study.recalibrate(result)
        result = replace(result, notices=tuple(given))
        options = " --recalibrate" * recalibrate + " --against OTHER" * bool(other)
        command = f"validate{options} RUN"
        report = compose(f"{study.title}: validation", result, study.tell(result), command)
        if recalibrate and seen is not None:
            seen = overlap.with_more(seen, table, result.cohort.included["row"])
        validated = ComputedRun.of(report, read, index=frames.index_of(data), seen=seen)
        validated = validated.written_to(folder, out)
    log_what_was_left_out(result)
    return validated


def _new_patients(
    run: RunLike, model: Model, data: Data, config: Config | None
) -> tuple[Table, overlap.Seen | None, TrainingOverlap]:
    """The table, with the model's own patients flagged."""
    columns, monitors = _with_crew(model.columns), studies.named(model.study).monitors
    table = read_for(model, data, columns, config, scoring=False, monitoring=monitors)
    with progress.stage("Looking for the model's own patients"):
        seen = seen_by(run, model)
        table, met = overlap.left_out(seen, table)
    if met.status != "checked" and table.sha256 == model.facts.evidence.data_sha256:
        met = TrainingOverlap("same_data")
    return table, seen, met


def seen_by(run: RunLike, model: Model) -> overlap.Seen | None:
    if isinstance(run, ComputedRun):
        return run.seen
    return None if isinstance(run, Model) else overlap.load(Path(run), model)


def _of_those_left(
    study: studies.Study, model: Model, table: Table, met: TrainingOverlap
) -> Result:
    try:
        return study.validate(model, table)
    except InputError as error:
        if not (met.training_patients or met.test_patients):
            raise
        raise InputError(
            f"{table.name} may hold too few new patients, and the model's own are no independent "
            f"test of it. So {met.training_patients:,} that it learned from were left out, and "
            f"{met.test_patients:,} that it was tested on. Give data with later patients, or "
            "another site's.",
            *error.problems,
        ) from None


def _with_crew(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """A model from 0.2.0 or before does not declare it."""
    return columns if any(column.name == CREW.name for column in columns) else (*columns, CREW)
