import re
from pathlib import Path

from resus.columns import triage
from resus.service import settings
from resus.service.fhir import codes, stay, visit
from resus.tables import units
from tests.service.serving import client_of

DOC = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text(encoding="utf-8")
COLUMNS = (*triage.COLUMNS, *visit.HELPERS, *stay.HELPERS)


def test_each_sample_request_is_answered(runs):
    client = client_of(runs("triage"), runs("ohca"), runs("tbi"))
    samples = re.findall(r"`POST (\S+)`\n\n```json\n(.*?)```", DOC, re.DOTALL)
    triaged, arrest, stay, assessment, hook = (client.post(u, content=b).json() for u, b in samples)
    assert [one["alert"] for one in triaged["predictions"]] == [True, None]
    assert "not_scored" not in [p["status"] for a in (arrest, stay) for p in a["predictions"]]
    assert "Temperature: 39 C, 10 min ago" in str(assessment["note"])
    assert "Not scored" in hook["cards"][0]["summary"]


def test_the_table_of_inputs_is_what_is_read():
    known = codes.Codes(COLUMNS, settings.FhirSettings()).standard
    rows = re.findall(r"^\| `(\w+)` \| ([\d, -]+) \| (.*) \|$", DOC, re.MULTILINE)
    listed = {f"{codes.LOINC}|{c}": name for name, loinc, _ in rows for c in loinc.split(", ")}
    assert listed == {code: column.name for code, column in known.items()}
    by_name = {column.name: column for column in COLUMNS}
    for name, _, spellings in rows:
        assert all(units.find(unit, by_name[name]) for unit in re.findall("`(.*?)`", spellings))


def test_the_sample_config_is_valid(tmp_path):
    (file := tmp_path / "service.toml").write_text(re.search("```toml(.*?)```", DOC, re.DOTALL)[1])
    chosen = settings.read(file)
    codes.check(chosen.fhir, COLUMNS)
    assert chosen.clients[0].keys == tmp_path / "ehr-jwks.json"
    assert chosen.fhir.fresh_min == chosen.fhir.quiet_min == settings.FhirSettings().fresh_min
