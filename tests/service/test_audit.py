import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime

import polars as pl
import pytest

import resus
from tests.service import charts
from tests.service.serving import ADULT, client_of, fields, predict


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.sqlite"


@pytest.fixture
def client(runs, log):
    return client_of(runs("triage"), audit=log)


def change(log, statement):
    with closing(sqlite3.connect(log)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("study", "count", "later", "key"),
    [
        ("triage", 1500, ["critical_care"], "auroc"),
        ("ohca", 3000, ["survived", "scene_min", "rosc_min", "terminated"], "verdict"),
        ("tbi", 150, ["died_28d"], "verdict"),
    ],
)
def test_validate_reads_the_export_once_outcomes_are_joined(runs, log, study, count, later, key):
    run, folder = runs(study), log.parent
    patients = resus.simulate(study, patients=count, seed=5)
    patients = patients.select(pl.exclude("good_neuro", "rosc_on_scene"))
    client = client_of(run, audit=log)
    for rows in (patients.head(50), patients):
        assert predict(client, *rows.drop(later).to_dicts(), study=study).status_code == 200
    assert resus.audit(log, study, folder / "scored.csv").height == patients.height
    patients.select("patient_id", *later).unique().write_csv(folder / "outcomes.csv")
    (folder / "join.toml").write_text('[join]\nfile = "outcomes.csv"\non = "patient_id"\n')

    joined = resus.validate(
        run.path, folder / "scored.csv", folder / "a", config=folder / "join.toml"
    )
    direct = resus.validate(run.path, patients, folder / "b")
    assert joined.summary["patients"] == direct.summary["patients"]
    assert joined.summary[key] == direct.summary[key]
    assert joined.summary.get("gain") == pytest.approx(direct.summary.get("gain"))


def test_a_record_has_the_inputs_the_answer_and_the_model(client, log):
    response = predict(
        client, ADULT | {"patient_id": "007", "surname": "Smith", "critical_care": 1}
    )
    [row] = resus.audit(log, "triage", log.parent / "out.csv").to_dicts()
    assert (row["patient_id"], row["temp_c"], row["interface"]) == ("007", "36.8", "json")
    assert row["answer_risk"] == response.json()["predictions"][0]["risk"]
    assert row["model_id"] == response.json()["model"]["id"]
    assert row["request_id"] == response.headers["x-request-id"]
    assert "critical_care" not in row
    for file in log.parent.iterdir():
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert b"Smith" not in file.read_bytes()


def test_a_visit_counts_once_by_its_first_scored_answer(client, log):
    for given in ({"spo2": 500}, {"spo2": 95}, {"spo2": 90}):
        predict(client, ADULT | {"patient_id": "a"} | given)
    change(log, "UPDATE answers SET answered_at = '2020-01-01T00:00:00.000+00:00'")
    predict(client, ADULT | {"patient_id": "a", "spo2": 85})
    predict(client, ADULT)
    predict(client, ADULT)
    rows = resus.audit(log, "triage")
    assert rows["spo2"].to_list() == ["95", "85", "98", "98"]
    assert rows["patient_id"].n_unique() == 3 and "1" not in rows["patient_id"]
    assert resus.audit(log, "triage", repeats=True).height == 6


def test_overrides_reach_the_export(client, log):
    now = datetime.now(UTC)
    call = charts.hook_call(*charts.readings(charts.WELL, now=now), stay=charts.encounter(30, now))
    for _ in range(2):
        [card] = client.post("/cds-services/triage", json=call).json()["cards"]
    why = {"reason": card["overrideReasons"][1], "userComment": "=Cuff on the wrong arm"}
    outcome = {"card": card["uuid"], "outcome": "overridden", "overrideReason": why}
    feedback = {"feedback": [outcome | {"outcomeTimestamp": now.isoformat()}]}
    assert client.post("/cds-services/triage/feedback", json=feedback).json()["recorded"]

    def override(**given):
        return client.post("/v1/triage/override", json={"reason": "Looks worse"} | given)

    request_id = predict(client, ADULT, ADULT).headers["x-request-id"]
    assert fields(override(request_id="other")) == ["request_id"]
    assert fields(override(request_id=request_id)) == ["patient_id"]
    assert override(request_id=request_id, patient_id=2.0).status_code == 200
    rows = resus.audit(log, "triage", out := log.parent / "out.csv")
    assert rows.select("encounter_id", "feedback", "feedback_reason").rows() == [
        ("e1", "overridden", "wrong-data"),
        (None, None, None),
        (None, "overridden", "Looks worse"),
    ]
    assert ",'=Cuff" in out.read_text()


def test_no_answer_is_given_that_cannot_be_kept(client, log):
    change(log, "DROP TABLE answers")
    response = predict(client, ADULT)
    assert (response.status_code, fields(response)) == (503, ["audit log"])


def test_another_file_is_left_alone(runs, log):
    log.write_text("age,sex\n" * 200)
    change(other := log.with_name("other.sqlite"), "CREATE TABLE theirs (x)")
    for file in (log, other):
        before = file.read_bytes()
        with pytest.raises(resus.InputError, match="audit log"):
            client_of(runs("triage"), audit=file)
        with pytest.raises(resus.InputError, match="audit log"):
            resus.audit(file, "triage")
        assert file.read_bytes() == before


def test_an_empty_or_newer_log_is_explained(client, log):
    with pytest.raises(resus.InputError, match="no answer for triage"):
        resus.audit(log, "triage")
    change(log, "PRAGMA user_version = 2")
    with pytest.raises(resus.InputError, match="Upgrade resus"):
        resus.audit(log, "triage")


def test_a_log_that_is_moved_away_stops_the_answers_and_health_says_so(client, log):
    assert client.get("/health").json()["audit"] == "on"
    moved = log.rename(log.with_name("rotated"))
    assert predict(client, ADULT).status_code == 503
    assert client.get("/health").json()["audit"] == "failing"
    moved.rename(log)
    assert predict(client, ADULT).status_code == 200
    assert client.get("/health").json()["audit"] == "on"


@pytest.mark.parametrize("study", ["triage", "tbi"])
def test_one_answer_can_be_given_again_from_the_log(runs, log, study):
    client, out = client_of(runs(study), audit=log), log.with_name("inquiry.csv")
    for map_mmhg, pulse in ((70, 125), (95, 60)):
        values = charts.WELL | {"map_mmhg": map_mmhg, "heart_rate": pulse}
        chart = [*charts.readings(values, 30), *charts.readings(values, 150), charts.encounter(250)]
        assessment = charts.assess(client, *chart, study=study)
    resus.audit(log, study, out, request=assessment["id"])
    again, then = (
        resus.predict(runs(study).path, out).row(-1, named=True),
        charts.answer(assessment),
    )
    assert then["status"] == "ok"
    assert {name: again[name] for name in then} == pytest.approx(then)
    with pytest.raises(resus.InputError, match="--request"):
        resus.audit(log, study, request="another")


def test_patients_called_unknown_are_not_taken_for_one(client, log):
    for _ in range(2):
        predict(client, ADULT | {"patient_id": "Unknown"})
    assert resus.audit(log, "triage")["patient_id"].n_unique() == 2


def test_a_silent_pilot_shows_no_card_and_keeps_the_alert(runs, log):
    now = datetime.now(UTC)
    call = charts.hook_call(*charts.readings(charts.WELL | {"sbp_mmhg": 70}, now=now))
    client = client_of(runs("triage"), audit=log, fhir={"silent": True})
    assert client.post("/cds-services/triage", json=call).json() == {"cards": []}
    kept = resus.audit(log, "triage").select("answer_alert", "interface")
    assert kept.rows() == [(True, "cds-hooks-silent")]
    with pytest.raises(resus.InputError, match="--audit"):
        client_of(runs("triage"), fhir={"silent": True})


def test_a_reason_that_lists_missing_inputs_is_not_read_as_the_header(client, runs, log):
    answer = predict(client, {"age": 72, "sbp_mmhg": 84})
    resus.audit(log, "triage", out := log.with_name("out.csv"))
    again = resus.predict(runs("triage").path, out)
    assert again["risk"].to_list() == [pytest.approx(answer.json()["predictions"][0]["risk"])]
