import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import resus
from resus.errors import InputError
from resus.model import store
from resus.service.pages import card_html
from resus.studies.ohca.assemble import saved_policies
from resus.studies.ohca.fit import _extend_split, fit
from resus.studies.ohca.report.findings import tell
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.truth import truth
from resus.studies.ohca.simulator.world import World

REQUIRED = ["age", "shockable", "scene_min", "rosc_min", "survived"]


def is_near(gain, known):
    """Within the interval's whole width, or four standard errors: one interval in 20 misses."""
    return abs(gain["value"] - known) < gain["high"] - gain["low"]


def test_each_estimator_is_near_the_truth_of_the_saved_policy(runs):
    run = runs("ohca")
    known = truth(World()).gain(saved_policies(store.load(run.path))["full"])
    for gain in (run.summary["gain"], *run.summary["gain_by_other_estimators"].values()):
        assert is_near(gain, known)
    assert run.summary["notices"] == []
    usual = run.summary["usual_care"]
    assert usual["survival_by_models"] == pytest.approx(usual["survival"]["value"], abs=0.002)


def test_the_protocols_rows_are_saved_as_they_are_scored(runs):
    run = runs("ohca")
    rows = store.load(run.path).facts.protocol
    advice = resus.predict(run.path, run.data, policy="protocol")
    for number, row in enumerate(rows, start=1):
        own = advice.filter(reason=f"Row {number}. {row.words}")
        assert own["leave_at_min"].to_list() == [row.leave_at_min] * row.patients
        assert set(own["then"]) == {row.then}
    assert sum(row.patients for row in rows) == advice.height


@pytest.mark.parametrize("policy", ["full", "protocol"])
def test_predict_needs_no_course_and_refuses_patients_out_of_scope(runs, policy):
    patients = pl.DataFrame(
        {"age": [60, 12, 60, 60, 300, None], "shockable": [1, 1, 1, 1, 1, 0],
         "dnr": [0, 0, 1, 0, 0, None], "medical_cause": [1, 1, 1, 0, 1, None]}
    )  # fmt: skip
    advice = resus.predict(runs("ohca").path, patients, policy=policy)
    assert advice["status"].to_list() == ["ok", *["not_scored"] * 4, "ok"]
    assert advice["leave_at_min"].is_null().to_list() == [False, True, True, True, True, False]
    assert advice["then"].is_null().equals(advice["leave_at_min"].is_null())


def test_the_papers_method_keeps_its_inputs_says_so_and_obeys_the_limits(runs):
    run = runs("ohca", "paper")
    assert "individual advice can turn on sex and urban area" in " ".join(run.summary["finding"])
    floor = pl.read_csv(run.data)["ecpr_district"].replace({0: 8, 1: 6})
    for policy in ("full", "protocol"):
        advice = resus.predict(run.path, run.data, policy=policy)
        assert (advice["leave_at_min"] >= floor).all()
        assert "local_protocol" in advice["then"]
    assert "sex" not in [column.name for column in store.load(run.path).inputs("protocol")]


def late_survivors_do_not_recover(seed):
    """Staying saves many more, and only those who are on scene for under 15 minutes recover."""
    arrests = registry(World(), 12_000, seed)
    is_late = pl.coalesce("rosc_min", "scene_min") >= 15
    survived = (pl.col("survived") == 1) | (is_late & (pl.col("patient_id") % 3 == 0))
    return arrests.with_columns(survived=survived, good_neuro=survived & ~is_late)


def test_survival_bought_with_good_recovery_is_no_benefit_and_a_fit_can_aim_at_recovery(tmp_path):
    config = {"training": {"folds": 2, "repeats": 2}, "limits": {"max_scene_min": 20}}
    run = resus.fit("ohca", late_survivors_do_not_recover(0), tmp_path / "run", config=config)
    checked = resus.validate(run.path, late_survivors_do_not_recover(1), tmp_path / "check")
    for summary in (run.summary, checked.summary):
        for policy in (summary, summary["protocol"]):
            assert policy["good_neuro_gain"]["high"] < 0 < policy["gain"]["low"]
            assert policy["verdict"] == "not_shown"
        assert summary["finding"][0].endswith("but good neurological recovery is lower.")

    config["training"]["aim"] = "good_recovery"
    aimed = resus.fit("ohca", late_survivors_do_not_recover(0), tmp_path / "aimed", config=config)
    assert aimed.summary["good_neuro_gain"]["value"] > run.summary["good_neuro_gain"]["high"]


def test_a_fall_in_good_recovery_vetoes_the_papers_method_too():
    config = {
        "training": {"seeds": 1, "steps": 50, "fqe_steps": 50, "trees": 2, "folds": 2},
        "limits": {"min_scene_min": 18, "max_scene_min": 18},
        "split": {"by": "random", "share": 0.7},
    }
    run = resus.fit("ohca", late_survivors_do_not_recover(0), method="paper", config=config)
    assert run.result.full.recovery_gain.high < 0 < run.gain.low
    assert run.verdict == run.model.policies["full"].verdict == "not_shown"
    assert run.summary["finding"][0].endswith("but good neurological recovery is lower.")
    assert "in survival, and good neurological recovery is lower." in card_html(run.model)


@pytest.mark.parametrize(
    ("method", "message"),
    [("recommended", "needs good_neuro or cpc"), ("paper", "aims at survival")],
)
def test_an_aim_that_cannot_be_taken_is_a_message(as_table, method, message):
    arrests = registry(World(), 400, 0).select(REQUIRED)
    with pytest.raises(InputError, match=message):
        fit(as_table(arrests, method=method, training={"aim": "good_recovery"}))


def test_a_model_that_always_says_to_leave_is_validated_as_such(tmp_path):
    released = Path(__file__).parents[2] / "released/format-1/ohca"
    checked = resus.validate(released, registry(World(), 4000, 0), tmp_path / "out").summary
    assert {row["then"] for row in checked["protocol"]["rows"]} == {"leave"}
    assert "and then leave; or usual care" in (tmp_path / "out/report.html").read_text()


def test_validation_measures_the_frozen_policy_in_another_system(runs, tmp_path):
    run, elsewhere = runs("ohca"), World(variant=21, terminates=True, step_min=0.25)
    checked = resus.validate(run.path, registry(elsewhere, 20_000, 1), tmp_path / "out").summary
    known = truth(elsewhere, 5000).gain(saved_policies(store.load(run.path))["full"])
    assert is_near(checked["gain"], known)
    assert checked["model_id"] == run.summary["model_id"]


def test_a_pooled_report_gives_each_site_its_own_interval(runs):
    sites = [resus.validate(runs("ohca").path, registry(World(), 5000, seed)) for seed in (1, 2)]
    in_pool = resus.pool(sites).summary["between_sites"]["gain"]["sites"].values()
    for site, row in zip(sites, in_pool, strict=True):
        assert row == pytest.approx(site.gain.as_dict(), abs=0.001)


def test_advice_that_new_crews_never_follow_is_not_estimable(runs, tmp_path):
    brisk = registry(World(earliest_min=9, latest_min=13), 8000, 0)
    checked = resus.validate(runs("ohca").path, brisk, tmp_path / "out").summary
    assert (checked["verdict"], checked["gain"]) == ("not_estimable", None)


def test_a_registry_of_2000_with_only_the_required_columns_gets_an_honest_report(tmp_path):
    run = resus.fit("ohca", registry(World(), 2000, 0).select(REQUIRED), tmp_path / "run")
    assert (run.summary["verdict"], run.summary["gain"]) == ("not_estimable", None)
    assert run.summary["notices"] == []
    assert "survivors, and 250 are needed" in (run.path / "report.html").read_text()
    assert set(resus.predict(run.path, registry(World(), 9, 1))["use"]) == {"not for patient care"}


@pytest.mark.parametrize(
    "change",
    [
        {"rosc_min": pl.lit(None, pl.Float64), "rosc_on_scene": 0},
        {"scene_min": 12, "rosc_min": pl.col("rosc_min").clip(0, 12)},
        {"scene_min": pl.col("scene_min") + 40},
        {"terminated": 1 - pl.col("survived")},
        {"age": 70, "shockable": 0, "site": pl.col("patient_id") % 3},
    ],
)
def test_a_degenerate_registry_claims_nothing(as_table, change):
    result = fit(as_table(registry(World(), 400, 0).with_columns(**change)))
    assert tell(result).summary["verdict"] == "not_estimable"
    assert result.per_patient()["influence"].null_count() == result.patients
    json.dumps(store.flatten(result.model)[0], allow_nan=False)


def test_too_few_patients_to_validate_on_is_a_message(runs, tmp_path):
    with pytest.raises(InputError, match="3 patients are included"):
        resus.validate(runs("ohca").path, registry(World(), 3, 0), tmp_path / "out")


def test_long_scenes_go_back_into_the_papers_test_year_and_no_other():
    everyone = pl.DataFrame({"year": [2018, 2019, 2019, 2018, 2019], "site": [None] * 5})
    is_test = _extend_split(everyone, np.array([False, True, True]), seed=0)
    assert is_test.tolist() == [False, True, True, False, True]
