"""The studies. Each folder gives one `Study`, named `STUDY`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import polars as pl

from resus import columns
from resus.model.model import Model
from resus.report.blocks import Findings
from resus.report.cells import Cell
from resus.studies.planting import Planted
from resus.tables.flow import Cohort
from resus.tables.settings import Section
from resus.tables.table import Table


@dataclass(frozen=True)
class Study:
    title: str
    outcome: str
    # What `[limits]` and `[training]` in study.toml may hold.
    limits: type[Section]
    training: type[Section]
    # Each scenario with a line about it. The first is the default.
    scenarios: Mapping[str, str]
    default_patients: int
    # (patients, scenario, seed) to a registry in the study's columns.
    simulate: Callable[[int, str, int], pl.DataFrame]
    # Who is included, by the method in the table's settings.
    cohort: Callable[[Table], Cohort]
    # `fit` refuses a cohort with fewer patients who have, or who lack, the outcome.
    min_events: int
    fit: Callable[[Table], tuple[Model, Findings]]
    validate: Callable[[Model, Table], Findings]
    # For the demo: its size, its `[training]`, and from (model, summary, scenario) rows of
    # (what, as the fit estimated it, the simulator's truth).
    demo_patients: int
    demo_training: Mapping[str, Any]
    beside_truth: Callable[[Model, Mapping[str, Any], str], list[tuple[str, Cell, Cell]]]
    # For `validate --recalibrate`: the adjusted model, and the findings with a section on it.
    recalibrate: Callable[[Model, Table, Findings], tuple[Model, Findings]] | None = None
    # For `rehearse`: these patients with a known gain planted. None asks for the study's usual.
    plant: Callable[[Model, Table, float | None], Planted] | None = None


def named(name: str) -> Study:
    columns.of(name)
    study: Study = import_module(f"resus.studies.{name}.study").STUDY
    return study
