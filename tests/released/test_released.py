"""What a release stored still opens and scores alike. Add to these folders, and never edit them."""

import json
import shutil
from itertools import product
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import resus
from resus.api.settings import resolve
from resus.columns import STUDIES
from resus.model import store
from resus.service.audit.log import AuditLog, Feedback

HERE = Path(__file__).parent
RUNS = sorted(model.parent for model in HERE.glob("format-*/*/model"))


def test_every_study_has_a_model_in_every_format():
    kept = {
        (run.name, json.loads((run / "model/model.json").read_bytes())["format_version"])
        for run in RUNS
    }
    assert kept == set(product(STUDIES, range(1, store.FORMAT_VERSION + 1)))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: str(run.relative_to(HERE)))
def test_a_released_run_opens_and_scores_alike(run, tmp_path):
    for policy in ("full", "protocol") if run.name == "ohca" else ("full",):
        resus.predict(run, run / "patients.csv", tmp_path / f"{policy}.csv", policy=policy)
        now, then = pl.read_csv(tmp_path / f"{policy}.csv"), pl.read_csv(run / f"{policy}.csv")
        assert_frame_equal(now, then, rel_tol=1e-9)
    saved = json.loads((run / "model/model.json").read_text())
    assert store.identity(store.load(run)) == saved["sha256"][:12]
    assert resolve(run.name, run / "study.toml").study == run.name
    resus.export(run, tmp_path / "pages")
    assert (tmp_path / "pages/card.html").is_file()


def test_a_released_run_gives_its_results():
    folder = HERE / "format-2/tbi"
    run, then = resus.load(folder), json.loads((folder / "summary.json").read_bytes())
    assert (run.verdict, run.gain.low) == (then["verdict"], then["gain"]["low"])
    assert set(run.tables) == {table.stem for table in folder.glob("tables/*.csv")}
    assert all(table.height for table in run.tables.values())


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_a_released_audit_log_is_read_whole_and_can_be_added_to(folder, tmp_path):
    log = Path(shutil.copy(HERE / folder / "audit.sqlite", tmp_path))
    resus.audit(log, "triage", tmp_path / "now.csv")
    then = pl.read_csv(HERE / folder / "audit.csv")
    assert_frame_equal(pl.read_csv(tmp_path / "now.csv").select(then.columns), then)

    reopened = AuditLog(log)
    reopened.feedback("triage", [Feedback(then["request_id"][0], "2", "overridden", "Pale", None)])
    reopened.close()
    assert "Pale" in resus.audit(log, "triage").row(1)


def test_a_benefit_from_before_the_habit_check_is_not_for_patient_care(tmp_path):
    run = shutil.copytree(HERE / "format-1/ohca", tmp_path / "run")
    saved = json.loads((run / "model/model.json").read_text())
    del saved["format_version"], saved["sha256"]
    saved["simulated"] = False
    for policy in saved["policies"].values():
        policy["verdict"] = "benefit"
    digest = store._digest(saved, (run / "model/arrays.safetensors").read_bytes())
    (run / "model/model.json").write_text(
        json.dumps({"format_version": 2, "sha256": digest, **saved})
    )
    now, then = resus.predict(run, run / "patients.csv"), pl.read_csv(run / "full.csv")
    assert now["leave_at_min"].to_list() == then["leave_at_min"].to_list()
    assert set(now["use"]) == {"not for patient care"}
    resus.export(run, tmp_path / "pages")
    assert "never tested for hidden confounding" in (tmp_path / "pages/card.html").read_text()
