from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from resus.model.compute import Precomputed, compute, compute_all
from resus.studies.ohca import analysis
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.nuisance.features import features
from resus.studies.ohca.nuisance.models import NuisanceFit
from resus.studies.ohca.plan import plan_for
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.recommended.sample import sampled_rows
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.world import World
from resus.studies.ohca.timeline import LEFT, timeline
from resus.studies.ohca.windows import Windows


@pytest.fixture(scope="module")
def arrests(as_table):
    table = as_table(registry(World(), 9000, 0).drop("diabetes", "daytime", "bystander_cpr"))
    frame = cohort(table).included
    return frame, plan_for(table, frame.height)


def survival_by_time(models, frame):
    return compute(models.probabilities().outcomes["survived"].if_leaving, frame)[:, 6:31]


def test_a_refit_is_a_fit_on_the_other_patients_whatever_befell_those_held_out(arrests):
    """The held-out are given an interaction of their own, which a leak would carry over."""
    frame, plan = arrests
    held_out = np.arange(frame.height) % 3 == 0
    planted = pl.Series(held_out) & pl.col("hypertension") & (pl.col("sex") == "female")
    frame = frame.with_columns(survived=pl.col("survived") | (planted & (pl.col("row") % 5 == 0)))
    fit = NuisanceFit(frame, plan.predictors, ["survived"])
    refit = fit.without(held_out, ["survived"])
    assert fit.models.outcomes["survived"][LEFT].interactions
    assert not refit.outcomes["survived"][LEFT].interactions
    anew = NuisanceFit(frame.filter(~held_out), plan.predictors, ["survived"]).models
    whole, quick, slow = (survival_by_time(m, frame) for m in (fit.models, refit, anew))
    assert np.abs(quick - slow).mean() < np.abs(whole - slow).mean() / 3


def test_graphs_on_precomputed_features_agree_with_the_scorer(arrests):
    frame, plan = arrests
    models = NuisanceFit(frame[:2000], plan.predictors, ["survived"]).models
    nodes, rows = (
        [models.probabilities().advantage("survived"), plan.earliest_min],
        np.arange(0, 9000, 2),
    )
    quick = Precomputed(frame, [models.inputs.node(frozenset())]).compute(nodes, rows)
    for one, other in zip(quick, compute_all(nodes, frame[rows]), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


def test_saved_advice_does_not_turn_on_the_order_of_rows_or_on_one_patient(arrests):
    frame, plan = arrests
    before, after = (analysis.learn_from(f, plan).policies for f in (frame, frame[:-1].reverse()))
    for name in (FULL, PROTOCOL):
        same = np.isclose(compute(before[name], frame), compute(after[name], frame), equal_nan=True)
        assert same.all(axis=1).mean() > 0.97


def test_the_sample_follows_the_patients_and_splits_those_who_are_alike():
    frame = pl.DataFrame({"age": np.arange(3000) % 3})
    ages = [np.bincount(f["age"][sampled_rows(f, ["age"], 900)]) for f in (frame, frame.reverse())]
    assert list(ages[0]) == list(ages[1]) == pytest.approx([300] * 3, abs=60)


def test_the_gain_is_the_mean_over_splits_and_is_no_surer_than_one_of_them(arrests, monkeypatch):
    frame, plan = arrests
    plan = replace(plan, training=plan.training.model_copy(update={"folds": 2}))
    monkeypatch.setattr(analysis, "_SEED_ERROR", 0.25)
    evaluation = analysis.analyse(frame, plan, 0)[1]
    contrast = evaluation.of(FULL)
    gain = contrast.gain()
    single = [
        replace(contrast, windows=w, further=()).gain()
        for w in (contrast.windows, *contrast.further)
    ]
    assert gain.value == pytest.approx(np.mean([one.value for one in single]))
    assert gain.standard_error**2 == pytest.approx(
        np.mean([one.standard_error**2 for one in single]), rel=0.15
    )
    assert gain.adjustment.between_splits / np.sqrt(len(single)) <= gain.standard_error / 4


def test_each_patient_gets_the_window_that_most_splits_gave():
    stay, leave, none = [8, np.nan], [8, 8], [np.nan, np.nan]
    splits = ([stay, leave, leave], [leave, none, stay], [leave, none, none])
    found = Windows.commonest([Windows.of(np.array(split)) for split in splits])
    np.testing.assert_equal(
        np.column_stack([found.stay_min, found.leave_by_min]), [leave, none, leave]
    )


def test_of_many_own_predictors_those_that_sway_crews_keep_their_curves(as_table):
    data, rng = registry(World(), 3000, 0), np.random.default_rng(0)
    noise = {f"own_{number}": rng.normal(size=3000) for number in range(20)}
    # Crews leave late at both of its ends, so a straight line would miss it.
    curved = (data["scene_min"] + rng.normal(0, 3, 3000)).abs() * rng.choice([-1, 1], 3000)
    own = noise | {"own_20": curved}
    table = as_table(
        data.with_columns(**own), predictors={name: {"kind": "number"} for name in own}
    )
    frame = cohort(table).included
    found = features(frame, table.predictors, timeline(frame), deciding=["own_0"])
    in_full = {f.column for f in found if f.kind == "bend"} & own.keys()
    assert len(in_full) == 13
    assert {"own_0", "own_20"} <= in_full
    assert own.keys() <= {f.column for f in found}
