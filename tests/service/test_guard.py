import base64
import json
import logging
import time
import uuid

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

import resus
from resus.api.serve import _token
from resus.service import guard, served, server
from tests.service.serving import ADULT, client_of, fields, predict

TOKEN = "a-token-of-some-length"
BASE, ISSUER = "https://cds.hospital.example", "https://ehr.hospital.example"
KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
RSA_KEY = rsa.generate_private_key(65537, 2048)


@pytest.fixture(scope="module")
def unlocked(runs):
    return client_of(runs("triage"), origins=("https://ehr.example",))


@pytest.fixture(scope="module")
def locked(runs, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "ehr.json"
    public = [
        jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "ec"},
        jwt.algorithms.RSAAlgorithm.to_jwk(RSA_KEY.public_key(), as_dict=True) | {"kid": "rsa"},
    ]
    keys.write_text(json.dumps({"keys": public}))
    clients = [{"issuer": ISSUER, "keys": keys}]
    return client_of(runs("triage"), token=TOKEN, base_url=BASE, clients=clients)


def signed(key=KEY, algorithm="ES384", header=None, **changes):
    now = int(time.time())
    claims = {"iss": ISSUER, "aud": f"{BASE}/cds-services", "iat": now, "exp": now + 300}
    claims |= {"jti": str(uuid.uuid4())} | changes
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(given, key, algorithm, {"kid": "ec"} | (header or {}))


def discover(client, token):
    return client.get("/cds-services", headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1", 200),
        ("[::1]:8000", 200),
        ("rebound.example:8000", 421),
        ("127.0.0.1.rebound.example", 421),
        ("localhost@rebound.example", 421),
        ("", 421),
    ],
)
def test_without_authentication_the_host_must_be_loopback(unlocked, host, status):
    assert unlocked.get("/v1/models", headers={"Host": host}).status_code == status


def test_only_named_web_pages_may_call(unlocked):
    def call(origin):
        return unlocked.post(
            "/v1/triage/predict", json={"patients": []}, headers={"Origin": origin}
        )

    assert [call(o).status_code for o in ("https://other.example", "null")] == [403, 403]
    assert call("http://127.0.0.1").status_code == 200
    allowed = call("https://ehr.example")
    assert allowed.status_code == 200
    assert allowed.headers["access-control-allow-origin"] == "https://ehr.example"


def test_everything_but_health_needs_the_token(locked):
    paths = [path for path in locked.app.openapi()["paths"] if path != "/health"]
    for path in [*paths, "/", "/docs", "/openapi.json"]:
        assert locked.get(path).status_code == locked.post(path).status_code == 401
    assert locked.get("/health").status_code == 200
    assert [discover(locked, t) for t in (TOKEN, TOKEN[:-1], TOKEN + "x", "")] == [200, *[401] * 3]
    named = {"Authorization": f"Bearer {TOKEN}", "Host": "cds.hospital.example"}
    assert locked.get("/v1/models", headers=named).status_code == 200


def test_a_signed_token_works_once(locked):
    token = signed()
    assert [discover(locked, token) for _ in range(2)] == [200, 401]
    assert discover(locked, signed(RSA_KEY, "RS384", {"kid": "rsa"})) == 200


WRONG_TOKENS = {
    "another key": lambda: signed(OTHER_KEY),
    "a key named by jku": lambda: signed(OTHER_KEY, header={"jku": f"{BASE}/keys", "kid": "new"}),
    "unsigned": lambda: signed(None, "none"),
    "HMAC": lambda: signed("s" * 64, "HS384"),
    "the wrong kind of key": lambda: signed(header={"kid": "rsa"}),
    "another issuer": lambda: signed(iss="https://other.example"),
    "another endpoint": lambda: signed(aud=f"{BASE}/cds-services/triage"),
    "expired": lambda: signed(exp=int(time.time()) - 120),
    "never expiring": lambda: signed(exp=int(time.time()) + 10**7),
    "no exp": lambda: signed(exp=None),
    "no jti": lambda: signed(jti=None),
    "no aud": lambda: signed(aud=None),
    "no JWT": lambda: ".".join([base64.urlsafe_b64encode(b"[[1]]").decode()] * 3),
}


@pytest.mark.parametrize("fault", WRONG_TOKENS)
def test_a_wrong_signed_token_is_refused(locked, fault):
    assert discover(locked, WRONG_TOKENS[fault]()) == 401


@pytest.fixture
def listened(monkeypatch):
    """Nothing is bound: the address is only noted."""
    addresses = []
    monkeypatch.delenv("RESUS_TOKEN", raising=False)
    monkeypatch.setattr(server, "run", lambda app, host, *_: addresses.append(host))
    return addresses


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "0"])
def test_another_address_needs_authentication(runs, listened, monkeypatch, host):
    with pytest.raises(resus.InputError, match="needs authentication"):
        resus.serve(runs("triage").path, host=host)
    assert not listened
    monkeypatch.setenv("RESUS_TOKEN", TOKEN)
    resus.serve(runs("triage").path, host=host)
    assert listened == [host]


def test_the_default_is_loopback(runs, listened):
    resus.serve([runs("triage").path])
    assert listened == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[fhir]\nfresh_mins = 5", 'nearest is "fresh_min"'),
        ('[fhir.codes]\nhart_rate = ["urn:x|HR"]', 'nearest is "heart_rate"'),
        ('[fhir.codes]\nheart_rate = ["HR"]', "fhir.codes.heart_rate"),
        ('[fhir.codes]\nheart_rate = ["urn:x|R"]\nresp_rate = ["urn:x|R"]', "two columns"),
        ('[fhir.answers.avpu]\nawake = ["urn:x|A"]', 'no level "awake"'),
        ('[[clients]]\nissuer = "a"\nkeys = "keys.json"', "needs base_url"),
        (f'base_url = "{BASE}"\n[[clients]]\nissuer = "a"\nkeys = "keys.json"', "only public"),
        (f'base_url = "{BASE}"\n[[clients]]\nissuer = "a"\nkeys = "service.toml"', "not a JWK Set"),
        ("origins = [", "not valid TOML"),
    ],
)
def test_a_faulty_config_stops_the_start(runs, listened, tmp_path, config, message):
    secret = {"kty": "oct", "kid": "k", "k": "c2VjcmV0"}
    (tmp_path / "keys.json").write_text(json.dumps({"keys": [secret]}))
    (tmp_path / "service.toml").write_text(config)
    with pytest.raises(resus.InputError, match=message):
        resus.serve(runs("triage").path, config=tmp_path / "service.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_is_read_as_any_shell_writes_it(tmp_path, encoding):
    (tmp_path / "token").write_bytes(f"{TOKEN}\r\n".encode(encoding))
    assert _token(tmp_path / "token") == TOKEN


def test_a_weak_token_or_two_models_of_a_study_stop_the_start(runs, listened, tmp_path):
    run = runs("triage").path
    for token in ("", "short"):
        (tmp_path / "token").write_text(token + "\n")
        with pytest.raises(resus.InputError, match="at least 16"):
            resus.serve(run, token_file=tmp_path / "token")
    with pytest.raises(resus.InputError, match="both triage models"):
        resus.serve(run, run)


def test_a_long_body_is_refused(unlocked):
    response = unlocked.post("/v1/triage/predict", content=b" " * (guard.MAX_BODY_BYTES + 1))
    assert (response.status_code, fields(response)) == (413, ["body"])


def test_our_own_fault_logs_no_patient_value(unlocked, monkeypatch, caplog):
    def fail(model, table, policy):
        raise ValueError(table.frame["complaint"][0])

    monkeypatch.setattr(served, "score", fail)
    monkeypatch.setattr(logging.getLogger("resus"), "propagate", True)
    response = predict(unlocked, ADULT | {"complaint": "private words"})
    assert response.status_code == 500 and "ValueError" in caplog.text
    assert "private words" not in caplog.text + response.text
