"""A small seeded slice of benchmarks/ohca_truth.py."""

import numpy as np
import polars as pl
import pytest

import resus
from benchmarks import replicates
from benchmarks.ohca_truth import replicate, world_named
from resus.columns.ohca import COLUMNS
from resus.model import graph
from resus.model.compute import compute
from resus.studies.ohca.analysis import SURVIVAL, cross_fit
from resus.studies.ohca.assemble import saved_policies
from resus.studies.ohca.cohort import cohort
from resus.studies.ohca.evaluation.checks import sensitivity
from resus.studies.ohca.nuisance.features import contrasts
from resus.studies.ohca.plan import plan_for
from resus.studies.ohca.simulator.registry import draw_patients, registry
from resus.studies.ohca.simulator.truth import truth
from resus.studies.ohca.simulator.world import World
from resus.tables.load import load
from resus.tables.settings import Settings

QUICK = Settings(training={"folds": 3, "repeats": 2})


def is_near(row):
    """Within the interval's whole width, or four standard errors: one interval in 20 misses."""
    gain = row["gain"]
    return abs(gain["value"] - row["true_gain"]) < gain["high"] - gain["low"]


class TransportSaves(World):
    """Most patients survive if they leave early, so the best gain is some 30 standard errors."""

    def survival_after_transport(self, p, minute):
        return 0.95 * np.exp(-((minute / 12) ** 4)) + 0 * p["age"]


def test_every_estimator_gives_a_large_gain_to_within_a_fifth():
    """An estimator that gave half of the gain, or none, would be many standard errors out."""
    world = TransportSaves()
    run = resus.fit(
        "ohca", registry(world, 8000, 0), config={"training": {"folds": 2, "repeats": 2}}
    )
    result, known, saved = run.result, truth(world, 2000), saved_policies(run.model)
    gains = [(gain, saved["full"]) for gain in (result.gain, *result.other_estimates.values())]
    gains += [(result.protocol.gain, saved["protocol"]), (result.fixed_times[8].gain, 8)]
    for gain, policy in gains:
        tolerance = known.gain(policy) / 5
        assert gain.value == pytest.approx(known.gain(policy), abs=tolerance)
        assert gain.high - gain.value < tolerance

    paired = result.survival - result.usual_care
    assert (paired.value, paired.low) == (result.gain.value, result.gain.low)
    lead = run.gain - result.protocol.gain
    assert lead.value == pytest.approx(result.lead_over_protocol.value)


def test_a_lack_of_survivors_at_a_rare_time_does_not_narrow_the_upper_limit(as_table):
    """Each would have had a great weight, so the scores' own spread is small without them."""
    arrests = registry(world_named("null", "whole"), 5000, 0).drop("good_neuro")
    stayed = pl.coalesce("rosc_min", "scene_min") > 20
    table = as_table(arrests.with_columns(survived=pl.col("survived") * ~stayed))
    frame = cohort(table).included
    scored = cross_fit(frame, plan_for(table, frame.height), 0, SURVIVAL, {})
    contrast = scored.leaving_at(24)
    by_scores, found = contrast.value() - scored.observed(), contrast.estimate()
    assert (found.gain.value, found.gain.low) == (by_scores.value, by_scores.low)
    assert found.gain.high - by_scores.value > 1.5 * (by_scores.high - by_scores.value)


def test_where_its_models_have_the_wrong_form_the_advice_harms_no_cohort(learned):
    for seed in range(3):
        world = world_named("wrong_form", "whole").varied(seed)
        _, advice = learned(registry(world, 10_000, seed))
        known = truth(world, 2000)
        assert min(known.gain(advice.policies[name]) for name in ("full", "protocol")) > 0


def test_at_the_papers_size_it_finds_most_of_the_best_gain():
    row = replicate(world_named("benefit", "even"), 73_905, QUICK, seed=1)
    assert row["true_gain"] >= 0.75 * row["best_gain"]
    assert row["verdict"] in replicates.CLAIMS
    assert is_near(row)
    assert is_near(row["protocol"])


@pytest.mark.parametrize(
    ("scenario", "practice"),
    [("null", "narrow"), ("termination_null", "fractional"), ("sites_null", "whole")],
)
def test_it_finds_nothing_where_timing_changes_nothing(scenario, practice):
    row = replicate(world_named(scenario, practice), 25_000, QUICK, seed=2)
    assert row["true_gain"] == pytest.approx(0, abs=1e-9)
    assert is_near(row)


def test_the_hidden_factor_of_the_confounded_world_is_said_to_be_enough_for_its_false_gain():
    world, patients, rows = world_named("confounded", "whole"), 40_000, []
    for seed in range(4):
        hidden = draw_patients(world, patients, np.random.default_rng(seed))["frailty"]
        table = load(registry(world, patients, seed), COLUMNS, QUICK)
        plan, stay = plan_for(table, patients), {"stay": graph.constant(24)}
        contrast = cross_fit(cohort(table).included, plan, 0, SURVIVAL, stay).of("stay")
        known = graph.join(list(contrasts(table.frame, plan.predictors).values()))
        traits = np.column_stack([compute(known, table.frame), hidden / 2])
        found = sensitivity(contrast, traits, [*map(str, range(traits.shape[1] - 1)), "hidden"])
        gain = contrast.gain()
        rows.append((gain.value, gain.standard_error, found.bias(*found.measured["hidden"])))
    gain, error, said = np.mean(rows, axis=0) / [1, np.sqrt(len(rows)), 1]
    assert gain > 3 * error
    assert said == pytest.approx(gain, abs=3 * error)


def test_replicates_resume_after_an_interruption(tmp_path):
    results, ran = tmp_path / "results.jsonl", []

    def work(seed):
        ran.append(seed)
        gain = {"value": 0.02, "low": 0.01 * seed, "high": 0.04}
        return {"true_gain": 0.015, "best_gain": 0.02, "gain": gain, "verdict": "benefit"}

    replicates.run(results, {"world": "a"}, [1], work)
    results.write_text(results.read_text() + '{"case": {"wor')
    summary = replicates.summarise(replicates.run(results, {"world": "a"}, [1, 2], work))
    assert ran == [1, 2]
    assert (summary["Share of best, %"], summary["Coverage, %"]) == ("75 ± 0", "50 ± 50")


def test_where_crews_keep_to_a_rule_a_gain_is_no_surer_than_the_survival_rate():
    row = replicate(world_named("deterministic_null", "whole"), 20_000, QUICK, seed=4)
    of_a_rate_of_7_percent = 1.96 * (0.07 * 0.93 / 20_000) ** 0.5
    for found in (row, row["protocol"]):
        assert found["gain"]["high"] - found["gain"]["value"] > of_a_rate_of_7_percent
        assert is_near(found)
