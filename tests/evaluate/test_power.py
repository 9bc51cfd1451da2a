import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.stopping import with_clearance
from resus.evaluate.estimate import Z_95, Interval, proportion
from resus.evaluate.power import (
    CLAIMS,
    LOOKS,
    Replicate,
    claim_rate,
    coverage,
    is_precise,
    patients_for,
    patients_needed,
    share,
)


def with_signal(*signals):
    """Replicates whose standard error is 0.01."""
    return [Replicate("not_shown", Interval(0, -0.0196, 0.0196), s / 100) for s in signals]


def test_rates_count_claims_and_cover_only_estimates():
    done = [
        Replicate("benefit", Interval(0.02, 0.01, 0.03), 0.02),
        Replicate("association", Interval(0.02, 0.01, 0.03), 0.0),
        Replicate("harm", Interval(-0.02, -0.03, -0.01), 0.0),
        Replicate("not_estimable", None, 0.0),
    ]
    wilson = stats.binomtest(2, 4).proportion_ci(method="wilson")
    assert list(share(done, *CLAIMS).as_dict().values()) == pytest.approx([0.5, *wilson])
    assert coverage(done).value == pytest.approx(1 / 3)


def test_the_size_needed_has_80_percent_power_by_the_normal_law():
    needed = patients_needed({1000: with_signal(1.3, 1.4, 1.5)}, fewest=1)
    assert stats.norm.sf(1.96 - 1.4 * math.sqrt(needed.value / 1000)) == pytest.approx(
        0.8, abs=3e-3
    )
    assert needed.low < needed.value < needed.high


def test_a_second_size_overrules_the_projection():
    tried = {100: with_signal(0, 0), 900: with_signal(5.6032, 5.6032)}
    assert patients_needed(tried, fewest=1).value == pytest.approx(400, rel=1e-3)
    assert patients_needed(tried, fewest=700).value == 700


def test_a_size_at_which_half_give_no_estimate_is_not_enough():
    half = [*with_signal(6, 6), *[Replicate("not_estimable", None, 0.06)] * 2]
    assert patients_needed({1000: half}, fewest=1).value > 1500


@pytest.mark.parametrize("rate", [0.08, 0.7])
def test_the_fewest_patients_nearly_always_have_the_events(rate):
    enough = stats.binom.sf(249, patients_for(250, rate), min(rate, 1 - rate))
    assert 0.97 < enough < 0.995


def test_no_size_is_enough_for_advice_that_does_not_help():
    assert patients_needed({1000: with_signal(-0.1, 0)}, fewest=1).value == math.inf


def evenly_normal(mean, count):
    return [with_clearance(c) for c in stats.norm(mean).ppf((np.arange(count) + 0.5) / count)]


def test_near_misses_give_a_rate_that_no_count_of_as_many_could():
    done = evenly_normal(-2.4, 16)
    assert share(done, *CLAIMS).value == 0
    rate = claim_rate(done)
    assert rate.value == pytest.approx(stats.norm.cdf(-2.4), abs=0.002)
    assert proportion(0, 40).high < rate.high < share(done, *CLAIMS).high / 1.5


def test_its_limits_are_those_of_the_noncentral_t():
    done = evenly_normal(0.3, 16)
    clearances = [replicate.clearance for replicate in done]
    seen, rate = stats.ttest_1samp(clearances, 0).statistic, claim_rate(done)
    tails = stats.nct.cdf(seen, 15, 4 * stats.norm.ppf([rate.low, rate.high]))
    assert tails == pytest.approx([0.975, 0.025], abs=1e-4)


@pytest.mark.parametrize(("mean", "needed"), [(-40, 16), (-3, 16), (0, 28), (4, 16), (40, 16)])
def test_a_world_stops_once_it_is_as_precise_as_forty_verdicts(mean, needed):
    assert next(count for count in LOOKS if is_precise(evenly_normal(mean, count))) == needed
    rate = claim_rate(evenly_normal(mean, needed))
    counted = proportion(40 * rate.value, 40)
    assert (rate.low, rate.high) == pytest.approx((counted.low, counted.high), abs=0.005)


def test_what_the_normal_law_cannot_explain_is_counted():
    clear = evenly_normal(5, 15)
    odd_ones = [
        Replicate("not_estimable", None, 0.0),
        replace(with_clearance(5), verdict="not_shown"),
        with_clearance(-8),
    ]
    for odd in odd_ones:
        assert claim_rate([*clear, odd]) == proportion(15, 16)
        assert not is_precise([*clear, odd])


def test_a_world_goes_on_while_the_learned_gain_is_in_doubt():
    done = [replace(r, true_gain=0.01 * (n % 2)) for n, r in enumerate(evenly_normal(5, 16))]
    assert not is_precise(done)


def test_the_closest_test_sets_the_clearance():
    clear = with_clearance(4)
    assert clear.clearance == pytest.approx(4)
    # Habits contradict a gain if the slope may be 0 and cannot be 1.
    for low, high in ((-0.2, 0.8), (0.1, 0.6), (-0.5, 1.5)):
        found = replace(clear, habit_slope=Interval((low + high) / 2, low, high)).clearance
        assert (found > 0) == (low > 0 or high > 1)
        assert found < 1
    assert replace(clear, lead_over_control=Interval(0, -1, 1)).clearance == pytest.approx(-Z_95)
