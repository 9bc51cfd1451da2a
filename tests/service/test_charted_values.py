"""Limits and an intubated patient's GCS, through FHIR, JSON and the page."""

import pytest

import resus
from resus.model import store
from tests.service.charts import answer, assess, concept, encounter, notes, observation, reading
from tests.service.phone import opened
from tests.service.serving import client_of, predict
from tests.tables.reading import values
from tests.tables.test_limits_and_gcs import GCS, LIMITS

EYE, VERBAL, MOTOR, TOTAL = "9267-6", "9270-0", "9268-4", "9269-2"
NOT_APPLICABLE = concept(
    "not-applicable", "http://terminology.hl7.org/CodeSystem/data-absent-reason"
)


def parts(eye, motor, **verbal):
    given = [observation(EYE, 60, valueInteger=eye), observation(MOTOR, 60, valueInteger=motor)]
    return [*given, observation(VERBAL, 60, **verbal)] if verbal else given


def coded(*answers):
    pairs = zip((EYE, VERBAL, MOTOR), answers, strict=True)
    return [observation(part, 60, valueCodeableConcept=concept(code)) for part, code in pairs]


# What is charted, the window's GCS, and whether it was not fully tested.
CHARTS = [
    ([observation(TOTAL, 60, valueString="3T")], "3", "yes"),
    ([observation(TOTAL, 60, valueString="E4V5M6")], "15", None),
    ([observation(TOTAL, 60, valueString="Intubated")], None, "yes"),
    ([observation(TOTAL, 60, valueInteger=0)], None, "yes"),
    (coded("LA6553-7", "LA6557-8", "LA6562-8"), "3", None),
    (coded("LA6556-0", "LA6560-2", "LA6567-7"), "14", None),
    (parts(1, 3, dataAbsentReason=NOT_APPLICABLE), "5", "yes"),
    (parts(4, 6, valueString="T"), "11", "yes"),
    (parts(1, 3), None, "yes"),
]


@pytest.mark.parametrize(("charted", "gcs", "untested"), CHARTS)
def test_a_charted_gcs_sets_the_floor(runs, tmp_path, charted, gcs, untested):
    earlier = [encounter(250), reading("gcs", 15, 200)]
    vitals = [reading("temp_c", 37, 60), reading("map_mmhg", 78, 60)]
    client = client_of(runs("tbi"), audit=tmp_path / "log")
    assessment = assess(client, *earlier, *vitals, *charted, study="tbi")
    last = resus.audit(tmp_path / "log", "tbi").row(-1, named=True)
    assert (last["gcs"], last.get("gcs_unobtainable")) == (gcs, untested)
    assert ("floor is 80" in notes(assessment)) == bool(untested and gcs not in ("3", "5"))
    assert answer(assessment)["map_low_mmhg"] >= (80 if untested or gcs == "3" else 70)


@pytest.mark.parametrize(("sign", "value"), [("<", "91"), ("<=", "92")])
def test_a_comparator_keeps_its_side(runs, tmp_path, sign, value):
    limit = reading("spo2", 0, valueQuantity={"value": 92, "comparator": sign, "code": "%"})
    blurred = reading("temp_c", 40.900001525878906)
    client = client_of(runs("triage"), audit=tmp_path / "log")
    assess(client, limit, blurred, observation(TOTAL, valueString="7T"))
    rows = resus.audit(tmp_path / "log", "triage")
    assert rows.select("spo2", "temp_c", "gcs").row(0) == (value, "40.9", "7")


@pytest.mark.parametrize(("typed", "row"), [("88 RA", ("88", "no")), ("94% on 2L", ("94", "yes"))])
def test_a_saturation_in_text_says_whether_it_was_on_oxygen(runs, tmp_path, typed, row):
    client = client_of(runs("triage"), audit=tmp_path / "log")
    assess(client, observation("2708-6", valueString=typed))
    assert resus.audit(tmp_path / "log", "triage").select("spo2", "on_oxygen").row(0) == row
    [answered] = predict(client, {"age": 30, "spo2": typed, "heart_rate": 115}).json()[
        "predictions"
    ]
    assert (answered["status"], answered["alert"]) == ("ok", True)


def test_json_takes_a_limit_and_a_gcs_with_a_tube(runs):
    given = [{"age": 30, "spo2": "<92", "gcs": "3T"}, {"age": 30, "spo2": 91, "gcs": 3}]
    typed, plain = predict(client_of(runs("triage")), *given).json()["predictions"]
    assert typed | {"patient_id": ""} == plain | {"patient_id": ""} and typed["alert"]


def test_the_page_reads_them_as_a_file_is_read(browser, runs, tmp_path):
    cases = [("gcs", cell) for cell in GCS if cell != "T"]
    cases += [(name, cell) for name, cell, _ in LIMITS if not any(c.isalpha() for c in cell)]
    with opened(browser, store.load(runs("triage").path), tmp_path) as phone:
        asked = phone.page.evaluate("model.fields.map(({ name }) => name)")
        cases = [(name, cell.rstrip(" %")) for name, cell in cases if name in asked]
        by_page = phone.page.evaluate(
            """(cases) => cases.map(([name, typed]) =>
              readEntry(model.fields.find((field) => field.name === name), { typed }).value)""",
            [list(case) for case in cases],
        )
    assert by_page == [values(name, [cell], scoring=True)[0] for name, cell in cases]


def test_the_page_keeps_the_floor_for_a_tube(browser, runs, tmp_path):
    with opened(browser, store.load(runs("tbi").path), tmp_path) as phone:
        phone.enter(hour=4, age=54, temp_c=37, map_mmhg=76)
        assert "no GCS is recorded" in phone.text("detail")
        for typed, floor in (("10", 70), ("10T", 80)):
            phone.page.click("[data-field=gcs]")
            for key in typed:
                phone.tap("T, intubated" if key == "T" else key)
            phone.tap("Done")
            assert f"limits {floor} to 110 mmHg" in phone.text("gauges")
