import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import resus
from resus.cli.commands import app as command_line
from resus.model import store
from resus.service.patients import MAX_ROWS
from tests.service.serving import ADULT, app_of, client_of, fields, predict


@pytest.fixture(scope="module")
def client(runs):
    with client_of(runs("triage"), runs("ohca"), runs("tbi")) as client:
        yield client


def random_patients(study, count):
    """With a sixth of the values unknown, some children and some ages that cannot be."""
    frame = resus.simulate(study, patients=count, seed=11)
    if study == "tbi":
        frame = frame.filter(pl.col("hour") < 12).sample(fraction=1, shuffle=True, seed=0)
    rng = np.random.default_rng(0)
    odd = pl.Series(rng.choice([0, 9, 400], frame.height, p=[0.94, 0.03, 0.03]))
    frame = frame.with_columns(age=pl.when(odd > 0).then(odd).otherwise("age").cast(pl.Int64))
    return frame.with_columns(
        frame[name].set(pl.Series(rng.random(frame.height) < 1 / 6), None)
        for name in frame.columns
        if name not in ("patient_id", "hour")
    )


@pytest.mark.parametrize(
    ("study", "policy"),
    [("triage", "full"), ("ohca", "full"), ("ohca", "protocol"), ("tbi", "full")],
)
def test_service_command_line_and_python_agree(client, runs, tmp_path, study, policy):
    patients, run = random_patients(study, 1000), runs(study).path
    in_python = resus.predict(run, patients, policy=policy)
    patients.write_csv(data := tmp_path / "in.csv")
    arguments = ["predict", run, data, "--out", tmp_path / "out.parquet", "--policy", policy]
    assert CliRunner().invoke(command_line, [str(one) for one in arguments]).exit_code == 0

    body = predict(client, *patients.to_dicts(), study=study, policy=policy).json()
    assert list(body["predictions"][0]) == in_python.columns
    served = pl.DataFrame(body["predictions"], schema=in_python.schema)
    assert {"ok", "not_scored"} <= set(served["status"])
    assert_frame_equal(served, in_python, rel_tol=0, abs_tol=1e-9)
    assert_frame_equal(served, pl.read_parquet(tmp_path / "out.parquet"), rel_tol=0, abs_tol=1e-9)
    assert body["model"]["id"] == store.identity(store.load(run))
    assert (body["model"]["policy"], body["use"]) == (policy, "not for patient care")


def test_one_at_a_time_agrees_with_the_batch(client, runs):
    patients = random_patients("triage", 40)
    alone = [
        predict(client, {k: v for k, v in row.items() if v is not None}).json()["predictions"][0]
        for row in patients.to_dicts()
    ]
    together = resus.predict(runs("triage").path, patients)
    assert_frame_equal(pl.DataFrame(alone, schema=together.schema), together)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"age": 9}, "Under 18"),
        ({"age": None}, "Age unknown"),
        ({"temp_c": 98.6}, "temp_c = 98.6"),
        ({"spo2": 0.97}, "a fraction"),
        ({"sex": "banana"}, "not one of"),
    ],
)
def test_could_not_score_has_no_risk_and_no_alert(client, change, reason):
    [answer] = predict(client, ADULT | change).json()["predictions"]
    assert (answer["status"], answer["risk"], answer["alert"]) == ("not_scored", None, None)
    assert reason in answer["reason"]


def test_values_may_be_written_as_in_a_file(client):
    typed = ADULT | {"age": " 54 ", "temp_c": "98.24 F", "gcs": "", "trauma": "No", "sex": "F"}
    clean = ADULT | {"trauma": False, "sex": "female", "critical_care": 1, "true_risk": 0.2}
    body = predict(client, typed, clean).json()
    first, second = body["predictions"]
    assert first == second | {"patient_id": "1"} and first["status"] == "ok"
    assert body["ignored"] == ["true_risk"]
    [pulseless] = predict(client, ADULT | {"heart_rate": "unobtainable"}).json()["predictions"]
    assert pulseless["alert"] and "pulse unobtainable" in pulseless["reason"]
    flagged = ADULT | {"heart_rate": None, "heart_rate_unobtainable": True}
    assert predict(client, flagged).json()["predictions"] == [pulseless]


@pytest.mark.parametrize(
    "value", ["secret words", True, [120], {"value": 120}, "9" * 3000, "Infinity", "120 kg"]
)
def test_a_wrong_type_names_the_field_and_not_the_value(client, value):
    response = predict(client, ADULT, ADULT | {"sbp_mmhg": value})
    assert (response.status_code, fields(response)) == (422, ["patients[1].sbp_mmhg"])
    assert str(value) not in response.text


def test_words_for_a_number_hide_no_dangerous_sign(client):
    collapsed = {"age": 70, "sbp_mmhg": 60, "avpu": "unresponsive", "spo2": "poor trace"}
    calm, ill = predict(client, ADULT, collapsed).json()["predictions"]
    assert (calm["status"], ill["status"], ill["alert"]) == ("ok", "not_scored", True)
    assert "spo2" in ill["reason"] and "systolic pressure under" in ill["reason"]


def test_a_complaint_of_symbols_alone_is_not_recognised(client):
    typed = ["???", "?? ??", "😀", "\ufffd\ufffd", "-", "?", "ankle pain??"]
    answers = predict(client, *(ADULT | {"complaint": one} for one in typed)).json()["predictions"]
    assert ["not recognised" in one["reason"] for one in answers] == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("hart_rate", "heart_rate"),
        ("HeartRate", "heart_rate"),
        ("pulse", "heart_rate"),
        ("temp_f", "temp_c"),
        ("sp02", "spo2"),
        ("sats", "spo2"),
        ("bp", "sbp_mmhg"),
        ("blood_pressure", "sbp_mmhg"),
        ("triage_sbp", "sbp_mmhg"),
    ],
)
def test_a_misspelt_vital_sign_is_refused(client, key, meant):
    response = predict(client, {"age": 60, meant: None, key: 40})
    assert (response.status_code, fields(response)) == (422, [f"patients[0].{key}"])
    assert meant in response.text


def test_a_table_with_other_columns_is_scored_as_predict_scores_it(client, runs):
    others = {"id": 7, "mrn": "A1", "status": "seen", "heart_failure": 0, "esi": True}
    patients = [ADULT | others | {"heart_rate": None}, ADULT | others]
    body = predict(client, *patients).json()
    expected = resus.predict(runs("triage").path, pl.DataFrame(patients))
    assert_frame_equal(pl.DataFrame(body["predictions"], schema=expected.schema), expected)
    assert body["ignored"] == ["heart_failure", "id", "mrn", "status"]
    assert fields(predict(client, ADULT, {"age": 60, "pulse": 170})) == ["patients[1].pulse"]


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        (b"", 400, "body"),
        (b'{"patients": [', 400, "body"),
        (b"\xff\xfe{}", 400, "body"),
        (b'{"patients": [{"complaint": "\\ud800"}]}', 400, "body"),
        (b"[" * 100_000, 400, "body"),
        (b"[]", 422, "body"),
        (b"{}", 422, "patients"),
        (b'{"patient": []}', 422, "patient"),
        (b'{"patients": [7]}', 422, "patients[0]"),
        (b'{"patients": [{"age": 50, "vitals": {"spo2": 70}}]}', 422, "patients[0].vitals"),
        (b'{"patients": [], "policy": "protocol"}', 422, "policy"),
        (b'{"patients": [], "policy": {}}', 422, "policy"),
        (b'{"patients": [' + b"{}," * MAX_ROWS + b"{}]}", 413, "patients"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_malformed_body_is_refused(client, body, status, field):
    response = client.post("/v1/triage/predict", content=body)
    assert (response.status_code, fields(response)) == (status, [field])


def test_policy_may_be_in_the_body_and_is_never_guessed(client):
    url, body = "/v1/ohca/predict", {"patients": [{"age": 60, "shockable": True}]}
    chosen = client.post(url, json=body | {"policy": "protocol"})
    assert chosen.json()["model"]["policy"] == "protocol"
    assert fields(client.post(url + "?polcy=protocol", json=body)) == ["polcy"]
    assert fields(client.post(url + "?policy=full", json=body | {"policy": "protocol"})) == [
        "policy"
    ]


def test_windows_need_their_patient(client):
    window = {"age": 40, "hour": 0, "temp_c": 37, "map_mmhg": 85}
    assert fields(predict(client, window, window | {"patient_id": 1}, study="tbi")) == [
        "patients[0].patient_id"
    ]


def at_once(app, study, requests):
    async def send():
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return await asyncio.gather(*(predict(http, *rows, study=study) for rows in requests))

    # Playwright, once a test has used it, keeps an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, send()).result()


def test_simultaneous_requests_do_not_touch_each_other(client, runs):
    """In one file, the temperatures would be taken for Fahrenheit and 2.125 for two thousand."""
    requests = [[ADULT | {"temp_c": 97 + number / 10}] for number in range(20)]
    requests += [[ADULT], [ADULT | {"age": "old"}], [ADULT | {"onset_min": 2.125}]]
    requests += [[ADULT | {"onset_min": 950, "patient_id": "a"}, ADULT | {"onset_min": "1,5"}]]
    together = at_once(app_of(runs("triage")), "triage", requests)
    assert [one.json() for one in together] == [predict(client, *rows).json() for rows in requests]
    assert [one.status_code for one in together[-4:]] == [200, 422, 200, 200]


def test_two_requests_for_patient_1_have_separate_histories(client, runs):
    window = {"patient_id": 1, "hour": 0, "age": 40, "temp_c": 37, "map_mmhg": 85, "gcs": 4}
    requests = [[window], [window | {"hour": 2, "age": None}], [window, window], [window]]
    together = at_once(app_of(runs("tbi")), "tbi", requests)
    assert [one.status_code for one in together] == [200, 200, 422, 200]
    assert together[1].json()["predictions"][0]["reason"] == "Age is unknown"
    assert "Rows 1, 2:" in together[2].text
    assert together[0].json() == predict(client, window, study="tbi").json()


def test_health_models_and_pages_carry_the_identity_and_the_mark(client, runs):
    identity = store.identity(store.load(runs("ohca").path))
    for path in ("/health", "/v1/models", "/", "/v1/ohca/page", "/v1/ohca/card", "/openapi.json"):
        response = client.get(path)
        assert response.status_code == 200
        assert identity in response.text and "not for patient care" in response.text.lower(), path


def test_the_schema_comes_from_the_declarations(client):
    operation = client.get("/openapi.json").json()["paths"]["/v1/triage/predict"]["post"]
    body = operation["requestBody"]["content"]["application/json"]["schema"]
    temperature = body["properties"]["patients"]["items"]["properties"]["temp_c"]
    assert temperature["anyOf"][0] == {"type": "number", "minimum": 13, "maximum": 46}
    assert "8310-5" in temperature["description"]


@pytest.mark.parametrize(
    "names", [[7.0, 7.5, 12345678901.0], ["7.0", "007", " a ", "7.00", "NA", "unknown", "", "B"]]
)
def test_a_patient_is_named_as_predict_names_them(runs, names):
    patients = [ADULT | {"patient_id": name} for name in names]
    answered = predict(client_of(runs("triage")), *patients).json()["predictions"]
    expected = resus.predict(runs("triage").path, pl.DataFrame(patients))["patient_id"]
    assert [one["patient_id"] for one in answered] == expected.to_list()


def test_a_patient_of_whom_nothing_is_known_keeps_their_place(runs):
    answered = predict(client_of(runs("triage")), {}, ADULT, {"age": "unknown"}, ADULT, {}).json()
    assert [one["status"] == "ok" for one in answered["predictions"]] == [0, 1, 0, 1, 0]


def test_csv_gets_the_answer_that_json_gets(runs):
    client = client_of(runs("triage"))

    def send(body):
        headers = {"Content-Type": "text/csv; charset=utf-8"}
        return client.post("/v1/triage/predict", content=body, headers=headers)

    patients = [{"age": 71, "complaint": "fall, confused"}, {"age": 40, "temp_c": "99.1 F"}]
    saved = '\ufeffage, complaint,temp_c\r\n71,"fall, confused",\r\n40,,99.1 F\r\n\r\n'
    assert send(saved).json() == predict(client, *patients).json()
    for faulty in ("age;spo2\n71;88", "age,spo2\n71", "age,age\n1,2", b"age,sex\n7,\xff", ""):
        assert (send(faulty).status_code, fields(send(faulty))) == (400, ["body"])
    assert fields(send("age,pulse\n71,150")) == ["patients[0].pulse"]
    assert send("age,sex\n" + "71,m\n" * 10_001).status_code == 413
