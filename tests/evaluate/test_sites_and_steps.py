import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binom

from resus.evaluate.before_after import interrupted_time_series
from resus.evaluate.case_mix import case_mix_design
from resus.evaluate.sites import compare_sites


def compared(site, events, min_count=0):
    outcome = np.concatenate([np.arange(n) < k for n, k in zip(site, events, strict=True)]) * 1.0
    index = np.repeat(np.arange(len(site)), site)
    return compare_sites(np.ones((len(index), 1)), outcome, index, np.zeros(len(site)), min_count)


def test_one_poor_site_makes_no_other_look_good():
    found = compared([5000] * 3, [250, 500, 500])
    assert found.signals.tolist() == [-1, 0, 0]
    assert found.expected == pytest.approx([500] * 3, abs=0.1)
    assert [share.value for share in found.standardised] == pytest.approx(
        [0.05, 0.1, 0.1], abs=0.003
    )


def test_a_site_is_not_named_for_being_unlike_a_poor_one_alone():
    # The first is far above the other two together, but within chance of the second.
    assert compared([1500, 300, 1500], [200, 30, 115]).signals[0] == 0
    assert compared([1500, 300, 300], [190, 31, 12]).signals.tolist() == [0, 0, -1]


def test_a_small_site_is_shrunk_and_its_small_count_does_not_show():
    found = compared([2000] * 4 + [15, 15], [200] * 4 + [1, 4], min_count=5)
    one, four = (share.as_dict() for share in found.standardised[-2:])
    assert not found.signals.any()
    assert four["value"] == pytest.approx(0.1, abs=0.01)
    assert one == pytest.approx(four)


def test_a_lone_poor_sites_interval_is_not_drawn_to_the_others():
    counts = np.arange(8, 50)
    found = (compared([500] * 20, [count] + [50] * 19).standardised[0] for count in counts)
    is_covered = [share.low <= 0.055 <= share.high for share in found]
    assert binom.pmf(counts, 500, 0.055) @ is_covered > 0.94


@pytest.mark.parametrize(("sites", "size"), [(3, 300), (100, 10)])
def test_equal_sites_are_seldom_flagged(sites, size):
    rng, flagged = np.random.default_rng(0), 0
    site = np.repeat(np.arange(sites), size)
    for _ in range(100):
        easy = rng.random(len(site)) < np.where(site == 0, 0.7, 0.15)
        outcome = 1.0 * (rng.random(len(site)) < np.where(easy, 0.35, 0.05))
        design = case_mix_design(pl.DataFrame({"easy": easy}), outcome, site)
        flagged += compare_sites(design, outcome, site, np.zeros(sites)).signals.any()
    # At a true 5%, more than 11 has a probability of 0.004.
    assert flagged <= 11


@pytest.mark.parametrize("step", [0, 0.5])
def test_a_step_is_told_from_trend_and_case_mix(step):
    rng = np.random.default_rng(0)
    days = rng.integers(-730, 730, 60_000)
    easy = rng.random(len(days)) < np.where(days >= 0, 0.4, 0.15)
    usual = -3 + 2 * easy + 0.2 * days / 365
    risk = expit(usual + step * (days >= 0))
    outcome = 1.0 * (rng.random(len(days)) < risk)
    design = case_mix_design(pl.DataFrame({"easy": easy}), outcome, np.zeros(len(days), int))
    found = interrupted_time_series(design, outcome, days, np.array([]), 0).difference
    assert outcome[days >= 0].mean() - outcome[days < 0].mean() > 0.08
    assert found.value == pytest.approx((risk - expit(usual))[days >= 0].mean(), abs=0.02)
    assert found.high - found.low < 0.04
