"""Reading new patients for a saved model."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from resus import atomic, progress
from resus.api import inputs
from resus.api.run import RULES, OnRequest, Run, RunLike
from resus.errors import InputError
from resus.model import store
from resus.model.model import Model
from resus.tables import config as study_toml
from resus.tables.column import Column
from resus.tables.config import Config
from resus.tables.load import Data, load
from resus.tables.mapping import headers
from resus.tables.settings import Settings, unknown_name
from resus.tables.table import Table

_DECISIVE = ("predictor", "eligibility")
_THRESHOLD = ("alert_rate", "sensitivity")


def model_of(run: RunLike, rule: str | None = None) -> Model:
    """A comparison has a model for each rule, and `rule` chooses where there are several."""
    if not isinstance(run, Run | Model) and not Path(run).exists():
        # A command that was killed while replacing the run may have left it set aside.
        atomic.sweep(Path(run).resolve().parent)
    if models := _of_rules(run):
        if rule is None and len(models) > 1:
            raise InputError(f"It compares several rules. Choose with --rule: {', '.join(models)}.")
        if rule is not None and rule not in models:
            raise InputError(f"--rule: {unknown_name('rule', rule, list(models))}")
        return models[rule or next(iter(models))]
    if rule is not None:
        raise InputError("--rule is for what `resus compare` wrote of your rules. Leave it out.")
    if isinstance(run, Run | Model):
        return run.model if isinstance(run, Run) else run
    return store.load(Path(run))


def fitted_model_of(run: RunLike, command: str) -> Model:
    if _of_rules(run) or (model := model_of(run)).is_own_rule:
        raise InputError(
            f"`{command}` is for what `resus fit` wrote. To test your rules on other patients, "
            "give those to `resus compare`, with the same rules."
        )
    return model


def _of_rules(run: RunLike) -> Mapping[str, Model]:
    if isinstance(run, Model):
        return {}
    if isinstance(run, Run) and run.path is None:
        return getattr(run.result, "models", {})
    if (Path(run) / "model").is_dir():
        return {}
    folders = {
        file.parts[-3]: file.parent for file in Path(run).glob(f"{RULES}/*/model/model.json")
    }
    return OnRequest(sorted(folders), lambda name: store.load(folders[name]))


def files_read(run: RunLike, model: Model, data: Data, config: Config | None) -> list[Path]:
    settings = study_toml.for_new_data(Settings(**model.settings), config, model.columns)
    return [*inputs.of_run(run), *inputs.of_data(data, config, settings)]


def read_for(
    model: Model,
    data: Data,
    columns: Sequence[Column],
    config: Config | None,
    *,
    scoring: bool,
    monitoring: bool = False,
) -> Table:
    settings = study_toml.for_new_data(Settings(**model.settings), config, model.columns)
    with progress.stage("Reading"):
        table = load(data, columns, settings, scoring=scoring, monitoring=monitoring)
    used = [c for c in model.inputs() if c.role in _DECISIVE and c in columns]
    learned = [c for c in used if c.name in model.facts.trained_with]
    # Advice that passed over a pulse of 170 headed "HR" would look like any other. A rule reads it
    # even if the training data had no pulse. A stand-in, such as "98 RA" or a GCS for AVPU, may
    # speak for only some patients, so it is no excuse.
    if overlooked := [c.name for c in (used if scoring else learned) if c.name in table.lookalikes]:
        raise InputError(
            *(
                f"{table.name} has no {name}, which the model uses. "
                + headers.not_read(name, table.lookalikes[name])
                for name in overlooked
            )
        )
    log = logging.getLogger("resus")
    for note in table.notes:
        log.info(note)
    limits = {} if config is None else study_toml.read(config).limits
    if any(limits[key] != settings.limits.get(key) for key in _THRESHOLD if key in limits):
        log.warning(
            f"{study_toml.name_of(config)}, [limits]: a saved model keeps its own threshold. "
            "`resus threshold` gives one with another."
        )
    if lacking := [c.name for c in learned if table.lacks(c)]:
        log.warning(f"Not in the data, and so unknown for every patient: {', '.join(lacking)}.")
    return table
