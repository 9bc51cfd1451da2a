"""Downloads as people have them, and as they go wrong."""

import shutil
import tempfile

import pytest

import resus
from resus import InputError


@pytest.fixture
def charted(iv):
    iv.stay()
    for minute in range(2000):
        iv.chart(minute / 60, 220045, 60 + minute * minute % 53)
    return iv


def read(folder, **options):
    return resus.import_("mimic", folder, "tbi", **options)


def test_plain_quoted_nested_and_marked_files_read_alike(charted):
    packed = charted.windows()
    shutil.rmtree(charted.folder)
    folder = charted.save(".csv")
    nested = folder / "3.1" / "icu"
    nested.mkdir(parents=True)
    chart = (folder / "chartevents.csv").rename(nested / "ChartEvents.CSV")
    chart.write_bytes(b"\xef\xbb\xbf" + chart.read_bytes().rstrip())
    assert read(folder).equals(packed)


def test_every_missing_table_is_named_at_once(charted):
    folder = charted.save()
    for table in ("labevents", "inputevents", "patients"):
        (folder / f"{table}.csv.gz").unlink()
    with pytest.raises(InputError) as caught:
        read(folder)
    named = [problem.split("the table ")[1].split(":")[0] for problem in caught.value.problems]
    assert named == ["patients", "labevents", "inputevents"]


def test_a_carevue_subset_needs_no_metavision_table(iii):
    folder = iii.stay().save()
    (folder / "INPUTEVENTS_MV.csv.gz").unlink()
    assert read(folder).height == 36


DAMAGE = {
    "half": lambda content: content[: len(content) // 2],
    "no checksum": lambda content: content[:-4],
    "a wrong checksum": lambda content: content[:-8] + b"\0\0\0\0" + content[-4:],
    "a hole": lambda content: content[:900] + bytes(300) + content[1200:],
    "a login page": lambda content: b"<!DOCTYPE html>",
    "empty": lambda content: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_gz_is_named_and_leaves_nothing_behind(charted, damage, tmp_path, monkeypatch):
    chart = charted.save() / "chartevents.csv.gz"
    chart.write_bytes(DAMAGE[damage](chart.read_bytes()))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InputError, match=r"chartevents\.csv\.gz.*[Dd]ownload"):
        read(charted.folder, out=tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [charted.folder]


def test_a_csv_cut_in_mid_row_is_refused(charted):
    chart = charted.save(".csv") / "chartevents.csv"
    chart.write_bytes(chart.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"chartevents\.csv is cut short"):
        read(charted.folder)


def test_a_missing_column_is_named(charted):
    charted.layout = charted.layout | {"chartevents": "stay_id charttime itemid value"}
    with pytest.raises(InputError, match=r"chartevents\.csv\.gz has no column valuenum"):
        charted.windows()


def test_two_databases_are_not_mixed(iv, iii, tmp_path):
    iv.stay().save()
    iii.stay().save()
    with pytest.raises(InputError, match="more than once"):
        read(tmp_path)


def test_an_empty_cohort_and_wrong_options_are_explained(iv):
    folder = iv.stay(code="4019").save()
    with pytest.raises(InputError, match=r"1 with no brain injury.*--all-diagnoses"):
        read(folder)
    with pytest.raises(InputError, match="no CareVue stays"):
        read(folder, carevue_only=True)
    with pytest.raises(InputError, match='Use "sum" or "15"'):
        read(folder, intubated_gcs="14")


def test_faults_in_the_call_come_before_any_reading(tmp_path):
    with pytest.raises(InputError, match='nearest is "mimic"'):
        resus.import_("mimc", tmp_path, "tbi")
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        read(tmp_path, out=tmp_path / "out.xlsx")
    with pytest.raises(InputError) as caught:
        resus.import_("nemsis", tmp_path / "absent", "tbi", carevue_only=True)
    option, study, path = caught.value.problems
    assert "--carevue-only" in option
    assert "--study triage or ohca" in study
    assert "absent does not exist" in path
