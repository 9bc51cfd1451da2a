from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from resus.evaluate.control_chart import count_chart, lasting_shift, p_chart
from resus.evaluate.periods import by_size, divided


def dated(first, days, a_day, extra=()):
    dates = [first + timedelta(int(day)) for day in np.arange(0, days, 1 / a_day)]
    return pl.DataFrame({"date": [*dates, *extra]}).with_columns(year=pl.col("date").dt.year())


@pytest.mark.parametrize(
    ("days", "a_day", "labels"),
    [
        (366, 4, [f"2024-{month:02}" for month in range(1, 13)]),
        (366, 0.5, ["2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4"]),
        (1461, 0.25, ["2024", "2025", "2026", "2027"]),
    ],
)
def test_the_unit_follows_the_size(days, a_day, labels):
    periods = by_size(dated(date(2024, 1, 1), days, a_day), 100)
    assert periods.labels == labels
    assert not periods.is_partial.any()


def test_a_year_alone_gives_years_and_no_year_gives_nothing():
    frame = pl.DataFrame({"date": None, "year": [2019.0, 2021.0, 2021.0, None]})
    frame = frame.cast({"date": pl.Date})
    assert by_size(frame, 1).total().tolist() == [1, 0, 2]
    assert by_size(frame[3:], 1) is None


def test_a_partial_month_is_no_fall_in_numbers_and_a_mistyped_year_is_no_period():
    periods = divided(dated(date(2024, 1, 20), 82, 10, [date(1924, 2, 1), None]), "month")
    assert periods.days.tolist() == [12, 29, 31, 10]
    assert periods.is_partial.tolist() == [True, False, False, True]
    assert periods.index[-2:].tolist() == [-1, -1]
    assert not count_chart(periods.total(), periods.days, 0.05).signals.any()
    assert periods.position(np.datetime64("2024-03-01")) == 1.5


def test_limits_are_exact_for_small_counts():
    # Each tail may hold 0.05 / 4. Of 10 trials at 0.1, P(4 or more) is 0.0128, and P(5...) 0.0016.
    chart = p_chart(np.array([4.0, 5, 0]), np.array([10.0, 10, 0]), 0.05, centre=0.1)
    assert chart.high[:2].tolist() == [0.4, 0.4]
    assert chart.signals.tolist() == [0, 1, 0]


def test_a_lasting_change_is_found_inside_the_limits_and_a_spike_is_none():
    trials, step, spike = np.full(24, 300.0), np.repeat([30.0, 45], 12), np.full(24, 30.0)
    spike[20] = 150
    assert not p_chart(step, trials, 0.05).signals.any()
    assert lasting_shift(step, trials, 0 * trials, 0.05) == (12, 1)
    assert lasting_shift(spike, trials, 0 * trials, 0.05) is None


def test_outcomes_that_are_still_to_come_are_no_signal():
    events, trials = np.array([100.0] * 11 + [40]), np.array([1000.0] * 11 + [940])
    assert p_chart(events, trials, 0.05).signals[-1] == -1
    assert not p_chart(events, trials, 0.05, unknown=1000 - trials).signals.any()


@pytest.mark.parametrize(("per_year", "noise"), [(12, 0), (12, 0.05), (4, 0)])
def test_the_seasons_are_no_signal_in_a_large_registry_and_hide_no_change(per_year, noise):
    rng, period = np.random.default_rng(0), np.arange(4 * per_year)
    trials, false_alarms = np.full(len(period), 20_000.0), 0
    for _ in range(20):
        season = 0.15 * np.cos(2 * np.pi * (period / per_year + rng.random()))
        usual = 0.1 * (1 + season + rng.normal(0, noise, len(period)))
        steady, step, spike = (
            rng.binomial(20_000, usual * by) * 1.0
            for by in (1, 1 + 0.2 * (period >= 2 * per_year), 1 + 0.7 * (period == 5))
        )
        false_alarms += bool(
            p_chart(steady, trials, 0.025, per_year=per_year).signals.any()
            or lasting_shift(steady, trials, 0 * trials, 0.025, per_year)
        )
        start, side = lasting_shift(step, trials, 0 * trials, 0.025, per_year)
        assert side == 1 and abs(start - 2 * per_year) <= 3
        assert p_chart(spike, trials, 0.025, per_year=per_year).signals[5] == 1
    # At a true 5%, more than 4 has a probability of 0.003.
    assert false_alarms <= 4
