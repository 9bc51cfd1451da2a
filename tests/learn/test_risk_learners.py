import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from resus.learn.additive import Additive, Levels, LinearSpline, Mentions
from resus.learn.logistic import fit_logistic, gram
from resus.model import graph
from resus.model.compute import compute


@pytest.mark.parametrize("as_design", [np.asarray, sparse.csr_array])
def test_logistic_regression_matches_scikit_learn(as_design):
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(500, 4)), rng.random(500)
    outcome = rng.random(500) < expit(design @ [1, -1, 0.5, 0])
    reference = LogisticRegression(C=1 / 3, fit_intercept=False, tol=1e-10)
    reference.fit(design, outcome, weights)
    found = fit_logistic(as_design(design), outcome, 3.0, weights=weights)
    assert found == pytest.approx(reference.coef_[0], abs=1e-5)
    roughly = gram(design, weights / 5)
    again = fit_logistic(as_design(design), outcome, 3.0, weights=weights, information=roughly)
    assert again == pytest.approx(found, abs=1e-3)


def test_additive_effects_recover_the_truth_and_match_their_graph():
    rng = np.random.default_rng(0)
    x, flag = rng.uniform(-2, 2, 200_000), rng.random(200_000) < 0.5
    gap, has_word = rng.random((2, 200_000)) < 0.2
    truth = np.where(gap, 1, np.abs(x)) + 0.5 * flag + 0.8 * has_word - 2
    words = np.where(has_word, "Very bad!", "fine")
    frame = pl.DataFrame({"x": np.where(gap, np.nan, x), "flag": flag, "words": words})
    terms = [
        LinearSpline(graph.number("x"), np.linspace(-2, 2, 5), 0),
        Levels(graph.number("flag"), 2),
        Mentions("words", [[" bad "], [" never "]], np.ones(2)),
    ]
    additive = Additive.on(frame, terms)
    fitted = additive.fit(rng.random(len(x)) < expit(truth))
    by_graph = compute(graph.join(additive.effects(fitted)), frame)
    assert by_graph == pytest.approx(additive.effects_on(slice(None), fitted))
    assert np.abs(fitted[0] + by_graph.sum(axis=1) - truth).max() < 0.15


def test_a_curve_cannot_fall_outside_its_normal_range():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 20_000)
    falling_at_the_end = np.interp(x, [0, 3, 4], [-2, 0, -2])
    curve = LinearSpline(graph.number("x"), np.arange(5.0), 0, normal=(-np.inf, 1))
    additive = Additive.on(pl.DataFrame({"x": x}), [curve])
    heights = additive.fit(rng.random(len(x)) < expit(falling_at_the_end))[1:6]
    assert np.diff(heights).min() > -0.01
    assert heights[3] > 0.8


def test_a_start_from_thinned_rows_changes_no_coefficient(monkeypatch):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(4000), rng.normal(size=4000), rng.random(4000) < 0.01])
    outcome = rng.random(4000) < 1 / (1 + np.exp(2 - design[:, 1] - 2 * design[:, 2]))
    direct = fit_logistic(design, outcome, offset=0.3)
    monkeypatch.setattr("resus.learn.logistic.MANY_ROWS", 100)
    assert fit_logistic(design, outcome, offset=0.3) == pytest.approx(direct, abs=1e-6)


@pytest.mark.parametrize("shares", [[0.9, 0.01, 0.3, 0], [0.01, 0.02], [1, 0.5]])
def test_a_sparse_gram_matrix_is_the_dense_one(shares):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(9000, len(shares))) * (rng.random((9000, len(shares))) < shares)
    weights = rng.random(9000)
    assert gram(sparse.csr_array(design), weights) == pytest.approx(design.T * weights @ design)
