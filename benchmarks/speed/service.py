"""`resus serve` on loopback, asked by one client at a time. Always wall time."""

import csv
import json
import os
import statistics
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import islice

from benchmarks.speed.bench import RESUS
from benchmarks.speed.table import Line, figure, seconds

# Rows in a request, and how many such requests are timed.
REQUESTS = ((1, 200), (5_000, 3))


def requests(bench, study, run, data, log):
    started = time.perf_counter()
    with serving(run, log) as port, closing(HTTPConnection("127.0.0.1", port)) as connection:
        yield Line(f"`serve`, {study}, until it listens", seconds(time.perf_counter() - started))
        for rows, count in REQUESTS:
            with data.open() as file:
                patients = [
                    {name: cell for name, cell in row.items() if cell}
                    for row in islice(csv.DictReader(file), rows)
                ]
            body = json.dumps({"patients": patients})
            taken = [answer_s(connection, study, body) for _ in range(bench.scaled(count, 3))]
            work = f"HTTP, {study}, a request of {len(patients):,}, with the audit log on"
            yield Line(work, f"{figure(1000 * statistics.median(taken))} ms, the median")


def answer_s(connection, study, body):
    start = time.perf_counter()
    connection.request("POST", f"/v1/{study}/predict", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise subprocess.CalledProcessError(response.status, "POST", stderr=answer[:2000])
    return time.perf_counter() - start


@contextmanager
def serving(run, log):
    command = [RESUS, "serve", run, "--host", "127.0.0.1", "--port", "0", "--audit", log]
    environment = {**os.environ, "RESUS_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            said = ""
            while not (line := server.stderr.readline()).startswith("Serving on"):
                if not line:
                    raise subprocess.CalledProcessError(server.wait(), command, stderr=said)
                said += line
            yield int(line.rpartition(":")[2])
        finally:
            server.terminate()
