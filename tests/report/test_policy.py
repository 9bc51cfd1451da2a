import numpy as np
import polars as pl
import pytest
from scipy import stats

from resus.evaluate.estimate import Estimate, Interval
from resus.report.policy import robustness, subgroups
from resus.report.policy.gains import Evaluated
from resus.report.policy.verdict import headline


@pytest.fixture(scope="module")
def evaluated():
    """Only men gain, and the 14 sites differ."""
    rng = np.random.default_rng(0)
    site, sex = rng.integers(14, size=4000), rng.choice(["male", "female", "?"], 4000)
    frame = pl.DataFrame({"site": site.astype(str), "sex": sex, "year": rng.integers(2, size=4000)})
    gain = Estimate((sex == "male") * 0.3 + site / 30 + rng.normal(size=4000), site)
    return Evaluated(frame.with_row_index("row"), rng.random(4000) < 0.3, gain, gain.among)


def test_subgroups_account_for_everyone_and_name_what_differs(evaluated):
    words, _, table = subgroups.section(evaluated, {}).blocks
    assert "by: Sex, Site." in words
    for levels in (table.rows[1:4], table.rows[5:]):
        assert sum(row[1].data for row in levels) == 4000
        assert levels[-1][0].strip() == "Other or unknown"


def test_two_gains_differ_as_by_a_z_test():
    rng = np.random.default_rng(1)
    a, b = Estimate(rng.normal(0.2, 1, 300)), Estimate(rng.normal(0, 2, 500))
    z = (a.value - b.value) / np.hypot(a.standard_error, b.standard_error)
    assert subgroups.differ([a, None, b]) == pytest.approx(2 * stats.norm.sf(abs(z)))


def test_the_sensitivity_table_shows_what_sites_cost(evaluated):
    rows = {row[0]: row[2].data for row in robustness.table(evaluated, {}).rows}
    clustered, plain = rows["As reported"], rows["With no allowance for sites"]
    assert plain["value"] == clustered["value"] and plain["low"] > clustered["low"] + 0.02
    latest = evaluated.gain.scores[evaluated.patients["year"].to_numpy() == 1]
    assert rows["The latest year alone"]["value"] == pytest.approx(latest.mean())


def test_a_limit_just_under_zero_keeps_its_sign():
    words = headline("not_shown", Interval(0.006, -0.0001, 0.012), None, "the advice", "survival")
    assert words.startswith("These data do not show") and "−0.0 to +1.2" in words
