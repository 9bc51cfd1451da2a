import shutil
import signal
import subprocess
import sys
from functools import partial

import polars as pl
import pytest

import resus

RESUS = [sys.executable, "-m", "resus"]


def run(*arguments):
    return subprocess.run([*RESUS, *map(str, arguments)], capture_output=True, text=True)


def test_from_simulation_to_scores(tmp_path):
    data, folder, scores = tmp_path / "visits.parquet", tmp_path / "run", tmp_path / "scores.csv"
    assert run("simulate", "triage", "--out", data, "--patients", 3000).returncode == 0
    fitted = run("fit", "triage", data, "--out", folder)
    assert (fitted.returncode, fitted.stdout) == (0, "")
    assert "AUROC" in fitted.stderr and "Simulated data" in fitted.stderr
    assert fitted.stderr.endswith(f"Report: {folder / 'report.html'}\n")
    assert run("predict", folder, data, "--out", scores).returncode == 0
    assert pl.read_csv(scores)["risk"].equals(resus.predict(folder, data)["risk"])
    again = run("predict", folder, data, "--out", scores)
    assert (again.returncode, "--force" in again.stderr) == (2, True)
    assert run("predict", folder, data, "--out", scores, "--force").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit triaje x.csv --out {}/run", '"triage"'),
        ("fit triage {}/absent.csv --out {}/run", "absent.csv"),
        ("fit triage x.csv --out {}/run --method best", "recommended"),
        ("simulate triage --out {}/x.csv --scenario moon", "ambulance"),
        ("simulate triage --out {}/x.txt", ".parquet"),
        ("predict {} x.csv --out {}/p.csv", "holds no model"),
        ("fit triage", "DATA"),
    ],
)
def test_a_wrong_call_gets_a_message_and_status_2(tmp_path, arguments, message):
    done = run(*arguments.replace("{}", str(tmp_path)).split())
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_fit_leaves_the_earlier_run_whole(runs, tmp_path, how):
    earlier = runs("triage")
    folder = shutil.copytree(earlier.path, tmp_path / "run")
    command = [*RESUS, "fit", "triage", earlier.data, "--out", folder, "--force", "--seed", "1"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as fitting:
        next(line for line in fitting.stderr if "Drawing" in line)
        fitting.send_signal(how)
        assert "Traceback" not in fitting.stderr.read()
    assert fitting.returncode == (-how if how == signal.SIGKILL else 128 + how)
    for name in ("summary.json", "model/model.json"):
        assert (folder / name).read_bytes() == (earlier.path / name).read_bytes()
    assert len(list(tmp_path.iterdir())) == (2 if how == signal.SIGKILL else 1)
    resus.simulate("triage", tmp_path / "next.csv", patients=5)
    assert {path.name for path in tmp_path.iterdir()} == {"run", "next.csv"}


def test_check_prints_any_word_on_any_terminal(tmp_path, monkeypatch):
    data = resus.simulate("triage", patients=3000).with_columns(pl.col("sex").cast(str))
    data[0, "sex"] = "남−1"
    data.write_csv(tmp_path / "visits.csv")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run("check", "triage", tmp_path / "visits.csv")
    assert done.returncode == 0 and "row 2 (\\ub0a8-1)" in done.stdout


def test_the_version():
    assert run("--version").stdout == f"resus {resus.__version__}\n"
