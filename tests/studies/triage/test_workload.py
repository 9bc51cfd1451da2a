"""The threshold, other sites and other models."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import resus
from resus.model import store
from resus.studies.triage import workload
from resus.studies.triage.report import findings
from resus.studies.triage.sites import leave_each_out
from tests.service.serving import client_of
from tests.studies.triage.test_triage_report import RELEASED, told


@pytest.fixture(scope="module")
def later():
    return resus.simulate("triage", patients=5000, seed=7).filter(dead_on_arrival=0)


def test_a_workload_counts_the_rules_alerts():
    risk = np.array([0.6, 0.4, 0.3, 0.2, 0.1, 0.05, 0.04, 0.03, 0.02, 0.01])
    by_rule, outcome = np.isin(range(10), [1, 8, 9]), np.isin(range(10), [0, 2, 4, 9])
    points = workload.operating_points(risk, by_rule, np.ones(10), 0.5, (risk, outcome))
    half = workload.choose(points, "alert_rate", 0.5)
    assert half.point.threshold == pytest.approx(0.3) and not half.is_out_of_reach
    assert (half.point.alert_rate, half.point.found, half.rules_alone) == (0.5, 0.75, 0.3)
    few = workload.choose(points, "alert_rate", 0.2)
    assert few.is_out_of_reach and (few.point.threshold, few.point.alert_rate) == (0.5, 0.4)
    assert workload.choose(points, "sensitivity", 0.75).point.threshold == 0.1


def test_alert_rate_is_set_without_the_test_patients_even_from_a_sample(later):
    visits = resus.simulate("triage", patients=6000)
    config = {"limits": {"alert_rate": 0.3}, "training": {"max_rows": 2500}}
    run = resus.fit("triage", visits, config=config)
    assert run.predict(later)["alert"].mean() == pytest.approx(0.3, abs=0.03)
    assert "30% of the training patients" in told(run.result)
    sicker = pl.when(pl.col("year") == 2016).then(140).otherwise("heart_rate")
    again = resus.fit("triage", visits.with_columns(heart_rate=sicker), config=config)
    assert again.threshold == run.threshold
    assert resus.threshold(run, alert_rate=0.3).facts.threshold == run.threshold


def test_each_row_of_the_thresholds_is_what_that_threshold_would_do(runs, later):
    path, outcome = runs("triage").path, later["critical_care"] == 1
    rows = resus.validate(path, later, config={"report": {"min_count": 0}}).summary["tables"]
    rows = rows["thresholds"]["rows"]
    assert rows[0][0] == "Rules alone" and sum("in use" in row[0] for row in rows) == 1
    for label, per_100, found, missed, *_ in (rows[1], rows[-1]):
        model = resus.threshold(path, risk=float(label.partition("%")[0]) / 100)
        alert = resus.predict(model, later)["alert"]
        assert per_100 == pytest.approx(100 * alert.mean())
        assert (found, missed) == ((alert & outcome).sum(), (~alert & outcome).sum())


def test_no_workload_counts_an_alert_for_age_alone(runs, later):
    path, known = runs("triage").path, ("age", "sex", "critical_care")
    visits = pl.concat([later[:1000], later[1000:1500].select(known)], how="diagonal")
    rows = resus.validate(path, visits, config={"report": {"min_count": 0}}).summary["tables"]
    (in_use,) = (row for row in rows["thresholds"]["rows"] if "in use" in row[0])
    assert in_use[1] == pytest.approx(100 * resus.predict(path, visits)["alert"].mean())
    model = resus.threshold(path, alert_rate=0.4, data=visits.drop("critical_care"))
    assert resus.predict(model, visits)["alert"].sum() == 600


def test_a_new_threshold_reaches_predict_the_service_and_the_card(runs, later, tmp_path):
    old, new = runs("triage").path, tmp_path / "new"
    model = resus.threshold(old, new, alert_rate=0.28, data=later.drop("critical_care"))
    before, after = resus.predict(old, later), resus.predict(new, later)
    assert after["risk"].equals(before["risk"])
    assert after["alert"].sum() == int(0.28 * later.height)
    quiet = later.filter(before["alert"] & ~after["alert"]).drop("true_risk").row(0, named=True)
    with client_of(type("Run", (), {"path": new})) as client:
        answer = client.post("/v1/triage/predict", json={"patients": [quiet]}).json()
    assert answer["predictions"][0]["alert"] is False
    assert answer["model"]["id"] == store.identity(model) != runs("triage").summary["model_id"]
    card = resus.export(new, tmp_path / "pages").with_name("card.html").read_text()
    assert f"risk of {100 * model.facts.threshold:.1f}%" in card and "It alerts for" not in card

    pair = resus.validate(new, later, against=old).summary["against"]
    change = after["alert"].mean() - before["alert"].mean()
    assert pair["alert_rate_change"]["value"] == pytest.approx(change)
    assert pair["auroc_lead"]["value"] == 0 and pair["overlap"]["status"] == "checked"


def test_a_new_threshold_drops_just_the_lines_that_it_outdates(runs, later, monkeypatch):
    monkeypatch.setattr(findings, "weak_subgroups", lambda _: {"sex male": 0.5})
    old = runs("triage").path
    tested = [resus.validate(resus.threshold(old, risk=risk), later[:2000]) for risk in (0.02, 0.9)]
    first, second = (run.summary["finding"] for run in tested)
    model = store.load(old)
    for finding in (first, second):
        evidence = model.facts.evidence.model_copy(update={"finding": finding})
        facts = model.facts.model_copy(update={"evidence": evidence})
        _, _, *kept = findings.of_a_new_threshold(replace(model, facts=facts))
        assert kept == [line for line in first[1:] if line in second]


def test_a_workload_below_the_rules_own_is_said_to_be_out_of_reach(runs):
    model = resus.threshold(runs("triage").path, alert_rate=0.05)
    assert model.facts.evidence.finding[1].startswith("The rules alone alert for 2")
    assert model.facts.threshold == 0.5


def test_an_earlier_release_needs_patients_to_set_a_workload_on(later):
    old = Path(RELEASED / "format-1" / "triage")
    with pytest.raises(resus.InputError, match="--alert-rate with --data"):
        resus.threshold(old, alert_rate=0.3)
    assert resus.threshold(old, risk=0.1).facts.threshold == 0.1
    model = resus.threshold(old, alert_rate=0.3, data=later)
    assert resus.predict(model, later)["alert"].mean() == pytest.approx(0.3, abs=0.001)
    with pytest.raises(resus.InputError, match=r"write 0\.2"):
        resus.threshold(old, alert_rate=20)


def test_two_models_are_paired_on_the_patients_that_both_score(runs, later):
    new, old = runs("triage").path, RELEASED / "format-2" / "triage"
    run = resus.validate(new, later, against=old)
    risks = [resus.predict(model, later)["risk"] for model in (new, old)]
    both = risks[1].is_not_null()
    ours, theirs = (
        roc_auc_score(later["critical_care"].filter(both), r.filter(both)) for r in risks
    )
    assert run.summary["against"]["patients"] == both.sum()
    assert run.summary["against"]["auroc_lead"]["value"] == pytest.approx(ours - theirs)
    assert "could not be ruled out" in told(run.result)


def test_a_site_that_admits_fewer_shows_when_it_is_left_out():
    visits = resus.simulate("triage", patients=4500, scenario="ambulance")
    number, site = pl.col("patient_id"), pl.format("Site {}", pl.col("patient_id") % 3)
    halved = pl.col("critical_care") * ((number % 3 > 0) | (number % 2 == 0))
    visits = visits.filter(dead_on_arrival=0).select(
        "age", "sbp_mmhg", "resp_rate", "true_risk", site=site, critical_care=halved
    )
    run = resus.fit("triage", visits, leave_one_site_out=True)
    pooled = run.result.left_out_sites.pooled
    # A refit learns the overall risk of the other two sites. What its three inputs miss of the
    # true risk moves a ratio with a standard error of about 3.7%.
    totals = visits.group_by("site").agg(pl.sum("critical_care", "true_risk")).sort("site")
    events, due = totals["critical_care"].to_numpy(), totals["true_risk"].to_numpy()
    by_hand = events / due / ((events.sum() - events) / (due.sum() - due))
    ratios = [ratio.value for ratio in pooled.observed_over_expected.sites.values()]
    assert ratios == pytest.approx(by_hand.tolist(), rel=0.11) and ratios[0] < 0.65
    assert run.summary["leave_one_site_out"]["auroc"]["value"] == pooled.auroc.overall.value
    assert "Leaving out each of 3 sites" in told(run.result)
    with pytest.raises(resus.InputError, match="two or more sites"):
        resus.fit("triage", visits.drop("site"), leave_one_site_out=True)


def test_no_refit_learns_from_a_patient_whom_it_is_tested_on(runs):
    model = store.load(runs("triage").path)
    frame = resus.validate(model, resus.simulate("triage", patients=900)).result.cohort.included
    patient, site = (pl.col("row") // 2).cast(pl.String), (pl.col("row") % 3).cast(pl.String)
    frame, learned = frame.with_columns(patient_id=patient, site=site), []
    leave_each_out(frame, lambda training: learned.append(training) or model, 1)
    for training in learned:
        tested = frame.filter(~pl.col("site").is_in(training["site"].implode()))
        assert tested.height and set(tested["patient_id"]).isdisjoint(training["patient_id"])
    assert len(learned) == 3
