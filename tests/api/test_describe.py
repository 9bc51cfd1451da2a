import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import resus
from resus.evaluate.estimate import proportion

pytestmark = pytest.mark.usefixtures("plain_install")
# How many arrests there are of each kind.
HEADERS = (
    "witness",
    "shockable",
    "bystander_cpr",
    "rosc_on_scene",
    "terminated",
    "survived",
    "cpc",
)
KINDS = {
    ("bystander", 1, "dispatcher", 1, 0, 1, 1): 8,
    ("bystander", 1, "none", 0, 0, 0, None): 16,
    ("bystander", 1, "none", 0, 0, None, None): 6,
    ("bystander", None, None, 0, None, 0, None): 10,
    ("ems", 1, "none", 1, 0, 1, 3): 7,
    ("ems", 0, "none", 0, 0, 0, None): 13,
    (None, 1, "unassisted", 1, 0, 1, None): 5,
    ("none", 0, "unassisted", 0, 1, 0, None): 60,
    ("none", 0, "none", None, 0, 0, None): 75,
}


def arrests(kinds=KINDS):
    rows = [kind for kind, count in kinds.items() for _ in range(count)]
    return pl.DataFrame(rows, HEADERS, orient="row", infer_schema_length=None).with_columns(
        age=pl.int_range(pl.len()) % 90
    )


def table(run, name):
    return {row[0].strip(): row[1:] for row in run.summary["tables"][name]["rows"]}


def dated(frame, days, seed=0):
    offsets = np.random.default_rng(seed).integers(days, size=frame.height)
    return frame.with_columns(
        date=pl.Series([date(2022, 1, 1) + timedelta(int(d)) for d in offsets])
    )


def test_two_hundred_arrests_with_no_times_match_a_hand_count(tmp_path):
    data = tmp_path / "arrests.csv"
    dated(arrests(), 365).write_csv(data)
    events = {"events": [{"date": date(2022, 6, 1), "label": "New <b>protocol</b>"}]}
    run = resus.describe("ohca", data, tmp_path / "out", events)
    assert run.summary["patients"] == 200
    assert run.summary["utstein"] == {"patients": 30, "survival": proportion(8, 24).as_dict()}
    items = {label: cells[:2] for label, cells in table(run, "core_items").items()}
    assert items["Survived to discharge"] == [20, 194]
    assert items["ROSC on scene"] == [20, 125]
    assert items["Terminated in the field"] == [60, 190]
    assert items["Transported under CPR"] == [35, 115]
    assert items["Bystander CPR"] == [73, 170]
    assert items["Good recovery in survivors"] == [8, 15]
    assert table(run, "core_items")["Bystander AED"][2] == "not recorded"
    assert table(run, "completeness")["Witness"] == [0.975]
    assert list(table(run, "by_quarter")) == ["2022-Q1", "2022-Q2", "2022-Q3", "2022-Q4"]
    assert run.summary["readiness"]["status"] == "no_times"
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<code>scene_min</code>" in page and "not a trial" in page and "<b>" not in page
    again = resus.describe("ohca", data, config=tmp_path / "out" / "study.toml")
    loaded = resus.load(tmp_path / "out")
    assert (loaded.command, loaded.summary) == ("describe", json.loads(json.dumps(again.summary)))


@pytest.mark.parametrize(("comparators", "others"), [(3, 12), (12, 3)])
def test_a_few_survivors_are_hidden_also_from_subtraction(comparators, others):
    kinds = {
        ("bystander", 1, "none", 1, 0, 1, 1): comparators,
        ("bystander", 1, "none", 0, 0, 0, None): 20,
        ("none", 0, "none", 1, 0, 1, 1): others,
        ("none", 0, "none", 0, 0, 0, None): 165,
    }
    run = resus.describe("ohca", arrests(kinds))
    assert run.summary["utstein"] == {"patients": comparators + 20, "survival": None}
    survivors = [row[2] for row in table(run, "utstein").values()]
    assert {cell["count"] for cell in survivors if isinstance(cell, dict)} == {15}


def test_field_deaths_count_where_only_hospitals_give_outcomes():
    frame = arrests().with_columns(
        survived=pl.when(pl.col("terminated").ne_missing(1)).then("survived")
    )
    assert table(resus.describe("ohca", frame), "core_items")["Survived to discharge"][:2] == [
        20,
        194,
    ]


def test_hospital_outcomes_that_are_missing_do_not_lower_survival():
    kinds = {
        ("bystander", 1, "none", 1, 0, 1, 1): 60,
        ("bystander", 1, "none", 0, 1, 0, None): 500,
        ("bystander", 1, "none", 1, 0, 0, None): 240,
        ("bystander", 1, "none", 1, 0, None, None): 200,
    }
    summary = resus.describe("ohca", arrests(kinds).with_columns(site=pl.row_index() % 2)).summary
    for site in summary["sites"]:
        assert site["standardised"]["value"] == pytest.approx(0.1, abs=0.003)
    assert len(summary["sites"]) == 2
    # A fifth of the half who were transported, where 60 of the 800 known would be 7.5%.
    for survival in (summary["outcome"], summary["utstein"]["survival"]):
        assert survival["value"] == pytest.approx(0.1)
        error = np.sqrt(0.25 * 0.2 * 0.8 / 300 + 0.04 * 0.25 / 1000)
        assert survival["high"] - survival["low"] == pytest.approx(3.92 * error, rel=0.01)


def linked(*sites):
    """Each has 1,000 terminations with no outcome given, and then transports by their outcome."""
    frames = [
        arrests(
            {
                ("bystander", 1, "none", 0, 1, None, None): 1000,
                ("bystander", 1, "none", 1, 0, 1, 1): lived,
                ("bystander", 1, "none", 1, 0, 0, None): died,
                ("bystander", 1, "none", 1, 0, None, None): 1000 - lived - died,
            }
        ).with_columns(site=pl.lit(f"S{place}"), age=60)
        for place, (lived, died) in enumerate(sites)
    ]
    return pl.concat(frames, how="vertical_relaxed")


def test_equal_sites_stay_equal_however_well_their_hospitals_report():
    run = resus.describe("ohca", linked(*[(200, 800)] * 3, *[(110, 440)] * 3, (10, 90)))
    *sites, unlinked = run.summary["sites"]
    assert not any(site["outlier"] for site in sites)
    shares = [site["standardised"] for site in sites]
    assert [share["value"] for share in shares] == pytest.approx([0.1] * 6, abs=0.001)
    for share, known in ((shares[0], 1000), (shares[5], 550)):
        error = np.sqrt(0.25 * 0.2 * 0.8 / known + 0.01 / 2000)
        assert share["high"] - share["low"] == pytest.approx(3.92 * error, rel=0.04)
    assert table(run, "sites")["S5"][1:3] == pytest.approx([0.1, 0.1])
    assert (unlinked["standardised"], unlinked["outlier"]) == (None, False)
    finding = " ".join(run.summary["finding"])
    assert "cannot compare S6" in finding and "weighted" in finding and "left out" not in finding


def test_a_poor_site_is_found_and_unreported_survivors_make_no_site_look_good():
    sites = linked((100, 900), *[(200, 800)] * 2, *[(80, 600)] * 3)
    found = resus.describe("ohca", sites).summary["sites"]
    assert [site["side"] for site in found] == ["below", *[None] * 5]


def test_the_tables_by_group_and_period_are_weighted():
    years = enumerate([(200, 800)] * 3 + [(110, 440)] * 2 + [(20, 80)], start=2015)
    frame = pl.concat([linked(known).with_columns(year=year) for year, known in years])
    run = resus.describe("ohca", frame)
    assert [row[1] for row in table(run, "by_year").values()] == pytest.approx([0.1] * 5 + [None])
    assert table(run, "utstein")["Witnessed by a bystander"][2]["value"] == pytest.approx(0.1)
    assert not [s for s in run.summary["signals"] + run.summary["shifts"] if "urviv" in s["what"]]


def test_every_site_is_named_and_only_the_poor_one_is_flagged():
    frame = resus.simulate("ohca", patients=20_000, scenario="null").drop("crew", strict=False)
    rng = np.random.default_rng(0)
    site, luck = rng.integers(15, size=frame.height), rng.random(frame.height)
    lived, shockable = (
        frame[name].fill_null(0).to_numpy() == 1 for name in ("survived", "shockable")
    )
    site = np.where(shockable & (rng.random(frame.height) < 0.2), 1, site)
    frame = frame.with_columns(
        site=pl.format("S{}", pl.Series(site)),
        # Site 1 has easy patients, and site 2's hospital reports few survivors.
        survived=pl.when(pl.Series(~((site == 2) & lived & (luck < 0.7)))).then("survived"),
    ).filter(~((site == 0) & lived & (luck < 0.7)))
    sites = {site["site"]: site for site in resus.describe("ohca", frame).summary["sites"]}
    assert len(sites) == 15
    assert {name: site["side"] for name, site in sites.items() if site["outlier"]} == {
        "S0": "below"
    }
    assert lived[site == 1].mean() > 0.15
    assert sites["S1"]["standardised"]["value"] == pytest.approx(lived.mean(), abs=0.015)


def test_a_lasting_change_is_dated_and_a_steady_trend_is_no_step():
    rng = np.random.default_rng(0)
    frame = dated(pl.DataFrame({"age": rng.integers(20, 90, 8000), "shockable": 0}), 730)
    days = (frame["date"] - date(2023, 1, 1)).dt.total_days().to_numpy()
    frame = frame.with_columns(
        survived=rng.random(8000) < 0.2 + 0.08 * days / 365,
        terminated=rng.random(8000) < np.where(days >= 0, 0.5, 0.3),
    )
    run = resus.describe("ohca", frame, config={"events": [{"date": "2023-01-01", "label": "New"}]})
    shift = {"what": "Terminated in the field", "period": "2023-01", "side": "above"}
    assert shift in run.summary["shifts"]
    before, after = (cell["count"] / cell["of"] for cell in table(run, "events")["1. New"][1:3])
    assert after - before > 0.05
    assert run.summary["events"][0]["step"]["low"] < 0


def test_crews_habits_are_told_from_their_sites():
    rng = np.random.default_rng(0)
    crew = rng.integers(40, size=4000)
    minutes = 20 + np.where(crew // 4 % 2, 3, -3) + rng.normal(0, 4, 4000)
    frame = pl.DataFrame({"crew": crew // 4, "site": crew % 4, "scene_min": minutes.clip(1)})
    frame = frame.with_columns(
        age=60, shockable=0, survived=pl.int_range(4000) < 100, rosc_min=pl.lit(None, pl.Float64)
    ).with_columns(rosc_min=pl.when(pl.int_range(4000) < 50).then(1.0))
    summary = resus.describe("ohca", frame).summary
    assert summary["scene_times"]["crews"]["groups"] == 40
    assert summary["scene_times"]["crews"]["minutes"] == pytest.approx(3.1, abs=0.25)
    assert summary["scene_times"]["sites"]["minutes"] < 0.5
    ready = {"status": "too_few", "usable": 1, "arrests_needed": 10_000, "has_model_gain": True}
    assert summary["readiness"] == ready | {"habits": "crews"}
    # These crews differ as much, but the habit check needs ten.
    few = resus.describe("ohca", frame.filter(site=0).filter(pl.col("crew") < 9)).summary
    assert few["scene_times"]["crews"]["p_value"] < 0.001
    assert few["readiness"]["habits"] == "too_few"


def test_deaths_in_the_field_alone_give_no_survival_and_plain_bystander_cpr_counts():
    row = pl.int_range(200)
    frame = pl.select(terminated=row < 80, bystander_cpr_given=row % 4 == 0).with_columns(
        age=60,
        shockable=1,
        witness=pl.lit("bystander"),
        survived=pl.when("terminated").then(False),
        bystander_cpr=pl.when(~pl.col("bystander_cpr_given")).then(pl.lit("none")),
    )
    run = resus.describe("ohca", frame)
    assert run.summary["outcome"] is None
    assert run.summary["utstein"] == {"patients": 200, "survival": None}
    assert table(run, "core_items")["Bystander CPR"][:2] == [50, 200]


@pytest.mark.parametrize(("study", "outcome"), [("triage", "critical_care"), ("tbi", "died_28d")])
def test_the_other_studies_keep_patients_whose_outcome_is_unknown(study, outcome):
    frame = resus.simulate(study, patients=600).filter(pl.col("age") >= 18)
    frame = frame.drop("dead_on_arrival", strict=False)
    patient = pl.col("patient_id").rank("dense")
    frame = frame.with_columns(pl.when(patient > 50).then(outcome), site=patient % 3)
    first = frame.unique("patient_id")
    run = resus.describe(study, frame)
    assert run.summary["patients"] == first.height
    share = first[outcome].mean() if study == "triage" else 1 - first[outcome].mean()
    assert run.summary["outcome"]["value"] == pytest.approx(share)
    assert [site["site"] for site in run.summary["sites"]] == ["0", "1", "2"]
    assert run.figures["funnel"].axes


def test_what_cannot_be_described_is_refused():
    with pytest.raises(resus.InputError, match="at least 20"):
        resus.describe("ohca", arrests().head(10))
    with pytest.raises(resus.InputError, match=r"also_adjust_for.*response_min"):
        resus.describe("ohca", arrests(), config={"describe": {"also_adjust_for": ["response"]}})
