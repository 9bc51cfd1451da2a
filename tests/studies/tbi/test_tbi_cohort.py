import pytest

import resus
from resus.errors import InputError
from resus.studies.tbi.cohort import Stays, cohort, stays_of
from resus.studies.tbi.settings import Limits
from resus.tables.settings import parse

HEADERS = ("patient_id", "hour", "age", "temp_c", "map_mmhg", "died_28d")


def rows(*values):
    return [dict(zip(HEADERS, row, strict=True)) for row in values]


def test_every_row_is_included_or_counted(as_table):
    found = cohort(
        as_table(
            rows(
                ("a", 2, None, 37.0, 80, None),
                ("a", 0, 40, 37.1, 81, 1),
                ("a", 72, 40, 37.1, 81, 1),
                ("a", None, 40, 37.1, 81, 1),
                ("b", 0, 17, 37.0, 80, 0),
                ("c", 0, 50, 37.0, 80, None),
                ("d", 0, None, 37.0, 80, 0),
                (None, 0, 60, 37.0, 80, 0),
            )
        )
    )
    assert found.included.select("hour", "age", "died_28d").rows() == [(0, 40, True), (2, 40, True)]
    assert list(found.flow.values()) == [1] * 6


def test_duplicate_windows_and_a_changing_outcome_are_named_at_once(as_table):
    table = as_table(
        rows(("a", 0, 40, 37, 80, 0), ("a", 1, 40, 37, 80, 0), ("b", 0, 50, 37, 80, 0),
             ("b", 2, 50, 37, 80, 1))
    )  # fmt: skip
    with pytest.raises(InputError) as error:
        cohort(table)
    duplicate, changing = error.value.problems
    assert "duplicate windows" in duplicate and "patient a (hour 0 and 1)" in duplicate
    assert "died_28d" in changing and "such as b" in changing


def test_only_a_measured_reading_of_the_same_patient_is_an_action(as_table):
    table = as_table(
        rows(("a", 0, 40, 37, 80, 0), ("a", 2, 40, None, 80, 0), ("a", 8, 40, 38, 80, 0),
             ("b", 0, 50, 37, 80, 1))
    )  # fmt: skip
    stays = Stays(cohort(table).included)
    assert stays.measured_next("temp_c").tolist() == [1]
    assert stays.measured_next("map_mmhg").tolist() == [0, 1]


def test_one_row_a_patient_is_refused(as_table):
    table = as_table(rows(("a", 0, 40, 37, 80, 0), ("b", 0, 50, 37, 80, 1)))
    with pytest.raises(InputError, match="after their first row"):
        stays_of(table, cohort(table))


def test_limits_must_leave_room_for_a_band():
    with pytest.raises(InputError, match="severe_map_low_mmhg = 80 and map_high_mmhg = 82"):
        parse(Limits, {"map_high_mmhg": 82}, "study.toml")


@pytest.mark.parametrize(("demo", "deaths"), [("mimic-iv-demo", 1), ("mimic-iii-demo", 4)])
def test_the_mimic_demos_are_too_small_to_fit(open_data, tmp_path, demo, deaths):
    frame = resus.import_("mimic", open_data / demo, "tbi")
    with pytest.raises(InputError, match=f"Of 6 included patients, {deaths} are yes"):
        resus.fit("tbi", frame, tmp_path / "run")
