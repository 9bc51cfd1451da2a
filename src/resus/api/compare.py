"""A user's own rules or scores, against usual care and each other."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from resus import notices, parallel, studies
from resus.api import frames, inputs, outputs, rules
from resus.api.computed import ComputedRun, log_what_was_left_out
from resus.api.fit import finished, read_for_fit
from resus.api.run import Run
from resus.api.settings import resolve
from resus.errors import InputError
from resus.evaluate.results import Analysis
from resus.model.model import OWN_RULE, Model
from resus.report.compose import Report, compose
from resus.tables import config as study_toml
from resus.tables.config import Config
from resus.tables.load import Data
from resus.tables.settings import Settings
from resus.tables.table import Table


def compare(
    study: str,
    data: Data,
    out: str | os.PathLike[str] | None = None,
    config: Config | None = None,
    seed: int | None = None,
    *,
    force: bool = False,
) -> Run:
    """Evaluate your own rules or scores, against usual care and against each other.

    Parameters
    ----------
    study : {"triage", "ohca", "tbi"}
    data : path, or a Polars or pandas frame
        The registry, in the study's columns or in those that `config` maps.
    out : path, optional
        A folder for the report. Without it, nothing is written.
    config : path or dict
        A `study.toml` with `[[rules.NAME]]` or `[scores.NAME]`, or what it would hold.
    seed : int, optional
        For cross-fitting. It overrides that of `config`.
    force : bool
        Replace an earlier comparison in `out`.

    Returns
    -------
    Run
        `summary["rules"]` has each rule's `gain` and `verdict`. Its `compare` tries edited rules
        without refitting.

    Examples
    --------
    >>> import resus
    >>> rules = {"stay": [{"when": {"shockable": False}, "stay_min": 15}]}
    >>> run = resus.compare("ohca", resus.simulate("ohca", patients=500), config={"rules": rules})
    >>> run.summary["rules"]["stay"]["verdict"]
    'not_estimable'
    """
    # The paper's method leaves out patients whom a rule must be judged on.
    settings = resolve(study, config, method="recommended", seed=seed)
    _refuse_nothing_to_compare(study, settings, study_toml.name_of(config))
    read = inputs.of_data(data, config, settings)
    kept = inputs.settings_in(out, config)
    kept = kept if kept and settings.seed == resolve(study, config).seed else []
    with outputs.folder_if(out, "compare", force=force, inputs=read, kept=kept) as folder:
        # Scores are only counted, where rules need models to be fitted.
        # A site with too few events for an answer of its own still counts in `pool`.
        table = read_for_fit(study, data, settings, any_size=True)
        report = _report(study, table, None)
        run = ComputedRun.of(report, read, index=frames.index_of(data))
        run = run.written_to(folder, out)
    log_what_was_left_out(run.result)
    return run


def compare_again(run: ComputedRun, edited: Config) -> Run:
    """`Run.compare`."""
    study, table = run.summary["study"], run.result.table
    is_bare = isinstance(edited, Mapping) and not isinstance(edited.get("rules"), Mapping)
    given = study_toml.read({"rules": edited} if is_bare else edited)
    settings = table.settings.model_copy(update={"rules": given.rules, "method": "recommended"})
    _refuse_nothing_to_compare(study, settings, study_toml.name_of(edited))
    table = replace(table, settings=settings)
    rules.refuse_faults(studies.named(study), table)
    report = _report(study, table, run.result)
    files = [*run.files_read, *([] if isinstance(edited, Mapping) else [Path(edited)])]
    return ComputedRun.of(report, files, index=run.index)


def _refuse_nothing_to_compare(study: str, settings: Settings, place: str) -> None:
    comparing = studies.named(study).comparing
    if comparing is None:
        raise InputError(f"The {study} study has nothing that `compare` could evaluate.")
    table, key = ("[[rules.NAME]]", "rules") if comparing.rule_row else ("[scores.NAME]", "scores")
    if not getattr(settings, key):
        raise InputError(f"{place} has no {table} to compare. Write one, and give it to --config.")


def _report(study: str, table: Table, earlier: Analysis | None) -> Report:
    chosen = studies.named(study)
    assert chosen.comparing is not None
    with parallel.repeatable(), notices.collected() as given:
        result = chosen.comparing.compare(table, earlier)
    models = {
        name: _of_rule(name, model, table, result.patients) for name, model in result.models.items()
    }
    inherited = () if earlier is None else earlier.notices
    result = replace(result, notices=tuple(dict.fromkeys([*inherited, *given])), models=models)
    title = f"{chosen.title}: your own {'rules' if chosen.comparing.rule_row else 'scores'}"
    return compose(title, result, chosen.comparing.tell(result), f"compare {study}")


def _of_rule(name: str, model: Model, table: Table, patients: int) -> Model:
    """Its settings hold that rule alone, which gives the card its name."""
    settings = {**model.settings, "rules": {name: model.settings["rules"][name]}}
    model = replace(model, method=OWN_RULE, settings=settings)
    return finished(model, table, patients, model.facts.evidence.finding)
