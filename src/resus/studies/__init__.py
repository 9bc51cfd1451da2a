"""The studies. Each folder gives one `Study`, named `STUDY`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import polars as pl

from resus import columns, extras
from resus.evaluate.linkage import TrainingOverlap
from resus.evaluate.results import Analysis, Comparison, Result
from resus.model.model import Model
from resus.report.blocks import Findings
from resus.report.cells import Cell
from resus.studies.planting import Planted
from resus.tables.flow import Cohort
from resus.tables.settings import RuleRow, SettingsSection
from resus.tables.table import Table


@dataclass(frozen=True)
class Demo:
    """A study's part in `resus demo`, which needs both methods and a page."""

    patients: int
    # From (model, summary, scenario), rows of (what, as the fit estimated it, the truth).
    beside_truth: Callable[[Model, Mapping[str, Any], str], list[tuple[str, Cell, Cell]]]
    # The `[training]` that keeps it short.
    training: Mapping[str, Any] = field(default_factory=dict)
    # The study's first, unless it is named.
    scenario: str | None = None


@dataclass(frozen=True)
class Comparing:
    """A study's part in `resus compare`."""

    # The second argument is None, or a result on the same table but for its rules, whose fitted
    # models may be used again.
    compare: Callable[[Table, Analysis | None], Comparison]
    tell: Callable[[Any], Findings]
    # What a row of `[[rules.NAME]]` may hold. None where the study compares `[scores.NAME]`.
    rule_row: type[RuleRow] | None = None


@dataclass(frozen=True)
class Describing:
    """A study's part in `resus describe`."""

    title: str
    describe: Callable[[Table], Analysis]
    tell: Callable[[Any], Findings]


@dataclass(frozen=True)
class Study:
    title: str
    outcome: str
    # Each scenario with a line about it. The first is the default.
    scenarios: Mapping[str, str]
    default_patients: int
    # (patients, scenario, seed) to a registry in the study's columns.
    simulate: Callable[[int, str, int], pl.DataFrame]
    # Who is included, by the method in the table's settings.
    cohort: Callable[[Table], Cohort]
    # `fit` refuses a cohort with fewer patients who have, or who lack, the outcome.
    min_events: int
    fit: Callable[[Table], Result]
    validate: Callable[[Model, Table], Result]
    # The report of what either returned. It only formats, and estimates nothing.
    tell: Callable[[Any], Findings]
    has_paper: bool = False
    # The modules of the `paper` extra that its fit needs, and those that validating its model does.
    paper_fit_needs: tuple[str, ...] = ()
    paper_validation_needs: tuple[str, ...] = ()
    # What `[limits]` and `[training]` in study.toml may hold.
    limits: type[SettingsSection] = SettingsSection
    training: type[SettingsSection] = SettingsSection
    demo: Demo | None = None
    comparing: Comparing | None = None
    describing: Describing | None = None
    # For `validate --recalibrate`: a validation's result, with its `recalibrated` model.
    recalibrate: Callable[[Any], Result] | None = None
    # For `validate --against`: its result, paired with another model on that one's own table.
    against: Callable[[Result, Model, Table, TrainingOverlap], Result] | None = None
    # Whether `validate` follows dated patients by month, even with no outcomes.
    monitors: bool = False
    # With fewer of either, a fit runs but its verdict is `not_estimable`.
    min_events_for_gain: int = 0
    # For `rehearse`, where a gain is claimed: these patients with a known one planted. None asks
    # for the study's usual gain.
    plant: Callable[[Model, Table, float | None, float], Planted] | None = None

    def require_for_fit(self, method: str) -> None:
        """Call this before any data are read, so that nobody waits to be refused."""
        if method == "paper":
            extras.require(self.paper_fit_needs, "--method paper")


def named(name: str) -> Study:
    columns.of(name)
    study: Study = import_module(f"resus.studies.{name}.study").STUDY
    return study
