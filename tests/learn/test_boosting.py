import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from resus.learn import boosting
from resus.learn.boosting import fit_boosted
from resus.model import graph
from resus.model.compute import compute

ROWS = 4000
FOLD, NO_OFFSET = np.arange(ROWS) % 3, np.zeros(ROWS)


def saved(trees, inputs):
    frame = pl.DataFrame(inputs, orient="row")
    return compute(trees.node(graph.join(list(map(graph.number, frame.columns)))), frame)[:, 0]


def test_trees_find_an_interaction_among_idle_columns():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(ROWS, 12))
    truth = 3.0 * ((inputs[:, 3] > 0) & (inputs[:, 7] > 0)) - 1.5
    outcome = rng.random(ROWS) < expit(truth)
    trees = fit_boosted(inputs, outcome, NO_OFFSET, FOLD, learning_rate=0.1)
    assert np.mean((trees.out_of_fold - truth) ** 2) < 0.15 * truth.var()
    assert np.mean((saved(trees, inputs) - truth) ** 2) < 0.15 * truth.var()


def test_one_tree_takes_a_newton_step_from_each_models_own_rows(monkeypatch):
    monkeypatch.setattr(boosting, "MAX_TREES", 1)
    rng = np.random.default_rng(0)
    flag, offset = rng.random(ROWS) < 0.3, rng.uniform(-1, 1, ROWS)
    outcome, risk = rng.random(ROWS) < expit(offset + 2 * flag), expit(offset)

    def step(rows):
        return 0.5 * (outcome - risk)[rows].sum() / ((risk * (1 - risk))[rows].sum() + 10)

    trees = fit_boosted(flag[:, None] * 1.0, outcome, offset, FOLD, learning_rate=0.5)
    assert saved(trees, np.array([[0.0], [1.0]])) == pytest.approx([step(~flag), step(flag)], 1e-3)
    assert trees.out_of_fold[flag & (FOLD == 0)] == pytest.approx(step(flag & (FOLD != 0)), 1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_sum_never_falls_with_a_rising_column_even_where_the_truth_does(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(ROWS, 3))
    outcome = rng.random(ROWS) < expit(2 * np.sin(2 * inputs[:, 0]) + np.prod(inputs[:, 1:] + 1, 1))
    rising = np.array([True, True, False])
    trees = fit_boosted(inputs, outcome, NO_OFFSET, FOLD, learning_rate=0.3, rising=rising)
    for column in (0, 1):
        change = saved(trees, inputs + 0.3 * np.eye(3)[column]) - saved(trees, inputs)
        assert change.min() > -1e-9
        assert change.max() > 0.1


def test_squared_loss_learns_from_gaps_and_predicts_rows_without_a_target():
    rng = np.random.default_rng(0)
    value, is_gap, offset = rng.integers(3, size=ROWS), rng.random(ROWS) < 0.2, rng.random(ROWS)
    inputs = np.column_stack([np.where(is_gap, np.nan, value), NO_OFFSET, NO_OFFSET * np.nan])
    truth = np.where(is_gap, 0.03, 0.01 * value)
    target = offset + truth + rng.normal(0, 0.01, ROWS)
    target[::4] = np.nan
    trees = fit_boosted(inputs, target, offset, FOLD, learning_rate=0.3, loss="l2")
    assert trees.out_of_fold == pytest.approx(truth, abs=0.003)


def test_a_sample_of_non_events_leaves_a_rare_outcome_calibrated():
    rng = np.random.default_rng(0)
    flag = rng.random(60_000) < 0.5
    outcome = rng.random(len(flag)) < expit(flag - 4.5)
    offset, fold = np.full(len(flag), -4.5), np.arange(len(flag)) % 2
    trees = fit_boosted(flag[:, None] * 1.0, outcome, offset, fold, learning_rate=0.3)
    assert trees.out_of_fold == pytest.approx(flag * 1.0, abs=0.3)
