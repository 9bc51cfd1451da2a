"""A service for a test: in this process, or as the real command on loopback."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2
from starlette.testclient import TestClient

from resus.model import store
from resus.service.app import build
from resus.service.audit.log import AuditLog
from resus.service.auth import Gate
from resus.service.settings import ServiceSettings

ADULT = {"age": 54, "sbp_mmhg": 128, "heart_rate": 82, "resp_rate": 16, "temp_c": 36.8, "spo2": 98}


def app_of(*runs, token=None, audit=None, **settings):
    chosen = ServiceSettings(**settings)
    models = [store.load(run.path) for run in runs]
    return build(models, chosen, Gate(token, chosen), AuditLog(audit))


def client_of(*runs, **options):
    return TestClient(app_of(*runs, **options), base_url="http://127.0.0.1")


def predict(client, *patients, study="triage", **query):
    return client.post(f"/v1/{study}/predict", json={"patients": patients}, params=query)


def fields(response):
    return [fault["field"] for fault in response.json()["detail"]]


@contextmanager
def started(*arguments, token="", verify=True):
    """The process of `resus serve`, and a client of it."""
    command = [sys.executable, "-m", "resus", "serve", *map(str, arguments), "--port", "0"]
    environment = os.environ | {"RESUS_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            said = ""
            while not (found := re.search(r"https?://127\.0\.0\.1:\d+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            with httpx2.Client(
                base_url=found[0], timeout=60, trust_env=False, verify=verify
            ) as http:
                yield process, http
        finally:
            process.kill()
