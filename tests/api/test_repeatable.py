import json
import os
import subprocess
import sys

import pytest

import resus

THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT")


@pytest.mark.parametrize(("study", "patients"), [("triage", 6000), ("ohca", 6000), ("tbi", 600)])
def test_a_fit_is_the_same_on_any_number_of_cores(study, patients, tmp_path):
    resus.simulate(study, out=tmp_path / "data.csv", patients=patients)

    # Three splits are enough for the cores to finish them in another order.
    (tmp_path / "study.toml").write_text("[training]\nrepeats = 3" if study == "ohca" else "")

    def summary(threads):
        command = [sys.executable, "-m", "resus", "fit", study, "data.csv", "--out", threads]
        command += ["--config", "study.toml"]
        environment = os.environ | dict.fromkeys(THREADS, threads)
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
        return json.loads((tmp_path / threads / "summary.json").read_text())

    assert summary("1") == summary("4")
