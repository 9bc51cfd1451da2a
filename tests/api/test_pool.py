import copy
import json

import polars as pl
import pytest

import resus
from resus.cli.commands import app

pytestmark = pytest.mark.usefixtures("plain_install")
NAMES = ["<b>North</b> `$x$`", "=1+1", "서울"]


@pytest.fixture(scope="module")
def data():
    sizes = enumerate((2500, 1500, 60), start=1)
    return [resus.simulate("triage", patients=size, seed=seed) for seed, size in sizes]


@pytest.fixture(scope="module")
def validated(runs, data):
    return [resus.validate(runs("triage").path, frame) for frame in data]


def edited(run, **changes):
    """Its summary, with each change at a path such as `pooling__site`."""
    summary = copy.deepcopy(run.summary)
    for path, value in changes.items():
        *within, last = path.split("__")
        part = summary
        for key in within:
            part = part[key]
        part[last] = value
    return summary


@pytest.mark.usefixtures("painted_figures")
def test_files_and_folders_pool_as_the_runs_do_and_names_stay_text(validated, tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, run, name in zip(paths, validated, NAMES, strict=True):
        path.mkdir()
        (path / "summary.json").write_text(json.dumps(edited(run, pooling__site=name)), "utf-8-sig")
    out = tmp_path / "out"
    given = [*map(str, paths[:2]), f"{paths[2]}/summary.json"]
    app(["pool", *given, "--out", str(out)], standalone_mode=False)

    pooled, loaded = resus.pool(validated), resus.load(out)
    assert loaded.auroc == pooled.auroc
    assert loaded.summary["patients"] == sum(run.summary["patients"] for run in validated)
    assert pooled.auroc.high - pooled.auroc.low < validated[1].auroc.high - validated[1].auroc.low
    new = pooled.summary["between_sites"]["auroc"]["prediction_interval"]
    assert 0 < new["low"] < pooled.auroc.low < pooled.auroc.high < new["high"] < 1
    assert set(loaded.figures) == {"auroc", "observed_over_expected", "calibration_slope"}
    assert "서울" in loaded.tables["sites"]["Site"]
    assert ">서울<" in (out / "figures" / "auroc.svg").read_text("utf-8")
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;North&lt;/b&gt; &#39;$x$&#39;" in page
    assert "'=1+1" in (out / "tables" / "sites.csv").read_text("utf-8")
    with pytest.raises(resus.InputError, match="pooled already"):
        resus.pool([out, paths[0]])


def test_a_site_with_no_name_takes_that_of_its_folder_or_file(validated, tmp_path):
    paths = [tmp_path / p for p in ("north/run/summary.json", "south/run/summary.json", "e.json")]
    for path, run in zip(paths, validated, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run.summary))
    assert [site["site"] for site in resus.pool(paths).summary["sites"]] == ["north", "south", "e"]


@pytest.mark.parametrize(
    "again",
    [
        lambda frame: frame.reverse().drop("patient_id"),
        lambda frame: frame.tail(-30).drop("spo2"),
    ],
)
def test_another_export_of_a_site_is_refused(runs, data, validated, again):
    repeated = resus.validate(runs("triage").path, again(data[1]), config={"seed": 5})
    with pytest.raises(resus.InputError, match="Summary 2 and Summary 4 are the same site"):
        resus.pool([*validated, repeated])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_id": "0123456789ab"}, "Summary 2 validated model 0123456789ab, and Summary 1"),
        ({"study": "ohca"}, "Summary 2 is of the ohca study"),
        ({"simulated": False}, "Summary 1 is of simulated data"),
        ({"pooling__exclusions": {"age": "over 80"}}, "By age, the first excludes: over 80"),
        ({"pooling__outcome_from": ["critical_care", "died"]}, "takes the outcome from"),
        ({"overlap__status": "same_data"}, "Summary 2 holds the model's own patients"),
        ({"command": "fit"}, "Summary 2 is from `resus fit`"),
        ({"command": None}, "Summary 2 is from resus 0.2.0 or earlier"),
        ({"pooling": None}, "Summary 2 has nothing to pool"),
        ({"pooling__format": 2}, "another release"),
        ({"pooling__risk": None}, "No rule, score or model was tested at every site"),
        ({"pooling__risk__events": 10**6}, "Summary 2 is damaged at pooling.risk"),
        ({"pooling__risk__auroc__value": float("nan")}, "damaged at pooling.risk.auroc.value"),
        ({"pooling__fingerprint__similar": "?"}, "damaged at pooling.fingerprint"),
        ({"study": []}, "not a summary that resus wrote"),
    ],
)
def test_a_summary_that_does_not_belong_is_named(validated, changes, message):
    with pytest.raises(resus.InputError, match=message):
        resus.pool([validated[0], edited(validated[1], **changes)])


def test_every_unreadable_file_is_named_and_nothing_is_written(validated, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(validated[0].summary)[:500])
    with pytest.raises(resus.InputError, match=r"(?s)cut.json is not a whole.*no file.*lost"):
        resus.pool([tmp_path / "cut.json", tmp_path / "lost"], tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with pytest.raises(resus.InputError, match="at least two sites"):
        resus.pool(validated[0])
    with pytest.raises(resus.InputError, match='the site of both is "a"'):
        resus.pool([edited(run, pooling__site="a") for run in validated])


def test_brain_injury_units_too_small_alone_get_a_verdict_together(runs):
    sites = [resus.simulate("tbi", patients=110, seed=seed) for seed in (1, 2, 3)]
    validated = [resus.validate(runs("tbi").path, site) for site in sites]
    pooled = resus.pool(validated)
    assert [run.gain for run in validated] == [None] * 3
    assert pooled.verdict in ("association", "not_shown")
    values = [run.summary["pooling"]["policies"]["full"]["gain"]["value"] for run in validated]
    assert pooled.gain.value == pytest.approx(pl.Series(values).mean(), abs=1e-3)


def test_scores_pool_by_name_and_must_be_of_one_kind(data):
    def compared(frame, **score):
        config = {"scores": {"pulse": {"source": "own"} | score}}
        return resus.compare("triage", frame.with_columns(own="heart_rate"), config=config)

    sites = [compared(frame) for frame in data[:2]]
    low, high = sorted(run.summary["scores"]["pulse"]["auroc"]["value"] for run in sites)
    pooled = resus.pool(sites).summary["scores"]["pulse"]
    assert low < pooled["auroc"]["value"] < high
    assert pooled["observed_over_expected"] is None
    with pytest.raises(resus.InputError, match="holds points of which fewer are worse"):
        resus.pool([sites[0], compared(data[2], worse="lower")])


EARLY = [{"when": {"shockable": False, "age": {"at_least": 40}}, "leave_by_min": 14}]
RARE = [{"when": {"age": {"above": 105}}, "stay_min": 12}]


@pytest.fixture(scope="module")
def services():
    """Two that are too small alone, one with no survivor, and one that lost its ROSC times."""
    frames = [resus.simulate("ohca", patients=1700, seed=seed) for seed in (1, 2)]
    frames[0] = frames[0].with_columns(
        age=pl.when(pl.col("patient_id") > 2).then("age").otherwise(106)
    )
    none = resus.simulate("ohca", patients=40, seed=3).with_columns(survived=0, good_neuro=0)
    lost = resus.simulate("ohca", patients=300, seed=4).with_columns(rosc_min=None)
    rules = {"early": EARLY, "rare": RARE}
    named = [rules, {"other name": EARLY, "rare": RARE}, rules, rules | {"own": [{"stay_min": 8}]}]
    return [
        resus.compare("ohca", frame, config={"rules": rules, "training": {"repeats": 1}})
        for frame, rules in zip([*frames, none, lost], named, strict=True)
    ]


def test_services_too_small_alone_get_the_gain_of_all_their_patients(services):
    pooled = resus.pool(services).summary
    rule = pooled["rules"]["early"]
    assert services[0].summary["rules"]["early"]["gain"] is None
    contrasts = [next(iter(run.result.rules.values())).contrast for run in services[:3]]
    scores = [c.value_at_any_size().scores - c.evaluation.observed().scores for c in contrasts]
    assert rule["gain"]["value"] == pytest.approx(sum(map(sum, scores)) / sum(map(len, scores)))
    assert rule["model_gain"]["low"] < rule["gain"]["high"]
    assert rule["left_out"] == {"Site 4": "biased"}
    assert pooled["not_pooled"] == {"own": ["Site 4"]}


def test_a_rule_for_two_patients_sends_nothing_of_them(services):
    sent = services[0].summary["pooling"]["rules"]
    assert (sent["rare"]["left_out"], sent["rare"]["gain"]) == ("few_covered", None)
    assert all(one["found"] % 5 == 0 for one in sent["early"]["minimums"].values())
    assert resus.pool(services).summary["rules"]["rare"]["verdict"] == "not_estimable"


def test_another_rule_of_the_same_name_is_refused_by_its_row(services):
    changed = services[2].compare({"early": [EARLY[0] | {"leave_by_min": 16}]})
    with pytest.raises(resus.InputError, match=r'Summary 2: its rule "early".*row 1.*by 16.*by 14'):
        resus.pool([services[0], changed])


def test_a_pooled_run_says_why_it_cannot_try_another_rule(services):
    with pytest.raises(resus.InputError, match="Have each site run"):
        resus.pool(services).compare({"stay": [{"stay_min": 12}]})
