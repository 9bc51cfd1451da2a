"""Vital signs with a remark after them."""

import polars as pl
import pytest

import resus
from resus import columns
from resus.tables.load import load
from tests.tables.reading import read, settings

SATURATIONS = {
    "88 RA": (88, False),
    "88%RA": (88, False),
    "97% (room air)": (97, False),
    "96 o/a": (96, False),
    "<92 on air": (91, False),
    "94% on 2L": (94, True),
    "94 2LNC": (94, True),
    "91 on 0.5 L/min": (91, True),
    "85% 15L NRB": (85, True),
    "93% on 40% venturi": (93, True),
    "100 O2": (100, True),
    "95": (95, None),
}


def triage(cells, toml=""):
    return load(pl.DataFrame(cells), columns.of("triage")[:-1], settings(toml), scoring=True)


def test_a_saturation_says_whether_it_was_on_oxygen():
    table = triage({"age": 30, "spo2": list(SATURATIONS)})
    assert table.frame.select("spo2", "on_oxygen").rows() == list(SATURATIONS.values())
    assert table.faults.is_empty() and "on_oxygen" in table.present


def test_oxygen_in_either_place_counts_unless_it_is_ignored():
    cells = {"age": 30, "spo2": ["94 2L", "94 RA", "94 RA", "94"], "on_oxygen": [0, 1, None, 0]}
    assert triage(cells).frame["on_oxygen"].to_list() == [True, True, False, False]
    assert "on_oxygen" not in triage(cells, "[columns.on_oxygen]\nignore = true").present


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("on_oxygen", {"spo2": ["93", "98 RA"], "supplemental_oxygen": ["yes", "no"]}),
        ("avpu", {"gcs": [None, 15], "mental_status": ["pain", "alert"]}),
    ],
)
def test_a_stand_in_for_one_patient_does_not_excuse_an_unread_column(runs, name, cells):
    patients = pl.DataFrame({"age": 50, "heart_rate": 95, **cells})
    with pytest.raises(resus.InputError, match=f"was not read. If it is {name}"):
        resus.predict(runs("triage").path, patients)
    ignored = {"columns": {name: {"ignore": True}}}
    assert len(resus.predict(runs("triage").path, patients, config=ignored)) == 2


def test_the_remark_is_that_of_the_header_which_gave_the_reading():
    cells = {"age": 30, "a": ["88 RA", None, "97"], "b": ["99 NRB", "94 2L", "94 2L"]}
    table = triage(cells, '[columns.spo2]\nfirst_of = ["a", { source = "b", unit = "%" }]')
    assert table.frame.select("spo2", "on_oxygen").rows() == [(88, False), (94, True), (97, None)]


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("temp_c", "38.5 oral", 38.5),
        ("temp_c", "38,5 (ear)", 38.5),
        ("temp_c", "104 F rectal", 40),
        ("heart_rate", "142 irreg.", 142),
        ("heart_rate", "135 bpm, weak and thready", 135),
        ("resp_rate", "32 laboured", 32),
        ("sbp_mmhg", "70/P", 70),
        ("resp_rate", "12 bagged", None),
        ("temp_c", "38 RA", None),
        ("spo2", "88 RA, 95 on 2L", None),
        ("spo2", "88 RA O2", None),
        ("spo2", "942L", None),
        ("spo2", "2L", None),
    ],
)
def test_only_a_known_remark_is_passed_over(name, cell, expected):
    table = read({name: [cell]}, scoring=True)
    assert table.frame[name].to_list() == [expected]
    assert table.faults.is_empty() == (expected is not None)


def test_both_pressures_may_have_a_remark():
    both = '[columns]\nsbp_mmhg.source = "BP"\ndbp_mmhg.source = "BP"'
    table = read({"BP": ["80/50 (L arm)", "120/80 sitting", "70 by palp"]}, both, scoring=True)
    assert table.frame.select("sbp_mmhg", "dbp_mmhg").rows() == [(80, 50), (120, 80), (70, None)]
    assert table.faults.is_empty()
