"""A registry as it is: its measures over time, its dated events and its sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from resus.arrays import Array, Bools, Floats, Ints
from resus.errors import InputError
from resus.evaluate import before_after, groups, periods
from resus.evaluate.case_mix import case_mix_design
from resus.evaluate.control_chart import (
    ControlChart,
    count_chart,
    excess_unknown,
    lasting_shift,
    p_chart,
)
from resus.evaluate.discrimination import rarer_count
from resus.evaluate.estimate import Interval, proportion
from resus.evaluate.periods import Periods
from resus.evaluate.results import Analysis
from resus.evaluate.sites import SiteComparison, compare_sites
from resus.tables.flow import Cohort
from resus.tables.settings import EventSettings, unknown_name
from resus.tables.table import Table

FEWEST_PATIENTS = 20
# The chance that a steady registry has any signal, on all its charts together.
FALSE_ALARM = 0.05
# A chart's periods are long enough to hold this many of the rarer answer, on average.
_EVENTS_A_PERIOD = 10


@dataclass(frozen=True, eq=False)
class Measure:
    """A share of the patients for whom it is known, out of those whom it is `among`."""

    label: str
    # Yes, no or unknown.
    answer: pl.Expr
    among: pl.Expr = field(default_factory=lambda: pl.lit(True))
    # Yes or no. The known on each side stand for that side's unknown.
    stratum: pl.Expr | None = None

    def weighted(self, frame: pl.DataFrame) -> Interval | None:
        """The share, post-stratified. None where all the known are in one stratum.

        With n patients, of whom a share w are in a stratum where p of the k known say yes, it is
        P = sum(wp), with the variance sum(w²p(1 - p) / k + w(p - P)² / n). Wilson's interval is on
        the number of patients that gives that variance.
        """
        if self.stratum is None:
            return None
        side, answers = groups.holds(frame, self.stratum), self.of(frame)
        yes, known, unknown = (np.bincount(side, chosen, 2) for chosen in answers)
        if not (known.all() and 0 < yes.sum() < known.sum()):
            return None
        size, own = known + unknown, yes / known
        weight = size / size.sum()
        share = weight @ own
        variance = weight @ (weight * own * (1 - own) / known + (own - share) ** 2 / size.sum())
        worth = share * (1 - share) / variance
        return proportion(float(share * worth), float(worth))

    def of(self, frame: pl.DataFrame) -> tuple[Bools, Bools, Bools]:
        """Whose answer is yes, whose is known, and whose is unknown."""
        rules = (self.answer, self.answer.is_not_null(), self.answer.is_null())
        yes, known, unknown = (groups.holds(frame, self.among & rule) for rule in rules)
        return yes, known, unknown


@dataclass(frozen=True, eq=False)
class Trend:
    measure: Measure
    periods: Periods
    chart: ControlChart
    # The period from which the share was higher (1) or lower (-1).
    shift: tuple[int, int] | None


@dataclass(frozen=True, eq=False)
class Event:
    given: EventSettings
    # (patients,) Those with a known outcome, on each side of it.
    before: Bools
    after: Bools
    step: before_after.Step | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Description(Analysis):
    # One row for each patient, whether or not the outcome is known.
    frame: pl.DataFrame
    # The first is the outcome.
    measures: tuple[Measure, ...]
    # The labels of what comparisons allow for.
    case_mix: tuple[str, ...]
    # The number of patients in each period. This and `trends` are empty where nobody is dated.
    volume: tuple[Periods, ControlChart] | None
    trends: tuple[Trend, ...]
    events: tuple[Event, ...]
    site_names: tuple[str, ...]
    # (patients,) A place in `site_names`, or -1.
    site: Ints
    # None with fewer than two sites, or with too few of either outcome.
    sites: SiteComparison | None

    @property
    def outcome(self) -> Measure:
        return self.measures[0]


def describe(
    table: Table,
    cohort: Cohort,
    frame: pl.DataFrame,
    measures: Sequence[Measure],
    case_mix: Mapping[str, pl.Expr],
) -> Description:
    """`frame` has a row for each patient, and the first of the `measures` is the outcome.

    `case_mix` holds, by label, what precedes the care that is being compared.
    """
    if frame.height < FEWEST_PATIENTS:
        raise InputError(
            f"{table.name}: {frame.height} patients are included, and a description needs at least "
            f"{FEWEST_PATIENTS}." + (f" Excluded: {cohort.reasons}." if cohort.reasons else "")
        )
    yes, known, unknown = measures[0].of(frame)
    traits = frame.select(**case_mix, **_also_adjusted_for(table, case_mix))
    traits = traits.select(trait.name for trait in traits if trait.filter(known).n_unique() > 1)
    names, site = _sites(frame)
    outcome, day = yes[known] * 1.0, _days(frame)
    is_compared = _is_varied(yes, known) and (len(names) > 1 or table.settings.events)
    sites = None
    design = np.ones((len(outcome), 1), np.float32)
    if is_compared and traits.width:
        design = case_mix_design(traits.filter(known), outcome, site[known] + 1)
    if is_compared and len(np.unique(site[known & (site >= 0)])) > 1:
        tallies = (
            np.bincount(site + 1, rows, len(names) + 1)[1:] * 1.0 for rows in (known, unknown)
        )
        # A site that joined late is not to be credited with the registry's progress.
        years = np.nan_to_num((day - np.nanmean(day)) / 3650 if np.isfinite(day).any() else day)
        placed, min_count = site[known] >= 0, table.settings.report.min_count
        timed = np.column_stack([design, years[known].astype(design.dtype)])[placed]
        slack, weighted = excess_unknown(*tallies), measures[0].weighted(frame)
        overall = None if weighted is None else weighted.value
        sites = compare_sites(
            timed, outcome[placed], site[known][placed], slack, min_count, overall
        )
        effects = np.append(sites.effects, 0)[site[known]]
        design = np.column_stack([design, 10 * effects.astype(design.dtype)])
    volume, trends = _over_time(frame, measures)
    dated = np.where(frame["date"].is_null().to_numpy(), np.nan, day)
    return Description(
        table=table,
        cohort=cohort,
        patients=frame.height,
        arms={},
        frame=frame,
        measures=tuple(measures),
        case_mix=tuple(traits.columns),
        volume=volume,
        trends=trends,
        events=_events(table.settings.events, design, outcome, dated, known),
        site_names=names,
        site=site,
        sites=sites,
    )


def with_unknown_outcomes(cohort: Cohort, reason: str) -> Cohort:
    """A fit's cohort, with the rows taken back that it left out for that reason."""
    is_back = pl.col("reason") == reason
    return replace(
        cohort,
        included=pl.concat([cohort.included, cohort.excluded.filter(is_back).drop("reason")]),
        excluded=cohort.excluded.filter(~is_back),
        flow={why: rows for why, rows in cohort.flow.items() if why != reason},
    )


def _also_adjusted_for(table: Table, case_mix: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    labels = {column.name: column.label for column in table.columns if column.role == "predictor"}
    named = table.settings.describe.also_adjust_for
    if problems := [unknown_name("predictor", n, list(labels)) for n in named if n not in labels]:
        raise InputError(*(f"study.toml, [describe] also_adjust_for: {p}" for p in problems))
    return {labels[name]: pl.col(name) for name in named if labels[name] not in case_mix}


def _sites(frame: pl.DataFrame) -> tuple[tuple[str, ...], Ints]:
    sizes = frame["site"].drop_nulls().value_counts().sort("site")
    places = frame["site"].cast(pl.Enum(sizes["site"])).to_physical().cast(pl.Int64).fill_null(-1)
    return tuple(groups.largest(frame, "site", sizes.height)), places.to_numpy()


def _days(frame: pl.DataFrame) -> Floats:
    """Since 1970. A year alone is taken at its middle, and a stray date is unknown."""
    day = frame.select(pl.coalesce("date", pl.date("year", 7, 1)).to_physical().cast(pl.Float64))
    years = periods.divided(frame, "year")
    return np.where(years is not None and years.index >= 0, day.to_series().to_numpy(), np.nan)


def _over_time(
    frame: pl.DataFrame, measures: Sequence[Measure]
) -> tuple[tuple[Periods, ControlChart] | None, tuple[Trend, ...]]:
    answers = {measure: measure.of(frame) for measure in measures}
    varied = [m for m, (yes, known, _) in answers.items() if _is_varied(yes, known)]
    dates = frame.select("date", "year")
    if (usual := periods.by_size(dates, 4 * _EVENTS_A_PERIOD)) is None or len(usual) < 2:
        return None, ()
    false_alarm, trends = FALSE_ALARM / (2 * len(varied) + 1), []
    for measure in varied:
        yes, known, _ = answers[measure]
        rarer = rarer_count(yes[known]) / frame.height
        own = periods.by_size(dates, _EVENTS_A_PERIOD * max(1 / rarer, 4)) or usual
        events, trials, unknown = map(own.total, answers[measure])
        chart = p_chart(events, trials, false_alarm, unknown=unknown)
        trends.append(
            Trend(measure, own, chart, lasting_shift(events, trials, unknown, false_alarm))
        )
    return (usual, count_chart(usual.total(), usual.days, false_alarm)), tuple(trends)


def _is_varied(yes: Bools, known: Bools) -> bool:
    return rarer_count(yes[known]) >= _EVENTS_A_PERIOD


def _events(
    given: Sequence[EventSettings], design: Array, outcome: Array, day: Floats, known: Bools
) -> tuple[Event, ...]:
    given = sorted(given, key=lambda event: event.date)
    dates = np.array([event.date for event in given], "M8[D]").astype(float)
    events = []
    for event, date in zip(given, dates, strict=True):
        before, after = before_after.sides(day - date)
        gaps = [(side & ~known).sum() / max(side.sum(), 1) for side in (before, after)]
        others = dates[dates != date] - date
        step = before_after.interrupted_time_series(
            design, outcome, day[known] - date, others, np.ptp(gaps)
        )
        events.append(Event(event, before & known, after & known, step))
    return tuple(events)
