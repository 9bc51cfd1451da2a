"""A model's inputs, alerts and performance by month, and the signals of drift in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import polars as pl
import scipy

from resus.arrays import Array, Bools, Floats
from resus.evaluate import periods
from resus.evaluate.change_points import Episode, Series, episodes
from resus.evaluate.discrimination import Ranking, auroc
from resus.evaluate.periods import Periods
from resus.model import text
from resus.model.facts.triage import TriageFacts
from resus.model.model import Model
from resus.model.score import score
from resus.studies.triage import workload
from resus.studies.triage.cohort import INCOMPLETE, NO_AGE, NO_OUTCOME, OUTCOME, PARTLY_IN
from resus.studies.triage.evaluation import subgroup
from resus.studies.triage.monitoring_result import Aspect, Monitoring, Signal, Watched
from resus.studies.triage.performance import ScoredVisits, SubgroupMetrics
from resus.tables import units
from resus.tables.column import Column
from resus.tables.flow import Cohort
from resus.tables.table import Table
from resus.tables.values import plausible

# The probability that a steady record gives any signal is at most this.
FALSE_ALARM = 0.05
# As effect sizes. They come to about 7 points on an alert rate of 30%, a quarter more events than
# were expected, and 0.035 off an AUROC of 0.85.
ALERT_TOLERANCE, CALIBRATION_TOLERANCE, AUROC_TOLERANCE = 0.15, 0.25, 0.1
# Cohen's small effect, for an input.
TOLERANCE = 0.2
# A run of months says nothing of performance with fewer events. A chart's periods have this many.
FEWEST_EVENTS = 10
EVENTS_A_PERIOD = 20
# A month has lost its records if it has under this share of the visits, and this many were due.
_FEW_VISITS, _ENOUGH_DUE = 0.25, 20
# An input was lost before the first month if this share lack it, and most in training had it.
_NEARLY_ALL = 0.9
# A month's last visits show whether a fault had begun by its end.
_CLOSING_VISITS = 7
# Unknown outcomes matter beyond this share of a month's visits, or of its events.
_UNKNOWN_SHARE = 0.05
# The patients with no outcome are sicker than the rest if their risks rank this much higher, as z.
_SICKER = 2.5

_ALERTED, _BY_RULE, _NOT_SCORED = "Patients alerted", "Alerted by a rule", "Not scored"
_RISK = "Predicted risk"
GAPS = (NO_AGE, INCOMPLETE, NO_OUTCOME, PARTLY_IN)


@dataclass(frozen=True, eq=False)
class _Months(Periods):
    # (visits,) Whether it is one of the last in its month.
    is_closing: Bools


def watched_visits(cohort: Cohort) -> pl.DataFrame:
    """The included, and those left out for a gap in their record, since gaps are to be watched."""
    for_a_gap = pl.col("reason").cast(pl.String).is_in(GAPS)
    return pl.concat([cohort.included, cohort.excluded.filter(for_a_gap).drop("reason")])


def in_partial_months(model: Model, table: Table, cohort: Cohort) -> pl.Series:
    """The rows of the visits in months that have only some of their outcomes so far."""
    frame = watched_visits(cohort)
    months = periods.divided(_by_date_alone(frame), "month")
    if months is None or frame[OUTCOME].count() in (0, frame.height):
        return frame["row"].clear()
    known = months.total(frame[OUTCOME].is_not_null().to_numpy())
    is_partial = (known > 0) & ~_has_its_outcomes(with_answers(model, table, frame), months)
    return frame["row"].filter((months.index >= 0) & is_partial[months.index])


def monitor(
    model: Model, table: Table, cohort: Cohort, tested: ScoredVisits | None
) -> Monitoring | None:
    """None unless the visits are dated."""
    if not (frame := watched_visits(cohort))["date"].count():
        return None
    return by_month(model, table, with_answers(model, table, frame), tested)


def with_answers(model: Model, table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """As `predict` and the service give them, so that an impossible value is not scored."""
    answers = score(model, replace(table, frame=frame))
    return frame.with_columns(
        pl.Series(_RISK, answers["risk"]),
        pl.Series(_ALERTED, answers["alert"].fill_null(False)),
        pl.Series(_BY_RULE, workload.alerted_by_rule(model, frame)),
        pl.Series(_NOT_SCORED, answers["status"] != "ok"),
    )


def by_month(
    model: Model, table: Table, frame: pl.DataFrame, tested: ScoredVisits | None
) -> Monitoring:
    """`frame` is from `with_answers`, and starts with the `tested` visits."""
    divided = periods.divided(_by_date_alone(frame), "month")
    assert divided is not None
    from_the_end = pl.col("date").rank("ordinal", descending=True).over(pl.Series(divided.index))
    is_closing = frame.select((from_the_end <= _CLOSING_VISITS).fill_null(False)).to_series()
    months = _Months(**vars(divided), is_closing=is_closing.to_numpy())
    facts, names = TriageFacts.of(model.facts), {column.name for column in model.inputs()}
    inputs = [
        column
        for column in model.columns
        if column.role == "predictor"
        and column.name in names
        and (column.name in facts.case_mix_columns or column.name in table.present)
    ]
    known = months.total(frame[OUTCOME].is_not_null().to_numpy())
    is_complete = _has_its_outcomes(frame, months)
    measures = [
        _visits(months),
        *(one for column in inputs for one in _of_an_input(column, table, frame, months, facts)),
        _share("alerts", _ALERTED, frame[_ALERTED].to_numpy(), months),
        replace(
            _share("alerts", _BY_RULE, frame[_BY_RULE].to_numpy(), months),
            series=None,
            is_routine=False,
        ),
        _share("not_scored", _NOT_SCORED, frame[_NOT_SCORED].to_numpy(), months),
    ]
    performance: list[SubgroupMetrics] = []
    if tested is not None and tested.events:
        month = months.index[: tested.frame.height]
        counted = (month >= 0) & is_complete[month]
        measures += _of_performance(tested, replace(months, index=np.where(counted, month, -1)))
        performance = _by_period(tested, counted)
    false_alarm = FALSE_ALARM / len(measures)
    measures = [
        replace(one, episodes=episodes(one.series, false_alarm)) if one.series else one
        for one in measures
    ]
    signals = [
        Signal(one, episode, _other_unit(one, episode, table, frame, months))
        for one in measures
        for episode in one.episodes
    ]
    return Monitoring(
        months, measures, _one_for_each_cause(signals), known, is_complete, performance
    )


def _by_date_alone(frame: pl.DataFrame) -> pl.DataFrame:
    """However few are dated, since a year cannot say in which month a change began."""
    return frame.select("date", year=pl.col("date").dt.year())


def _share(
    aspect: Aspect, label: str, holds: Array, months: _Months, among: Array | None = None
) -> Watched:
    total, size = months.total(holds if among is None else holds & among), months.total(among)
    last = months.is_closing if among is None else months.is_closing & among
    closing = months.total(holds & last) / np.maximum(months.total(last), 1)
    is_fault = aspect in ("impossible", "missing", "not_scored")
    tolerance = ALERT_TOLERANCE if aspect == "alerts" else TOLERANCE
    series = Series(total, size, "share", tolerance, int(is_fault or aspect == "one_value"))
    return Watched(aspect, label, total, size, replace(series, is_fault=is_fault, closing=closing))


def _level(label: str, values: Floats, months: Periods) -> Watched:
    """The scan is of ranks, which a long tail does not upset."""
    is_known = ~np.isnan(values)
    ranks = np.zeros(len(values))
    ranks[is_known] = scipy.stats.rankdata(values[is_known])
    size, total = months.total(is_known), months.total(ranks)
    within = months.total(ranks**2).sum() - (total**2 / np.maximum(size, 1)).sum()
    spread = np.sqrt(max(within / max(size.sum() - np.count_nonzero(size), 1), 1))
    clipped = np.nan_to_num(np.clip(values, *np.nanquantile(values, [0.01, 0.99])))
    series = Series(total / spread, size, "mean", TOLERANCE)
    return Watched(
        "level", label, months.total(clipped), size, series, spread=float(clipped[is_known].std())
    )


def _visits(months: Periods) -> Watched:
    visits = months.total()
    due = months.days * np.median(visits / months.days)
    is_low = (visits < _FEW_VISITS * due) & (due >= _ENOUGH_DUE)
    # A record may well begin or end with a trickle.
    is_low &= np.logical_or.accumulate(~is_low) & np.logical_or.accumulate(~is_low[::-1])[::-1]
    edges = np.flatnonzero(np.diff(is_low, prepend=False, append=False)).reshape(-1, 2)
    gaps = [Episode(first, after - 1, -1) for first, after in edges.tolist()]
    return Watched("visits", "Visits", visits, np.ones(len(visits)), None, episodes=gaps)


def _of_an_input(
    column: Column, table: Table, frame: pl.DataFrame, months: _Months, facts: TriageFacts
) -> Iterator[Watched]:
    values, label = frame[column.name], column.label
    faulty = table.faults.filter(column=column.name)["row"]
    is_impossible = frame["row"].is_in(faulty.implode()).to_numpy()
    is_known = values.is_not_null().to_numpy()
    missing = _share("missing", label, ~is_known & ~is_impossible, months)
    missing = replace(missing, is_routine=bool(missing.total.any()))
    if _was_lost_earlier(column, missing, table, facts):
        missing = replace(missing, series=None, episodes=[Episode(0, len(months) - 1, 1)])
    found = [replace(_share("impossible", label, is_impossible, months), is_routine=False), missing]
    if is_known.any() and column.kind == "number":
        numbers = values.to_numpy()
        found.append(_level(column.heading, numbers, months))
        commonest = values.drop_nulls().mode().sort()[0]
        stuck = _share(
            "one_value", f"{label} of {commonest:g}", numbers == commonest, months, is_known
        )
        found.append(replace(stuck, is_routine=False))
    elif is_known.any():
        for place, (name, holds) in enumerate(_kinds_of_patient(column, values, facts).items()):
            share = _share("share", name, holds, months, is_known)
            found.append(replace(share, is_routine=place == 0))
    return (replace(one, column=column) for one in found)


def _was_lost_earlier(column: Column, missing: Watched, table: Table, facts: TriageFacts) -> bool:
    in_training = facts.case_mix.get(f"{column.label} unknown")
    is_lacking = (missing.total >= _NEARLY_ALL * missing.size).all()
    was_usual = in_training is not None and (in_training.mean or 0) < 1 / 2
    return bool(is_lacking and was_usual and column.alternative not in table.present)


def _kinds_of_patient(column: Column, values: pl.Series, facts: TriageFacts) -> dict[str, Array]:
    if column.kind == "yes_no":
        return {column.label: values.fill_null(False).to_numpy()}
    if column.kind == "category":
        levels = list(column.levels)[: 1 if len(column.levels) == 2 else None]
        return {f"{column.label}: {one}": values.eq_missing(one).to_numpy() for one in levels}
    texts, position = text.distinct(values)
    is_familiar = texts.is_in(facts.common_complaints).to_numpy()[position]
    return {"Familiar complaints": is_familiar} if facts.common_complaints else {}


def _has_its_outcomes(frame: pl.DataFrame, months: Periods) -> Bools:
    """Outcomes that come late are not like the rest, so a month must lack little more than usual.

    A few unknown outcomes could be most of its events, but then those patients have high risks.
    """
    is_known = frame[OUTCOME].is_not_null().to_numpy()
    known, visits = months.total(is_known), months.total()
    if not known.any():
        return known > 0
    lacking = 1 - known / np.maximum(visits, 1)
    best = lacking <= np.median(lacking[known > 0])
    usual = 1 - known[best].sum() / visits[best].sum()
    unknown = visits - known
    excess = unknown - visits * usual - 3 * np.sqrt(visits * usual * (1 - usual)) - 1
    rank = pl.col(_RISK).rank() / (pl.col(_RISK).count() + 1) - 1 / 2
    ranks = frame.select(rank.over(pl.Series(months.index)).fill_null(0)).to_series().to_numpy()
    # Wilcoxon's rank-sum test, within each month.
    spread = np.sqrt(unknown * known / np.maximum(visits, 1) / 12)
    are_sicker = months.total(ranks * ~is_known) > _SICKER * spread
    events = visits * frame[OUTCOME].drop_nulls().to_numpy().mean()
    at_stake = np.where(are_sicker, events, visits)
    return np.asarray((known > 0) & (excess <= _UNKNOWN_SHARE * at_stake))


def _of_performance(tested: ScoredVisits, months: Periods) -> list[Watched]:
    events, expected = months.total(tested.outcome), months.total(tested.risk)
    if not events.any():
        return []
    # Against the record's own ratio. One that is off throughout is the validation's to report.
    due = expected * events.sum() / expected.sum()
    ratio = Series(events, due, "ratio", CALIBRATION_TOLERANCE, least_size=FEWEST_EVENTS / 2)
    found = [Watched("calibration", "Observed over expected", events, expected, ratio)]

    areas, sizes = np.zeros((2, len(months)))
    for month in np.flatnonzero((events > 0) & (events < months.total())):
        rows = months.index == month
        area = auroc(Ranking.of(tested.risk[rows], tested.outcome[rows]))
        areas[month], sizes[month] = area.value, events[month] * (1 - events[month] / rows.sum())
    overall = auroc(Ranking.of(tested.risk, tested.outcome)) if sizes.any() else None
    if overall is None or not 0 < overall.value < 1:
        return found
    # An AUROC is scanned as a share of this many trials, which has the same variance.
    pairs = tested.events * (1 - tested.outcome.mean())
    worth = (
        overall.value * (1 - overall.value) / (overall.scores.var() / len(overall.scores) * pairs)
    )
    trials = worth * sizes
    series = Series(areas * trials, trials, "share", AUROC_TOLERANCE, -1, worth * FEWEST_EVENTS)
    return [*found, Watched("auroc", "AUROC", areas * sizes, sizes, series)]


def _by_period(tested: ScoredVisits, counted: Bools) -> list[SubgroupMetrics]:
    visits_a_period = EVENTS_A_PERIOD / tested.outcome.mean()
    if not counted.any() or not (
        found := periods.by_size(_by_date_alone(tested.frame).filter(counted), visits_a_period)
    ):
        return []
    index = np.full(len(counted), -1)
    index[counted] = found.index
    return [
        subgroup(found.unit, label, index == place, tested)
        for place, label in enumerate(found.labels)
        if (index == place).any()
    ]


def _other_unit(
    measure: Watched, episode: Episode, table: Table, frame: pl.DataFrame, months: Periods
) -> str | None:
    column = measure.column
    if column is None or column.kind != "number" or measure.aspect not in ("impossible", "level"):
        return None
    during = frame.filter((episode.first <= months.index) & (months.index <= episode.last))
    values = during[column.name]
    if measure.aspect == "impossible":
        faults = table.faults.filter(
            pl.col("row").is_in(during["row"].implode()), column=column.name
        )
        values = faults["value"].str.replace(",", ".").cast(pl.Float64, strict=False)
    written, counts = np.unique(values.drop_nulls().to_numpy(), return_counts=True)
    if len(written) < plausible.ENOUGH_VALUES:
        return None
    likely = plausible.likely_units(written, counts, column)
    is_as_read = measure.aspect == "level" and (units.of(column)[0], 1) in likely
    return plausible.in_words(*likely[0]) if likely and not is_as_read else None


def _one_for_each_cause(signals: Sequence[Signal]) -> list[Signal]:
    """In order of onset. Of one input's signals in one month, the first explains the rest."""
    kept: dict[tuple[int, str], Signal] = {}
    for signal in signals:
        measure = signal.measure
        kept.setdefault((signal.episode.first, (measure.column or measure).label), signal)
    order = get_args(Aspect)
    return sorted(kept.values(), key=lambda s: (s.episode.first, order.index(s.measure.aspect)))
