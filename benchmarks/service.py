"""Latency and throughput of `resus serve`, on 127.0.0.1.

    python -m benchmarks.service [--study triage] [--seconds 30] [--rate 500]

It starts two services of its own on a simulated model, one of them with the audit log on. Each
request is one patient. First they go one at a time. Then they go on a fixed schedule whether or
not earlier ones are answered, and are timed from when they were due, so that a stall counts against
every request that it delays. The services take turns, so that both meet the same machine.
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

# The most that the audit log may multiply the 99th percentile under load.
GOAL = 1.3
ONE_AT_A_TIME = 500
TURN_S = 3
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

    async def one_at_a_time(self) -> list[float]:
        return [await self.send(number, time.perf_counter()) for number in range(ONE_AT_A_TIME)]

    async def on_schedule(self, rate: int) -> list[float]:
        start, sent = time.perf_counter(), []
        for number in range(rate * TURN_S):
            due = start + number / rate
            await asyncio.sleep(due - time.perf_counter())
            sent.append(asyncio.create_task(self.send(number, due)))
        return await asyncio.gather(*sent)


async def measure(clients: dict[str, Client], rate: int, seconds: int) -> float:
    """The 99th percentile under load with the log on, over that with it off."""
    print("| Load | Audit log | Requests | Errors | Median, ms | p99, ms | Longest, ms |")
    print("|---|---|---|---|---|---|---|")
    for log, client in clients.items():
        await client.connect(CONNECTIONS)
        await client.send(0, time.perf_counter())
        report("One at a time", log, await client.one_at_a_time())
    loaded: dict[str, list[float]] = {log: [] for log in clients}
    for _ in range(0, seconds, TURN_S):
        for log, client in clients.items():
            loaded[log] += await client.on_schedule(rate)
    p99 = {log: report(f"{rate} a second", log, taken) for log, taken in loaded.items()}
    return p99["on"] / p99["off"]


def report(load: str, log: str, latencies_ms: list[float]) -> float:
    """Returns the 99th percentile, or NaN if any request failed."""
    errors = int(np.isnan(latencies_ms).sum())
    median, p99, longest = np.nanpercentile(latencies_ms, [50, 99, 100])
    print(
        f"| {load} | {log} | {len(latencies_ms):,} | {errors} "
        f"| {median:.1f} | {p99:.1f} | {longest:.1f} |"
    )
    return np.nan if errors else p99


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="triage", choices=("triage", "ohca", "tbi"))
    parser.add_argument("--run", type=Path, help="Default: a fit on a simulated registry")
    parser.add_argument("--seconds", type=int, default=30, help="Under load, for each service")
    parser.add_argument("--rate", type=int, default=500)
    given = parser.parse_args()
    if not (0 < given.seconds <= MOST_SECONDS and 0 < given.rate <= MOST_RATE):
        parser.error(f"--seconds is at most {MOST_SECONDS}, and --rate at most {MOST_RATE}")

    with tempfile.TemporaryDirectory() as scratch:
        folder, study = Path(scratch), given.study
        run = given.run or resus.fit(study, resus.simulate(study), folder / "run").path
        requests = requests_of(study)
        with service(run) as off, service(run, "--audit", str(folder / "audit.sqlite")) as on:
            clients = {"off": Client(off, requests), "on": Client(on, requests)}
            # Its own pauses to collect garbage would be counted as the service's.
            gc.disable()
            ratio = asyncio.run(measure(clients, given.rate, given.seconds))
    print(f"\nThe audit log multiplies the p99 under load by {ratio:.2f}. The goal is {GOAL}.")
    sys.exit(not ratio <= GOAL)


if __name__ == "__main__":
    main()
