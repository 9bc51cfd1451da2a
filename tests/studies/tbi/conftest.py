import polars as pl
import pytest

from resus.columns.tbi import COLUMNS
from resus.studies.tbi.cohort import cohort, stays_of
from resus.studies.tbi.recommended import fit as recommended
from resus.tables.load import load
from resus.tables.settings import Settings


@pytest.fixture(scope="session")
def as_table():
    def read(frame, **settings):
        frame = pl.DataFrame(frame, strict=False)
        return load(frame, COLUMNS, Settings(**settings))

    return read


@pytest.fixture(scope="session")
def learn(as_table):
    """The recommended model and its analysis, with no report."""

    def learned(frame, **settings):
        table = as_table(frame, **settings)
        return recommended.learn(table, stays_of(table, cohort(table)))

    return learned
