"""Reading new patients for a saved model."""

import logging
import os
from collections.abc import Sequence

from resus import progress
from resus.model.model import Model
from resus.tables import config as study_toml
from resus.tables.column import Column
from resus.tables.load import Data, load
from resus.tables.settings import Settings
from resus.tables.table import Table


def read_for(
    model: Model,
    data: Data,
    columns: Sequence[Column],
    config: str | os.PathLike[str] | None,
    *,
    scoring: bool,
) -> Table:
    settings = study_toml.for_new_data(Settings(**model.settings), config, model.columns)
    with progress.stage("Reading"):
        table = load(data, columns, settings, scoring=scoring)
    for note in table.notes:
        logging.getLogger("resus").info(note)
    return table
