import shutil
import tarfile
from itertools import islice
from statistics import mean

import polars as pl
import pytest

import resus
from resus import InputError

RECORD = """Time,Parameter,Value
00:00,RecordID,{id}
00:00,Age,54
00:00,Gender,-1
00:00,Height,-1
00:07,Temp,-17.8
00:07,,1.9
01:59,NIMAP,65
01:59,FiO2,0.5
02:00,MechVent,1
02:00,PaO2,90
47:59,Temp,37
48:00,Temp,39
"""


def read(path, **options):
    return resus.import_("physionet2012", path, "tbi", **options)


@pytest.fixture(scope="module")
def both_sets(open_data):
    return read(open_data / "physionet-2012")


@pytest.fixture
def challenge(tmp_path):
    folder = tmp_path / "challenge"
    (folder / "set-a").mkdir(parents=True)
    for number in range(1, 6):
        (folder / f"set-a/{number}.txt").write_text(RECORD.format(id=number))
    (folder / "Outcomes-a.txt").write_text("RecordID,Survival\n1,-1\n2,28\n3,29\n4,-23\n9,1\n")
    return folder


def test_the_whole_challenge(both_sets, loads_cleanly):
    stays = both_sets.filter(hour=0)
    assert stays.group_by("site").len().sort("site").rows() == [("set-a", 4000), ("set-b", 4000)]
    assert (stays["died_28d"].sum(), stays["died_28d"].null_count()) == (1188, 1)
    assert both_sets.height == 8000 * 24
    loads_cleanly(both_sets.filter(site="set-b"), "tbi")


def test_windows_match_a_slow_reading_of_the_records(both_sets, open_data):
    summaries = {"HR": ("heart_rate", mean), "GCS": ("gcs", min), "Urine": ("urine_ml", sum),
                 "Platelets": ("platelets", mean)}  # fmt: skip
    with tarfile.open(open_data / "physionet-2012/set-a.tar.gz") as archive:
        for member in islice(filter(tarfile.TarInfo.isfile, archive), 20):
            lines = [
                line.split(",") for line in archive.extractfile(member).read().decode().split()
            ]
            stay = both_sets.filter(patient_id=lines[1][2])
            for parameter, (name, summary) in summaries.items():
                values = [[] for _ in range(25)]
                for time, _, value in (line for line in lines if line[1] == parameter):
                    if parameter != "HR" or float(value) > 0:
                        values[int(time[:2]) // 2].append(float(value))
                expected = [summary(window) if window else None for window in values[:24]]
                assert stay[name].to_list() == pytest.approx(expected, abs=1e-3)


def test_a_small_set(challenge, told):
    table = read(challenge)
    assert table.filter(hour=0)["died_28d"].to_list() == [False, True, False, None, None]
    stay = table.filter(patient_id="1")
    assert stay["temp_c"].to_list() == [None] * 23 + [37]
    assert stay.select("sex", "fio2", "pf_ratio", "sofa").rows()[:2] == [
        (None, 50, None, 1),
        (None, None, 180, 4),
    ]
    for words in ("5 implausible", "1 stays in Outcomes-a.txt", "cannot supply: base_excess"):
        assert words in told()


@pytest.mark.parametrize("packing", ["gztar", "zip"])
def test_an_archive_reads_as_its_folder_and_a_cut_one_is_refused(challenge, packing, tmp_path):
    unpacked = read(challenge / "set-a")
    (challenge / "set-a/._1.txt").write_bytes(b"\0\5")
    shutil.make_archive(challenge / "set-a", packing, challenge, "set-a")
    (archive,) = challenge.glob("set-a.*")
    assert read(archive).equals(unpacked)
    read(challenge, subset="A", out=tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(unpacked)
    archive.write_bytes(archive.read_bytes()[:-6])
    with pytest.raises(InputError, match=rf"{archive.name} is cut short"):
        read(archive)


def test_what_is_missing_or_foreign_is_named(challenge):
    with pytest.raises(InputError, match='no set "b"'):
        read(challenge, subset="b")
    with pytest.raises(InputError, match="holds no set"):
        read(challenge.parent)
    (challenge / "set-a/notes.txt").write_text("To do")
    with pytest.raises(InputError, match=r"notes\.txt does not start"):
        read(challenge)
    (challenge / "Outcomes-a.txt").unlink()
    with pytest.raises(InputError, match=r"Outcomes-a\.txt is missing"):
        read(challenge)
