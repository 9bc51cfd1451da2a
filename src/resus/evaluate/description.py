"""A registry as it is: its measures over time, its dated events and its sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from resus.arrays import Array, Bools, Floats, Ints
from resus.errors import InputError
from resus.evaluate import before_after, groups, periods, weighting
from resus.evaluate.case_mix import case_mix_design
from resus.evaluate.common_cause import has_seasons
from resus.evaluate.control_chart import (
    ControlChart,
    count_chart,
    excess_unknown,
    lasting_shift,
    p_chart,
)
from resus.evaluate.discrimination import rarer_count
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
    # Whose answer needs no follow-up, so that the known hold too many of them.
    certain: pl.Expr | None = None

    def weighted(
        self, frame: pl.DataFrame, group: Ints | None = None, size: int = 1
    ) -> weighting.Weighted | None:
        """Of all patients, or in each of `size` groups. None where the known need no weights."""
        if self.certain is None:
            return None
        answers, is_certain = self.of(frame), groups.holds(frame, self.among & self.certain)
        if not (is_certain.any() and answers[2].any()):
            return None
        stratum = np.select(
            [is_certain, groups.holds(frame, ~self.certain)],
            [weighting.CERTAIN, weighting.FOLLOWED_UP],
            weighting.UNSURE,
        )
        group = np.zeros(frame.height, np.int64) if group is None else group
        return weighting.post_stratified(answers, stratum, _site_places(frame), group, size)

    def is_weighted(self, frame: pl.DataFrame) -> bool:
        return self.weighted(frame) is not None

    def totals(self, frame: pl.DataFrame, by: Periods) -> tuple[Floats, Floats, Floats]:
        """Each period's yes, known and unknown. If weighted, the first two are effective counts."""
        events, trials, unknown = map(by.total, self.of(frame))
        if weighted := self.weighted(frame, by.index, len(by)):
            trials = weighted.effective_size.round()
            events = np.nan_to_num(weighted.share) * trials
        return events, trials, unknown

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
    # None with fewer than two sites that can be compared, or with too few of either outcome.
    sites: SiteComparison | None

    @property
    def outcome(self) -> Measure:
        return self.measures[0]

    @property
    def allows_for_season(self) -> bool:
        """In the control charts."""
        charted = [trend.periods for trend in self.trends] + [v[0] for v in [self.volume] if v]
        return all(p.per_year == 1 or has_seasons(p.total(), p.per_year) for p in charted)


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
    yes, known, _ = measures[0].of(frame)
    traits = frame.select(**case_mix, **_also_adjusted_for(table, case_mix))
    traits = traits.select(trait.name for trait in traits if trait.filter(known).n_unique() > 1)
    names = tuple(groups.largest(frame, "site", frame["site"].drop_nulls().n_unique()))
    site = _site_places(frame)
    outcome, day = yes[known] * 1.0, _days(frame)
    is_compared = _is_varied(yes, known) and (len(names) > 1 or table.settings.events)
    sites = None
    design = np.ones((len(outcome), 1), np.float32)
    if is_compared and traits.width:
        design = case_mix_design(traits.filter(known), outcome, site[known] + 1)
    if is_compared and len(names) > 1:
        sites = compared_sites(
            frame, measures[0], design, site, day, table.settings.report.min_count
        )
    if sites:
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


def _site_places(frame: pl.DataFrame) -> Ints:
    """In order of name, and -1 for an unknown site."""
    names = pl.Enum(frame["site"].drop_nulls().unique().sort())
    return frame["site"].cast(names).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def compared_sites(
    frame: pl.DataFrame, outcome: Measure, design: Array, site: Ints, day: Floats, min_count: int
) -> SiteComparison | None:
    """`design` is of those with a known outcome. A site whose share cannot be told is left out."""
    yes, known, unknown = outcome.of(frame)
    sites, placed, weights = site.max() + 1, site >= 0, known * 1.0
    if weighted := outcome.weighted(frame, site, sites):
        placed, weights = placed & np.isfinite(weighted.share)[site], weighted.weights
    rows = known & placed
    if len(np.unique(site[rows])) < 2 or not _is_varied(yes, rows):
        return None
    tallies = (np.bincount(site[placed], n[placed], sites) * 1.0 for n in (known, unknown))
    slack = excess_unknown(*tallies)
    # A site that joined late is not to be credited with the registry's progress.
    years = np.nan_to_num((day - np.nanmean(day)) / 3650 if np.isfinite(day).any() else day)
    timed = np.column_stack([design, years[known].astype(design.dtype)])[placed[known]]
    return compare_sites(timed, yes[rows] * 1.0, site[rows], slack, min_count, weights[rows])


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
        events, trials, unknown = measure.totals(frame, own)
        chart = p_chart(events, trials, false_alarm, unknown=unknown, per_year=own.per_year)
        shift = lasting_shift(events, trials, unknown, false_alarm, own.per_year)
        trends.append(Trend(measure, own, chart, shift))
    volume = count_chart(usual.total(), usual.days, false_alarm, usual.per_year)
    return (usual, volume), tuple(trends)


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
