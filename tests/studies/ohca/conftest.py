import pytest

from resus.columns.ohca import COLUMNS
from resus.studies.ohca.advice import learn
from resus.studies.ohca.analysis import SURVIVAL
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.fit import plan_for
from resus.studies.ohca.process import fit_process
from resus.tables.load import load
from resus.tables.settings import Settings


@pytest.fixture(scope="session")
def as_table():
    return lambda data, **settings: load(data, COLUMNS, Settings(**settings))


@pytest.fixture(scope="session")
def learned(as_table):
    """A registry's included patients and the advice that they teach, with no evaluation."""

    def learn_from(data, **settings):
        table = as_table(data, **settings)
        frame = cohort(table).included
        plan = plan_for(table, frame.height)
        return frame, learn(fit_process(frame, plan.predictors, SURVIVAL), frame, plan)

    return learn_from
