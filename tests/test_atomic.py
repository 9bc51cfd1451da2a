import errno
import stat
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from resus import InputError, atomic
from resus.api import outputs


def write(path, text, *, force=False, during=lambda: None):
    with outputs.folder(path, "fit", force=force) as folder:
        (folder / "result").write_text(text)
        during()


def test_a_private_file_stays_so_in_the_place_of_one_that_was_not(tmp_path):
    (path := tmp_path / "audit.csv").touch()
    path.chmod(0o644)
    with atomic.new_file(path, private=True) as draft:
        draft.write_text("patients")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_only_force_replaces_a_result(tmp_path):
    write(tmp_path / "run", "first")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path / "run", "second")
    write(tmp_path / "run", "third", force=True)
    assert (tmp_path / "run/result").read_text() == "third"
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_an_interruption_or_a_full_disk_harms_nothing(tmp_path, failure, raised):
    def fail():
        raise failure

    write(tmp_path / "run", "first")
    (tmp_path / "scores.csv").write_text("first")
    with pytest.raises(raised):
        write(tmp_path / "run", "second", force=True, during=fail)
    with pytest.raises(raised), atomic.new_file(tmp_path / "scores.csv") as draft:
        draft.write_text("sec")
        fail()
    assert (tmp_path / "run/result").read_text() == (tmp_path / "scores.csv").read_text() == "first"
    assert len(list(tmp_path.iterdir())) == 2


def test_of_two_fits_into_one_folder_the_first_to_finish_stands(tmp_path):
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "run", "slow", during=lambda: write(tmp_path / "run", "quick"))
    assert (tmp_path / "run/result").read_text() == "quick"


def test_a_file_that_the_user_adds_during_the_work_is_not_lost(tmp_path):
    write(tmp_path / "run", "first")
    with pytest.raises(InputError, match="notes"):
        write(tmp_path / "run", "second", force=True, during=(tmp_path / "run/notes").touch)
    assert (tmp_path / "run/notes").exists()


@pytest.mark.parametrize(("refusals", "stands"), [(2, "second"), (3, "first")])
def test_a_brief_hold_on_a_folder_is_waited_out_and_a_long_one_is_named(
    tmp_path, monkeypatch, refusals, stands
):
    """As on Windows, where a scanner holds a file for a moment, and Excel until it is closed."""
    write(tmp_path / "run", "first")
    rename, is_held = Path.rename, iter([True] * refusals)

    def rename_unless_held(old, new):
        if next(is_held, False):
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(old, new)

    monkeypatch.setattr(Path, "rename", rename_unless_held)
    monkeypatch.setattr(atomic, "_PAUSES_S", (0, 0))
    refused = pytest.raises(InputError, match="Close it in any other program")
    with refused if stands == "first" else nullcontext():
        write(tmp_path / "run", "second", force=True)
    assert [file.read_text() for file in tmp_path.rglob("result")] == [stands]


KILLED = """
import os, pathlib, sys
from resus import atomic
renames = int(sys.argv[2])
def rename(old, new):
    global renames
    os.rename(old, new)
    if not (renames := renames - 1):
        os.kill(os.getpid(), 9)
pathlib.Path.rename = rename
with atomic.new_folder(pathlib.Path(sys.argv[1]), lambda: None) as folder:
    (folder / "result").write_text("second")
    if not renames:
        os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize(("renames", "stands"), [(0, "first"), (1, "first"), (2, "second")])
def test_the_next_command_clears_up_after_a_kill_at_any_step(tmp_path, renames, stands):
    write(tmp_path / "run", "first")
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "run", str(renames)])
    assert killed.returncode == -9
    [left] = tmp_path.glob(".resus-*")
    assert stat.S_IMODE(left.stat().st_mode) == 0o700
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "run", "third")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert (tmp_path / "run/result").read_text() == stands


def test_a_result_set_aside_is_kept_if_its_place_is_taken(tmp_path):
    write(tmp_path / "run", "first")
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "run", "1"])
    (tmp_path / "run").mkdir()
    (tmp_path / "run/result").write_text("mine")
    atomic.sweep(tmp_path)
    assert {file.read_text() for file in tmp_path.rglob("result")} >= {"first", "mine"}


def test_a_sweep_leaves_a_live_process_alone(tmp_path):
    code = "import pathlib, sys, resus.atomic as a; a.sweep(pathlib.Path(sys.argv[1]))"

    def sweeps():
        atomic.sweep(tmp_path)
        subprocess.run([sys.executable, "-c", code, tmp_path], check=True)

    write(tmp_path / "run", "whole", during=sweeps)
    assert (tmp_path / "run/result").read_text() == "whole"
