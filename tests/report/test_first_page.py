import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from lxml import html

import resus
from resus.columns import STUDIES
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.instrument import InstrumentCheck
from resus.report import cells, references
from resus.report.blocks import Points
from resus.studies.ohca.report import comparison

METHODS = ("recommended", "paper")


def text_of(run, path="//main"):
    (element,) = html.parse(run.path / "report.html").xpath(path)
    return " ".join(element.text_content().split())


def first_page(run):
    return text_of(run, "//section[@class='finding']")


def test_the_protocols_survivors_a_year_are_its_gain_times_a_years_arrests(runs):
    run = runs("ohca")
    a_year = run.summary["patients"] / pl.read_csv(run.data)["year"].n_unique()
    protocol, page = run.summary["protocol"], first_page(run)
    survivors = {key: limit * a_year for key, limit in protocol["gain"].items()}
    assert protocol["change_a_year"]["survivors"] == pytest.approx(survivors, rel=1e-3)
    assert (
        cells.in_all(Interval(**protocol["change_a_year"]["survivors"]), signed=True).text in page
    )
    assert all(row["words"] in page for row in protocol["rows"])


def test_with_no_estimate_there_is_no_protocol_to_sign():
    run = resus.fit(
        "ohca", resus.simulate("ohca", patients=400), config={"training": {"repeats": 1}}
    )
    assert "none to sign" in run.report.opening.headline
    assert "protocol" not in run.tables


def opening_of_a_rule(compared, gain, verdict, outcome="cannot_tell", reason="imprecise", **others):
    rule = compared.result.rules["stay"]
    policy = replace(
        rule.policy,
        gain=Estimate(gain + np.tile([-0.05, 0.05], 200)),
        recovery_gain=None,
        verdict=verdict,
        habits=InstrumentCheck(outcome, reason, "crews", 100, 50, Interval(1, 0.5, 1.5)),
    )
    rules = {"stay": replace(rule, policy=policy)}
    opening = comparison.tell(replace(compared.result, rules=rules, leads=(), **others))
    lists = [b for s in opening.prose.first_page.sections for b in s.blocks if type(b) is Points]
    return opening.prose.first_page.headline, " ".join(i for each in lists for i in each.items)


@pytest.mark.parametrize(
    ("gain", "verdict", "outcome", "headline", "advice"),
    [
        (0.02, "benefit", "confirmed", "20 more survivors per 1,000 arrests", "card to sign"),
        (0.02, "association", "cannot_tell", "cannot show that it would", "Do not change practice"),
        (0.02, "not_shown", "contradicted", "No benefit is shown", "Keep to your present"),
        (0.001, "not_shown", "cannot_tell", "do not show", "Keep to your present"),
        (-0.02, "harm", "cannot_tell", "arrests (95% interval 15 to 25)", "Do not adopt it"),
    ],
)
def test_only_a_benefit_is_offered_for_signing(compared, gain, verdict, outcome, headline, advice):
    said, rest = opening_of_a_rule(compared, gain, verdict, outcome, arrests_a_year=None)
    assert headline in said
    assert advice in rest
    assert ("to sign" in rest) == (verdict == "benefit")


@pytest.mark.parametrize(
    ("reason", "of_the_check", "next_step"),
    [
        ("invalid", "could not rule that out", "it would take a trial"),
        ("too_few", "could not be made", "Add a “crew” column"),
    ],
)
def test_a_habit_check_that_was_unfair_is_told_from_one_not_made(
    compared, reason, of_the_check, next_step
):
    _, rest = opening_of_a_rule(compared, 0.02, "association", reason=reason)
    assert f"have more survivors, {of_the_check}." in rest
    assert next_step in rest


def test_many_rows_with_one_beyond_the_limits_still_make_a_first_page(compared):
    stay = compared.result.rules["stay"]
    (*_, row) = stay.rule.rows
    early = replace(row, action=type(row.action).model_construct(leave_by_min=2))
    stay = replace(stay, rule=replace(stay.rule, rows=(*stay.rule.rows[:-1], early)))
    rules = {f"rule {number}": stay for number in range(7)}
    told = comparison.tell(replace(compared.result, rules=rules, leads=()))
    (pointer, caution, *_) = told.prose.first_page.sections[0].blocks
    assert "Whom your rules affect" in pointer
    assert "outside the default limits" in caution.text


def test_the_triage_page_gives_the_threshold_the_workload_and_the_misses(runs):
    run = runs("triage")
    summary, page = run.summary, first_page(run)
    assert f"from a predicted risk of {summary['threshold']:.2%}" in page
    assert f"alerts for {100 * summary['alert_rate']['value']:.0f} in 100 patients" in page
    assert f"misses {1 - summary['sensitivity']['value']:.0%}" in page


def test_the_brain_injury_page_gives_bands_only_with_an_estimate(runs):
    for run in (runs("tbi", method) for method in METHODS):
        assert ("mmHg" in first_page(run)) == (run.summary["gain"] is not None)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("study", STUDIES)
def test_the_paper_is_named_first_and_only_for_its_method(runs, study, method):
    text = text_of(runs(study, method))
    first_use = re.search(r"(?i)\bthe paper\b.{0,60}", text)
    if method == "paper":
        assert references.PAPERS[study] in first_use.group()
        assert references.WORKS[references.PAPERS[study]] in text
    else:
        assert first_use is None
        assert "Paper" not in text
        assert not re.search("seeds|epochs|resamples =", text_of(runs(study), "//*[@id='record']"))
    cited = re.findall(r"[A-Z]\w+(?: et al\.| and [A-Z]\w+)? \d{4}(?=\))", text)
    assert set(cited) <= set(references.WORKS)


def test_what_rounds_to_zero_has_no_sign():
    assert cells.points(Interval(-0.0004, -0.003, 0.0002)).text == "0.0 (−0.3 to 0.0)"
    assert cells.decimal(-0.4, 0, signed=True).text == cells.per_100(-0.004, 0).text == "0"
    assert cells.decimal(-1000, 0).text == "−1,000"
