"""Idle and slow clients, against a server of our own on loopback."""

import http.client
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest

from tests.service.test_process import write_tls

resource = pytest.importorskip("resource")

SERVER = """
import logging, pathlib, resource, sys
from starlette.responses import Response
from resus.service import connections, server, settings

async def app(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    await Response(b"." * (2**25 if scope["path"] == "/large" else 1))(scope, receive, send)

logging.basicConfig(level="INFO", format="%(message)s")
logging.getLogger("uvicorn").setLevel("WARNING")
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
connections.HEADERS_TIMEOUT_S, connections.IDLE_CONNECTION_S = map(float, sys.argv[1:3])
server.run(app, "127.0.0.1", 0, settings.read(pathlib.Path(sys.argv[3])).tls if sys.argv[3] else None)
"""  # noqa: E501
GET = b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
STALLS = {
    "silent": b"",
    "half its headers": GET[:20],
    "half its body": b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 999999\r\n\r\n{",
    "idle after an answer": GET,
}


@contextmanager
def served(headers_s, idle_s, config=""):
    """Its URL, and a function that opens a connection to it and sends some bytes."""
    command = [sys.executable, "-c", SERVER, str(headers_s), str(idle_s), str(config)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ExitStack() as on:
        on.callback(process.kill)
        url = process.stderr.readline().split()[-1]
        address = ("127.0.0.1", int(url.rpartition(":")[2]))

        def connect(sent=b""):
            client = on.enter_context(socket.create_connection(address, timeout=30))
            client.sendall(sent)
            return client

        yield url, connect
        process.kill()
        assert process.stderr.read() == ""


def bytes_until_closed(client):
    count = 0
    with suppress(ConnectionError):
        while chunk := client.recv(2**20):
            count += len(chunk)
    return count


@pytest.fixture
def many_files():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(before[0], 2048), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("is_tls", [False, True])
def test_more_stalled_clients_than_open_files_shut_nobody_out(many_files, tmp_path, is_tls):
    """With TLS, none of them starts its handshake. No timeout helps here."""
    trust = write_tls(tmp_path)
    with served(600, 600, tmp_path / "service.toml" if is_tls else "") as (url, connect):
        stalls = [b""] * 4 if is_tls else list(STALLS.values())
        oldest, *_ = [connect(sent) for _ in range(300) for sent in stalls]
        for _ in range(3):
            assert httpx2.get(url, verify=trust, trust_env=False, timeout=30).status_code == 200
        assert bytes_until_closed(oldest) == 0


def test_every_kind_of_stall_times_out():
    with served(1, 2) as (_, connect):
        not_reading = connect(b"GET /large HTTP/1.0\r\n\r\n")
        stalled = {name: connect(sent) for name, sent in STALLS.items()}
        dripping = connect(GET[:-2] + b"Long: ")
        with pytest.raises(ConnectionError):
            for _ in range(300):
                dripping.sendall(b"a")
                time.sleep(0.1)
        answered = [name for name, client in stalled.items() if bytes_until_closed(client)]
        assert answered == ["idle after an answer"]
        time.sleep(1)
        assert bytes_until_closed(not_reading) < 2**25


def test_a_connection_outlives_the_time_for_headers_between_requests():
    with served(1, 600) as (_, connect):
        client = connect(GET)
        time.sleep(1.5)
        client.sendall(b"GET /large HTTP/1.0\r\n\r\n")
        assert bytes_until_closed(client) > 2**25


def test_headers_have_a_limit_and_a_body_does_not_count_toward_it():
    def of_size(size):
        return (GET[:-2] + b"X: ").ljust(size - 4, b"x") + b"\r\n\r\n"

    limit = 64 * 1024
    chunked = b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX: "
    with served(600, 600) as (url, connect):
        client = connect()
        for _ in range(2):
            client.sendall(of_size(limit))
            assert http_status(client) == 200
        client.sendall(of_size(limit + 1)[:limit])
        assert http_status(client) == 431
        assert http_status(connect(b"GET /".ljust(limit, b"x"))) == 431
        with suppress(ConnectionError):
            assert bytes_until_closed(connect(chunked.ljust(2 * limit, b"x"))) == 0
        assert httpx2.post(url, content=b"." * 2**22, trust_env=False).status_code == 200


def http_status(client):
    answer = http.client.HTTPResponse(client)
    answer.begin()
    answer.read()
    return answer.status
