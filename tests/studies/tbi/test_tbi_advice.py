import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from resus.model import graph
from resus.model.compute import compute
from resus.model.score import advise, score
from resus.studies.tbi.simulator.scenarios import simulate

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


def test_the_best_band_can_turn_on_the_registrys_own_predictor(learn, as_table):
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
            "stiff": np.repeat(stiff, windows),
            "died_28d": np.repeat(rng.logistic(size=patients) < 0.6 * harm - 2, windows),
        }
    )
    own = {"predictors": {"stiff": {"kind": "yes_no"}}}
    advice = advise(learn(frame, **own)[0], as_table(frame, **own).frame)
    middle = (advice["map_low_mmhg"] + advice["map_high_mmhg"]) / 2
    assert middle.filter(frame["stiff"]).mean() == pytest.approx(100, abs=5)
    assert middle.filter(~frame["stiff"]).mean() == pytest.approx(80, abs=5)
