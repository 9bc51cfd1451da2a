"""A user's own target bands."""

import re
import tomllib

import numpy as np
import polars as pl
import pytest

import resus
from resus.model import store
from resus.studies import user_rules
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation import estimator, rule_gains
from resus.studies.tbi.evaluation.prepared import prepare_with
from resus.studies.tbi.evaluation.propensity import fit_propensity
from resus.studies.tbi.rules import DEFAULT_VITALS, BandRow, beyond_default_limits
from resus.studies.tbi.simulator.scenarios import WORLDS, simulate
from resus.studies.tbi.simulator.stays import run
from resus.studies.tbi.simulator.truth import doubling

RULES = {
    "ours": [
        {"when": {"gcs": {"at_most": 8}}, "map_low_mmhg": 84, "temp_high_c": 37.3},
        {"when": {"age": {"at_least": 60}}, "map_low_mmhg": 83, "map_high_mmhg": 104},
    ],
    "warm": [{"temp_low_c": 37.6, "temp_high_c": 38.6}],
    "graded": [
        {"when": {"gcs": {"at_most": 8}}, "map_low_mmhg": 85},
        {"when": {"age": {"at_least": 60}}, "map_low_mmhg": 65, "map_high_mmhg": 80},
        {"map_low_mmhg": 70, "map_high_mmhg": 100},
    ],
    "unreached": [{"map_low_mmhg": 150}],
    "capped": [{"map_high_mmhg": 90}],
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    out = tmp_path_factory.mktemp("tbi") / "compared"
    return resus.compare("tbi", simulate(500, "benefit", 0), out, {"rules": RULES})


def test_a_rules_gain_is_the_true_one(as_table):
    """With each patient's true risk as the outcome, which has the same bias and less noise."""
    world, patients = WORLDS["benefit"], 5000
    course = run(world, patients, 0)
    bands = {"normothermia": (36.25, 37.35), "warm": (37.6, 38.6), "no fever": (None, 37.3)}
    rows = {n: [{"temp_low_c": low, "temp_high_c": high}] for n, (low, high) in bands.items()}
    table = as_table(course.frame.with_columns(pl.col("died_28d") * 1), rules=rows)
    stays = Stays(table.frame)
    vars(stays)["died"] = course.risk
    prepared = prepare_with(stays, table.predictors, 0)
    usual = [fit_propensity(stays, prepared.history, vital) for vital in DEFAULT_VITALS]
    found = rule_gains.of_rules(table, user_rules.read(table, BandRow), prepared, usual, None)
    for name, band in bands.items():
        edges = [np.full((patients, 36), edge, np.float64) for edge in (*band, None, None)]
        steer = doubling({"temp_c": edges[:2], "map_mmhg": edges[2:]})
        true = np.mean(course.risk - run(world, patients, 0, steer).risk)
        for weights in ("advised", "model"):
            gain = estimator.gain(stays, prepared.history, found[name].evaluation.shifts, weights)
            assert abs(true) > 4 * gain.standard_error
            assert gain.value == pytest.approx(true, abs=3 * gain.standard_error)


def test_each_rule_gets_its_answer(compared):
    rules = compared.summary["rules"]
    assert (rules["unreached"]["verdict"], rules["unreached"]["model_gain"]) == (
        "not_estimable",
        None,
    )
    assert list(rules["warm"]["support"]) == ["temp_c"]
    assert rules["warm"]["applies_to"]["count"] == 500 > rules["ours"]["applies_to"]["count"]
    assert rules["ours"]["model_gain"]["low"] < rules["ours"]["gain"]["value"]
    assert "since ." not in (compared.path / "report.html").read_text()
    lead = compared.summary["rule_leads"][0]["lead"]["value"]
    assert lead == pytest.approx(rules["ours"]["gain"]["value"] - rules["warm"]["gain"]["value"])
    assert (
        "Row 1 of “warm” is outside the default limits"
        in (compared.path / "report.html").read_text()
    )


def test_a_rule_advises_by_the_latest_values_and_has_a_card(compared, tmp_path):
    stay = {"patient_id": 1, "hour": [0, 2, 4], "age": 40, "gcs": [7, None, 14]}
    stay = pl.DataFrame(stay).with_columns(temp_c=37.3, map_mmhg=80)
    advice = resus.predict(compared.path, stay, rule="ours")
    assert advice["status"].to_list() == ["ok", "ok", "usual_care"]
    assert advice.row(1)[-4:] == (None, 37.3, 84, None)
    assert advice["reason"][1].count("in the band") == advice["reason"][1].count("below") == 1

    def card(rule):
        return resus.export(compared.path, tmp_path / rule, rule=rule).with_name("card.html")

    assert "84 mmHg or more" in card("ours").read_text()
    assert "Signature" not in card("unreached").read_text()


@pytest.mark.parametrize(
    ("age", "scores", "band", "is_raised"),
    [
        (40, ["14", "14", "14"], (70, 100), False),
        (40, ["14", "14", "7"], (85, None), False),
        (40, ["14", "14", "10T"], (80, 100), True),
        (40, [None, None, None], (80, 100), True),
        (40, ["14", "7", "14"], (80, 100), True),
        (40, ["7", "14", "14"], (70, 100), False),
        (70, ["14", "14", "14"], (70, 80), True),
        (70, ["14", "14", "10T"], (80, 85), True),
    ],
)
def test_a_rule_advises_no_map_under_the_patients_floor(compared, age, scores, band, is_raised):
    stay = {"patient_id": 1, "hour": [0, 2, 14], "age": age, "gcs": scores}
    stay = pl.DataFrame(stay).with_columns(temp_c=37.0, map_mmhg=75)
    advice = resus.predict(compared.path, stay, rule="graded").row(-1, named=True)
    assert (advice["map_low_mmhg"], advice["map_high_mmhg"]) == band
    assert ("raised" in advice["reason"]) == is_raised


@pytest.mark.parametrize(("gcs", "floor"), [(5, 80), (14, 70)])
def test_a_rule_with_only_a_ceiling_keeps_the_floor_too(compared, gcs, floor):
    stay = {"patient_id": 1, "hour": [0], "age": 40, "gcs": gcs, "temp_c": 37.0, "map_mmhg": 52}
    advice = resus.predict(compared.path, pl.DataFrame(stay), rule="capped").row(0, named=True)
    assert (advice["map_low_mmhg"], advice["map_high_mmhg"]) == (floor, 90)
    assert "below" in advice["reason"]


def test_a_rules_card_gives_the_bands_under_both_floors(compared, tmp_path):
    card = resus.export(compared.path, tmp_path / "out", rule="graded").with_name("card.html")
    bands = re.findall(r'class="advice">(\d.*?) mmHg', card.read_text(encoding="utf-8"))
    assert bands == ["85", "85", "70 to 80", "80 to 85", "70 to 100", "80 to 100"]


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"temp_low_c": 37.5, "temp_high_c": 36}, "backwards"),
        ({"temp_high_c": 99.5}, "from 30 to 42, in °C"),
        ({"map_low": 80}, "map_low_mmhg"),
        ({"when": {"died_28d": True}, "map_low_mmhg": 80}, "not known before"),
        ({"when": {"hour": {"at_least": 72}}, "map_low_mmhg": 80}, "can never apply"),
    ],
)
def test_a_wrong_row_is_named(as_table, row, fault):
    table = as_table(simulate(5, "null", 0), rules={"mine": [RULES["ours"][0], row]})
    with pytest.raises(resus.InputError, match=rf"rules.mine\]\], row 2.*{fault}"):
        user_rules.read(table, BandRow)


def test_a_low_map_is_pointed_out_only_where_severe_injury_can_reach_it(as_table):
    low = {"map_low_mmhg": 70}
    rules = {"all": [low], "rest": [RULES["ours"][0], low]}
    read = user_rules.read(as_table(simulate(5, "null", 0), rules=rules), BandRow)
    assert "below 80" in beyond_default_limits(read["all"])[1]
    assert beyond_default_limits(read["rest"]) == {}


def test_a_fit_compares_the_rules_and_writes_its_own(compared, tmp_path):
    stays = simulate(500, "benefit", 0)
    fitted = resus.fit("tbi", stays, tmp_path / "run", config={"rules": {"warm": RULES["warm"]}})
    assert fitted.summary["rules"]["warm"] == compared.summary["rules"]["warm"]
    assert fitted.summary["rule_leads"][0]["first"] == "The advised bands"
    written = tomllib.loads((fitted.path / "protocol.toml").read_text())["rules"]["protocol"]
    assert written in [each["rows"] for each in fitted.summary["as_rules"].values()]
    assert fitted.summary["as_rules"]["constant"]["agreement"] > 0.7
    lows = [row["map_low_mmhg"] for r in fitted.summary["as_rules"].values() for row in r["rows"]]
    report = (fitted.path / "report.html").read_text(encoding="utf-8")
    assert ("MAP under the higher floor" in report) == (min(lows) < 80)
    assert any("That target is" in line for line in store.load(fitted.path).facts.evidence.finding)


@pytest.mark.parametrize("patients", [3, 150])
def test_small_sites_get_no_verdict_and_can_be_pooled(tmp_path, patients):
    sites = [
        resus.compare("tbi", simulate(patients, "benefit", n), tmp_path / str(n), {"rules": RULES})
        for n in range(2)
    ]
    warm = sites[0].summary["rules"]["warm"]
    assert (warm["verdict"], warm["model_gain"] is None) == ("not_estimable", patients == 3)
    pooled = resus.pool([site.path / "summary.json" for site in sites]).summary["rules"]["warm"]
    assert (pooled["gain"] is None) == (patients == 3)
