import tomllib

import polars as pl
import pytest

import resus
from resus import InputError, columns
from resus.tables import config
from resus.tables.load import load

VITAL_SIGNS = [column.name for column in columns.of("triage") if column.may_be_unobtainable]


def drafted(tmp_path, study, data, **options):
    data = pl.DataFrame(data) if isinstance(data, dict) else data
    return resus.init(study, data, tmp_path / "study.toml", **options).path.read_text("utf-8")


def filled(tmp_path, text, answers):
    """The draft with each column's answers added, as a user would."""
    for table, lines in answers.items():
        assert f"\n[{table}]\n" in text
        text = text.replace(f"\n[{table}]\n", f"\n[{table}]\n{lines}\n")
    (tmp_path / "study.toml").write_text(text, "utf-8")
    return tmp_path / "study.toml"


def test_guesses_are_marked_and_codes_are_left_to_the_user(tmp_path):
    cells = {
        "Patient Age": [30, 40, 50, -9, -9],
        "Gender": [1, 2, 1, 2, 2],
        "Temp": [98.6, 99, 101, 97, 98],
        "SBP (kPa)": [16, 17, 18, 15, 14],
        "Shoe size": [1, 2, 3, 4, 5],
    }
    text = drafted(tmp_path, "triage", cells)
    assert tomllib.loads(text)["columns"] == {
        "age": {"source": "Patient Age"},
        "sex": {"source": "Gender"},
        "temp_c": {"source": "Temp"},
        "sbp_mmhg": {"source": "SBP (kPa)", "unit": "kPa"},
    }
    assert text.count("# GUESS") == 5
    for expected in (
        "-9 (2 rows)",
        "# codes = { male = [], female = [] }",
        '# unit = "F"',
        "# [columns.critical_care]",
        '#   "Shoe size"',
    ):
        assert expected in text


def test_other_headers_show_their_common_codes_and_no_name(tmp_path):
    cells = {"BP": ["120/80"] * 6, "Way in": ["Bus"] * 5 + ["Mr Smith"], "Seen": ["14:05"] * 6}
    text = drafted(tmp_path, "triage", cells)
    assert tomllib.loads(text)["columns"] == {n: {"source": "BP"} for n in ("sbp_mmhg", "dbp_mmhg")}
    assert '"Way in": "Bus" (5 rows) and rarer values' in text and "Smith" not in text
    assert '"Seen": dates or times' in text


def test_a_standard_file_needs_no_mapping(tmp_path):
    text = drafted(tmp_path, "triage", {"age": [30], "sex": ["f"], "critical_care": ["no"]})
    assert "columns" not in tomllib.loads(text)
    assert "TO FILL:" not in text


def test_a_timestamp_is_not_taken_for_minutes(tmp_path):
    text = drafted(tmp_path, "ohca", {"ROSC time": ["2020-01-01 10:00"], "start": ["09:50"]})
    assert 'count from.\n# since = ""' in text


def test_odd_headers_and_cells_stay_text(tmp_path):
    cells = {'"Pulse"\\': [80], "sex": ["x\nseed = 1"], "a\nseed = 2\x1b": [1], "age": [30]}
    drafted(tmp_path, "triage", cells)
    settings = config.read(tmp_path / "study.toml")
    assert settings.seed == 0
    pulse = [column for column in columns.of("triage") if column.name == "heart_rate"]
    assert load(pl.DataFrame(cells), pulse, settings, scoring=True).frame["heart_rate"][0] == 80


def test_it_replaces_a_file_only_by_force(tmp_path):
    (tmp_path / "study.toml").write_text("seed = 7")
    with pytest.raises(InputError, match="--force"):
        drafted(tmp_path, "triage", {"age": [30]})
    assert (tmp_path / "study.toml").read_text() == "seed = 7"
    assert "seed" not in drafted(tmp_path, "triage", {"age": [30]}, force=True)


def test_nhamcs_goes_from_init_to_check(tmp_path, open_data):
    data = open_data / "nhamcs/visits-2015-2018.csv"
    text = drafted(tmp_path, "triage", data)
    assert '# labels = "reason-for-visit.csv"' in text
    assert '# unit = "F"\n# scale = 0.1' in text
    answers = {
        "file": "missing = [-9, -8]",
        "columns.sex": "codes = { female = [1], male = [2] }",
        "columns.trauma": "missing = [2]",
        "columns.temp_c": 'unit = "F"\nscale = 0.1',
        "columns.esi": "missing = [0, 7]",
    }
    checked = resus.check("triage", data, config=filled(tmp_path, text, answers))
    assert (checked.patients, checked.events, checked.leaks) == (54_261, 982, {})
    assert checked.ok


@pytest.mark.parametrize("name", ["data.csv", "pone.0216972.s001.xlsx"])
def test_ktas_goes_from_init_to_check(tmp_path, open_data, name):
    data = open_data / "ktas" / name
    answers = {
        "file": 'encoding = "cp1254"' * name.endswith(".csv"),
        "columns.sex": "codes = { female = [1], male = [2] }",
        "columns.trauma": "codes = { yes = [2], no = [1] }",
        "columns.avpu": "codes = { alert = [1], voice = [2], pain = [3], unresponsive = [4] }",
        **{f"columns.{name}": 'unobtainable = ["측불"]' for name in VITAL_SIGNS},
        "columns.critical_care": 'codes = { yes = [3, 6] }\notherwise = "no"',
    }
    settings = filled(tmp_path, drafted(tmp_path, "triage", data), answers)
    checked = resus.check("triage", data, config=settings)
    assert ["too few events" in problem for problem in checked.problems] == [True]
    assert (checked.rows, checked.events, checked.faults.height) == (1267, 17, 0)
