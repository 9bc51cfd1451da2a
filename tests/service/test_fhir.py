import json

import polars as pl
import pytest
from fhir.resources.R4B.operationoutcome import OperationOutcome

import resus
from resus.model import store
from tests.service import charts
from tests.service.charts import (
    PATIENT,
    WELL,
    answer,
    assess,
    bundle,
    concept,
    notes,
    observation,
    post,
    reading,
    readings,
)
from tests.service.serving import client_of, predict

LOCAL = "https://hospital.example/codes"


@pytest.fixture(scope="module")
def client(runs):
    codes = {"heart_rate": [f"{LOCAL}|HR"], "trauma": [f"{LOCAL}|INJ"]}
    fhir = {"codes": codes, "answers": {"avpu": {"pain": [f"{LOCAL}|3"]}}}
    with client_of(runs("triage"), runs("tbi"), fhir=fhir) as client:
        yield client


def risk_of(client, values):
    """By plain JSON. The patient turns 70 tomorrow."""
    [plain] = predict(client, {"age": 69, "sex": "female"} | values).json()["predictions"]
    return pytest.approx(plain["risk"], abs=1e-12)


def well_but_for(*names):
    return readings({name: value for name, value in WELL.items() if name not in names})


def refused(response):
    OperationOutcome.model_validate(response.json())
    return response.status_code, response.json()["issue"][0]["expression"][0]


def test_a_risk_assessment_has_the_risk_as_a_percentage(client, runs):
    given = readings(WELL | {"sbp_mmhg": 82})
    assessment = assess(client, *given, charts.encounter(30))
    [prediction] = assessment["prediction"]
    assert answer(assessment)["risk"] == risk_of(client, WELL | {"sbp_mmhg": 82})
    assert prediction["probabilityDecimal"] == pytest.approx(100 * answer(assessment)["risk"], 1e-4)
    assert prediction["qualitativeRisk"]["coding"][0]["code"] == "high"
    assert assessment["subject"] == {"reference": "Patient/p1"}
    assert assessment["encounter"] == {"reference": "Encounter/e1"}
    assert {b["reference"] for b in assessment["basis"]} == {
        f"Observation/{o['id']}" for o in given
    }
    identity = store.identity(store.load(runs("triage").path))
    assert assessment["method"]["coding"][0]["code"] == identity
    assert assessment["meta"]["tag"][0]["display"] == "not for patient care"
    assert "Systolic pressure: 82 mmHg, 5 min ago" in notes(assessment)
    assert "Missing: Chief complaint" in notes(assessment)


def test_hl7s_own_examples(client, open_data):
    def example(name):
        found = json.loads((open_data / "fhir" / f"Observation-{name}.json").read_text())
        found.pop("effectivePeriod", None)
        return found | {"effectiveDateTime": charts.ago(5), "subject": {"reference": "Patient/p1"}}

    names = "heart-rate respiratory-rate body-temperature satO2 glasgow vitals-panel mbp f003"
    common = [example(name) for name in f"{names} f202 blood-pressure-cancel".split()]
    values = {"heart_rate": 44, "resp_rate": 26, "temp_c": 36.5, "spo2": 95, "gcs": 13}
    values["sbp_mmhg"] = 107
    whole = assess(client, *common, example("blood-pressure"))
    assert answer(whole)["risk"] == risk_of(client, values | {"dbp_mmhg": 60})
    assert "Temperature: entered-in-error" in notes(whole) and "cancelled" in notes(whole)
    half = assess(client, *common, example("blood-pressure-dar"))
    assert answer(half)["risk"] == risk_of(client, values)
    parts_only = {k: v for k, v in example("glasgow").items() if k != "valueQuantity"}
    assert "Glasgow Coma Scale: 13," in notes(assess(client, parts_only))


def pressure_panel():
    parts = [reading(name, WELL[name]) for name in ("sbp_mmhg", "dbp_mmhg")]
    components = [{key: part[key] for key in ("code", "valueQuantity")} for part in parts]
    return [observation("85354-9", component=components)]


def withdrawn():
    wrong = reading("heart_rate", 190, 1)
    return [wrong | {"status": "entered-in-error"}, wrong, reading("heart_rate", 72)]


def corrected():
    wrong = reading("heart_rate", 190)
    return [reading("heart_rate", 72, id=wrong["id"], status="corrected"), wrong]


SAME_PATIENT = {
    "components": (("sbp_mmhg", "dbp_mmhg"), pressure_panel()),
    "Fahrenheit": (["temp_c"], [reading("temp_c", 98.6, unit="[degF]")]),
    "kPa": (["sbp_mmhg"], [reading("sbp_mmhg", 128 / 7.50062, unit="kPa")]),
    "annotated unit": (["heart_rate"], [reading("heart_rate", 72, unit="{beats}/min")]),
    "local code": (["heart_rate"], [reading("heart_rate", 72, code=concept("HR", LOCAL))]),
    "an older reading after it": ((), [reading("heart_rate", 190, 30)]),
    "another zone": ((), [reading("spo2", 70, effectiveDateTime="2030-06-15T20:30:00+09:00")]),
    "cancelled": ((), [reading("heart_rate", 190, 1, status="cancelled")]),
    "withdrawn": (["heart_rate"], withdrawn()),
    "corrected": (["heart_rate"], corrected()),
    "future": ((), [reading("heart_rate", 190, -60)]),
    "no time of day": ((), [reading("heart_rate", 190, effectiveDateTime="2030-06-15")]),
    "a fetus": ((), [reading("heart_rate", 150, 1, focus=[{"reference": "RelatedPerson/f"}])]),
    "another system's code": ((), [reading("heart_rate", 190, 1, code=concept("8867-4", LOCAL))]),
    "two devices": (["heart_rate"], [reading("heart_rate", 71), reading("heart_rate", 73)]),
    "voided as another's": (
        (), [reading("spo2", 70, 1, status="entered-in-error", subject={"reference": "Patient/p2"})]
    ),
    "full reference": (
        ["spo2"],
        [reading("spo2", 99, subject={"reference": "https://ehr.example/Patient/p1/_history/2"})],
    ),
}  # fmt: skip


@pytest.mark.parametrize("way", SAME_PATIENT)
def test_the_same_patient_however_charted(client, way):
    replaced, given = SAME_PATIENT[way]
    for chart in ([*well_but_for(*replaced), *given], [*given[::-1], *well_but_for(*replaced)]):
        assert answer(assess(client, *chart))["risk"] == risk_of(client, WELL)


def test_coded_values(client):
    given = [
        observation("67775-7", valueCodeableConcept=concept("3", LOCAL)),
        observation("8661-1", 300, valueString="chest pain"),
        observation("x", 300, code=concept("INJ", LOCAL), valueBoolean=True),
        observation("3151-8", valueQuantity={"value": 4, "code": "L/min"}),
        observation("8480-6", dataAbsentReason={"text": "Unable to obtain"}),
        reading("spo2", 0, valueQuantity={"value": 70, "comparator": "<", "code": "%"}),
    ]
    values = {"avpu": "pain", "complaint": "chest pain", "trauma": True, "on_oxygen": True}
    values |= {"sbp_mmhg": "unobtainable", "spo2": 70}
    assessment = assess(client, *given)
    assert answer(assessment)["risk"] == risk_of(client, values)
    assert "Oxygen saturation: \\<70 %" in notes(assessment)
    voice = observation("67775-7", valueCodeableConcept=concept("LA17108-4"))
    assert answer(assess(client, voice))["risk"] == risk_of(client, {"avpu": "voice"})


def test_a_stale_reading_is_missing_and_said_to_be(client):
    assessment = assess(client, *well_but_for("spo2"), reading("spo2", 99, 61))
    assert answer(assessment)["risk"] == risk_of(client, WELL | {"spo2": None})
    assert "Oxygen saturation: too old, 61 min ago" in notes(assessment)


def test_no_alert_on_few_vital_signs_is_called_incomplete(client):
    given = [*well_but_for("spo2"), *charts.minor_illness()]
    assessment = assess(client, *given, patient=charts.YOUNG)
    assert assessment["code"]["text"].startswith("Incomplete")
    assert "without Oxygen saturation" in assessment["code"]["text"]
    assert "qualitativeRisk" not in assessment["prediction"][0]


NOT_SCORED = {
    "No vital sign in the last 60 min": (PATIENT, readings(WELL, 90)),
    "No vital sign": (PATIENT, []),
    "Under 18": (PATIENT | {"birthDate": "2012-06-16"}, readings(WELL)),
    "Under 18 years": (PATIENT | {"birthDate": "2012"}, readings(WELL)),
    "Age unknown": ({"resourceType": "Patient", "id": "p1"}, readings(WELL)),
    "recorded as dead": (PATIENT | {"deceasedBoolean": True}, readings(WELL)),
    "Impossible value": (PATIENT, [*readings(WELL), reading("temp_c", 98.6, 1)]),
    'unit "kg"': (PATIENT, [*readings(WELL), reading("sbp_mmhg", 60, 1, unit="kg")]),
    "no unit": (PATIENT, [*readings(WELL), reading("temp_c", 0, 1, valueQuantity={"value": 37})]),
    "disagree": (PATIENT, [*readings(WELL), reading("sbp_mmhg", 160)]),
    "valueQuantity": (PATIENT, [*readings(WELL), observation("8480-6", 1, valueString="faint")]),
    "not a known answer": (
        PATIENT, [*readings(WELL), observation("67775-7", valueCodeableConcept=concept("9", LOCAL))]
    ),
}  # fmt: skip


@pytest.mark.parametrize("reason", NOT_SCORED)
def test_could_not_score_has_no_prediction(client, reason):
    patient, given = NOT_SCORED[reason]
    assessment = assess(client, *given, patient=patient)
    assert assessment["status"] == "cancelled" and "prediction" not in assessment
    assert answer(assessment) == {"status": "not_scored"}
    assert assessment["code"]["text"].startswith("Not scored")
    assert reason in assessment["code"]["text"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"subject": {"reference": "Patient/p2"}}, "subject"),
        ({"subject": {"reference": "Patient/xp1"}}, "subject"),
        ({"subject": {"display": "Somebody"}}, "subject"),
        ({"status": "done"}, "status"),
        ({"effectiveDateTime": "2030-06-15T11:55:00"}, "effectiveDateTime"),
        ({"valueQuantity": {"value": "72", "code": "/min"}}, "valueQuantity.value"),
        ({"component": {}}, "component"),
    ],
)
def test_a_faulty_observation_is_named(client, change, field):
    response = post(client, bundle(PATIENT, reading("heart_rate", 72) | change))
    assert refused(response) == (422, f"Bundle.entry[1].resource.{field}")


def test_a_bundle_has_one_patient(client):
    assert refused(post(client, bundle(*readings(WELL)))) == (422, "Bundle.entry")
    assert refused(post(client, bundle(PATIENT, PATIENT | {"id": "p2"}))) == (422, "Bundle.entry")
    assert refused(post(client, PATIENT)) == (422, "Bundle.resourceType")
    elsewhere = reading("spo2", 99, subject={"reference": "https://other.example/Patient/p1"})
    document = bundle(PATIENT, elsewhere)
    document["entry"][0]["fullUrl"] = "https://ehr.example/Patient/p1"
    assert refused(post(client, document)) == (422, "Bundle.entry[1].resource.subject")


def test_a_patient_may_be_known_by_full_url_alone(client):
    name = "urn:uuid:9368d37b-0000-4000-8000-547cebab93ed"
    nameless = {key: value for key, value in PATIENT.items() if key != "id"}
    document = bundle(nameless, reading("spo2", 99, subject={"reference": name}))
    document["entry"][0]["fullUrl"] = name
    assert post(client, document).json()["subject"] == {"reference": name}


def icu_chart(windows):
    """Two readings in each window, either side of its value. ICU entry was 30 min before that."""
    entry = 120 * len(windows) + 30
    given = [
        reading(name, value + side * (name != "gcs"), entry - 120 * number - minute)
        for number, window in enumerate(windows)
        for name, value in window.items()
        for side, minute in ((-0.5, 0), (0.5, 119))
    ]
    return [charts.encounter(entry), *given]


WINDOWS = [
    {"temp_c": 38.4, "map_mmhg": 72, "gcs": 6, "heart_rate": 104, "lactate": 3.5},
    {"map_mmhg": 78, "heart_rate": 96},
    {"temp_c": 37.2, "map_mmhg": 91, "gcs": 9, "heart_rate": 80},
]


def test_windows_are_built_from_the_readings(runs, tmp_path):
    log, run = tmp_path / "audit.sqlite", runs("tbi")
    extras = [reading("map_mmhg", 55, 10), reading("map_mmhg", 3, 100), reading("sofa", 7, 100)]
    assessment = assess(client_of(run, audit=log), *icu_chart(WINDOWS), *extras, study="tbi")
    rows = resus.audit(log, "tbi")
    for name in ("temp_c", "map_mmhg", "gcs", "heart_rate", "lactate"):
        assert rows[name].cast(pl.Float64).to_list() == [one.get(name) for one in WINDOWS]
    assert rows["hour"].to_list() == ["0", "2", "4"]
    assert rows["sofa"].to_list() == [None, None, "7"]
    assert rows["sirs"].to_list() == ["2", "2", "0"]

    expected = resus.predict(run.path, rows).row(-1, named=True)
    assert expected["status"] == "ok"
    assert answer(assessment) == {name: expected[name] for name in answer(assessment)}
    assert "MAP is below" in assessment["mitigation"] and "prediction" not in assessment
    assert "hours 6 to 8" in notes(assessment) and "Implausible readings: 1" in notes(assessment)


NO_BAND = {
    "there is no Encounter": icu_chart(WINDOWS)[1:],
    "has not ended": [charts.encounter(100), reading("temp_c", 37)],
    "first 72 hours": [charts.encounter(75 * 60), reading("temp_c", 37, 90)],
    "last 4 hours": icu_chart([*WINDOWS, {}, {"heart_rate": 80}]),
    "in the future": [charts.encounter(-100)],
    "no time of day": [charts.encounter(0, period={"start": "2030-06-15"})],
    "does not have the patient in the ICU": [charts.encounter(500, status="finished")],
    'unit "mm"': [*icu_chart(WINDOWS), reading("map_mmhg", 60, 50, unit="mm")],
}


@pytest.mark.parametrize("reason", NO_BAND)
def test_no_band_comes_with_its_reason(client, reason):
    assessment = assess(client, *NO_BAND[reason], study="tbi")
    assert answer(assessment) == {"status": "not_scored"} and "mitigation" not in assessment
    assert reason in assessment["code"]["text"]


def test_hours_count_from_the_icu_and_not_from_admission(client, runs):
    _, *given = icu_chart(WINDOWS)
    moves = [
        {"location": {"reference": "Location/ward"}, "period": {"start": charts.ago(3000)}},
        {"location": {"reference": "Location/icu"}, "period": {"start": charts.ago(390)}},
    ]
    located = client_of(runs("tbi"), fhir={"icu_locations": ["Location/icu"]})
    moved = assess(located, charts.encounter(3000, location=moves), *given, study="tbi")
    assert "hours 6 to 8" in notes(moved)
    on_ward = assess(located, charts.encounter(3000, location=moves[:1]), *given, study="tbi")
    assert answer(on_ward) == {"status": "not_scored"}
    unplaced = assess(client, charts.encounter(390, location=moves), *given, study="tbi")
    assert answer(unplaced) == {"status": "not_scored"}
    assert "Set icu_locations" in unplaced["code"]["text"]
    assert answer(assess(client, *given, study="tbi", icu_entry=charts.ago(390))) == answer(moved)
