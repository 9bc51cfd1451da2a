import numpy as np
import polars as pl
import pytest

from resus.errors import InputError
from resus.studies.ohca.cohort import LONG_SCENE, cohort, contradictions, with_outcomes
from resus.studies.ohca.plan import RECOVERED
from resus.studies.ohca.timeline import LAST_MIN, LEFT, ROSC, TERMINATED, timeline

ORDINARY = {
    "age": "70", "shockable": "no", "scene_min": "12", "rosc_min": "", "rosc_on_scene": "",
    "terminated": "no", "medical_cause": "yes", "dnr": "no", "arrest_in_transport": "no",
    "survived": "no", "cpc": "", "cardiac_arrest": "yes", "resuscitation_attempted": "",
}  # fmt: skip


@pytest.fixture
def registry(as_table, tmp_path):
    """The given rows, from line 2 of a file, and then ordinary ones."""

    def read(*rows, **settings):
        usual = [{}] * 60 + [{"rosc_min": "6"}] * 40
        pl.DataFrame([ORDINARY | row for row in (*rows, *usual)]).write_csv(tmp_path / "a.csv")
        return as_table(tmp_path / "a.csv", **settings)

    return read


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"cardiac_arrest": "no", "scene_min": ""}, "Not a cardiac arrest"),
        ({"resuscitation_attempted": "no"}, "Resuscitation not attempted"),
        ({"age": "17"}, "Under 18 years"),
        ({"medical_cause": "no"}, "Cause not medical"),
        ({"dnr": "yes"}, "Do-not-resuscitate order"),
        ({"arrest_in_transport": "yes"}, "Arrest began during transport"),
        ({"scene_min": "-3"}, "Impossible time on scene or time to ROSC"),
        ({"rosc_min": "-3"}, "Impossible time on scene or time to ROSC"),
        ({"rosc_min": "soon"}, "Impossible time on scene or time to ROSC"),
        ({"rosc_min": "13"}, "ROSC after departure"),
        ({"scene_min": ""}, "Time on scene unknown"),
        ({"rosc_on_scene": "yes"}, "ROSC on scene at an unknown time"),
        ({"rosc_on_scene": "no", "rosc_min": "4"}, "A time to ROSC, but no ROSC on scene"),
        ({"survived": ""}, "Survival unknown"),
        ({"survived": "yes", "terminated": "yes"}, "Survived, but terminated in the field"),
    ],
)
def test_each_exclusion_is_counted_under_its_reason(registry, row, reason):
    patients = cohort(registry(row))
    assert {text: rows for text, rows in patients.flow.items() if rows} == {reason: 1}
    assert patients.included.height == 100


def test_impossible_times_are_reported_by_row(registry):
    table = registry({}, {"scene_min": "-1"}, {"rosc_min": "20"}, {"rosc_min": "12"})
    first = table.frame["row"][0]
    assert table.faults.select("row", "column").rows() == [(first + 1, "scene_min")]
    assert contradictions(table).select("row", "column").rows() == [(first + 2, "rosc_min")]


def test_only_the_papers_method_drops_long_scenes(registry):
    rows = {"scene_min": "45"}, {"scene_min": "45", "rosc_min": "8"}, {"scene_min": "30"}
    assert cohort(registry(*rows)).included.height == 103
    assert cohort(registry(*rows, method="paper")).flow[LONG_SCENE] == 1


def test_a_survivor_of_unknown_recovery_gets_the_rate_of_like_survivors(registry):
    survivors = [{"survived": "yes", "cpc": cpc} for cpc in ("1", "2", "2", "4", "")]
    frame, outcomes = with_outcomes(cohort(registry(*survivors)).included)
    assert outcomes == ("survived", RECOVERED)
    assert frame[RECOVERED][:6].to_list() == [1, 1, 1, 0, 0.75, 0]


def test_recovery_is_not_evaluated_where_it_is_not_recorded(registry):
    assert with_outcomes(cohort(registry({"survived": "yes"})).included)[1] == ("survived",)


def courses(*rows):
    schema = {"scene_min": pl.Float64, "rosc_min": pl.Float64, "terminated": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row")


@pytest.mark.parametrize(
    ("row", "minute", "ending"),
    [
        ((10, 10, None), 10, ROSC),
        ((25, 4, None), 4, ROSC),
        ((25, 4, True), 4, ROSC),
        ((25, 4.2, False), 5, ROSC),
        ((25, 4.0000001, False), 4, ROSC),
        ((7, None, None), 7, LEFT),
        ((7.4, None, False), 7, LEFT),
        ((7.6, None, False), 8, LEFT),
        ((20, None, True), 20, TERMINATED),
        ((90, None, False), LAST_MIN + 1, LEFT),
    ],
)
def test_an_arrest_ends_at_one_minute_in_one_way(row, minute, ending):
    course = timeline(courses(row))
    assert (course.minute[0], course.ending[0]) == (minute, ending)


def test_in_cycles_odd_departures_go_up_and_down_alike_and_rosc_precedes_its_decision():
    assert timeline(courses(*[(7, None, False)] * 10), 2).minute.mean() == 7
    ended = timeline(courses((20, 7, False), (20, 8, False)), 2)
    assert np.array_equal(ended.minute, [8, 8])


def test_terminations_under_another_header_are_not_taken_for_transports(as_table, tmp_path):
    rows = pl.DataFrame([ORDINARY, ORDINARY | {"terminated": "yes"}] * 20)
    rows.rename({"terminated": "TOR", "rosc_on_scene": "ROSC"}).write_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=r'count as a transport.*"TOR" was not read'):
        cohort(as_table(tmp_path / "a.csv"))
    mapped = as_table(tmp_path / "a.csv", columns={"terminated": {"source": "TOR"}})
    assert (timeline(cohort(mapped).included).ending == TERMINATED).sum() == 20
    assert any('"ROSC" was not read' in note for note in mapped.notes)
    ignored = as_table(tmp_path / "a.csv", columns={"terminated": {"ignore": True}})
    assert cohort(ignored).included.height == 40
