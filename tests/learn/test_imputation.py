import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

from resus.learn.imputation import fit_imputer
from resus.model import graph
from resus.model.compute import compute

ROWS = 20_000
VARIABLE = np.array([0, 1, 2, 2])


@pytest.fixture(scope="module")
def world():
    """A number, a second that follows it, and a category of three levels that follows the first."""
    rng = np.random.default_rng(0)
    first = rng.normal(60, 10, ROWS)
    chance = softmax(np.outer((first - 60) / 10, [0, 1, -1]), axis=1)
    level = (rng.random((ROWS, 1)) > chance.cumsum(axis=1)).sum(axis=1)
    values = np.column_stack([first, 2 * first + rng.normal(0, 5, ROWS), level == 1, level == 2])
    values[:1000, 1] = values[1000:3000, 2:] = np.nan
    return values, chance, fit_imputer(values, VARIABLE, VARIABLE == 2)


def test_the_saved_imputer_gives_expected_values_and_keeps_what_is_known(world):
    values, chance, imputer = world
    frame = pl.DataFrame(values, schema=list("abcd")).fill_nan(None)
    filled = compute(imputer.node(graph.join([graph.number(name) for name in "abcd"])), frame)
    assert np.abs(filled[:1000, 1] - 2 * values[:1000, 0]).mean() < 0.3
    assert np.abs(filled[1000:3000, 2:] - chance[1000:3000, 1:]).mean() < 0.02
    np.testing.assert_array_equal(filled[~np.isnan(values)], values[~np.isnan(values)])


def test_draws_keep_the_spread_and_give_one_level_at_most(world):
    values, chance, imputer = world
    drawn = imputer.draw(values, np.random.default_rng(1))
    assert np.std(drawn[:1000, 1] - 2 * drawn[:1000, 0]) == pytest.approx(5, rel=0.1)
    assert {tuple(row) for row in drawn[:, 2:]} == {(0, 0), (1, 0), (0, 1)}
    older = np.flatnonzero(values[1000:3000, 0] > 60) + 1000
    assert drawn[older, 2:].mean(axis=0) == pytest.approx(chance[older, 1:].mean(axis=0), abs=0.04)
    np.testing.assert_array_equal(drawn[3000:], values[3000:])
