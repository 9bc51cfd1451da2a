"""False alarms, power and coverage of `resus describe`'s sites and steps, against known truth.

Run it as `python benchmarks/describe_truth.py [REPLICATES] [SEED]`.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit

import resus
from resus.arrays import Array, Floats
from resus.evaluate.before_after import interrupted_time_series
from resus.evaluate.case_mix import case_mix_design
from resus.evaluate.control_chart import lasting_shift, p_chart
from resus.evaluate.sites import compare_sites

TRAITS = ("age", "sex", "witness", "shockable", "public_place", "bystander_aed", "diabetes")
# Sites, their mean size, what is special about the first, and its true log odds ratio.
SITES = (
    (3, 70, "", 0), (3, 700, "", 0), (3, 7000, "", 0), (20, 10, "", 0), (30, 300, "", 0),
    (100, 10, "", 0), (100, 200, "", 0), (3, 700, "easy", 0), (3, 7000, "easy", 0),
    (30, 300, "easy", 0), (3, 700, "poor", -0.7), (30, 700, "poor", -0.7), (30, 300, "spread", 0),
    (30, 40, "poor", -0.7), (30, 150, "poor", -0.7), (30, 40, "good", 0.7), (30, 150, "good", 0.7),
)  # fmt: skip
# Arrests over four years, what changes, and the true step in the log odds.
STEPS = (
    (1000, "trend", 0), (20_000, "trend", 0), (20_000, "case mix", 0), (20_000, "season", 0),
    (20_000, "trend", 0.4),
)  # fmt: skip
# Patients in a period, and periods.
CHARTS = ((50, 4), (400, 72))


def true_logit(arrests: pl.DataFrame) -> Floats:
    """It has a curve and an interaction that the case-mix model is not told of."""
    old = (pl.col("age") - 70) / 15
    shockable, seen = pl.col("shockable").fill_null(0), pl.col("witness").ne_missing("none")
    logit = -3.7 - 0.5 * old - 0.1 * old**2 + 1.5 * shockable + seen * (0.7 + 0.5 * shockable)
    return arrests.select(logit + 0.5 * pl.col("public_place").fill_null(0)).to_series().to_numpy()


def drawn(arrests: pl.DataFrame, are_easy: Array, rng: np.random.Generator) -> pl.DataFrame:
    """An easy patient is the likeliest to survive of four."""
    rows = rng.integers(arrests.height, size=(len(are_easy), 4))
    best = np.where(are_easy, arrests["logit"].to_numpy()[rows].argmax(axis=1), 0)
    return arrests[rows[np.arange(len(rows)), best]]


def site_trial(
    arrests: pl.DataFrame, sites: int, size: int, kind: str, effect: float, rng: np.random.Generator
) -> dict[str, float]:
    weights = np.append(1, rng.uniform(0.3, 1.7, sites - 1))
    site = rng.choice(sites, sites * size, p=weights / weights.sum())
    patients = drawn(arrests, (site == 0) & (kind == "easy"), rng)
    effects = rng.normal(0, 0.4 * (kind == "spread"), sites) + effect * (np.arange(sites) == 0)
    logit = patients["logit"].to_numpy()
    outcome = 1.0 * (rng.random(len(site)) < expit(logit + effects[site]))
    design = case_mix_design(patients.select(TRAITS), outcome, site)
    found = compare_sites(design, outcome, site, np.zeros(sites), min_count=5)
    truth, first = expit(logit + effects[0]).mean(), found.standardised[0]
    return {
        "any flagged": bool(found.signals.any()),
        "first flagged": bool(found.signals[0]),
        "another flagged": bool(found.signals[1:].any()),
        "first covered": bool(first.low <= truth <= first.high),
    }


def step_trial(
    arrests: pl.DataFrame, size: int, kind: str, effect: float, rng: np.random.Generator
) -> dict[str, float]:
    days = rng.integers(-730, 730, size)
    patients = drawn(arrests, (days >= 0) & (kind == "case mix"), rng)
    drift = {"trend": 0.2 * days / 365, "season": 0.3 * np.sin(2 * np.pi * days / 365)}
    logit = patients["logit"].to_numpy() + drift.get(kind, 0)
    risk = expit(logit + effect * (days >= 0))
    outcome = 1.0 * (rng.random(size) < risk)
    design = case_mix_design(patients.select(TRAITS), outcome, np.zeros(size, np.int64))
    step = interrupted_time_series(design, outcome, days, np.array([]), 0)
    assert step is not None
    low, high = step.difference.low, step.difference.high
    truth = float((risk - expit(logit))[days >= 0].mean())
    return {"shown": bool(low > 0 or high < 0), "covered": bool(low <= truth <= high)}


def chart_trial(size: int, months: int, rng: np.random.Generator) -> dict[str, float]:
    """One steady chart, with the 5% shared between its limits and its test of a lasting change."""
    trials = rng.poisson(size, months) * 1.0
    events = rng.binomial(trials.astype(int), 0.1) * 1.0
    is_outside = p_chart(events, trials, 0.025).signals.any()
    return {"any signal": bool(is_outside or lasting_shift(events, trials, 0 * trials, 0.025))}


def main(replicates: int = 400, seed: int = 5) -> None:
    arrests = resus.simulate("ohca", patients=50_000, seed=seed).select(TRAITS)
    arrests = arrests.with_columns(logit=true_logit(arrests))
    rng = np.random.default_rng(seed)
    trials: dict[tuple[object, ...], Callable[..., dict[str, float]]] = {}
    trials |= dict.fromkeys(SITES, partial(site_trial, arrests))
    trials |= dict.fromkeys(STEPS, partial(step_trial, arrests)) | dict.fromkeys(
        CHARTS, chart_trial
    )
    for case, trial in trials.items():
        found = pl.DataFrame([trial(*case, rng) for _ in range(replicates)])
        shares = (f"{name} {share:.1%}" for name, share in found.mean().row(0, named=True).items())
        print(case, ", ".join(shares), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
