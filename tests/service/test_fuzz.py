"""No request gets a 500."""

import copy
from datetime import UTC, datetime

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.service import charts
from tests.service.serving import app_of, client_of

NOW = datetime.now(UTC)


@pytest.fixture(scope="module")
def api(runs, tmp_path_factory):
    log = tmp_path_factory.mktemp("fuzz") / "audit.sqlite"
    app = app_of(runs("triage"), runs("ohca"), runs("tbi"), audit=log)
    return schemathesis.openapi.from_dict(app.openapi()), app


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize(
    "path",
    [
        *(f"/v1/{study}/predict" for study in ("triage", "ohca", "tbi")),
        "/v1/triage/override",
        "/v1/tbi/fhir",
        "/cds-services/triage",
        "/cds-services/triage/feedback",
    ],
)
def test_schemathesis(api, path, mode):
    schema, app = api

    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    def check(case):
        response = case.call(app=app, base_url="http://127.0.0.1")
        assert response.status_code not in (401, 403, 421)
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    check()


@pytest.fixture(scope="module")
def client(runs):
    with client_of(runs("triage"), runs("tbi")) as client:
        yield client


def places(part, path=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    return [place for key in keys for place in [(*path, key), *places(part[key], (*path, key))]]


ORDINAL = {"extension": [{"url": "http://x/ordinalValue", "valueDecimal": 4}]}
CALL = charts.hook_call(
    charts.reading("temp_c", 37, 60, now=NOW, meta={"lastUpdated": NOW.isoformat()}),
    charts.reading("map_mmhg", 80, 50, now=NOW),
    charts.observation("9269-2", 40, NOW, valueCodeableConcept={"coding": [ORDINAL]}),
    charts.observation("67775-7", 40, NOW, valueString="alert"),
    stay=charts.encounter(150, NOW, reasonCode=[{"text": "fall"}]),
)
ODD = [None, True, -1, 1e308, 10**400, "", " ", "\0", "x" * 3000, [], [None], {}, "9999", "0000"]
ODD += ["2020-02-31", "1900-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "2020-01-01T25:00:00Z"]


@given(st.sampled_from(places(CALL)), st.sampled_from(ODD), st.sampled_from(["triage", "tbi"]))
@settings(max_examples=250)
def test_one_odd_value_in_a_good_chart(client, place, odd, study):
    """A chart made up from the schema alone seldom gets as far as the scoring."""
    call = part = copy.deepcopy(CALL)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = odd
    assert client.post(f"/cds-services/{study}", json=call).status_code in (200, 412, 422)
