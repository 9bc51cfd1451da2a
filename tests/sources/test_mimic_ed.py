import csv

import pytest

import resus
from resus import InputError

STAYS = "subject_id,stay_id,intime,outtime,gender,disposition\n"
TRIAGE = "stay_id,temperature,heartrate,resprate,o2sat,sbp,dbp,acuity,chiefcomplaint\n"


def test_the_demo(open_data, loads_cleanly, told):
    table = resus.import_("mimic-ed", open_data / "mimic-iv-ed-demo", "triage")
    assert (table.height, table["critical_care"].sum()) == (222, 59)
    assert (table["patient_id"].n_unique(), table["age"].null_count()) == (64, 0)
    assert "1 impossible" in told()
    rows = {row["stay_id"]: row for row in table.to_dicts()}
    with (open_data / "mimic-iv-ed-demo/ed/triage.csv").open() as file:
        for given in csv.DictReader(file):
            row = rows[int(given["stay_id"])]
            assert row["complaint"] == given["chiefcomplaint"].strip()
            for ours, theirs in (("sbp_mmhg", "sbp"), ("spo2", "o2sat"), ("esi", "acuity")):
                assert row[ours] == (float(given[theirs]) if given[theirs] else None)
            if given["temperature"]:
                either_scale = (row["temp_c"], round(row["temp_c"] * 1.8 + 32, 2))
                assert float(given["temperature"]) in either_scale
                assert 35 < row["temp_c"] < 39
    loads_cleanly(table, "triage")


@pytest.fixture
def department(tmp_path, iv):
    """Visits of one patient, who enters the ICU at hour 0, and of one whom MIMIC-IV lacks."""
    visits = [
        (1, -20, -12.01, "HOME"), (1, -14, -12, "ADMITTED"), (1, -2, 1, "ADMITTED"),
        (1, 3, 5, "HOME"), (1, 9000, 9001, "EXPIRED"), (2, 0, 1, "ADMITTED"),
    ]  # fmt: skip
    folder = tmp_path / "elsewhere" / "department"
    folder.mkdir(parents=True)
    (folder / "edstays.csv").write_text(
        STAYS
        + "".join(
            f"{subject},{number},{iv.at(start)},{iv.at(end)},F,{disposition}\n"
            for number, (subject, start, end, disposition) in enumerate(visits)
        )
    )
    (folder / "triage.csv").write_text(TRIAGE + "0,986,0,,,,,,___\n")
    return folder


def test_the_outcome_and_its_edges(department, iv):
    table = resus.import_("mimic-ed", department, "triage", mimic_iv=iv.stay().save())
    assert table["critical_care"].to_list() == [False, True, True, False, True, None]
    assert table["age"].to_list() == [50, 50, 50, 50, 51, None]
    assert table.select("temp_c", "heart_rate", "complaint").row(0) == (None, 0, None)


def test_an_absent_or_unrelated_mimic_iv_is_refused(department, iv):
    with pytest.raises(InputError, match="--mimic-iv the folder"):
        resus.import_("mimic-ed", department, "triage")
    with pytest.raises(InputError, match=r"6 of the 6 stays .* have no patient"):
        resus.import_("mimic-ed", department, "triage", mimic_iv=iv.stay(subject_id=9).save())
