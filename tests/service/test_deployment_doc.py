import re
from pathlib import Path

from fhir.resources.R4B.bundle import Bundle

from resus.columns import triage
from resus.service import settings
from resus.service.fhir import codes, stay, visit
from resus.tables import units
from tests.service.serving import client_of

ROOT = Path(__file__).parents[2]
PAGES = ("how-to/deployment.md", "reference/service.md", "reference/fhir.md")
DOC = "".join((ROOT / "docs" / name).read_text("utf-8") for name in PAGES)
COLUMNS = (*triage.COLUMNS, *visit.HELPERS, *stay.HELPERS)


def test_each_sample_request_is_answered(runs):
    client = client_of(runs("triage"), runs("ohca"), runs("tbi"))
    samples = re.findall(r"`POST (\S+)`\n\n```json\n(.*?)```", DOC, re.DOTALL)
    triaged, arrest, stay, hook = (client.post(u, content=b).json() for u, b in samples)
    assert [one["alert"] for one in triaged["predictions"]] == [True, None]
    assert "not_scored" not in [p["status"] for a in (arrest, stay) for p in a["predictions"]]
    assert "Not scored" in hook["cards"][0]["summary"]


def test_each_sample_bundle_gets_its_listed_answer(runs):
    client, folder = client_of(runs("triage")), ROOT / "examples" / "fhir"
    rows = re.findall(r"^\| `(\S+\.json)` \| (\d+) \| (?:`(\w+)` )?\| (.*) \|$", DOC, re.MULTILINE)
    assert {row[0] for row in rows} == {file.name for file in folder.iterdir()}
    for name, code, status, words in rows:
        Bundle.model_validate_json(body := (folder / name).read_bytes())
        answer = client.post("/v1/triage/fhir?at=2030-06-15T12:00:00Z", content=body)
        assert (answer.status_code, answer.json().get("status", "")) == (int(code), status), name
        assert words in answer.text


def test_models_lists_the_codes_that_are_read(runs):
    client = client_of(runs("triage"), fhir={"codes": {"complaint": ["urn:ward|cc"]}})
    inputs = {one["name"]: one for one in client.get("/v1/models").json()["models"][0]["inputs"]}
    loinc = [f"{codes.LOINC}|{code}" for code in ("8661-1", "10154-3")]
    assert inputs["complaint"]["codes"] == [*loinc, "urn:ward|cc"]


def test_the_table_of_inputs_is_what_is_read():
    known = codes.Codes(COLUMNS, settings.FhirSettings()).standard
    rows = re.findall(r"^\| `(\w+)` \| ([\d, -]+) \| (.*) \|$", DOC, re.MULTILINE)
    listed = {f"{codes.LOINC}|{c}": name for name, loinc, _ in rows for c in loinc.split(", ")}
    assert listed == {code: column.name for code, column in known.items() if codes.LOINC in code}
    by_name = {column.name: column for column in COLUMNS}
    for name, _, spellings in rows:
        assert all(units.find(unit, by_name[name]) for unit in re.findall("`(.*?)`", spellings))


def test_the_sample_config_is_valid(tmp_path):
    (file := tmp_path / "service.toml").write_text(
        "".join(re.findall("```toml(.*?)```", DOC, re.S))
    )
    chosen = settings.read(file)
    codes.check(chosen.fhir, COLUMNS)
    assert chosen.clients[0].keys == tmp_path / "ehr-jwks.json"
    assert chosen.fhir.fresh_min == chosen.fhir.quiet_min == settings.FhirSettings().fresh_min
