"""Short ways to load a few cells."""

import tomllib

import polars as pl
import pytest

from resus import InputError, columns
from resus.tables.load import load
from resus.tables.settings import Settings, parse


def settings(toml=""):
    return parse(Settings, tomllib.loads(toml), "study.toml")


def read(data, toml="", study="triage", scoring=False):
    """A dict of cells is loaded into only the columns that it or the settings name."""
    given = settings(toml)
    declared = columns.of(study)
    if isinstance(data, dict):
        declared = [c for c in declared if c.name in (*data, *given.columns)]
        data = pl.DataFrame(data)
    return load(data, declared, given, scoring=scoring)


def values(name, cells, toml="", study="triage", scoring=False):
    return read({name: cells}, toml, study, scoring).frame[name].to_list()


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    return str(caught.value)
