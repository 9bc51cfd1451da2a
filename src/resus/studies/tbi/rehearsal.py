"""The user's stays and charts, with the two vital signs and death redrawn from known chances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from resus.arrays import Bools, Floats, Ints
from resus.clinical.tbi_limits import Limits
from resus.columns.tbi import WINDOWS
from resus.evaluate.power import Replicate
from resus.learn.logistic import fit_logistic
from resus.model.graph import Node
from resus.model.model import Model
from resus.studies.planting import Planted, by_trees, cast, strength_for
from resus.studies.tbi.cohort import OUTCOME, Stays, cohort, stays_of
from resus.studies.tbi.evaluation.gain import MIN_EVENTS
from resus.studies.tbi.evaluation.history import standardised
from resus.studies.tbi.evaluation.practice import SITE_PATIENTS
from resus.studies.tbi.evaluation.whole_stay import Wander, fit_wander
from resus.studies.tbi.recommended.analysis import analyse, chart_of, edges_on
from resus.studies.tbi.simulator.stays import Steer
from resus.studies.tbi.simulator.truth import doubling
from resus.studies.tbi.vitals import Vital, advised
from resus.tables.table import Table

USUAL_GAIN = 0.03
MOST_PATIENTS = 6000
# Enough that the planted gain is within about 1% of that asked for.
_TRUTH_PATIENTS = 20_000
METHODS = (
    "Each replicate keeps every patient's real stay: its length, its chart, and the windows in "
    "which temperature and MAP were measured. Those two are drawn afresh, as on these wards. They "
    "follow the chart so far by boosted trees, whose form the analysis lacks, and stray from it as "
    "far, as long and as lopsidedly as the real readings do. Death is drawn from the risk that the "
    "whole real stay implies.",
    "With no effect, the drawn readings cause nothing, yet ill patients have the readings that ill "
    "patients really had. With an effect, each window adds to the log odds of death as a reading "
    "strays from about the middle of the band that the run advises for that patient. Both worlds "
    "have the registry's own mortality. True gains come of replaying the stays with the same luck "
    "and the odds of the bands doubled.",
)


@dataclass(frozen=True, eq=False)
class Habit:
    """How one vital sign behaves under usual care, and where it would be best."""

    vital: Vital
    # (patients, windows): what the chart before each window suggests.
    centre: Floats
    wander: Wander
    # Real departures from that, standardised.
    shocks: Floats
    decimals: int
    # One for each patient.
    best: Floats
    # (rows, 2): the best advice, unknown where there is none.
    best_bands: Floats

    def path(self, who: Ints, rng: np.random.Generator, steer: Steer | None) -> Floats:
        """(patients, windows). Steering uses none of the luck in `rng`."""
        wander = self.wander
        centre = self.centre[who] + rng.normal(0, np.sqrt(wander.level_variance), (len(who), 1))
        path, deviation = np.empty_like(centre), np.zeros(len(who))
        for window in range(WINDOWS):
            step = np.sqrt(wander.deviation_variance * (1 - wander.persistence**2 * (window > 0)))
            draw = partial(self._next, centre[:, window] + wander.persistence * deviation, step)
            value = draw(rng)
            if steer is not None and window:
                value = steer(self.vital.column, window, draw, value)
            path[:, window], deviation = value, value - centre[:, window]
        return path

    def harm(self, who: Ints, path: Floats) -> Floats:
        return np.asarray(np.log1p(((path - self.best[who, None]) / self.vital.scale) ** 2))

    def _next(self, expected: Floats, step: float, rng: np.random.Generator) -> Floats:
        value: Floats = expected + step * rng.choice(self.shocks, len(expected))
        return value.round(self.decimals)


@dataclass(frozen=True, eq=False)
class Worlds:
    table: Table
    stays: Stays
    habits: tuple[Habit, ...]
    # (patients, windows): from the first row to the last.
    present: Bools
    # Each patient's log odds of death, before any harm.
    logit: Floats
    # By whether there is an effect: what is added to that, and what each unit of harm adds.
    effects: Mapping[bool, tuple[float, float]]

    def play(self, who: Ints, seed: int, steer: Steer | None = None) -> tuple[list[Floats], Floats]:
        """Each vital sign's path, and each patient's harm."""
        rng = np.random.default_rng(seed)
        paths = [habit.path(who, rng, steer) for habit in self.habits]
        harm = np.sum([h.harm(who, path) for h, path in zip(self.habits, paths, strict=True)], 0)
        return paths, (harm * self.present[who]).mean(axis=1)

    def risk(self, who: Ints, harm: Floats, effect: tuple[float, float]) -> Floats:
        return np.asarray(expit(self.logit[who] + effect[0] + effect[1] * harm))

    def draw(self, has_effect: bool, who: Ints, seed: int) -> tuple[Stays, Floats]:
        """A registry of those patients, and each one's chance of death."""
        paths, harm = self.play(who, seed)
        risk = self.risk(who, harm, self.effects[has_effect])
        died = np.random.default_rng([seed, 1]).random(len(who)) < risk
        row = self.stays.grid(np.arange(len(self.stays.patient)))[who]
        patient, window = np.nonzero(~np.isnan(row))
        readings = [
            pl.when(pl.col(name).is_not_null()).then(pl.Series(path[patient, window])).alias(name)
            for name, path in zip((h.vital.column for h in self.habits), paths, strict=True)
        ]
        frame = self.stays.frame[row[patient, window].astype(np.int64)]
        return Stays(
            frame.with_columns(*readings, pl.Series(OUTCOME, died[patient]), patient_id=patient)
        ), risk

    def replicate(self, has_effect: bool, patients: int, rng: np.random.Generator) -> Replicate:
        who, seed = cast(self.stays.patients, patients, rng), int(rng.integers(2**31))
        stays, risk = self.draw(has_effect, who, seed)
        table = replace(self.table, settings=self.table.settings.model_copy(update={"seed": seed}))
        evaluation = analyse(chart_of(table, stays), [h.vital for h in self.habits]).evaluation
        true_gain = 0.0
        if has_effect:
            edges = {part.vital.column: part.edges for part in evaluation.shifts}
            _, harm = self.play(who, seed, steering(stays, edges, np.arange(patients)))
            true_gain = float(np.mean(risk - self.risk(who, harm, self.effects[True])))
        return Replicate.of(evaluation.verdict, evaluation.gain(), true_gain)


def plant(model: Model, table: Table, gain: float | None) -> Planted:
    gain = gain or USUAL_GAIN
    made = worlds(model, table, gain)
    mortality = float(made.stays.died.mean())
    return Planted(
        patients=made.stays.patients,
        gain=gain,
        replicate=made.replicate,
        fewest_patients=math.ceil(MIN_EVENTS / min(mortality, 1 - mortality)),
        most_patients=MOST_PATIENTS,
        gain_from="doubling the odds of the best temperature and MAP bands in every window",
        methods=METHODS,
    )


def worlds(model: Model, table: Table, gain: float) -> Worlds:
    stays, vitals = stays_of(table, cohort(table)), advised(Limits(**table.settings.limits))
    past = chart_of(table, stays).past
    chart = past.features[:, past.apart_from("", *(vital.column for vital in vitals))]
    habits = tuple(_habit(stays, chart, v, model.parts[f"{v.column} advised"]) for v in vitals)

    last, died, everyone = stays.is_last, stays.died * 1.0, np.arange(stays.patients)
    whole_stay = np.column_stack([chart[last], _site_mean(stays, died[stays.patient])[last]])
    logit = past.logit[last] + by_trees(whole_stay, died, past.logit[last], everyone, "binary")
    # Recalibrated, since the models' own noise would pass for differences in risk.
    logit *= fit_logistic(np.column_stack([np.ones(len(logit)), logit]), died)[1]
    window = np.arange(WINDOWS)
    present = (window >= stays.window[stays.is_first, None]) & (window <= stays.window[last, None])
    made = Worlds(table, stays, habits, present, logit, {})

    who = np.tile(everyone, math.ceil(_TRUTH_PATIENTS / stays.patients))
    edges = {habit.vital.column: habit.best_bands for habit in habits}
    usual, steered = (made.play(who, 0, steer)[1] for steer in (None, steering(stays, edges, who)))

    def effect(strength: float) -> tuple[float, float]:
        def excess(level: float) -> float:
            return float(made.risk(who, usual, (level, strength)).mean() - died.mean())

        return brentq(excess, -30 - strength * usual.max(), 30), strength

    def gain_at(strength: float) -> float:
        risk = partial(made.risk, who, effect=effect(strength))
        return float(np.mean(risk(usual) - risk(steered)))

    return replace(made, effects={False: effect(0), True: effect(strength_for(gain, gain_at))})


def _habit(stays: Stays, chart: Floats, vital: Vital, advice: Node) -> Habit:
    values = stays.values(vital.column)
    upcoming = np.where(stays.is_last, np.nan, np.roll(values, -1))
    level = _site_mean(stays, values)
    expected = level + by_trees(chart, upcoming, level, stays.patient, "l2")
    # The first window has only its own row to follow.
    centre = expected[_latest_row(stays)[:, np.maximum(np.arange(WINDOWS) - 1, 0)]]
    residual = stays.grid(values) - centre
    shocks = standardised(residual[~np.isnan(residual)])
    known = values[~np.isnan(values)]
    decimals = next((d for d in (0, 1) if np.isclose(known, known.round(d)).mean() > 0.9), 2)
    return Habit(
        vital, centre, fit_wander(residual), shocks, decimals, *_best(stays, vital, advice)
    )


def _best(stays: Stays, vital: Vital, advice: Node) -> tuple[Floats, Floats]:
    """Each patient's best value, and each row's band about it, where the run gives advice.

    It is the middle of that advice, but leaves room for a band of full width. Noise often sends a
    small run's advice to a narrow band at a limit, and the same gain from that would take a far
    stronger effect, which is too easy to find.
    """
    edges, floor = edges_on(stays, {"edges": advice, "floor": vital.floor() + 0 * advice}).values()
    half = min(vital.width, (vital.high - vital.low) / 2)
    middle = np.nan_to_num(edges.mean(axis=1), nan=(vital.low + vital.high) / 2)
    best = np.clip(
        stays.total(middle) / np.bincount(stays.patient), vital.low + half, vital.high - half
    )
    low = np.maximum(best[stays.patient] - half, floor[:, 0])
    return best, np.column_stack([low, np.minimum(low + 2 * half, vital.high)])


def steering(stays: Stays, edges: Mapping[str, Floats], who: Ints) -> Steer:
    """`edges` has a band for each row, which holds until the next row."""
    latest = _latest_row(stays)[who]
    waiting = np.where(stays.window[latest] > np.arange(WINDOWS), np.nan, 0)
    return doubling(
        {name: (e[latest, 0] + waiting, e[latest, 1] + waiting) for name, e in edges.items()}
    )


def _latest_row(stays: Stays) -> Ints:
    """(patients, windows). Before a patient's first row, that row."""
    row = stays.grid(np.arange(len(stays.patient)))
    row[:, 0] = np.flatnonzero(stays.is_first)
    return np.fmax.accumulate(row, axis=1).astype(np.int64)


def _site_mean(stays: Stays, values: Floats) -> Floats:
    """For each row. A small site's mean would be its few patients' own luck."""
    is_large = pl.col("patient_id").n_unique().over("site") >= SITE_PATIENTS
    value = pl.col("value").fill_nan(None)
    at_site = pl.when(is_large).then(value.mean().over("site"))
    frame = stays.frame.select("patient_id", "site", value=values)
    return frame.select(pl.coalesce(at_site, value.mean())).to_series().to_numpy()
