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
    assert override(request_id=request_id, patient_id=2).status_code == 200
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
