"""Latency and throughput of `resus serve`, on 127.0.0.1.

    python -m benchmarks.service [--study triage] [--seconds 60] [--rate 500] [--audit]

It starts a service of its own on a simulated model. Each request is one patient. First they go
one at a time. Then they go on a fixed schedule whether or not earlier ones are answered, and are
timed from when they were due, so that a stall counts against every request that it delays.
"""

import argparse
import asyncio
import gc
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

import resus

GOAL_P99_MS = 20
ONE_AT_A_TIME = 1000
CONNECTIONS = 64
MOST_SECONDS, MOST_RATE = 120, 5000
TIMEOUT_S = 5


@contextmanager
def service(run: Path, *options: str) -> Iterator[int]:
    """The port of a service that lasts as long as the block."""
    command = [sys.executable, "-m", "resus", "serve", str(run), "--port", "0", *options]
    environment = {name: value for name, value in os.environ.items() if name != "RESUS_TOKEN"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            ports = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in process.stderr)
            yield int(next(filter(None, ports))[1])
        finally:
            process.terminate()


def requests_of(study: str) -> list[bytes]:
    """New patients, a tenth of whose values are unknown. For `tbi`, one window each."""
    rows = resus.simulate(study, patients=2000, seed=1).sample(1000, seed=0)
    rng = np.random.default_rng(0)
    rows = rows.select(pl.exclude("^true_.*$")).to_dicts()
    known = [{k: v for k, v in row.items() if k == "age" or rng.random() > 0.1} for row in rows]
    head = f"POST /v1/{study}/predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {{}}\r\n\r\n"
    bodies = [json.dumps({"patients": [row]}, default=str) for row in known]
    return [(head.format(len(body)) + body).encode() for body in bodies]


class Client:
    """Far lighter than an HTTP library, since it shares the cores with the service."""

    def __init__(self, port: int, requests: list[bytes]) -> None:
        self.port, self.requests = port, requests
        self.idle: asyncio.LifoQueue = asyncio.LifoQueue()

    async def connect(self, count: int) -> None:
        for _ in range(count):
            self.idle.put_nowait(await asyncio.open_connection("127.0.0.1", self.port))

    async def send(self, number: int, due: float) -> float:
        """Milliseconds from `due` to the whole answer; NaN for an error."""
        try:
            async with asyncio.timeout(TIMEOUT_S):
                reader, writer = await self.idle.get()
                if reader.at_eof():
                    # The service closes a connection that lies idle.
                    reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
                writer.write(self.requests[number % len(self.requests)])
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"length: (\d+)", head)[1]))
        except (OSError, EOFError):
            return np.nan
        self.idle.put_nowait((reader, writer))
        is_answer = head.startswith(b"HTTP/1.1 200") and len(json.loads(body)["predictions"]) == 1
        return 1000 * (time.perf_counter() - due) if is_answer else np.nan


async def measure(client: Client, rate: int, seconds: int) -> bool:
    await client.connect(CONNECTIONS)
    await client.send(0, time.perf_counter())
    start, alone = time.perf_counter(), []
    while len(alone) < ONE_AT_A_TIME and time.perf_counter() - start < MOST_SECONDS:
        alone.append(await client.send(len(alone), time.perf_counter()))
    met = report("One at a time", alone, time.perf_counter() - start)

    start, sent = time.perf_counter(), []
    for number in range(rate * seconds):
        due = start + number / rate
        await asyncio.sleep(due - time.perf_counter())
        sent.append(asyncio.create_task(client.send(number, due)))
    loaded = await asyncio.gather(*sent)
    return report(f"{rate} a second", loaded, time.perf_counter() - start) and met


def report(name: str, latencies_ms: list[float], seconds: float) -> bool:
    errors = int(np.isnan(latencies_ms).sum())
    median, p99, longest = np.nanpercentile(latencies_ms, [50, 99, 100])
    print(
        f"| {name} | {len(latencies_ms):,} | {errors} | {len(latencies_ms) / seconds:.0f} "
        f"| {median:.1f} | {p99:.1f} | {longest:.1f} |"
    )
    return not errors and p99 < GOAL_P99_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="triage", choices=("triage", "ohca", "tbi"))
    parser.add_argument("--run", type=Path, help="Default: a fit on a simulated registry")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--rate", type=int, default=500)
    parser.add_argument("--audit", action="store_true", help="With the audit log on")
    given = parser.parse_args()
    if not (0 < given.seconds <= MOST_SECONDS and 0 < given.rate <= MOST_RATE):
        parser.error(f"--seconds is at most {MOST_SECONDS}, and --rate at most {MOST_RATE}")

    with tempfile.TemporaryDirectory() as scratch:
        folder, study = Path(scratch), given.study
        run = given.run or resus.fit(study, resus.simulate(study), folder / "run").path
        requests = requests_of(study)
        options = ("--audit", str(folder / "audit.sqlite")) if given.audit else ()
        print("| Load | Requests | Errors | A second | Median, ms | p99, ms | Longest, ms |")
        print("|---|---|---|---|---|---|---|")
        before = os.times()
        with service(run, *options) as port:
            # Its own pauses to collect garbage would be counted as the service's.
            gc.disable()
            met = asyncio.run(measure(Client(port, requests), given.rate, given.seconds))
    used_s = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"\nThe service used {used_s:.1f} s of CPU. The goal was {'met' if met else 'missed'}.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
