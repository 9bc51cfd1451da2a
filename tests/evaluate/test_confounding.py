import numpy as np
import pytest
from scipy.special import expit

from resus.evaluate.confounding import Sensitivity, bias_slope
from resus.evaluate.estimate import Interval


@pytest.mark.parametrize(("on_action", "on_outcome"), [(1.5, 2.0), (2.0, 0.5), (1.0, 3.0)])
def test_the_slope_gives_the_exact_bias_of_weighting_without_the_factor(on_action, on_outcome):
    factor = np.array([-0.5, 0.5])
    acts, lives = expit(-1 + np.log(on_action) * factor), expit(-2 + np.log(on_outcome) * factor)
    exact = np.average(lives, weights=acts) - lives.mean()
    acted = np.arange(10_000) < 10_000 * acts.mean()
    risk = np.full(10_000, lives.mean())
    slope = bias_slope(acted / acts.mean(), acted - acts.mean(), risk * (1 - risk))
    assert slope * np.log(on_action) * np.log(on_outcome) == pytest.approx(
        exact, rel=0.06, abs=1e-9
    )


def test_groups_moved_in_opposite_directions_do_not_cancel():
    weight, surprise, spread = np.ones(2), np.array([1.0, -1.0]), np.full(2, 0.2)
    assert bias_slope(weight, surprise, spread) == 0
    assert bias_slope(weight, surprise, spread, np.array([0, 1])) == pytest.approx(0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_stated_ratios_erase_the_gain_and_the_nearer_limit(sign):
    gain = Interval(sign * 0.02, *sorted([sign * 0.005, sign * 0.035]))
    found = Sensitivity(gain, 0.03, {"weak": (1.1, 5.0), "strong": (0.5, 2.0)})
    assert found.bias(found.ratio_for_gain, found.ratio_for_gain) == pytest.approx(0.02)
    assert found.bias(found.ratio_for_limit, found.ratio_for_limit) == pytest.approx(0.005)
    assert found.strongest == "strong"


def test_an_interval_that_holds_zero_needs_no_factor():
    assert Sensitivity(Interval(0.01, -0.01, 0.03), 0.03, {}).ratio_for_limit == 1
