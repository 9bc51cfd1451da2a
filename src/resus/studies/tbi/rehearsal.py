"""The user's stays and charts, with the two vital signs and death redrawn from a known model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
import scipy
from scipy.special import expit

from resus.arrays import Bools, Floats, Ints
from resus.columns.tbi import WINDOWS
from resus.evaluate.power import Replicate, patients_for
from resus.learn.logistic import fit_logistic
from resus.model.model import Model
from resus.studies.planting import (
    Planted,
    boosted_correction,
    resample_patients,
    strength_for,
)
from resus.studies.tbi.cohort import HORIZON_HOURS, OUTCOME, Stays, cohort, stays_of
from resus.studies.tbi.evaluation.estimator import MIN_EVENTS
from resus.studies.tbi.evaluation.prepared import prepare
from resus.studies.tbi.recommended.analysis import analyse, with_control
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.simulator.fitted_vitals import (
    FittedVital,
    fit_vital,
    site_mean,
    steering,
)
from resus.studies.tbi.simulator.stays import Crises, Steer
from resus.studies.tbi.vitals import Vital, advised
from resus.tables.table import Table

USUAL_GAIN = 0.03
MOST_PATIENTS = 6000
# Enough that the planted gain is within about 1% of that asked for.
_TRUTH_PATIENTS = 20_000
# So long in crisis multiplies the odds of death by the planted odds ratio.
CRISIS_HOURS = 12


@dataclass(frozen=True, eq=False)
class PlantedStays:
    table: Table
    stays: Stays
    fitted_vitals: tuple[FittedVital, ...]
    # (patients, windows): from the first row to the last.
    present: Bools
    # Each patient's log odds of death, before any harm.
    logit: Floats
    # By whether there is an effect: what is added to that, and what each unit of harm adds.
    effects: Mapping[bool, tuple[float, float]]
    crises: Crises

    def crisis(self, who: Ints, seed: int) -> Floats:
        """(patients, windows): the depth of any that is under way."""
        rng = np.random.default_rng([seed, 2])
        return self.crises.course(rng.standard_normal(len(who)), rng).T * self.present[who]

    def simulate(
        self, who: Ints, seed: int, steer: Steer | None = None
    ) -> tuple[list[Floats], Floats]:
        """Each vital sign's path, and (2, patients) of harm from them and from crises."""
        rng, crisis = np.random.default_rng(seed), self.crisis(who, seed)
        paths = [
            fitted.path(who, self.crises.moves[fitted.vital.column] * crisis, rng, steer)
            for fitted in self.fitted_vitals
        ]
        harm = np.sum(
            [vital.harm(who, path) for vital, path in zip(self.fitted_vitals, paths, strict=True)],
            0,
        )
        return paths, np.mean([harm * self.present[who], self.crises.harm * crisis], axis=2)

    def risk(self, who: Ints, harm: Floats, effect: tuple[float, float]) -> Floats:
        return np.asarray(expit(self.logit[who] + effect[0] + effect[1] * harm[0] + harm[1]))

    def draw(self, has_effect: bool, who: Ints, seed: int) -> tuple[Stays, Floats]:
        """A registry of those patients, and each one's probability of death."""
        paths, harm = self.simulate(who, seed)
        risk = self.risk(who, harm, self.effects[has_effect])
        died = np.random.default_rng([seed, 1]).random(len(who)) < risk
        row = self.stays.grid(np.arange(len(self.stays.patient)))[who]
        patient, window = np.nonzero(~np.isnan(row))
        names = [fitted.vital.column for fitted in self.fitted_vitals]
        readings = [
            pl.when(pl.col(name).is_not_null()).then(pl.Series(path[patient, window])).alias(name)
            for name, path in zip(names, paths, strict=True)
        ]
        crisis = pl.Series(self.crisis(who, seed)[patient, window])
        readings += [
            (pl.col(name) + by * crisis).alias(name)
            for name, by in self.crises.moves.items()
            if name not in names
        ]
        frame = self.stays.frame[row[patient, window].astype(np.int64)]
        return Stays(
            frame.with_columns(*readings, pl.Series(OUTCOME, died[patient]), patient_id=patient)
        ), risk

    def replicate(self, has_effect: bool, patients: int, rng: np.random.Generator) -> Replicate:
        who, seed = resample_patients(self.stays.patients, patients, rng), int(rng.integers(2**31))
        stays, risk = self.draw(has_effect, who, seed)
        table = replace(self.table, settings=self.table.settings.model_copy(update={"seed": seed}))
        vitals = [fitted.vital for fitted in self.fitted_vitals]
        evaluation = with_control(analyse(prepare(table, stays), vitals, compare=False).evaluation)
        true_gain = 0.0
        if has_effect:
            edges = {part.vital.column: part.edges for part in evaluation.shifts}
            _, harm = self.simulate(who, seed, steering(stays, edges, np.arange(patients)))
            true_gain = float(np.mean(risk - self.risk(who, harm, self.effects[True])))
        found = Replicate.of(evaluation.verdict, evaluation.gain(), true_gain)
        check = evaluation.check if found.gain else None
        return replace(found, lead_over_control=check.lead.interval if check else None)


def plant(model: Model, table: Table, gain: float | None, confounding: float = 1) -> Planted:
    gain = gain or USUAL_GAIN
    made = worlds(model, table, gain, confounding)
    mortality = float(made.stays.died.mean())
    return Planted(
        patients=made.stays.patients,
        gain=gain,
        replicate=made.replicate,
        fewest_patients=patients_for(MIN_EVENTS, mortality),
        most_patients=MOST_PATIENTS,
    )


def _crises(odds_ratio: float, vitals: list[Vital]) -> Crises:
    """MAP falls and the others rise, by as many standard deviations as the log of that ratio."""
    strength = math.log(odds_ratio)
    moves = {v.column: strength * v.scale * (-1 if v.column == "map_mmhg" else 1) for v in vitals}
    return Crises(moves, harm=strength * HORIZON_HOURS / CRISIS_HOURS)


def worlds(model: Model, table: Table, gain: float, confounding: float = 1) -> PlantedStays:
    stays, vitals = stays_of(table, cohort(table)), advised(Limits(**table.settings.limits))
    prepared = prepare(table, stays)
    history = prepared.history
    chart = history.features[:, history.apart_from("", *(vital.column for vital in vitals))]
    fitted_vitals = tuple(
        fit_vital(stays, chart, v, model.parts[f"{v.column} advised"]) for v in vitals
    )

    last, died, everyone = stays.is_last, stays.died * 1.0, np.arange(stays.patients)
    whole_stay = np.column_stack([chart[last], site_mean(stays, died[stays.patient])[last]])
    logit = history.logit[last] + boosted_correction(
        whole_stay, died, history.logit[last], everyone, "binary"
    )
    # Recalibrated, since the models' own noise would pass for differences in risk.
    logit *= fit_logistic(np.column_stack([np.ones(len(logit)), logit]), died)[1]
    window = np.arange(WINDOWS)
    present = (window >= stays.window[stays.is_first, None]) & (window <= stays.window[last, None])
    made = PlantedStays(
        table,
        stays,
        fitted_vitals,
        present,
        logit,
        {},
        _crises(confounding, [*vitals, *prepared.controls]),
    )

    who = np.tile(everyone, math.ceil(_TRUTH_PATIENTS / stays.patients))
    edges = {fitted.vital.column: fitted.best_bands for fitted in fitted_vitals}
    usual, steered = (
        made.simulate(who, 0, steer)[1] for steer in (None, steering(stays, edges, who))
    )

    def effect(strength: float) -> tuple[float, float]:
        def excess(level: float) -> float:
            return float(made.risk(who, usual, (level, strength)).mean() - died.mean())

        lowest = -30 - max(strength, 1) * usual.sum(axis=0).max()
        return scipy.optimize.brentq(excess, lowest, 30), strength

    def gain_at(strength: float) -> float:
        risk = partial(made.risk, who, effect=effect(strength))
        return float(np.mean(risk(usual) - risk(steered)))

    return replace(made, effects={False: effect(0), True: effect(strength_for(gain, gain_at))})
