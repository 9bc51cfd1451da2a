import re
import tomllib

import polars as pl
import pytest

import resus
from resus import InputError, columns, studies
from resus.tables import config
from resus.tables.load import load
from resus.tables.settings import SettingsSection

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


@pytest.mark.parametrize("study", columns.STUDIES)
def test_the_commented_defaults_are_accepted_and_change_nothing(tmp_path, study):
    data = resus.simulate(study, patients=100)
    opening, header, limits = drafted(tmp_path, study, data).partition("# [limits]\n")
    path = tmp_path / "study.toml"
    opening = opening.replace("[file]\n# missing", "[file]\nmissing")
    path.write_text(opening + re.sub(r"(?m)^# ", "", header + limits), "utf-8")

    defaults = studies.named(study).limits()
    single = {key: value for key, value in defaults if not isinstance(value, SettingsSection)}
    given = config.read(path).limits
    assert all(key in limits for key in single)
    assert set(given) == {key for key, value in single.items() if value is not None}
    assert type(defaults)(**given).model_dump() == defaults.model_dump()
    assert str(resus.check(study, data, config=path)) == str(resus.check(study, data))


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


def mapped(tmp_path, study, cells, *names):
    """The draft, and what it reads with no line changed."""
    path = resus.init(study, pl.DataFrame(cells), tmp_path / "study.toml", force=True).path
    wanted = [c for c in columns.of(study) if c.name in names]
    table = load(pl.DataFrame(cells), wanted, config.read(path), scoring=True)
    return path.read_text(), table.frame.select(names).rows()


def test_a_numbered_header_is_a_first_measurement_and_not_a_unit(tmp_path):
    cells = {"sbp_2": [99] * 3, "sbp_1": [120, 90, 135], "Initial HR": [80, 120, 72]}
    cells["spo2_1"] = [98, 91, 96]
    _, rows = mapped(tmp_path, "triage", cells, "sbp_mmhg", "heart_rate", "spo2")
    assert rows[0] == (120, 80, 98)


def test_a_draft_is_valid_with_its_lines_filled_in(tmp_path):
    cells = {"temp_k": [98.6, 99.1, 101.3], 'a"\\\x1b\x07b': [1, 2, 3], "pulse\x1b\x7f": [1, 2, 3]}
    text = resus.init("triage", pl.DataFrame(cells), tmp_path / "study.toml").path.read_text()
    assert tomllib.loads(text.replace("# unit =", "unit ="))["columns"]["temp_c"]["unit"] == "F"


@pytest.mark.parametrize("header", ["{1} ({0})", "{0}", "{0} - {1}"])
@pytest.mark.parametrize("cell", ["{1} ({0})", "{0}", "{1}"])
def test_it_knows_nemsis_reports(tmp_path, header, cell):
    elements = {
        ("ePatient.16", "Age Units"): [(2516009, "Years"), (2516007, "Months")],
        ("eArrest.11", "Rhythm"): [
            (3011011, "Ventricular Fibrillation"),
            (7701003, "Not Recorded"),
        ],
        ("eArrest.18", "End"): [(3018003, "Expired in the Field"), (3018007, "ROSC in the Field")],
    }
    cells = {header.format(*h): [cell.format(*c) for c in held] for h, held in elements.items()}
    cells[header.format("ePatient.15", "Age")] = [60, 6]
    _, rows = mapped(tmp_path, "ohca", cells, "age", "shockable", "survived")
    assert rows == [(60, True, False), (0.5, None, None)]


def test_it_knows_cares_and_asks_about_a_value_that_it_does_not(tmp_path):
    cells = {
        "arrest_witness_status": ["witnessed by bystander", "unwitnessed"],
        "first_monitored_rhythm": ["idioventricular/pea", "torsades"],
        "end_of_the_event": ["ongoing resuscitation in ed", "pronounced dead in ed"],
        "hospital_outcome": ["discharged alive", None],
    }
    text, rows = mapped(tmp_path, "ohca", cells, "witness", "shockable", "survived")
    assert rows == [("bystander", False, True), ("none", None, False)]
    assert 'also holds "torsades"' in text
