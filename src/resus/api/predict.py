"""Advice for new patients, from a saved model."""

import os
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from resus import progress
from resus.api.saved import read_for
from resus.errors import InputError
from resus.model import store
from resus.model.score import score
from resus.tables.config import Config
from resus.tables.load import Data
from resus.tables.write import check_suffix, write


def predict(
    run: str | os.PathLike[str],
    data: Data,
    out: str | os.PathLike[str] | None = None,
    config: Config | None = None,
    policy: str = "full",
) -> pl.DataFrame:
    """One row per input row, in order: `patient_id`, `status`, `reason`, `use` and the advice."""
    if out is not None:
        check_suffix(Path(out))
        if isinstance(data, str | os.PathLike) and Path(data).resolve() == Path(out).resolve():
            raise InputError(
                f"{out} is the data itself, which would be lost. Choose another --out."
            )
    model = store.load(Path(run))
    table = read_for(model, data, model.to_read(policy), config, scoring=True)
    # The matrices are small, and on a busy machine threads that share them mostly wait.
    with progress.stage("Scoring"), threadpool_limits(1):
        scored = score(model, table, policy)
        if out is not None:
            write(scored, Path(out))
    return scored
