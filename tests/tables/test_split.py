import numpy as np
import polars as pl
import pytest

from resus import InputError
from resus.tables.flow import exclude
from resus.tables.settings import SplitSettings
from resus.tables.split import folds, patient_index, site_index, split


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    patient = rng.integers(9000, size=12_000)
    return pl.DataFrame(
        {
            "patient_id": patient.astype(str),
            "year": rng.choice([2016.0, 2017.0, 2018.0, 2019.0], len(patient)),
            "site": rng.choice(list("ABCDE"), len(patient)),
            "ill": patient % 10 == 0,
        }
    )


@pytest.mark.parametrize("by", ["auto", "year", "site", "random"])
def test_no_patient_is_on_both_sides(visits, by):
    is_test = split(visits, "ill", SplitSettings(by=by), 0).is_test
    test, training = (set(visits.filter(side)["patient_id"]) for side in (is_test, ~is_test))
    assert test.isdisjoint(training)
    assert 0.15 < is_test.mean() < 0.5


def test_the_latest_year_is_used_only_where_it_is_large_enough(visits):
    assert split(visits, "ill", SplitSettings(), 0).description == "the patients of 2019"
    thin = visits.filter((pl.col("year") < 2019) | (pl.int_range(pl.len()) < 200))
    assert split(thin, "ill", SplitSettings(), 0).description == "a random 20% of patients"


def test_a_test_year_that_is_not_there_is_named(visits):
    with pytest.raises(InputError, match="2016, 2017, 2018, 2019"):
        split(visits, "ill", SplitSettings(test=(2020,)), 0)


def test_folds_keep_patients_whole_and_share_the_events(visits):
    patients = visits.with_columns(fold=folds(visits, "ill", 5, 0)).unique(["patient_id", "fold"])
    assert patients["patient_id"].is_unique().all()
    assert np.ptp(np.bincount(patients["fold"], patients["ill"])) <= 1
    assert patient_index(pl.DataFrame({"patient_id": list("zazb")})).tolist() == [0, 1, 0, 2]


def test_each_row_is_counted_once_under_its_first_reason():
    frame = pl.DataFrame({"age": [5, 50, None, 60], "dead": [True, True, None, False]})
    cohort = exclude(frame, {"Child": pl.col("age") < 18, "Dead": pl.col("dead")})
    assert cohort.flow == {"Child": 1, "Dead": 1}
    assert (cohort.read, cohort.included["age"].to_list()) == (4, [None, 60])


def test_sites_are_numbered_from_0_and_no_site_is_one_more():
    assert site_index(pl.DataFrame({"site": ["b", None, "a", "b"]})).tolist() == [2, 0, 1, 2]
