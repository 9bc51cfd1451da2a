"""The planted truths, against registries drawn from them and against the simulators."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

from benchmarks import rehearsal as benchmark
from resus import InputError, columns
from resus.model import store
from resus.studies.ohca import rehearsal as arrests
from resus.studies.ohca.simulator.fitted_courses import times_of_leaving
from resus.studies.ohca.simulator.registry import simulate
from resus.studies.ohca.timeline import LEFT, ROSC, Timeline
from resus.studies.planting import resample_patients, strength_for
from resus.studies.tbi import rehearsal as stays
from resus.tables.load import load
from resus.tables.settings import Settings


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def scenes():
    table = load(simulate(6000, "termination", 1), columns.of("ohca"), Settings())
    return arrests.worlds(table, 0.03)


@pytest.fixture(scope="module")
def wards(runs):
    run = runs("tbi")
    model, table = store.load(run.path), load(run.data, columns.of("tbi"), Settings())
    return stays.worlds(model, table, 0.04)


def survival_if_crews_leave_at(scenes, world, minutes):
    """Counted in drawn registries, so it owes nothing to the sums that give the truth."""
    forced, rng = replace(scenes, left_min=minutes), np.random.default_rng(0)
    drawn = [forced.draw(world, len(minutes), rng)[0]["survived"].mean() for _ in range(40)]
    return np.mean(drawn)


def test_with_no_effect_every_time_of_leaving_gives_the_registrys_survival(scenes):
    world = scenes.courses.without_effect
    assert np.ptp(world.if_leaving, axis=1).max() < 1e-5
    for minute in (2, 30):
        survival = survival_if_crews_leave_at(scenes, world, 0 * scenes.left_min + minute)
        assert survival == pytest.approx(scenes.frame["survived"].mean(), abs=0.002)


def test_the_best_times_are_worth_the_planted_gain(scenes):
    world = scenes.world(True, np.random.default_rng(0))
    survival = world.if_leaving[:, 6:31:2].copy()
    # The limits keep 6 minutes for an ECPR district.
    survival[~scenes.frame["ecpr_district"].to_numpy(), 0] = 0
    best_min = 6 + 2 * survival.argmax(axis=1)
    best, usual = (
        survival_if_crews_leave_at(scenes, world, m) for m in (best_min, scenes.left_min)
    )
    assert best - usual == pytest.approx(0.03, abs=0.002)


def test_with_no_effect_crews_leave_when_they_did_and_long_scenes_look_deadly(scenes):
    real, world = scenes.frame, scenes.courses.without_effect
    drawn = scenes.draw(world, real.height, np.random.default_rng(0))[0]
    left = pl.col("rosc_min").is_null() & ~pl.col("terminated") & (pl.col("scene_min") <= 35)
    both = real.select(left).to_series() & drawn.select(left).to_series()
    assert both.sum() > 2000
    assert real.filter(both)["scene_min"].equals(drawn.filter(both)["scene_min"])
    short, long = (
        drawn.filter(which) for which in (drawn["scene_min"] < 10, drawn["scene_min"] > 18)
    )
    assert short["survived"].mean() > 3 * long["survived"].mean()


def test_each_replicates_effect_has_its_own_shape_of_which_the_fit_knows_only_a_part(scenes):
    rng = np.random.default_rng(0)
    fitted = scenes.courses.with_effect(scenes.gain)
    drawn = [scenes.world(True, rng) for _ in range(12)]
    assert np.std([world.if_leaving[:, 30].mean() for world in drawn]) > 0.001
    best_min = 8 + 2 * fitted.if_leaving[:, 8:31:2].argmax(axis=1)
    as_fitted, *gains = (
        (world.survival(best_min) - world.survival(scenes.left_min)).mean()
        for world in (fitted, *drawn)
    )
    assert 0.3 * as_fitted < np.mean(gains) < 0.95 * as_fitted


def test_hidden_times_of_leaving_have_the_real_tail_and_not_the_models():
    rng, count = np.random.default_rng(0), 30_000
    real = rng.geometric(rng.choice([0.3, 0.08], count)) - 1
    rosc = rng.geometric(0.04, count) - 1
    course = Timeline(np.minimum(np.minimum(real, rosc), 36), np.where(rosc <= real, ROSC, LEFT))
    found = times_of_leaving(course, np.full((count, 36), 0.2), rng)
    assert (found == real)[(real < rosc) & (real < 36)].all()
    assert (found >= course.minute).all()
    for minute in (3, 10, 20):
        assert (found > minute).mean() == pytest.approx((real > minute).mean(), abs=0.012)


def test_drawn_stays_are_like_the_real_ones_and_the_ill_have_fevers(wards):
    made = wards
    real = made.stays
    drawn, risk = made.draw(False, np.arange(real.patients), 1)
    assert drawn.frame.select("hour", "gcs").equals(real.frame.select("hour", "gcs"))
    assert risk.mean() == pytest.approx(real.died.mean(), abs=1e-6)
    assert (made.draw(False, np.arange(real.patients), 2)[1] == risk).all()
    for name in ("temp_c", "map_mmhg"):
        theirs, ours = real.frame[name], drawn.frame[name]
        assert ours.is_null().equals(theirs.is_null())
        assert ours.mean() == pytest.approx(theirs.mean(), abs=0.1 * theirs.std())
        assert ours.std() == pytest.approx(theirs.std(), rel=0.05)
    died = drawn.died[drawn.patient]
    assert drawn.frame["temp_c"].filter(died).mean() > drawn.frame["temp_c"].mean() + 0.1


def test_doubled_odds_of_the_best_bands_are_worth_the_planted_gain(wards):
    made = wards
    edges = {fitted.vital.column: fitted.best_bands for fitted in made.fitted_vitals}
    assert 36 <= np.nanmin(edges["temp_c"]) < np.nanmax(edges["temp_c"]) <= 37.5
    who = np.tile(np.arange(made.stays.patients), 10)
    usual, steered = (
        made.risk(who, made.simulate(who, 7, steer)[1], made.effects[True]).mean()
        for steer in (None, stays.steering(made.stays, edges, who))
    )
    assert usual - steered == pytest.approx(0.04, abs=0.002)


def test_a_rehearsal_has_the_simulators_margin_of_error_and_power(tmp_path):
    case = benchmark.Stays()
    case.best_gain = lambda: 0.06
    _, sides = benchmark.compare(case, 600, 5, 1, tmp_path / "rows.jsonl")
    simulated, rehearsed = sides.values()
    assert benchmark.margin(rehearsed).value == pytest.approx(
        benchmark.margin(simulated).value, rel=0.2
    )
    gap = benchmark.difference(benchmark.power(rehearsed), benchmark.power(simulated))
    assert gap.low < 0 < gap.high


def test_a_larger_registry_uses_each_patient_evenly():
    assert set(np.bincount(resample_patients(10, 25, np.random.default_rng(0)))) == {2, 3}
    assert list(resample_patients(4, 4, np.random.default_rng(0))) == [0, 1, 2, 3]


def test_a_gain_out_of_reach_is_refused_with_what_is_in_reach():
    assert strength_for(0.02, lambda s: 0.05 * np.tanh(s)) == pytest.approx(np.arctanh(0.4), 1e-3)
    with pytest.raises(InputError, match=r"strongest effect gives 5\.0"):
        strength_for(0.06, lambda s: 0.05 * np.tanh(s))
