"""Runs and times other processes. It imports nothing heavy, since a child's peak memory starts
from its parent's."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
RESUS = Path(sys.executable).with_name("resus")
# Even a smoke run needs enough events to fit.
FEWEST_PATIENTS = {"triage": 5_000, "ohca": 5_000, "tbi": 400}


@contextmanager
def pinned(one_core):
    """A process started in this block inherits the cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)} if one_core else cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    output: str


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: float
    clock: str
    peer_python: str
    open_data: Path | None = None
    earlier: Path | None = None

    def scaled(self, count, least=1):
        return max(least, round(count * self.scale))

    def patients(self, study, count):
        return self.scaled(count, FEWEST_PATIENTS[study])

    def run(self, command, *, one_core=False):
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            with pinned(one_core):
                process = subprocess.Popen(
                    list(map(str, command)), cwd=ROOT, stdout=output, stderr=errors
                )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if status:
                raise subprocess.CalledProcessError(
                    process.returncode, process.args, stderr=errors.read()
                )
            seconds = wall if self.clock == "wall" else usage.ru_utime + usage.ru_stime
            return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())

    def resus(self, *arguments, repeats=1):
        """The median run of a command, on all the cores."""
        costs = [self.run([RESUS, *arguments]) for _ in range(repeats)]
        return sorted(costs, key=lambda cost: cost.seconds)[repeats // 2]

    def timed(self, module, name, *, peer=False, one_core=True, **arguments):
        """Seconds of a function in `loops/`, with whatever else it returns."""
        python = self.peer_python if peer else sys.executable
        call = ["-m", "benchmarks.speed.loops", module, name, json.dumps(arguments, default=str)]
        cost = self.run([python, *call], one_core=one_core)
        found = json.loads(cost.output.splitlines()[-1])
        return {**found, "seconds": found[self.clock]}

    def registry(self, study, patients, seed=0):
        path = self.folder / f"{study}-{patients}-{seed}.csv"
        if not path.exists():
            self.resus("simulate", study, "--patients", patients, "--seed", seed, "--out", path)
        return path

    def config(self, **training):
        path = self.folder / "training.toml"
        path.write_text("[training]\n" + "".join(f"{k} = {v}\n" for k, v in training.items()))
        return path

    def fit(self, study, patients, method, **training):
        """Its cost, from CSV to report. The run is left at `run_folder`."""
        return self.resus(
            "fit", study, self.registry(study, patients), "--method", method, "--force",
            "--config", self.config(**training), "--out", self.run_folder(study, patients, method),
        )  # fmt: skip

    def run_folder(self, study, patients, method="recommended"):
        return self.folder / f"{study}-{patients}-{method}"

    def fitted(self, study, patients, method="recommended", **training):
        if not self.run_folder(study, patients, method).exists():
            self.fit(study, patients, method, **training)
        return self.run_folder(study, patients, method)
