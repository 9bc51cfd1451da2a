import polars as pl
import pytest

from resus.clinical import sirs


def score(**values):
    known = {name: pl.lit(values.get(name), pl.Float64) for name in sirs.NORMAL}
    return pl.select(sirs.score({name: sirs.abnormal(name, known[name]) for name in known})).item()


@pytest.mark.parametrize(
    ("variable", "normal", "abnormal"),
    [
        ("temp_c", 36, 35.9),
        ("temp_c", 38, 38.1),
        ("heart_rate", 90, 91),
        ("resp_rate", 20, 21),
        ("pco2_mmhg", 32, 31.9),
        ("wbc", 4, 3.9),
        ("wbc", 12, 12.1),
        ("bands", 10, 10.1),
    ],
)
def test_both_sides_of_each_edge(variable, normal, abnormal):
    assert score(**{variable: normal}) == 0
    assert score(**{variable: abnormal}) == 1


def test_a_criterion_met_twice_counts_once():
    assert score(resp_rate=30, pco2_mmhg=25, wbc=20, bands=15) == 2
    assert score(temp_c=39, heart_rate=120, resp_rate=30, pco2_mmhg=25, wbc=20, bands=15) == 4


def test_nothing_measured_is_not_a_zero():
    assert score() is None
