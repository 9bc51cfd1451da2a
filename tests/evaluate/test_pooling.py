import numpy as np
import pytest
from scipy.special import expit, ndtri
from scipy.stats import poisson
from sklearn.metrics import roc_auc_score

from resus.evaluate.estimate import Estimate
from resus.evaluate.offpolicy import Overlap
from resus.evaluate.pooling.gains import pooled_gain, shortfall
from resus.evaluate.pooling.risks import pooled_risk
from resus.evaluate.pooling.shares import (
    GainShare,
    Measured,
    Minimum,
    RiskShare,
    WeightSums,
    minimum,
)
from resus.evaluate.variance import Adjustment
from resus.studies.tbi.evaluation.sharing import without_curvature_bias
from resus.studies.tbi.evaluation.whole_stay import curvature_factor


def site(value=0.02, error=0.004, patients=1000, survivors=100, **more):
    gain = None if "left_out" in more else Measured(value=value, standard_error=error)
    return GainShare(
        **{"meaning": "", "patients": patients, "action_is_decision": True, "gain": gain} | more,
        minimums={"survivors": Minimum(found=survivors, needed=250)},
    )


def pooled(*sites):
    return pooled_gain({str(number): one for number, one in enumerate(sites)})


def test_the_minimum_of_events_is_met_between_the_sites():
    assert pooled(site(), site()).shortfall.startswith("there are about 200 survivors in all")
    assert pooled(site(), site()).gain is None
    found = pooled(site(), site(), site(0, 0, 200, survivors=0), site(0.03, patients=800))
    assert found.gain.overall.value == pytest.approx((20 + 20 + 0 + 24) / 3000)
    assert found.verdict in ("benefit", "association")
    assert len(found.too_small_alone) == 4


def test_a_biased_site_adds_neither_its_patients_nor_its_events():
    biased = site(patients=9000, survivors=900, left_out="biased")
    assert pooled(site(), site(), biased).verdict == "not_estimable"
    found = pooled(site(), site(), site(), biased)
    assert (found.left_out, list(found.gain.sites)) == ({"3": "biased"}, ["0", "1", "2"])
    assert pooled(biased, biased).shortfall == "no site has an estimate that can be used"


@pytest.mark.parametrize(
    "against",
    [
        {"recovery_gain": Measured(value=-0.01, standard_error=0.004)},
        {"lead_over_control": Measured(value=0.001, standard_error=0.004)},
    ],
)
def test_what_speaks_against_a_gain_is_pooled_too(against):
    assert pooled(*[site(**against)] * 3).verdict == "not_shown"


def test_parts_of_one_cohort_pool_to_its_estimate_with_its_floor_and_its_bound():
    scores = np.random.default_rng(0).normal(0.01, 0.1, 9000)

    def estimate(part):
        return Estimate(part, None, Adjustment(floor=0.3 / len(part) ** 0.5, bias_bound=0.002))

    parts = np.split(scores, [1000, 4000])
    found = pooled(*(site(patients=len(p), gain=Measured.of(estimate(p))) for p in parts))
    assert found.gain.overall.as_dict() == pytest.approx(estimate(scores).as_dict(), abs=1e-5)


def test_parts_of_one_cohort_get_its_allowance_for_skew_and_a_floor_only_once():
    part = np.random.default_rng(0).exponential(0.1, 500) ** 2
    whole, one = (Estimate(s, None, Adjustment(is_weighted=True)) for s in (np.tile(part, 4), part))
    found = pooled(*[site(gain=Measured.of(one))] * 4).gain.overall
    assert found.as_dict() == pytest.approx(whole.as_dict(), abs=1e-5)
    spare = Measured(value=0, standard_error=0, floor=1e-9, floor_once=0.04)
    assert pooled(*[site(gain=spare)] * 4).gain.overall.high == pytest.approx(0.0196, abs=1e-5)


def test_a_floor_on_the_upper_limit_is_pooled_and_leaves_the_lower_alone():
    unlucky = Measured(value=-0.02, standard_error=0.01, upper_floor=(0.024, 0.02))
    found = pooled(*[site(gain=unlucky)] * 4)
    # Four sites halve an error, and quarter the part that they need only once.
    assert found.gain.overall.low == pytest.approx(-0.02 - 1.96 * 0.005, abs=1e-5)
    assert found.gain.overall.high == pytest.approx(-0.02 + 1.96 * 0.013, abs=1e-5)
    assert found.verdict == "not_shown"


def test_many_small_brain_injury_units_are_not_biased_by_curvature():
    logit, noisy = np.full(5, -1.5), 0.06 * ndtri((np.arange(200) + 0.5) / 200)
    gains = [first_order * curvature_factor(first_order, logit) for first_order in noisy]
    sent = [without_curvature_bias(Measured(value=g, standard_error=0.06), logit) for g in gains]
    assert np.mean(gains) < -0.006
    assert np.mean([one.value for one in sent]) == pytest.approx(0, abs=0.001)


def test_the_outcome_models_are_no_surer_for_many_sites():
    modelled = Measured(value=0.01, standard_error=0.01)
    found = pooled(*[site(survivors=10, model_gain=modelled)] * 12)
    assert found.verdict == "not_estimable"
    assert found.model_gain.overall.low == pytest.approx(-0.0096, abs=1e-5)


@pytest.mark.parametrize(
    ("followers", "weight", "unsupported"), [(2, 2, 0), (40, 40, 0), (2, 1, 0), (2, 2, 0.1)]
)
def test_overlap_is_that_of_all_the_patients(followers, weight, unsupported):
    place = np.arange(3000)
    weights, survived = weight * (place % followers == 0) * 1.0, place % 7 == 0
    lacks = place < 3000 * unsupported
    shares = [
        site(weights=WeightSums.of(weights[part], survived[part], lacks[part], 0))
        for part in np.split(place, 3)
    ]
    assert shortfall(shares) == Overlap.of(weights, survived, lacks.mean()).shortfall()


def test_a_count_that_is_sent_sets_no_bound_on_the_true_one_and_is_right_on_average():
    rng = np.random.default_rng(0)
    sent = [minimum(rng.permutation(500) < 103, 1, 5).found for _ in range(400)]
    assert set(sent) >= {100, 105, 110}
    assert np.mean(sent) == pytest.approx(103, abs=0.6)


def visits(rng, count, shift=0.0):
    risk = expit(rng.normal(-3, 1.3, count))
    return risk, rng.random(count) < expit(np.log(risk / (1 - risk)) + shift)


def risks(sites):
    return pooled_risk(
        {str(n): RiskShare.of(*one, None, is_risk=True) for n, one in enumerate(sites)}
    )


def test_risks_pool_to_an_independent_calculation_and_a_site_with_no_events_counts():
    rng = np.random.default_rng(0)
    sites = [visits(rng, 3000), visits(rng, 900), (np.full(200, 0.05), np.zeros(200, bool))]
    found = risks(sites)
    areas = [roc_auc_score(outcome, risk) for risk, outcome in sites[:2]]
    weights = [outcome.var() * len(outcome) for _, outcome in sites[:2]]
    assert found.auroc.overall.value == pytest.approx(np.average(areas, weights=weights))
    risk, outcome = map(np.concatenate, zip(*sites, strict=True))
    assert found.observed_over_expected.overall.value == pytest.approx(outcome.sum() / risk.sum())
    assert found.observed_over_expected.sites["2"].high > 0.3
    assert (list(found.calibration_slope.sites), found.calibration_intercept) == (["0", "1"], None)


def test_with_no_events_the_upper_limit_of_their_ratio_is_the_exact_one():
    none = [(np.full(patients, 0.01), np.zeros(patients, bool)) for patients in (100, 300)]
    found = risks(none).observed_over_expected
    mixed = risks([none[0], visits(np.random.default_rng(0), 3000)]).observed_over_expected
    for ratio, expected in (
        (found.overall, 4),
        (found.sites["1"], 3),
        (mixed.sites["0"], 1),
    ):
        assert (ratio.value, ratio.low) == (0, 0)
        assert poisson.pmf(0, ratio.high * expected) == pytest.approx(0.025)
    assert found.prediction.high >= found.overall.high


def test_many_sites_of_a_few_events_each_cover_the_truth():
    rng = np.random.default_rng(1)
    area, held = roc_auc_score(*visits(rng, 200_000)[::-1]), []
    for _ in range(40):
        found = risks([visits(rng, 40) for _ in range(15)])
        pairs = (found.auroc.overall, area), (found.observed_over_expected.overall, 1)
        held.append([interval.low <= truth <= interval.high for interval, truth in pairs])
    assert np.mean(held, axis=0).min() >= 0.85
