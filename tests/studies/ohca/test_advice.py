from itertools import product

import numpy as np
import polars as pl
import pytest

from resus.model.compute import columns_read, compute
from resus.studies.ohca.chances.conditions import conditions
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL, UNLIKE
from resus.studies.ohca.recommended.protocol import CHOICES, MOST_INPUTS, MOST_ROWS, distil
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.world import World


def minutes(advice, frame, policy=FULL):
    return compute(advice.policies[policy], frame)[:, 0]


@pytest.fixture(scope="module")
def ordinary(learned):
    return learned(registry(World(variant=11), 20_000, 0))


def test_advice_stays_within_the_local_limits(learned):
    limits = {"min_scene_min": 7, "max_scene_min": 21}
    frame, advice = learned(registry(World(variant=12), 10_000, 0), limits=limits)
    for policy in advice.policies:
        given = minutes(advice, frame, policy)
        assert 8 <= np.nanmin(given) <= np.nanmax(given) <= 20


def test_a_shockable_patient_is_not_hurried_to_a_hospital_without_ecpr(learned):
    # Leaving at once is made to save shockable patients, wherever they are.
    arrests = registry(World(variant=12), 30_000, 0)
    hurried = (pl.col("shockable") == 1) & (pl.col("scene_min") <= 7)
    arrests = arrests.with_columns(survived=pl.when(hurried).then(1).otherwise("survived"))
    for limits, is_kept in (({}, True), ({"min_scene_no_ecpr_min": 0}, False)):
        frame, advice = learned(arrests.drop("good_neuro", "cpc", strict=False), limits=limits)
        for district, policy in product((True, False, None), (FULL, PROTOCOL)):
            patients = frame.filter("shockable").with_columns(ecpr_district=district)
            earliest = np.nanmin(minutes(advice, patients, policy))
            assert (earliest >= 8) == (is_kept and not district), (limits, district, policy)


def test_no_time_is_advised_that_crews_never_use_with_such_a_patient(learned):
    # Early transport is best for young shockable patients, and no crew tries it with any of them.
    free = registry(World(variant=13, latest_min=21), 40_000, 0).filter(shockable=0)
    bound = registry(World(variant=13, earliest_min=9), 40_000, 1).filter(shockable=1)
    frame, advice = learned(pl.concat([free, bound]).drop("patient_id"))
    shockable = frame["shockable"].to_numpy()
    for policy in (FULL, PROTOCOL):
        given = minutes(advice, frame, policy)
        assert np.nanmin(given[shockable]) >= 10
        assert np.nanmax(given[~shockable]) <= 20
        assert np.isnan(given).mean() < 0.01


@pytest.mark.parametrize(
    ("change", "abstains"),
    [
        ({}, False),
        ({"response_min": 240.0}, True),
        ({"shockable": None}, False),
        ({"age": None, "shockable": None}, True),
    ],
)
def test_it_abstains_for_a_patient_unlike_any_or_wholly_unknown(ordinary, change, abstains):
    frame, advice = ordinary
    patients = frame[:50].with_columns(**{name: pl.lit(value) for name, value in change.items()})
    assert (np.isnan(minutes(advice, patients)) == abstains).all()


def test_it_abstains_for_a_kind_of_patient_that_the_registry_lacks(learned):
    frame, advice = learned(registry(World(), 6000, 0).filter(urban=1))
    unlike = next(refusal.when for refusal in advice.abstentions if refusal.reason == UNLIKE)
    assert compute(unlike, frame.with_columns(urban=False)).all()
    assert compute(unlike, frame).mean() < 0.002


def test_nothing_recorded_after_the_decision_is_read_unless_asked_for(ordinary, learned):
    late = {"mechanical_cpr", "ed_level", "scene_min", "rosc_min", "epinephrine", "shock_given"}
    assert not columns_read(ordinary[1].policies.values()) & {*late, "year", "survived"}
    _, advice = learned(registry(World(), 3000, 0), training={"late_predictors": ["ed_level"]})
    assert columns_read(advice.policies.values()) & late == {"ed_level"}


def test_the_registrys_own_predictors_decide_the_advice(learned):
    # The district, which decides who gains from ECPR, comes under a name and a form of its own.
    data = registry(World(variant=14), 40_000, 0)
    near = pl.when(ecpr_district=1).then(pl.lit("near")).otherwise(pl.lit("far"))
    data = data.with_columns(centre=near, etco2=pl.col("patient_id") % 40).drop("ecpr_district")
    own = {"centre": {"kind": "category"}, "etco2": {"kind": "number"}}
    frame, advice = learned(data, predictors=own)
    young = frame.filter("shockable", pl.col("age") < 60)
    early = {at: (minutes(advice, young.filter(centre=at)) <= 6).mean() for at in ("near", "far")}
    assert early["near"] > 0.8
    assert early["far"] < 0.4
    assert "etco2" in columns_read([advice.policies[FULL]])


def worth_of(best_min, stake=0.05):
    return -stake * (np.array(CHOICES) != best_min[:, None])


@pytest.fixture(scope="module")
def statements(as_table):
    table = as_table(registry(World(), 8000, 0))
    return table.frame, conditions(table.frame, table.predictors)


def test_a_protocol_recovers_a_short_rule_and_sends_unknowns_to_the_last_row(statements):
    frame, offered = statements
    early = (pl.col("shockable") & pl.col("ecpr_district") & (pl.col("age") < 70)).fill_null(False)
    best_min = frame.select(pl.when(early).then(4).otherwise(26)).to_series().to_numpy()
    protocol = distil(worth_of(best_min), frame, offered)
    assert list(zip(protocol.words, (row.leave_at_min for row in protocol.rows), strict=True)) == [
        ("Age under 70 years; ECPR district: yes; Shockable rhythm: yes", 4),
        ("Everyone else", 26),
    ]
    assert np.array_equal(compute(protocol.leave_at_min, frame)[:, 0], best_min)
    assert (compute(protocol.leave_at_min, frame.with_columns(age=None)) == 26).all()


def test_a_protocol_with_no_exception_is_for_everyone(statements):
    frame, offered = statements
    assert distil(worth_of(np.full(frame.height, 20)), frame, offered).words == ["Everyone"]


def test_a_protocol_stays_short_however_tangled_the_policy(statements):
    frame, offered = statements
    flags = ["diabetes", "hypertension", "heart_disease", "daytime", "urban", "ecpr_district"]
    best_min = 2 + 2 * (frame[flags].to_numpy() @ [1, 2, 3, 4, 1, 3])
    protocol = distil(worth_of(best_min), frame, offered)
    assert 4 < len(protocol.rows) <= MOST_ROWS
    assert len(columns_read([protocol.leave_at_min]) | {"age"}) <= MOST_INPUTS
