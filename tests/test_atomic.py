import errno

import pytest

from resus import InputError, atomic


def write(path, text, *, force=False, during=lambda: None):
    with atomic.new_folder(path, force=force, holds=["result"]) as folder:
        (folder / "result").write_text(text)
        during()


def test_only_force_replaces_a_result(tmp_path):
    write(tmp_path / "run", "first")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path / "run", "second")
    write(tmp_path / "run", "third", force=True)
    assert (tmp_path / "run/result").read_text() == "third"
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_force_never_removes_a_users_own_files(tmp_path):
    write(tmp_path / "run", "first")
    (tmp_path / "run/notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        write(tmp_path / "run", "second", force=True)
    assert (tmp_path / "run/notes.txt").exists()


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


@pytest.mark.parametrize("executable", [None, "", "gone/python"])
def test_a_python_that_cannot_start_another_still_writes(tmp_path, monkeypatch, executable):
    monkeypatch.setattr("sys.executable", executable)
    with atomic.new_file(tmp_path / "advice.csv") as draft:
        draft.write_text("whole")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]
