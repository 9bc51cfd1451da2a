from types import SimpleNamespace

import numpy as np

from resus.evaluate.estimate import Estimate
from resus.studies.ohca.evaluation.checks import closest_rival
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL
from resus.studies.ohca.report.words import against_fixed_time


def words_for(lead_by_minutes, chosen_min):
    noise = np.tile([-0.05, 0.05], 50)
    leads = {m: lead and Estimate(lead + noise) for m, lead in lead_by_minutes.items()}
    run = SimpleNamespace(
        trials={FULL: SimpleNamespace(lead_over=leads.get), BEST_FIXED: chosen_min},
        checks=SimpleNamespace(closest_rival=closest_rival(leads)),
        model=SimpleNamespace(facts={"best_fixed_min": chosen_min}),
    )
    return against_fixed_time(run)


def test_beating_a_badly_chosen_fixed_time_is_no_case_for_individual_advice():
    text = words_for({2: 0.03, 16: 0.02, 28: 0.001, 30: None}, chosen_min=2)
    assert text.startswith("Individual advice is not shown to beat")
    assert "2 minutes, which looked best in training: +3.0" in text
    assert "28 minutes, where its lead is least sure: +0.1" in text


def test_advice_beats_fixed_times_only_if_it_beats_each_that_can_be_judged():
    assert "beats every fixed time" in words_for({2: 0.03, 28: 0.015, 30: None}, chosen_min=28)
    assert "cannot" in words_for({2: None, 28: None}, chosen_min=28)
