"""The estimator's parts, and the whole against the simulator's truth."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from resus.columns.common import HEART_RATE
from resus.columns.tbi import COLUMNS, WINDOWS
from resus.model.model import Model
from resus.studies.tbi.assemble import as_policy
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation import estimator
from resus.studies.tbi.evaluation.prepared import prepare_with
from resus.studies.tbi.evaluation.propensity import Projection
from resus.studies.tbi.evaluation.sensitivity import odds_ratios, sensitivity
from resus.studies.tbi.evaluation.whole_stay import (
    Autoregression,
    CalibrationFactor,
    calibration_factor,
    curvature_factor,
    fit_autoregression,
    working_gains,
)
from resus.studies.tbi.recommended.analysis import analyse
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.simulator.scenarios import WORLDS, simulate
from resus.studies.tbi.simulator.stays import run
from resus.studies.tbi.simulator.truth import as_read, truth
from resus.studies.tbi.vitals import advised, as_vital

VITALS = advised(Limits())


def test_the_doubling_weight_doubles_the_odds():
    propensity = 0.25
    inside, outside = 1 + estimator.doubling_weight(
        np.array([True, False]), np.array([propensity] * 2)
    )
    assert (propensity * inside, (1 - propensity) * outside) == pytest.approx((0.4, 0.6))


def test_projection_is_least_squares_with_a_level_for_each_group():
    rng = np.random.default_rng(0)
    design, group, target = rng.normal(size=(300, 3)), rng.integers(4, size=300), rng.random(300)
    full = np.hstack([design, np.eye(4)[group]])
    expected = target - full @ np.linalg.lstsq(full, target)[0]
    found = Projection.on(design.astype(np.float32), group).residual(target)
    assert found == pytest.approx(expected, abs=1e-4)


def test_the_autoregression_is_recovered_through_gaps():
    rng = np.random.default_rng(0)
    paths = rng.multivariate_normal(np.zeros(WINDOWS), Autoregression(1, 3, 0.7).covariance, 3000)
    found = fit_autoregression(np.where(rng.random(paths.shape) < 0.5, np.nan, paths))
    assert tuple(vars(found).values()) == pytest.approx((1, 3, 0.7), rel=0.12)


@pytest.mark.parametrize("every", [1, 2, 6])
def test_with_independent_windows_only_the_unmeasured_ones_need_adding(every):
    centre = np.full((1000, WINDOWS), 0.5)
    measured = np.broadcast_to(np.arange(WINDOWS) % every == 0, centre.shape)
    gains = [
        working_gains(
            Autoregression(0, 1, 0), centre, 0 * centre - 1, 0 * centre + 1, measured, seed
        )
        for seed in range(8)
    ]
    factor = calibration_factor(np.mean(gains, axis=0), np.array(gains))
    assert factor.value == pytest.approx(every, rel=0.02)
    ratios = [exact / first_order for exact, first_order in gains]
    assert factor.standard_error == pytest.approx(np.std(ratios, ddof=1) / np.sqrt(8), rel=0.05)


def test_the_factors_error_is_in_the_interval_and_an_unsound_factor_gives_no_gain(learn):
    evaluation = learn(simulate(600, "benefit", 0))[1].evaluation

    def given(factor):
        return replace(evaluation, shifts=(replace(evaluation.shifts[0], calibration=factor),))

    sure, unsure = given(CalibrationFactor(1, 0)).gain(), given(CalibrationFactor(1, 0.4)).gain()
    assert unsure.value == pytest.approx(sure.value)
    assert unsure.standard_error == pytest.approx(np.hypot(sure.standard_error, 0.4 * sure.value))
    # Two policies share the factor, so its error does not widen a difference of 0.
    stays, history = evaluation.prepared.stays, evaluation.prepared.history
    assert estimator.gain(stays, history, evaluation.shifts, over="advised").standard_error == 0
    for factor in (
        CalibrationFactor(1, 0.6),
        CalibrationFactor(-1, 0.1),
        calibration_factor((1, -1), np.ones((8, 2))),
    ):
        assert given(factor).verdict == "not_estimable"
        assert "carries over" in given(factor).shortfall


def test_a_negative_control_looks_like_a_gain_unadjusted(learn):
    prepared = learn(simulate(4000, "null", 0))[1].evaluation.prepared
    pulse = as_vital(HEART_RATE, prepared.stays.values("heart_rate"))
    mimic = analyse(prepared, [pulse], compare=False).evaluation
    assert estimator.unadjusted(prepared.stays, mimic.shifts[0]).low > 0


def test_the_curvature_factor_follows_the_logistic_curve():
    exact = 0.2 - expit(logit(0.2) - 0.5)
    assert 0.08 * curvature_factor(0.5 * 0.2 * 0.8, np.array([logit(0.2)])) == pytest.approx(exact)


def with_true_risks(world, patients, seed=0):
    """The analysis, with each patient's true risk as the outcome: the same bias, and less noise."""
    course = run(world, patients, seed)
    stays = Stays(as_read(course.frame))
    vars(stays)["died"] = course.risk
    predictors = [c for c in COLUMNS if c.role == "predictor" and c.name in course.frame]
    analysis = analyse(prepare_with(stays, predictors, 0), VITALS, compare=False)
    policy = as_policy(VITALS, [part.bands["advised"] for part in analysis.learned], "not_shown")
    model = Model("tbi", "recommended", COLUMNS, {}, True, {"full": policy}, time_column="hour")
    evaluation = analysis.evaluation
    return estimator.gain(stays, evaluation.prepared.history, evaluation.shifts), model


@pytest.mark.parametrize(
    ("scenario", "patients", "cohorts"), [("benefit", 4000, 2), ("wrong_form", 8000, 3)]
)
def test_the_gain_is_the_true_one(scenario, patients, cohorts):
    """`wrong_form` needs more patients before the trait that matters is found."""
    world = WORLDS[scenario]
    gains, models = zip(*(with_true_risks(world, patients, s) for s in range(cohorts)), strict=True)
    truths = [truth(model, world, 1500) for model in models]
    true = np.mean([each.doubled for each in truths])
    error = np.linalg.norm([gain.standard_error for gain in gains]) / cohorts
    assert true > 0.02
    # Sampling error then neither fails the right estimator, nor passes one that gives half.
    assert 3 * error < true / 4
    assert np.mean([gain.value for gain in gains]) == pytest.approx(true, rel=1 / 4)
    assert np.mean([each.harm_removed for each in truths]) > 0.8


@pytest.mark.parametrize("scenario", ["null", "sites_null"])
def test_with_no_effect_there_is_no_gain(scenario):
    gain, _ = with_true_risks(WORLDS[scenario], 4000)
    assert gain.standard_error < 0.005
    assert abs(gain.value) < 3 * gain.standard_error


def test_the_lowest_point_does_not_overshoot_a_lingering_value():
    """One window's whole effect is best well below 36.7, but that is where to stay."""
    harm = {"temp_c": lambda temp_c, age, gcs: (temp_c - 36.7) ** 2}
    _, model = with_true_risks(replace(WORLDS["null"], harm=harm, persistence=0.85), 2500)
    world = replace(WORLDS["null"], harm=harm)
    assert truth(model, world, 500).harm_removed > 0.95


def test_a_hidden_factor_of_known_strength_biases_the_gain_as_the_report_says(learn):
    """Two windows, so the chart cannot learn of the factor. It triples the odds of each band."""
    rng, patients = np.random.default_rng(0), 40_000
    hidden = rng.random(patients) < 0.5

    def reading(inside, outside):
        is_inside = rng.random(patients) < expit(np.log(3) * (hidden - 0.5))
        return np.column_stack([np.full(patients, inside), np.where(is_inside, inside, outside)])

    frame = {
        "patient_id": np.repeat(np.arange(patients), 2),
        "hour": np.tile([0, 2], patients),
        "age": np.repeat(rng.integers(20, 90, patients), 2),
        "temp_c": reading(36.8, 39.0).ravel(),
        "map_mmhg": reading(90.0, 55.0).ravel(),
        "died_28d": np.repeat(rng.random(patients) < expit(-1 - np.log(3) * hidden), 2) * 1,
    }
    evaluation = learn(pl.DataFrame(frame))[1].evaluation
    assert sensitivity(evaluation, evaluation.gain()).ratio_for_gain == pytest.approx(3, rel=0.15)


def test_the_confounded_scenarios_false_gain_is_about_what_its_factor_should_cause(learn):
    course = run(WORLDS["confounded"], 2745, seed=0)
    evaluation = learn(course.frame.with_columns(pl.col("died_28d").cast(pl.Int8)))[1].evaluation
    hidden = course.hidden[evaluation.prepared.stays.frame["patient_id"].cast(int).to_numpy() - 1]
    ratios, false_gain = odds_ratios(evaluation, {"hidden": hidden})["hidden"], evaluation.gain()
    assert false_gain.low > 0
    bias = sensitivity(evaluation, false_gain).bias(*ratios)
    assert bias == pytest.approx(false_gain.value, abs=2 * false_gain.standard_error)
