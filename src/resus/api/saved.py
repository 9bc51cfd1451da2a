"""Reading new patients for a saved model."""

import logging
from collections.abc import Sequence

from resus import progress
from resus.errors import InputError
from resus.model.model import Model
from resus.tables import config as study_toml
from resus.tables.column import Column
from resus.tables.config import Config
from resus.tables.load import Data, load
from resus.tables.mapping import headers
from resus.tables.settings import Settings
from resus.tables.table import Table

_DECISIVE = ("predictor", "eligibility")


def read_for(
    model: Model,
    data: Data,
    columns: Sequence[Column],
    config: Config | None,
    *,
    scoring: bool,
) -> Table:
    settings = study_toml.for_new_data(Settings(**model.settings), config, model.columns)
    with progress.stage("Reading"):
        table = load(data, columns, settings, scoring=scoring)
    trained_with = model.facts.get("trained_with", ())
    inputs = [c for c in model.inputs() if c.role in _DECISIVE and c.name in trained_with]
    lacking = [c.name for c in inputs if c in columns and table.lacks(c)]
    # Advice that passed over a pulse of 170 headed "HR" would look like any other.
    if overlooked := [name for name in lacking if name in table.lookalikes]:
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
    if lacking:
        log.warning(f"Not in the data, and so unknown for every patient: {', '.join(lacking)}.")
    return table
