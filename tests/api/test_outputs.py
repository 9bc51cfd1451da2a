"""No command loses a file, with or without --force."""

import os
import shutil
import stat

import polars as pl
import pytest

import resus
from resus import InputError
from resus.api.outputs import MANIFEST


@pytest.fixture
def run(runs, tmp_path):
    return shutil.copytree(runs("triage").path, tmp_path / "run")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "name",
    ["figures/mine.png", "tables/deep/er.csv", "model/notes", "figures/flow.svg",
     "figures/flow.png", "tables/exclusions.csv", "study.toml", "report.html"],
)  # fmt: skip
def test_a_file_put_or_edited_at_any_depth_stops_a_forced_fit(runs, run, name):
    (run / name).parent.mkdir(exist_ok=True)
    with (run / name).open("a") as file:
        file.write("# mine")
    before = contents(run)
    with pytest.raises(InputError, match=f"holds .*{name}, which"):
        resus.fit("triage", runs("triage").data, run, force=True)
    assert contents(run) == before


def test_a_folder_with_no_list_of_its_files_is_never_replaced(runs, run):
    (run / MANIFEST).unlink()
    before = contents(run)
    with pytest.raises(InputError, match="did not list what they wrote"):
        resus.fit("triage", runs("triage").data, run, force=True)
    assert contents(run) == before


def test_a_run_is_replaced_with_its_permissions_but_rows_become_private(runs, run):
    (run / "figures/.DS_Store").touch()
    (run / "._report.html").touch()
    modes = {"": 0o750, "tables": 0o710, "report.html": 0o640}
    for name, bits in (modes | {"rows": 0o755, "rows/faults.csv": 0o644}).items():
        (run / name).chmod(bits)
    assert resus.fit("triage", runs("triage").data, run, seed=1, force=True).summary["seed"] == 1
    assert {name: mode(run / name) for name in modes} == modes
    assert (mode(run / "rows"), {mode(f) for f in run.glob("rows/*")}) == (0o700, {0o600})


def test_one_command_does_not_replace_the_result_of_another(runs, run, tmp_path):
    pages = resus.export(run, tmp_path / "pages").parent
    with pytest.raises(InputError, match="even --force"):
        resus.validate(runs("triage").path, runs("triage").data, run, force=True)
    with pytest.raises(InputError, match="even --force"):
        resus.demo(pages, force=True)
    assert resus.export(run, pages, force=True).exists()


def test_a_users_own_pages_are_not_taken_for_an_export(run, tmp_path):
    (site := tmp_path / "site").mkdir()
    for name in ("index.html", "card.html"):
        (site / name).write_text("Our resus team")
    with pytest.raises(InputError, match="even --force"):
        resus.export(run, site, force=True)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_runs_own_file_is_not_replaced_while_it_is_an_input(runs, run, tmp_path, link):
    link(run / "tables/exclusions.csv", other := tmp_path / "other.csv")
    for data, config in (
        (other, None),
        (runs("triage").data, {"join": {"file": str(other), "on": "patient_id"}}),
        (runs("triage").data, {"columns": {"complaint": {"labels": str(other)}}}),
    ):
        with pytest.raises(InputError, match="is an input"):
            resus.fit("triage", data, run, config=config, force=True)


def test_a_rerun_from_the_runs_own_settings_keeps_them_as_edited(runs, run):
    config, data = run / "study.toml", runs("triage").data
    edited = "# Agreed with the director.\n" + config.read_text().replace("seed = 0", "seed = 3")
    config.write_text(edited)
    assert resus.fit("triage", data, run, config=config, force=True).summary["seed"] == 3
    with pytest.raises(InputError, match="is an input"):
        resus.fit("triage", data, run, config=config, seed=4, force=True)
    with pytest.raises(InputError, match=r"holds study\.toml"):
        resus.fit("triage", data, run, force=True)
    assert config.read_text() == edited


def test_a_file_is_refused_before_the_work_and_replaced_only_by_force(run, tmp_path):
    (out := tmp_path / "out.csv").write_text("mine")
    out.chmod(0o640)
    (unreadable := tmp_path / "broken.xml").write_text("<")
    for call in (
        lambda: resus.simulate("triage", out),
        lambda: resus.predict(run, tmp_path / "absent.csv", out),
        lambda: resus.import_("nemsis", unreadable, "ohca", out),
        lambda: resus.audit(unreadable, "triage", out),
    ):
        with pytest.raises(InputError, match=r"already exists.*--force"):
            call()
    assert out.read_text() == "mine"
    (link := tmp_path / "latest.csv").symlink_to(out)
    resus.simulate("triage", link, patients=5, force=True)
    assert (pl.read_csv(out).height, mode(out), link.is_symlink()) == (5, 0o640, True)


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_force_never_replaces_an_input_file(runs, run, tmp_path, link):
    (download := tmp_path / "download").mkdir()
    source, typed = download / "patients.csv", tmp_path / "data.toml"
    for file in (source, typed):
        file.write_text("age\n50\n")
    data, joining = runs("triage").data, {"join": {"file": str(source), "on": "age"}}
    calls = [
        (source, lambda out: resus.predict(run, source, out, force=True)),
        (source, lambda out: resus.predict(run, data, out, config=joining, force=True)),
        (source, lambda out: resus.import_("mimic", download, "tbi", out, force=True)),
        (source, lambda out: resus.audit(source, "triage", out, force=True)),
        (typed, lambda out: resus.init("triage", typed, out, force=True)),
        (run / "rows/faults.csv", lambda out: resus.predict(run, data, out, force=True)),
    ]
    for number, (file, call) in enumerate(calls):
        out = tmp_path / f"{number}{file.suffix}" if link else file
        if link:
            link(file, out)
        with pytest.raises(InputError, match="is an input"):
            call(out)
