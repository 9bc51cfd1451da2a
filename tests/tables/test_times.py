from datetime import date, datetime, time, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.reading import read, refusal, values

ROSC = "columns.rosc_min = { source = 'end', since = 'start' }\n"


def minutes(start, end, toml=""):
    return read({"start": start, "end": end}, ROSC + toml, "ohca")


@pytest.mark.parametrize(
    "cell",
    [
        "2020-04-23", "2020/4/23", "20200423", "23/04/2020", "4/23/20", "23.04.2020", "23-Apr-20",
        "23APR2020:14:05:00", "April 23rd, 2020", "Thu, 23 Apr 2020 14:05:00 GMT", "43944",
        "2020-04-23T23:59:00-05:00", "4/23/2020 2:05 PM", "2020년 4월 23일",
    ],
)  # fmt: skip
def test_spellings_of_a_date(cell):
    assert values("date", [cell]) == [date(2020, 4, 23)]


def test_year_comes_from_the_date():
    table = read({"date": ["2019-12-31", "2020-01-01", "31/02/2020"], "year": [None, 2021, None]})
    assert table.frame["year"].to_list() == [2019, 2021, None]
    assert table.faults["row"].to_list() == [3]


def test_day_and_month_are_told_by_the_column_or_asked():
    assert values("date", ["03/04/2020", "13/04/2020"])[0] == date(2020, 4, 3)
    assert values("date", ["03/04/2020", "04/13/2020"])[0] == date(2020, 3, 4)
    assert "date_order" in refusal({"date": ["03/04/2020", "05/06/2020"]})
    assert "can only be" in refusal({"date": ["13/04/2020", "04/13/2020"]})
    assert "ymd" in refusal({"date": ["20-04-13", "20-05-17"]})
    assert values("date", ["03/04/2020"], "file.date_order = 'mdy'") == [date(2020, 3, 4)]
    assert values("date", ["03/04/2020"], scoring=True) == [None]


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1)),
    st.integers(0, 600),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%d%b%Y:%H:%M:%S", "%H:%M", "%I:%M %p", "%H%M"]
    ),
)
def test_minutes_between_any_two_timestamps(start, truth, spelling):
    cells = [[moment.strftime(spelling)] for moment in (start, start + timedelta(minutes=truth))]
    assert minutes(*cells, "file.date_order = 'dmy'").frame["rosc_min"].to_list() == [truth]


def test_typed_times_cross_midnight(tmp_path):
    for start, end in [
        (time(23, 58), time(0, 5, 30)),
        (datetime(2020, 12, 31, 23, 58), datetime(2021, 1, 1, 0, 5, 30)),
        (datetime(2020, 12, 31, 23, 58), time(0, 5, 30)),
    ]:
        assert minutes([start], [end]).frame["rosc_min"].to_list() == [7.5]
        others = {"age": 60, "shockable": 1, "scene_min": 9, "survived": 1}
        pl.DataFrame({"start": [start], "end": [end], **others}).write_excel(tmp_path / "a.xlsx")
        assert read(tmp_path / "a.xlsx", ROSC, "ohca").frame["rosc_min"].to_list() == [7.5]
    assert values("rosc_min", [timedelta(seconds=450)], study="ohca") == [7.5]


def test_a_change_of_the_clocks():
    offsets = minutes(["2021-03-28T01:55+01:00"], ["2021-03-28T03:05+02:00"])
    zoned = minutes(["2021-03-28 01:55"], ["2021-03-28 03:05"], "file.time_zone = 'Europe/Oslo'")
    assert offsets.frame["rosc_min"].to_list() == zoned.frame["rosc_min"].to_list() == [10]


def test_a_rosc_that_cannot_be_timed_is_a_fault_and_not_no_rosc():
    table = minutes(
        ["10:00", "10:00", "10:00", None, "10:00"], ["10:05", None, "09:59", "10:05", "25:00"]
    )
    assert table.frame["rosc_min"].to_list() == [5, None, None, None, None]
    assert table.faults["row"].to_list() == [3, 4, 5]


def test_dates_alone_give_no_minutes():
    assert "without a time of day" in refusal(
        {"start": ["2020-04-23"], "end": ["2020-04-23"]}, ROSC, "ohca"
    )


def test_age_is_completed_years():
    toml = "columns.age = { source = 'seen', since = 'born' }"
    table = read({"born": ["2002-03-01"] * 2, "seen": ["2020-02-29", "2020-03-01 00:10"]}, toml)
    assert table.frame["age"].to_list() == [17, 18]
    assert "either century" in refusal({"born": ["23/04/25"], "seen": ["23/04/26"]}, toml)
