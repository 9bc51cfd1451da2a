"""The command itself, on loopback."""

import datetime as dt
import ipaddress
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import resus
from resus.service.guard import MAX_BODY_BYTES
from tests.service.serving import ADULT, predict, started


def test_kill_9_loses_no_acknowledged_record(runs, tmp_path):
    log, acknowledged = tmp_path / "audit.sqlite", []
    with started(runs("triage").path, "--audit", log) as (process, http):

        def send(number):
            try:
                response = predict(http, ADULT | {"patient_id": number})
            except httpx2.TransportError:
                return
            acknowledged.append(response.raise_for_status().headers["x-request-id"])
            if len(acknowledged) >= 100:
                process.kill()

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(send, range(200)))
    assert 100 <= len(acknowledged) < 200
    assert set(acknowledged) <= set(resus.audit(log, "triage")["request_id"])

    with started(runs("triage").path, "--audit", log) as (process, http):
        acknowledged.append(predict(http, ADULT).headers["x-request-id"])
        process.terminate()
        assert process.wait(30) == 0
    assert set(acknowledged) <= set(resus.audit(log, "triage")["request_id"])


def write_tls(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day = dt.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    (folder / "service.toml").write_text('[tls]\ncertificate = "cert.pem"\nkey = "key.pem"\n')
    return ssl.create_default_context(cafile=folder / "cert.pem")


def test_tls_a_token_a_chunked_body_and_a_silent_log(runs, tmp_path):
    token, trust = "a-token-of-some-length", write_tls(tmp_path)
    arguments = (runs("triage").path, "--config", tmp_path / "service.toml")
    with started(*arguments, token=token, verify=trust) as (process, http):
        assert http.base_url.scheme == "https" and predict(http, ADULT).status_code == 401
        http.headers["Authorization"] = f"Bearer {token}"
        chunks = (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 1))
        response = http.post("/v1/triage/predict", content=chunks)
        assert "content-length" not in response.request.headers and response.status_code == 413
        assert predict(http, ADULT | {"complaint": "private"}).status_code == 200
        assert predict(http, ADULT | {"age": "private"}, policy="private").status_code == 422
        http.close()
        process.terminate()
        assert process.stderr.read() == ""


def test_a_port_in_use_is_explained(runs):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # noqa: SIM117
        with pytest.raises(resus.InputError, match="another --port"):
            resus.serve(runs("triage").path, port=taken.getsockname()[1])


def test_serving_loads_no_training_library(runs):
    script = """
import sys, resus, resus.service.server
resus.service.server.run = lambda *_: None
resus.serve(sys.argv[1:])
heavy = "jax sklearn sksurv scipy matplotlib resus.studies resus.learn".split()
assert not [name for name in heavy if name in sys.modules]
"""
    paths = [runs(study).path for study in ("triage", "ohca", "tbi")]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
