import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from resus import InputError
from resus.model import graph
from resus.model.compute import compute
from resus.model.score import advise, score
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.simulator.scenarios import simulate
from resus.studies.tbi.vitals import advised, position, within
from resus.tables.load import load
from resus.tables.settings import Settings

BANDS = ["temp_low_c", "temp_high_c", "map_low_mmhg", "map_high_mmhg"]
ESSENTIAL = ["patient_id", "hour", "age", "temp_c", "map_mmhg", "died_28d"]


@pytest.fixture(scope="module")
def registry():
    return simulate(900, "benefit", 1)


@pytest.fixture(scope="module")
def model(learn, registry):
    return learn(registry)[0]


@given(
    st.lists(
        st.tuples(st.booleans(), st.lists(st.none() | st.integers(0, 4), min_size=3, max_size=3)),
        min_size=1,
    )
)
def test_hold_best_agrees_with_a_plain_loop(rows):
    expected, held = [], None
    for is_new, scores in rows:
        known = {place: value for place, value in enumerate(scores) if value is not None}
        if is_new or held not in known or known[held] < max(known.values()) - 1:
            held = max(known, key=known.get, default=None)
        expected.append(np.nan if held is None else held)
    frame = pl.DataFrame(
        [scores for _, scores in rows], dict.fromkeys("abc", pl.Float64), orient="row"
    )
    frame = frame.with_columns(patient_id=np.cumsum([is_new for is_new, _ in rows]))
    node = graph.apply("hold_best", graph.join([graph.number(name) for name in "abc"]), margin=1)
    np.testing.assert_array_equal(compute(node, frame)[:, 0], expected)


def test_advice_is_finite_within_the_limits_and_steady(model, as_table, registry):
    frame = as_table(registry).frame
    advice = advise(model, frame).hstack(frame.select("patient_id", "gcs"))
    assert (advice["status"] == "ok").all()
    assert advice["temp_low_c"].min() >= 36 and advice["temp_high_c"].max() <= 37.5
    assert advice["map_low_mmhg"].min() >= 70 and advice["map_high_mmhg"].max() <= 110
    assert advice.filter(pl.col("gcs") <= 8)["map_low_mmhg"].min() >= 80
    changed = pl.any_horizontal(pl.col(BANDS) != pl.col(BANDS).shift().over("patient_id"))
    assert advice.select(changed.mean()).item() < 0.05


def test_later_rows_and_row_order_change_no_advice(model, as_table, registry):
    frame = as_table(registry.head(3000)).frame
    early = frame["hour"] < 20
    assert advise(model, frame).filter(early).equals(advise(model, frame.filter(early)))
    assert advise(model, frame.reverse()).reverse().equals(advise(model, frame))


def test_rows_out_of_scope_get_no_advice(model, as_table, registry):
    first = registry.filter(pl.col("hour") == 0).head(200)
    place = pl.int_range(pl.len())
    odd = first.with_columns(
        age=pl.when(place == 0).then(12).when(place != 1).then("age"),
        hour=pl.when(place == 2).then(72).otherwise("hour"),
        temp_c=pl.when(place == 3).then(3.7).otherwise("temp_c"),
    )
    scored = score(model, as_table(odd)).head(5)
    assert scored["status"].to_list() == ["not_scored"] * 4 + ["ok"]
    assert scored["map_low_mmhg"].null_count() == 4


def test_limits_can_be_set_and_few_variables_will_do(learn, as_table, registry):
    limits = {"temp_low_c": 37.0, "temp_high_c": 37.3, "map_low_mmhg": 88, "map_high_mmhg": 101}
    few = registry.select(ESSENTIAL)
    model, analysis = learn(few, limits=limits)
    advice = advise(model, as_table(few).frame)
    assert advice.select("temp_low_c", "temp_high_c").unique().rows() == [(37.0, 37.3)]
    assert advice["map_low_mmhg"].min() >= 88 and advice["map_high_mmhg"].max() <= 101
    assert analysis.evaluation.gain() is not None


def test_a_band_that_such_patients_were_never_in_is_not_advised(learn, as_table, registry):
    old = pl.col("age") >= registry["age"].quantile(0.75)
    capped = registry.with_columns(
        map_mmhg=pl.when(old).then(pl.col("map_mmhg").clip(None, 84)).otherwise("map_mmhg")
    )
    advice = advise(learn(capped)[0], as_table(capped).frame).hstack(capped.select("age"))
    oldest = advice.filter(pl.col("age") > registry["age"].quantile(0.85))
    assert oldest["map_low_mmhg"].max() <= 84


def test_with_no_band_in_reach_the_model_abstains(learn, as_table, registry):
    cooled = registry.with_columns(pl.col("temp_c") - 4)
    model, analysis = learn(cooled)
    assert analysis.evaluation.verdict == "not_estimable"
    assert set(advise(model, as_table(cooled).frame)["status"]) == {"usual_care"}


@pytest.mark.parametrize(
    ("scores", "floors"),
    [
        ([15, None, 9], [70, 70, 70]),
        (["3T", None, None], [80, 80, 80]),
        (["E1VtM3", 15, 15], [80, 80, 70]),
        ([15, "10T", None], [70, 80, 80]),
        (["E4V5M6", "intubated", None], [70, 80, 80]),
        ([15, "?!", None], [70, 80, 80]),
        ([15, 17, None], [70, 80, 80]),
        ([None, None, 15], [80, 80, 70]),
    ],
)
def test_only_a_fully_tested_gcs_over_8_earns_the_lower_floor(model, scores, floors):
    cells = {"patient_id": "a", "hour": [0, 2, 40], "age": 40, "temp_c": 37, "map_mmhg": 78}
    rows = pl.DataFrame(cells).with_columns(gcs=pl.Series(scores, dtype=pl.String, strict=False))
    table = load(rows, model.to_read(), Settings(), scoring=True)
    assert compute(model.parts["map_floor"], table.frame)[:, 0].tolist() == floors
    last = score(model, table).row(-1, named=True)
    assert last["map_low_mmhg"] >= floors[-1]
    is_for_doubt_alone = floors[-1] == 80 and scores[0] != "3T"
    assert ("floor is 80 because" in last["reason"]) == is_for_doubt_alone


def test_an_unknown_name_that_may_decide_is_refused(learn, registry):
    with pytest.raises(InputError, match=r'may_decide: .*"gendr"'):
        learn(registry, limits={"may_decide": ["gendr"]})


@pytest.mark.parametrize(
    ("name", "levels"), [("stiff", (True, False)), ("sex", ("male", "female"))]
)
def test_sex_and_an_own_predictor_move_the_band_only_if_they_may(learn, as_table, name, levels):
    rng, patients, windows = np.random.default_rng(0), 3000, 4
    stiff = rng.random(patients) < 0.5
    map_mmhg = rng.normal(90, 12, (patients, windows)).round()
    harm = (((map_mmhg - np.where(stiff, 100, 80)[:, None]) / 12) ** 2).mean(axis=1)
    frame = pl.DataFrame(
        {
            "patient_id": np.repeat(np.arange(patients), windows),
            "hour": np.tile(2 * np.arange(windows), patients),
            "age": np.repeat(rng.integers(20, 90, patients), windows),
            "temp_c": rng.normal(37, 0.6, patients * windows).round(1),
            "map_mmhg": map_mmhg.ravel(),
            name: np.repeat(np.where(stiff, *levels), windows),
            "gcs": np.full(patients * windows, 14),
            "died_28d": np.repeat(rng.logistic(size=patients) < 0.6 * harm - 2, windows),
        }
    )
    own = {"predictors": {"stiff": {"kind": "yes_no"}}} if name == "stiff" else {}
    read = as_table(frame, **own).frame
    swapped = as_table(frame.with_columns(pl.col(name).reverse()), **own).frame
    model, analysis = learn(frame, **own)
    assert name in analysis.evaluation.prepared.history.source
    assert advise(model, read).equals(advise(model, swapped))

    advice = advise(learn(frame, **own, limits={"may_decide": [name]})[0], read)
    middle = (advice["map_low_mmhg"] + advice["map_high_mmhg"]) / 2
    assert middle.filter(frame[name] == levels[0]).mean() == pytest.approx(100, abs=5)
    assert middle.filter(frame[name] == levels[1]).mean() == pytest.approx(80, abs=5)


def test_a_band_is_no_finer_than_a_chart_and_holds_both_of_its_edges(model, as_table, registry):
    first = registry.filter(pl.col("hour") == 0)
    advice = advise(model, as_table(first).frame)
    for name in BANDS:
        assert advice[name].equals(advice[name].round(1 if name.startswith("temp") else 0))
    band = advice.select("map_low_mmhg", "map_high_mmhg").row(0)
    readings = np.add(np.repeat(band, 2), [-1, 0, 0, 1])
    assert within(readings, np.array([band]))[:, 0].tolist() == [False, True, True, False]
    edges = {name: graph.constant(value) for name, value in zip(BANDS, band * 2, strict=True)}
    at_edges = as_table(first.head(4).with_columns(map_mmhg=readings)).frame
    said = compute(position(advised(Limits()), edges, {}), at_edges)[:, 0]
    assert ["MAP is in the band" in words for words in said] == [False, True, True, False]


def test_an_hour_that_starts_no_window_is_refused(model, learn, as_table, registry):
    rows = registry.head(4).with_columns(hour=pl.Series([0.0, 1, 2.3, 4]))
    assert score(model, as_table(rows))["status"].to_list() == ["ok", *["not_scored"] * 2, "ok"]
    with pytest.raises(InputError, match=r"do not start a window, such as row 1 \(hour 1\)"):
        learn(registry.with_columns(pl.col("hour") + 1))


def test_many_unknown_outcomes_leave_no_gain(learn, registry):
    lost = (pl.col("patient_id") % 4 == 0) & ~pl.col("died_28d")
    evaluation = learn(registry.with_columns(pl.when(~lost).then("died_28d")))[1].evaluation
    assert evaluation.verdict == "not_estimable"
    assert "death by day 28 is unknown for" in evaluation.shortfall
