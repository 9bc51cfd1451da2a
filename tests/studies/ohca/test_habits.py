"""The check by crews' habits, in worlds whose effects are large enough for a small registry."""

import json
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr

import resus
from resus.columns.ohca import COLUMNS
from resus.evaluate.instrument import instrument_check
from resus.learn.folds import take_rows
from resus.model import store
from resus.studies.ohca import rehearsal
from resus.studies.ohca.analysis import SURVIVAL, cross_fit
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.evaluation.habits import Units, habit_instrument
from resus.studies.ohca.plan import plan_for
from resus.studies.ohca.simulator.crews import Crews
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.world import World
from resus.studies.ohca.windows import Windows
from resus.tables.load import load
from resus.tables.settings import Settings

PATIENTS = 10_000
KEPT = ("year", "site", "crew", "age", "shockable", "scene_min", "rosc_min", "survived")
CREWS = Crews(count=6, habit_spread=0.3)


@dataclass(frozen=True)
class Stark(World):
    """ROSC is common and mostly saves. So does early transport in a shockable rhythm."""

    sites: int = 30

    def rosc_by(self, p, minute):
        late = (minute > 10) * p["late_rosc_edge"].clip(0)
        return ndtr(p["frailty"] + p["rosc_edge"] + late) * -np.expm1(-minute / 20)

    def survival_after_rosc(self, p, minute):
        return ndtr(0.8 + p["after_rosc_edge"] + 0 * minute)

    def survival_after_transport(self, p, minute):
        return 0.02 + 0.95 * p["shockable"] * np.exp(-((minute / 13) ** 4))


TRUE = Stark(crews=CREWS)
CONFOUNDED = replace(TRUE, timing_matters=False, crews_see_frailty=0.6)


def arrests(world):
    return registry(world, PATIENTS, 0).select(pl.selectors.by_name(KEPT, require_all=False))


@cache
def scored(world):
    table = load(arrests(world), COLUMNS, Settings(training={"folds": 2, "repeats": 1}))
    return cross_fit(cohort(table).included, plan_for(table, PATIENTS), 0, SURVIVAL, {})


def advice(frame, *, shockable=(np.nan, np.nan), other=(20, np.nan)):
    is_shockable = frame["shockable"].fill_null(False).to_numpy()[:, None]
    return Windows.of(np.where(is_shockable, shockable, other))


def estimate(world, **windows):
    return scored(world).under(advice(scored(world).frame, **windows)).estimate()


def check_with(world, **columns):
    frame, scores = scored(world).frame.with_columns(**columns), scored(world).scores
    found = habit_instrument(frame, scores.residuals, scores.usual_survival)
    return instrument_check(found and found.sums(advice(frame)))


def test_a_true_gain_is_confirmed_in_both_of_its_directions():
    found = estimate(TRUE, shockable=(np.nan, 8))
    assert found.verdict == "benefit"
    assert set(found.habits.directions) == {"longer", "sooner"}
    for slope in found.habits.directions.values():
        assert abs(slope.value - 1) < slope.high - slope.low < 1


def test_habits_that_bear_out_the_models_confirm_no_advice_that_goes_the_other_way():
    assert estimate(TRUE, other=(np.nan, 8)).habits.outcome == "cannot_tell"


def test_a_gain_that_hidden_confounding_made_is_contradicted():
    found = estimate(CONFOUNDED)
    assert found.gain.low > 0
    assert abs(found.habits.slope.value) < found.habits.slope.high - found.habits.slope.low < 1
    assert found.verdict == "not_shown"


@pytest.mark.parametrize(
    ("flaw", "control"),
    [("skill", "early_rosc"), ("late_skill", "late_rosc"), ("skill_after_rosc", "after_rosc")],
)
def test_skill_that_goes_with_a_habit_confirms_nothing(flaw, control):
    found = estimate(replace(CONFOUNDED, crews=replace(CREWS, **{flaw: 0.7})))
    assert found.habits.slope.low > 0
    assert found.verdict == "association"
    assert control in found.habits.because_of


def test_crews_that_are_sent_to_other_patients_confirm_nothing():
    frame, scores = scored(TRUE).frame, scored(TRUE).scores
    stays = frame.select(pl.col("scene_min").mean().over("site", "crew")).to_series().to_numpy()
    kept = (scores.usual_survival > np.quantile(scores.usual_survival, 0.8)) | (stays < 13)
    kept |= np.arange(len(kept)) % 2 == 0
    found = scored(TRUE).among(kept).under(take_rows(advice(frame), kept)).estimate()
    assert "case_mix" in found.habits.because_of


def test_with_no_crew_a_sites_changes_of_habit_serve_and_a_shared_trend_does_not():
    by_year = Crews(habit_spread=0.3, by_year=True, secular_trend=0.05)
    found = estimate(replace(TRUE, crews=by_year)).habits
    assert (found.source, found.outcome) == ("periods", "confirmed")
    trend = estimate(replace(CONFOUNDED, crews=Crews(secular_trend=0.15)))
    assert (trend.verdict, trend.habits.reason) == ("association", "weak")


ROW = pl.int_range(pl.len())


@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ({"crew": pl.when(ROW % 3 > 0).then("crew")}, "confirmed"),
        ({"crew": pl.concat_str("site", "crew"), "site": pl.lit(None, pl.String)}, "confirmed"),
        ({"crew": pl.concat_str("crew", ROW % 12), "year": pl.lit(None, pl.Float64)}, "confirmed"),
        ({"crew": pl.when(pl.col("site") > "Site 10").then("crew").otherwise(1)}, "confirmed"),
        ({"crew": pl.col("site")}, "cannot_tell"),
        ({"crew": ROW.cast(pl.String)}, "cannot_tell"),
        ({"crew": (ROW % 7).cast(pl.String)}, "cannot_tell"),
        ({"crew": pl.lit("A"), "site": pl.lit("A")}, "cannot_tell"),
    ],
    ids=["gaps", "no site", "tiny", "some alone", "all alone", "unique", "random", "one"],
)
def test_a_crew_column_as_registries_keep_it(columns, outcome):
    assert check_with(TRUE, **columns).outcome == outcome


def test_a_crew_is_known_within_its_site():
    renamed = check_with(TRUE, crew=pl.concat_str("site", "crew"))
    assert renamed.clusters == check_with(TRUE).clusters == 180
    assert renamed.slope.as_dict() == pytest.approx(check_with(TRUE).slope.as_dict())


def test_a_patients_own_course_gives_no_habit_even_at_a_tiny_site():
    """Summed over patients, habit times own residual is a quadratic form with no trace."""
    unit = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3])
    units = Units("crews", unit >= 0, unit, [unit // 2], unit)
    ones, trace = np.ones(9), 0
    for own in np.eye(9):
        trace += units.habits(own[None], ones[None], np.eye(1))[0] @ units.centred(own, ones)
    assert trace == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("world", "dropped", "verdict", "words"),
    [
        (TRUE, [], "benefit", "A natural experiment bears this out"),
        (TRUE, ["crew", "year"], "association", "A “crew” column could settle it"),
        (CONFOUNDED, [], "not_shown", "did not have the extra survivors that it promises"),
    ],
)
def test_the_finding_says_why_and_no_crew_is_named(world, dropped, verdict, words):
    config = {"training": {"folds": 2, "repeats": 1}}
    run = resus.fit("ohca", arrests(world).drop(dropped), config=config)
    assert (run.verdict, run.summary["protocol"]["verdict"]) == (verdict, verdict)
    assert words in " ".join(run.summary["finding"])
    compared = run.compare({"other": [{"when": {"shockable": False}, "stay_min": 20}]})
    assert compared.summary["rules"]["other"]["verdict"] == verdict
    assert words in " ".join(compared.summary["finding"])
    assert "Crew 0" not in json.dumps([run.summary, store.flatten(run.model)[0]])
    assert "crew" not in [column.name for column in run.model.inputs()]


def test_a_rehearsal_plants_a_sign_that_fakes_a_gain_and_keeps_the_habits_that_expose_it():
    table = load(arrests(TRUE), COLUMNS, Settings(training={"folds": 2, "repeats": 1}))
    made = rehearsal.worlds(table, 0.07, confounding=8)
    assert np.ptp(made.courses.without_effect.if_leaving, axis=1).max() < 1e-5
    found = made.replicate(False, PATIENTS, np.random.default_rng(0))
    assert found.gain.low > found.true_gain == 0
    assert found.verdict == "not_shown"
    assert made.replicate(True, PATIENTS, np.random.default_rng(0)).verdict == "benefit"
