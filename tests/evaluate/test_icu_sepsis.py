"""A small seeded slice of benchmarks/icu_sepsis.py."""

import numpy as np
import pytest

from benchmarks import icu_sepsis
from benchmarks.sepsis_process import process
from resus.evaluate import offpolicy


def test_exact_values_are_the_published_ones():
    world = process()
    values = [world.value(policy) for policy in (world.random, world.clinicians, world.optimal)]
    assert values == pytest.approx([0.7801, 0.7818, 0.8751], abs=5e-5)


def test_logs_follow_the_process():
    world = process()
    rows, state = world.sample(20_000, np.random.default_rng(0))
    logs = offpolicy.Logs(rows.patient, rows.action, rows.reward, world.clinicians[state])
    survival = offpolicy.observed(logs)
    assert survival.value == pytest.approx(0.7818, abs=3 * survival.standard_error)
    assert np.bincount(rows.action) / len(state) == pytest.approx(
        logs.behaviour.mean(axis=0), abs=0.004
    )


def test_what_is_reported_covers_the_truth_and_the_rest_is_refused():
    cases = [("Clinicians, 20% optimal", True), ("Their fitted model", False)]
    names = [name for name, _ in cases] + ["Optimal", "Random"]
    trials = icu_sepsis.replicate(0, patients=2_000, logs=30, names=names)["trials"]
    for case in cases:
        reported = [t for t in trials if (t["policy"], t["known"]) == case and "value" in t]
        assert len(reported) >= 20
        for name in ("value", "gain"):
            error, half_width = np.transpose([trial[name] for trial in reported])
            # At a true 95%, this share of 30 logs is missed one time in 300.
            assert np.mean(np.abs(error) <= half_width) > 0.8
            assert abs(error.mean()) < 0.012
            assert np.median(half_width) < 0.05
    assert not [t for t in trials if t["policy"] in ("Optimal", "Random") and "value" in t]
