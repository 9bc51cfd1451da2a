"""Reading `[[rules]]`: who fits which row, and what is said of a wrong one."""

import tomllib
from dataclasses import replace

import polars as pl
import pytest

import resus
from resus.columns.ohca import COLUMNS
from resus.errors import InputError
from resus.studies import user_rules
from resus.studies.ohca.rules import WindowRow
from resus.tables import config
from resus.tables.load import load
from resus.tables.settings import Settings

PATIENTS = pl.DataFrame(
    {
        "age": [50.0, 70, None, 80, 69.5],
        "shockable": [1, 1, 1, 0, None],
        "witness": ["ems", "none", "bystander", None, "bystander"],
        "site": ["North", "North", "South", None, "South"],
        "etco2": [30, 8, None, 12, 20],
        "mechanical_cpr": 1,
        "scene_min": 10,
        "rosc_min": None,
        "survived": 0,
    }
)
OWN = {"predictors": {"etco2": {"kind": "number"}}, "exclusions": {"etco2": {"above": 60}}}
TABLE = load(PATIENTS, COLUMNS, Settings(**OWN))


def read(*rows, **settings):
    table = replace(TABLE, settings=Settings(rules={"mine": rows}, **OWN, **settings))
    return user_rules.read(table, WindowRow, of_these_data=True)["mine"]


def stay(**when):
    return {"when": when, "stay_min": 10}


@pytest.mark.parametrize(
    ("when", "fits", "passed_over"),
    [
        ({"age": {"below": 70}}, [0, 4], [2]),
        ({"age": {"at_most": 70}}, [0, 1, 4], [2]),
        ({"age": {"above": 70}}, [3], [2]),
        ({"age": {"at_least": 69.5, "below": 80}}, [1, 4], [2]),
        ({"age": [50, 80]}, [0, 3], [2]),
        ({"shockable": False}, [3], [4]),
        ({"shockable": ["Yes", "unknown"]}, [0, 1, 2, 4], []),
        ({"witness": ["Bystander", "EMS"]}, [0, 2, 4], [3]),
        ({"witness": "none"}, [1], [3]),
        ({"site": "north"}, [0, 1], [3]),
        ({"etco2": {"above": 10}, "shockable": True}, [0], [2, 4]),
    ],
)
def test_who_fits_and_who_is_passed_over_for_an_unknown(when, fits, passed_over):
    rule = read(stay(**when))
    assert (rule.row_of(TABLE.frame) == 0).nonzero()[0].tolist() == fits
    assert rule.passed_over(TABLE.frame).nonzero()[0].tolist() == passed_over


def test_the_first_row_that_fits_applies():
    rule = read(stay(age={"below": 70}, shockable=True), {"when": {"shockable": True}}, stay())
    assert rule.row_of(TABLE.frame).tolist() == [0, 1, 1, 2, 2]
    assert rule.words[0] == "Age under 70 years; Shockable rhythm: yes"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([stay(shokable=True)], 'row 1, when.shokable: .*nearest is "shockable"'),
        ([stay(witness="bystanders")], 'row 1, when.witness: .*nearest is "bystander"'),
        ([stay(age={"under": 70})], 'row 1, when.age: There is no key "under"'),
        ([stay(age="<70")], "row 1, when.age: .* is not a number"),
        ([stay(shockable="VF")], "row 1, when.shockable: It is yes or no"),
        ([stay(site="East")], 'row 1, when.site: .* has no site "East"'),
        ([stay(diabetes=True)], "row 1, when.diabetes: .* has no values"),
        ([stay(scene_min={"above": 9})], "row 1, when.scene_min: It is not known before"),
        ([stay(survived=True)], "row 1, when.survived: It is not known before"),
        ([stay(mechanical_cpr=True)], "row 1, when.mechanical_cpr: .*late_predictors"),
        ([stay(age={"above": 70, "below": 60})], "row 1, when.age: .* can never apply"),
        ([stay(witness=[])], "row 1, when.witness: .* can never apply"),
        ([stay(age={"below": 16})], "row 1: it can never apply, since the study excludes"),
        ([stay(etco2={"above": 70})], "row 1: it can never apply, since the study excludes"),
        ([stay(), stay(shockable=True)], "row 2: it can never apply, .* fitted row 1"),
        (
            [stay(age={"below": 60}), stay(age={"at_least": 50}), stay(age={"below": 70})],
            "row 3: it can never apply, .* fitted row 1 or row 2",
        ),
        ([{"stay_min": 20, "leave_by_min": 10}], "row 1: the window is backwards"),
        ([{"leave_by": 10}], 'row 1: .*nearest is "leave_by_min"'),
        ([{"stay_min": 7.5}], "row 1, stay_min: Give whole minutes"),
        ([{"stay_min": -1}], "row 1, stay_min: "),
        ([{"when": "shockable", "stay_min": 8}], "row 1, when: "),
        ([{"when": {"shockable": True}}], "no row says what to do"),
    ],
)
def test_a_wrong_rule_is_refused_by_its_row(rows, message):
    with pytest.raises(InputError, match=rf"\[\[rules.mine\]\].*{message}"):
        read(*rows)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["Con"], "Windows"), (["com1"], "Windows"), (["a:b"], "letters"), (["a", "A"], "capitals")],
)
def test_a_name_must_make_a_folder_on_every_system(names, message):
    rules = {name: [{"stay_min": 10}] for name in names}
    with pytest.raises(InputError, match=message):
        resus.compare("ohca", resus.simulate("ohca", patients=100), config={"rules": rules})


def test_a_row_that_only_unknowns_or_a_gap_reach_is_kept():
    assert len(read(stay(shockable=True), stay(shockable=False), stay()).rows) == 3
    assert len(read(stay(age={"below": 70}), stay(age={"above": 70}), stay(age=70)).rows) == 3


def test_a_late_predictor_may_decide_once_it_is_declared():
    rule = read(stay(mechanical_cpr=True), training={"late_predictors": ["mechanical_cpr"]})
    assert not rule.row_of(TABLE.frame).any()


def test_check_lists_every_fault_at_once():
    rules = {"a": [stay(rhythm=True), {"stay_min": 9, "leave_by_min": 8}], "b": [stay(age=[])]}
    found = [p for p in resus.check("ohca", PATIENTS, {"rules": rules}).problems if "rules." in p]
    places = ("rules.a]], row 1", "rules.a]], row 2", "rules.b]], row 1")
    assert all(place in problem for place, problem in zip(places, found, strict=True))


def test_rules_survive_being_written_out():
    rows = [stay(age={"below": 70.5}, witness=["ems"], site='St "A"'), {"leave_by_min": 0}]
    settings = Settings(rules={"Plan B": rows}, **OWN)
    assert Settings(**tomllib.loads(config.dumps(settings))) == settings
