from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats

from resus.evaluate import subgroups
from resus.evaluate.confounding import Sensitivity
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import Overlap
from resus.evaluate.results import PolicyResult
from resus.evaluate.variance import Adjustment
from resus.report import prose
from resus.report.policy import exhibits

GAIN = Interval(0.02, 0.01, 0.03)


@pytest.fixture(scope="module")
def result():
    """Only men gain, and the 14 sites differ."""
    rng = np.random.default_rng(0)
    site, sex = rng.integers(14, size=4000), rng.choice(["male", "female", "?"], 4000)
    frame = pl.DataFrame({"site": site.astype(str), "sex": sex, "year": rng.integers(2, size=4000)})
    gain = Estimate((sex == "male") * 0.3 + site / 30 + rng.normal(size=4000), site)
    return PolicyResult(
        **dict.fromkeys(("model", "table", "cohort", "arms", "shortfall")),
        patients=4000,
        evaluated=frame.with_row_index("row"),
        verdict="benefit",
        usual_care=Estimate(1.0 * (rng.random(4000) < 0.3)),
        gain=gain,
        subgroups=subgroups.by_factor(frame, gain.among, {}),
        restrictions=subgroups.restrictions(frame, gain.among, {}),
    )


def told(source, **context):
    """The blocks of a few lines that use the shared templates."""
    template = prose.environment("resus.report").from_string(f"## Title\n{source}")
    return prose.sections("resus.report", template, shared=exhibits, policy_name="It", **context)[
        -1
    ].blocks


def test_subgroups_account_for_everyone_and_name_what_differs(result):
    words, _, table = told('{% include "policy/subgroups.md" %}', result=result)
    assert "by: Sex, Site." in words
    for levels in (table.rows[1:4], table.rows[5:]):
        assert sum(row[1].data for row in levels) == 4000
    assert table.rows[3][0].strip() == "Other or unknown"
    assert {row[0].strip() for row in table.rows[5:]} == set(map(str, range(14)))


def test_two_gains_differ_as_by_a_z_test():
    rng = np.random.default_rng(1)
    a, b = Estimate(rng.normal(0.2, 1, 300)), Estimate(rng.normal(0, 2, 500))
    z = (a.value - b.value) / np.hypot(a.standard_error, b.standard_error)
    assert subgroups.heterogeneity([a, None, b]) == pytest.approx(2 * stats.norm.sf(abs(z)))


def test_the_sensitivity_table_shows_what_sites_cost(result):
    rows = {row[0]: row[2].data for row in exhibits.sensitivity_table(result).rows}
    clustered, plain = rows["As reported"], rows["With no allowance for sites"]
    assert plain["value"] == clustered["value"] and plain["low"] > clustered["low"] + 0.02
    latest = result.gain.scores[result.evaluated["year"].to_numpy() == 1]
    assert rows["The latest year alone"]["value"] == pytest.approx(latest.mean())


def test_the_plain_standard_error_stands_beside_the_adjusted_one(result):
    unsteady = replace(result, gain=result.gain.adjusted(Adjustment(instability=9)))
    table, _ = told('{% include "policy/robustness.md" %}', result=unsteady)
    plain, adjusted = (row[1].data for row in table.rows)
    assert (plain, adjusted) == pytest.approx(result.gain.standard_error * np.sqrt([1, 2]))
    assert "changing between folds" in table.note and "never less" not in table.note


def test_a_limit_just_under_zero_keeps_its_sign():
    policy = SimpleNamespace(verdict="not_shown", gain=Interval(0.006, -0.0001, 0.012))
    source = (
        '{% from "policy/phrases.md" import headline %}{{ headline(policy, "it", "survival") }}'
    )
    [words] = told(source, policy=policy)
    assert words.startswith("These data do not show") and " 0.0 to +1.2" in words


def confounding(sensitivity):
    result = SimpleNamespace(hidden_confounding=sensitivity)
    return told('{% include "policy/confounding.md" %}', result=result, action="leaving")


def test_a_bias_is_quoted_only_while_it_is_smaller_than_the_gain():
    weak, _ = confounding(Sensitivity(GAIN, 0.01, {"Age": (2, 2)}))
    strong, _ = confounding(Sensitivity(GAIN, 0.2, {"Age": (4, 8)}))
    assert weak.endswith("by about 0.5 points.")
    assert strong.endswith("as strong would account for the whole difference.")


def test_factors_that_lie_together_are_named_in_the_legend():
    canvas = Figure(layout="constrained")
    confounding(Sensitivity(GAIN, 0.01, dict.fromkeys("abcde", (2, 3))))[1].draw(canvas)
    named = [text.get_text() for text in canvas.legends[0].get_texts()]
    assert named[2:] == [*"abcd", "Other recorded factors"] and not canvas.axes[0].texts


@pytest.mark.parametrize(
    ("patients", "followed", "texts"),
    [
        (1200, 5, ("1,200", "5")),
        (1200, 3, ("1,200", "under 5")),
        (1200, 1197, ("1,200", "over 1,195")),
        (3, 0, ("under 5", "0")),
    ],
)
def test_few_who_followed_a_policy_or_who_did_not_are_not_counted(patients, followed, texts):
    shown = exhibits.overlap_shown(Overlap(patients, followed, 1, 1, 1, 0), min_count=5)
    cells = shown["patients"], shown["followed"]
    assert tuple(cell.text for cell in cells) == texts
    assert [cell.data is None for cell in cells] == [text[0].isalpha() for text in texts]
