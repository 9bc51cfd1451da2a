"""How times on scene vary, and whether a registry could support `fit` or `compare`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import fdtrc

from resus.evaluate.estimate import to_two_figures
from resus.evaluate.instrument import FEWEST_CLUSTERS, Source
from resus.studies.ohca.cohort import select
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.evaluation.habits import have_habits, units_of
from resus.studies.ohca.evaluation.model_gain import FEWEST_FOR_MODELS
from resus.studies.ohca.timeline import RESUSCITATION_MIN
from resus.tables.table import Table

Status = Literal["no_times", "biased", "too_few", "enough"]
# Whose habits could confirm a gain, or why nobody's could.
Habits = Source | Literal["too_few", "weak"]
# Those whose time on scene was the crew's choice of when to leave.
LEFT_IN_ARREST = (
    ~pl.col("rosc_on_scene").fill_null(False)
    & ~pl.col("terminated").fill_null(False)
    & pl.col("scene_min").is_not_null()
)
# The same, in a fit's cohort, where `rosc_on_scene` is not filled in from the times.
_LEFT_UNDER_CPR = LEFT_IN_ARREST & pl.col("rosc_min").is_null()
FEWEST_TIMES = 20
_LONGEST_MIN = 60
_SIGNIFICANCE_LEVEL = 0.01


@dataclass(frozen=True)
class VarianceComponent:
    """Of the mean times of some groups, such as crews."""

    groups: int
    # The standard deviation of their true means, with chance taken out.
    minutes: float
    p_value: float

    @property
    def is_shown(self) -> bool:
        return self.p_value < _SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class SceneTimes:
    # The 10th, 50th and 90th percentiles.
    minutes: tuple[float, ...]
    # Each is None with nothing to compare. Crews are compared within their site.
    sites: VarianceComponent | None
    crews: VarianceComponent | None


@dataclass(frozen=True)
class Readiness:
    status: Status
    # Of the arrests, those that a fit would include, to the nearest 5%.
    usable: float | None = None
    # To reach the fewest survivors that a gain needs, rounded to two figures.
    arrests_needed: int | None = None
    # Whether `compare` could at least give the outcome models' figure.
    has_model_gain: bool = False
    habits: Habits | None = None


def scene_times(frame: pl.DataFrame) -> SceneTimes | None:
    left = frame.filter(LEFT_IN_ARREST)
    if left.height < FEWEST_TIMES:
        return None
    return SceneTimes(
        tuple(np.quantile(left["scene_min"], (0.1, 0.5, 0.9)).round().tolist()),
        sites=_variance_component(left.with_columns(registry=0), "site", within="registry"),
        crews=_variance_component(left, "crew", within="site"),
    )


def _variance_component(frame: pl.DataFrame, group: str, within: str) -> VarianceComponent | None:
    """Nested analysis of variance: tau² = (SSB - df·MSW) / sum(n·(1 - n / N)).

    A group has n patients, and the unit that it is `within` has N.
    """
    minutes, n = pl.col("scene_min").clip(upper_bound=_LONGEST_MIN), pl.col("n")
    grouped = frame.drop_nulls(group).group_by(within, group, maintain_order=True)
    groups = grouped.agg(n=pl.len(), mean=minutes.mean(), squares=minutes.var(ddof=0) * pl.len())
    total = n.sum().over(within)
    centred = pl.col("mean") - (n * pl.col("mean")).sum().over(within) / total
    between, inside, weight, patients = groups.select(
        between=(n * centred**2).sum(),
        inside=pl.col("squares").sum(),
        weight=(n * (1 - n / total)).sum(),
        patients=n.sum(),
    ).row(0)
    freedom, left = groups.height - groups[within].n_unique(), patients - groups.height
    if freedom < 1 or left < 1 or inside == 0:
        return None
    variance = max(between - freedom * inside / left, 0) / weight
    p_value = fdtrc(freedom, left, between / freedom / (inside / left))
    return VarianceComponent(groups.height, float(np.sqrt(variance)), float(p_value))


def readiness(table: Table, arrests: pl.DataFrame) -> Readiness:
    """By the very cohort and minimum that `fit` and `compare` would use."""
    if not ({"scene_min", "rosc_min"} <= table.present and arrests["scene_min"].count()):
        return Readiness("no_times")
    fitted = select(table, drop_long_scenes=False)
    usable, survivors = fitted.included.height, int(fitted.included["survived"].sum())
    rarer = min(survivors, usable - survivors)
    departures = fitted.included.filter(_LEFT_UNDER_CPR).height
    status: Status = "too_few" if rarer < FEWEST_EVENTS else "enough"
    # From a handful of survivors the number would be a guess, and would give their count away.
    needed = int(to_two_figures(arrests.height * FEWEST_EVENTS / rarer)) if rarer >= 10 else None
    return Readiness(
        "biased" if fitted.bias else status,
        usable=round(20 * usable / arrests.height) / 20,
        arrests_needed=needed,
        has_model_gain=min(rarer, departures) >= FEWEST_FOR_MODELS and not fitted.bias,
        habits=_habits(fitted.included) if usable else None,
    )


def _habits(included: pl.DataFrame) -> Habits:
    """By the habit check's own units and test of strength, with the departures that are expected
    taken from Nelson and Aalen's hazard in each rhythm, in place of a fitted model's."""
    arrests = included.with_columns(minute=RESUSCITATION_MIN.ceil(), left=_LEFT_UNDER_CPR)
    ended = arrests.group_by("shockable", "minute").agg(pl.col("left").sum(), n=pl.len())
    hazard = pl.col("left") / pl.col("n").cum_sum(reverse=True)
    expected = ended.sort("minute").select(
        "shockable", "minute", expected=hazard.cum_sum().over("shockable")
    )
    arrests = arrests.join(
        expected, on=["shockable", "minute"], nulls_equal=True, maintain_order="left"
    )
    information = arrests["expected"].to_numpy()
    departures = arrests["left"].to_numpy() - information
    units = units_of(included, departures, information)
    if units is None or units.clusters < FEWEST_CLUSTERS:
        return "too_few"
    return units.source if have_habits(units, departures, information) else "weak"
