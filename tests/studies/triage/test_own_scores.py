import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import resus
from resus.evaluate.estimate import Interval
from resus.studies.triage.report.own_scores import is_off
from resus.tables import config
from tests.studies.triage.test_triage_report import told

# Of the 24 pairs of a critical patient and another, the points rank 19 rightly and tie 2.
POINTS = [4, 3, 3, 1, 3, 2, 2, 0, 0, 0]
CRITICAL = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
BY_HAND = 20 / 24


def compared(cells, header="Our score", **keys):
    visits = pl.DataFrame({"age": 50, "critical_care": CRITICAL, header: cells}, strict=False)
    settings = {"scores": {"local": {"source": header, **keys}}, "report": {"min_count": 0}}
    return resus.compare("triage", visits, config=settings)


def test_points_and_their_thresholds_match_a_hand_count():
    run = compared(POINTS, alert_at=3)
    found = run.summary["scores"]["local"]
    assert found["auroc"]["value"] == pytest.approx(BY_HAND)
    assert (found["sensitivity"]["value"], found["alert_rate"]["value"]) == (0.75, 0.4)
    assert found["kind"] == "points" and found["observed_over_expected"] is None
    assert [row[:4] for row in run.summary["tables"]["thresholds_of_local"]["rows"]] == [
        ["4 or more", 10, 1, 3],
        ["3 or more (in use)", 40, 3, 1],
        ["2 or more", 60, 3, 1],
        ["1 or more", 70, 4, 0],
    ]


def test_a_score_is_never_turned_round_unless_the_user_says_so():
    reversed_points = [15 - points for points in POINTS]
    as_given = compared(reversed_points).summary["scores"]["local"]
    assert as_given["auroc"]["value"] == pytest.approx(1 - BY_HAND)
    turned = compared(reversed_points, worse="lower", alert_at=12).summary["scores"]["local"]
    assert turned["auroc"]["value"] == pytest.approx(BY_HAND)
    assert (turned["rule"], turned["sensitivity"]["value"]) == ("12 or less", 0.75)


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ([0.1 + points / 10 for points in POINTS], {"alert_at": 0.4}),
        ([f"{10 + 10 * points}%" for points in POINTS], {"alert_at": 40}),
        ([10 + 10 * points for points in POINTS], {"unit": "%", "alert_at": 40}),
        ([10 + 10 * points for points in POINTS], {"header": "Risk (%)", "alert_at": 40}),
        ([0.1 + points / 10 for points in POINTS], {"header": "Risk (%)", "alert_at": 0.4}),
        ([0.9 - p / 10 for p in POINTS], {"kind": "risk", "worse": "lower", "alert_at": 0.6}),
    ],
)
def test_a_risk_is_the_same_however_it_is_written(cells, keys):
    found = compared(cells, **keys).summary["scores"]["local"]
    assert found["auroc"]["value"] == pytest.approx(BY_HAND)
    assert found["observed_over_expected"]["value"] == pytest.approx(4 / 2.8)
    assert found["alert_rate"]["value"] == 0.4


def test_words_are_ranked_in_the_order_given():
    levels = ["none", "green", "yellow", "orange", "red"]
    run = compared([levels[p].title() for p in POINTS], levels=levels, alert_at="orange")
    found = run.summary["scores"]["local"]
    assert found["auroc"]["value"] == pytest.approx(BY_HAND) and found["rule"] == "orange or worse"
    flag = compared(["Yes" if points >= 3 else "no" for points in POINTS])
    assert flag.summary["scores"]["local"]["sensitivity"]["value"] == 0.75


@pytest.mark.parametrize(
    ("cells", "keys", "remedy"),
    [
        (["red", "green"] * 5, {}, "mildest first: levels ="),
        ([*POINTS[:-1], 99], {}, r"missing = \[99\] under \[scores.local\]"),
        (["12%", "0.12"] * 5, {}, "all in one way"),
        (POINTS, {"kind": "risk"}, 'set unit = "%"'),
        ([0.1, 0.2] * 5, {"alert_at": 15}, "run from 0 to 1"),
        (POINTS, {"levels": ["a", "b"], "alert_at": "c"}, 'no level "c"'),
        (POINTS, {"source": "Our scor"}, 'If it is "Our score"'),
        ([None] * 10, {}, "no included patient has a value"),
    ],
)
def test_a_score_that_cannot_be_read_gets_its_remedy(cells, keys, remedy):
    with pytest.raises(resus.InputError, match=remedy):
        compared(cells, **keys)


@pytest.fixture(scope="module")
def visits():
    frame = resus.simulate("triage", patients=3000, seed=5).filter(dead_on_arrival=0)
    some = pl.when(pl.col("patient_id") % 4 > 0).then("heart_rate")
    return frame.with_columns(pulse_score=some, rounded=pl.col("true_risk").round(2))


SCORES = {"true": {"source": "rounded"}, "ESI": {"source": "pulse_score"}, "spo2": {}}


def test_each_pair_is_compared_on_the_patients_who_have_both(visits):
    run = resus.compare("triage", visits, config={"scores": SCORES})
    scores, both = run.summary["scores"], visits.drop_nulls("pulse_score")
    true, pulse = (
        roc_auc_score(both["critical_care"], both[c]) for c in ("rounded", "pulse_score")
    )
    assert scores["ESI"]["auroc"]["value"] == pytest.approx(pulse)
    assert scores["true"]["lead_over"]["ESI (yours)"]["value"] == pytest.approx(true - pulse)
    outcome = visits["critical_care"]
    lead = roc_auc_score(outcome, visits["rounded"]) - roc_auc_score(outcome, -visits["esi"])
    assert scores["true"]["lead_over"]["ESI"]["value"] == pytest.approx(lead)
    # Many risks were rounded to 0, which must not flatten the slope.
    assert scores["true"]["calibration_slope"]["value"] == pytest.approx(1, abs=0.25)
    said = " ".join(run.summary["finding"])
    assert 'worse = "lower" under [scores.spo2]' in said and "is unknown for 25%" in said
    assert "NEWS is not listed" in told(run.result, "compare")


def test_scores_are_comparators_of_a_model_and_never_its_inputs(visits):
    plain, run = (resus.fit("triage", visits, config=c) for c in ({}, {"scores": SCORES}))
    assert np.array_equal(plain.per_patient()["prediction"], run.per_patient()["prediction"])
    summary = run.summary
    lead = run.auroc.value - summary["scores"]["true"]["auroc"]["value"]
    assert summary["comparators"]["true"]["model_lead"]["value"] == pytest.approx(lead)
    assert "resamples" not in config.dumps(run.result.table.settings)
    assert "departures" not in summary["tables"]

    later = resus.simulate("triage", patients=800, seed=6).rename({"true_risk": "rounded"})
    assert set(resus.validate(run, later).summary["scores"]) == {"true", "spo2"}
    other = resus.validate(run, later, config={"scores": {"ktas": {"worse": "lower"}}}).summary
    assert other["scores"]["ktas"]["auroc"] == other["comparators"]["KTAS"]["auroc"]


def test_risks_are_not_called_off_beside_a_limit_that_is_printed_as_one():
    assert not is_off(Interval(0.92, 0.85, 0.997)) and not is_off(Interval(1.1, 1.004, 1.2))
    assert is_off(Interval(0.92, 0.85, 0.994)) and is_off(Interval(1.1, 1.006, 1.2))
