import itertools
import json
import signal
import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pytest
from scipy import stats

import resus
from benchmarks.stopping import with_clearance
from resus import InputError, parallel, studies
from resus.api.resume import Task
from resus.evaluate.estimate import proportion
from resus.evaluate.power import Replicate
from resus.model import store
from resus.studies.ohca import rehearsal as arrests
from resus.studies.planting import Planted
from resus.studies.tbi import rehearsal as stays

pytestmark = pytest.mark.usefixtures("plain_install")

# Dies without warning once its first replicates are kept.
KILLED = """
import os, signal, sys
import resus
from resus import parallel

def each(work, items, label, keep=None, first=parallel.each):
    def keep_and_die(task, replicate):
        keep(task, replicate)
        if task == items[2]:
            os.kill(os.getpid(), signal.SIGKILL)
    return first(work, items, label, keep_and_die) if keep else first(work, items, label)

parallel.each = each
resus.rehearse(*sys.argv[1:], replicates=2, gain=4)
"""


@pytest.fixture(scope="module", autouse=True)
def small_second_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stays, "MOST_PATIENTS", 800)
        patch.setattr(arrests, "MOST_PATIENTS", 0)
        yield


@pytest.fixture(scope="module")
def whole(runs, tmp_path_factory):
    run, out = runs("tbi"), tmp_path_factory.mktemp("rehearsal") / "out"
    return resus.rehearse(run.path, run.data, out, replicates=2, gain=4)


def test_the_report_gives_each_rate_with_its_interval(whole):
    summary, page = whole.summary, (whole.path / "report.html").read_text()
    assert summary == json.loads((whole.path / "summary.json").read_text())
    assert (summary["patients"], summary["planted_gain"]) == (600, 0.04)
    assert {size: len(done) for size, done in summary["with_effect"].items()} == {
        "600": 2,
        "800": 2,
    }
    claims = [
        min(done["gain"]["low"], done["lead_over_control"]["low"]) > 0
        for done in summary["with_effect"]["600"]
    ]
    assert summary["power"]["value"] == sum(claims) / 2
    assert [done["true_gain"] for done in summary["without_effect"]] == [0, 0]
    assert summary["false_claim_rate"]["high"] > 0.6
    assert summary["patients_needed"]["value"] > 800
    for text in (str(whole), page):
        assert "cannot show hidden confounding" in text
        assert "projected from 800" in text


def test_only_the_report_is_left_and_it_names_no_row(whole):
    assert [path.name for path in whole.path.parent.iterdir()] == ["out"]
    left = {path.name for path in whole.path.glob("[!.]*")}
    assert left == {"report.html", "report.docx", "summary.json", "study.toml", "tables", "figures"}


def test_after_kill_9_it_resumes_to_the_same_result(runs, whole, tmp_path, monkeypatch):
    run, out = runs("tbi"), tmp_path / "out"
    killed = subprocess.run([sys.executable, "-c", KILLED, run.path, run.data, out], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert not out.exists()

    other = tmp_path / "other.csv"
    pl.read_csv(run.data).with_columns(pl.col("heart_rate") + 1).write_csv(other)
    with pytest.raises(InputError, match=r"differs in the data .*--seed\. .*--force"):
        resus.rehearse(run.path, other, out, seed=1, replicates=2, gain=4)

    tasks, each = [], parallel.each
    monkeypatch.setattr(
        parallel, "each", lambda w, some, *rest: tasks.extend(some) or each(w, some, *rest)
    )
    assert resus.rehearse(run.path, run.data, out, replicates=2, gain=4).summary == whole.summary
    assert sum(isinstance(task, Task) for task in tasks) == 3
    assert not (tmp_path / "out.unfinished.json").exists()


def test_by_default_each_world_stops_when_it_is_precise_enough(runs, monkeypatch):
    def replicate(has_effect, patients, rng):
        # With no effect, about half give no estimate, so that verdicts must be counted.
        if not has_effect and rng.random() < 0.5:
            return Replicate("not_estimable", None, 0.0)
        return replace(with_clearance(next(clearances)), true_gain=6.0 * has_effect)

    clearances = itertools.cycle(stats.norm(6, 0.5).ppf(np.arange(1, 9) / 9))
    planted = Planted(600, 0.03, replicate, fewest_patients=100, most_patients=600)
    study = replace(studies.named("tbi"), plant=lambda *_: planted)
    monkeypatch.setattr(studies, "named", lambda _: study)
    with joblib.parallel_config("sequential"):
        summary = resus.rehearse(runs("tbi").path, runs("tbi").data).summary
    assert summary["replicates"] == len(summary["without_effect"]) == 40
    assert [len(done) for done in summary["with_effect"].values()] == [16, 8]
    assert summary["power"]["low"] == pytest.approx(proportion(40, 40).low, abs=0.005)


def test_a_tiny_registry_is_told_that_it_gives_no_estimate(tmp_path):
    data, config = tmp_path / "arrests.csv", tmp_path / "study.toml"
    resus.simulate("ohca", data, patients=1500)
    config.write_text("[training]\nfolds = 2\n[select]\nurban = [1]\n")
    run = resus.fit("ohca", data, tmp_path / "run", config=config)
    (tmp_path / "out.unfinished.json").write_text('{"inputs": ')
    with pytest.raises(InputError, match=r"damaged.*--force"):
        resus.rehearse(run, data, tmp_path / "out", replicates=2)

    summary = resus.rehearse(
        run, data, tmp_path / "out", confounding=3, replicates=2, force=True
    ).summary
    assert "survival 3-fold" in " ".join(summary["finding"])
    assert summary["patients"] == run.summary["patients"] < 1400
    assert (summary["not_estimable_rate"]["value"], summary["power"]["value"]) == (1, 0)
    assert summary["patients_needed"] is None


def test_every_fault_in_the_call_is_named_at_once(runs, tmp_path):
    run = runs("tbi")
    store.save(replace(store.load(run.path), method="paper"), tmp_path / "run" / "model")
    with pytest.raises(InputError) as refused:
        resus.rehearse(
            tmp_path / "run", run.data, tmp_path, gain=0.02, confounding=0.5, replicates=0
        )
    remedies = (
        "without `--method paper`",
        "another --out",
        "is --gain 2",
        "odds ratio",
        "Give 2 to",
    )
    assert all(r in problem for r, problem in zip(remedies, refused.value.problems, strict=True))


def test_triage_has_nothing_to_rehearse(runs, tmp_path):
    run = runs("triage")
    with pytest.raises(InputError, match="claims no gain"):
        resus.rehearse(run.path, run.data, tmp_path / "out")
