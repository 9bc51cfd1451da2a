"""False alarms, power and coverage of `resus describe`, against known truth.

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
from resus.evaluate.description import Measure, compared_sites

TRAITS = ("age", "sex", "witness", "shockable", "public_place", "bystander_aed", "diabetes")
# Sites, their mean size, what is special about the first, and its true log odds ratio.
SITES = (
    (3, 70, "", 0), (3, 700, "", 0), (3, 7000, "", 0), (20, 10, "", 0), (30, 300, "", 0),
    (100, 10, "", 0), (100, 200, "", 0), (3, 700, "easy", 0), (3, 7000, "easy", 0),
    (30, 300, "easy", 0), (3, 700, "poor", -0.7), (30, 700, "poor", -0.7), (30, 300, "spread", 0),
    (30, 40, "poor", -0.7), (30, 150, "poor", -0.7), (30, 40, "good", 0.7), (30, 150, "good", 0.7),
)  # fmt: skip
# Sites, their mean size, the first one's log odds ratio, how many of the last lack hospital
# outcomes, and for what share of their survivors and of their deaths.
LINKAGE = (
    (6, 3000, 0, 3, 0.45, 0.45), (6, 300, 0, 3, 0.45, 0.45), (6, 3000, 0, 1, 0.3, 0.3),
    (6, 700, 0, 6, 0.3, 0.3), (6, 3000, -0.7, 3, 0.45, 0.45), (6, 3000, 0, 3, 0.45, 0.2),
)  # fmt: skip
# Arrests over four years, what changes, and the true step in the log odds.
STEPS = (
    (1000, "trend", 0), (20_000, "trend", 0), (20_000, "case mix", 0), (20_000, "season", 0),
    (20_000, "trend", 0.4),
)  # fmt: skip
# Patients in a month, months, what else varies, and the true step in the log odds half way.
CHARTS = (
    (50, 4, "", 0), (400, 24, "", 0), (400, 72, "", 0), (400, 36, "season", 0),
    (8000, 24, "season", 0), (8000, 72, "season", 0), (8000, 48, "winter", 0),
    (8000, 48, "noise", 0), (8000, 12, "season", 0), (400, 36, "", 0.3), (400, 36, "season", 0.3),
    (8000, 24, "season", 0.15), (8000, 48, "winter", 0.1), (400, 36, "spike", 0),
)  # fmt: skip
SURVIVED = Measure("Survived", pl.col("survived"), certain=pl.col("terminated"))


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
    arrests: pl.DataFrame,
    sites: int,
    size: int,
    kind: str,
    effect: float,
    rng: np.random.Generator,
    unlinked: tuple[int, float, float] = (0, 0, 0),
) -> dict[str, float]:
    weights = np.append(1, rng.uniform(0.3, 1.7, sites - 1))
    site = rng.choice(sites, sites * size, p=weights / weights.sum())
    patients = drawn(arrests, (site == 0) & (kind == "easy"), rng)
    effects = rng.normal(0, 0.4 * (kind == "spread"), sites) + effect * (np.arange(sites) == 0)
    logit = patients["logit"].to_numpy()
    lived = rng.random(len(site)) < expit(logit + effects[site])
    stopped = ~lived & (rng.random(len(site)) < 0.55)
    lost = rng.random(len(site)) < np.where(lived, *unlinked[1:])
    known = stopped | ~lost | (site < sites - unlinked[0])
    frame = pl.DataFrame({"site": site, "terminated": stopped, "survived": lived}).with_columns(
        pl.col("site").cast(pl.String).str.zfill(3), pl.when(pl.Series(known)).then("survived")
    )
    site = np.unique(site, return_inverse=True)[1]
    design = case_mix_design(patients.select(TRAITS).filter(known), 1.0 * lived[known], site[known])
    found = compared_sites(frame, SURVIVED, design, site, 0.0 * site, min_count=5)
    if found is None:
        return {}
    shares = {"first covered": 0, "last covered": -1}
    covered = {
        name: bool(share.low <= expit(logit + effects[place]).mean() <= share.high)
        for name, place in shares.items()
        if (share := found.standardised[place])
    }
    return covered | {
        "any flagged": bool(found.signals.any()),
        "first flagged": bool(found.signals[0]),
        "another flagged": bool(found.signals[1:].any()),
    }


def linkage_trial(
    arrests: pl.DataFrame,
    sites: int,
    size: int,
    effect: float,
    unlinked: int,
    of_survivors: float,
    of_deaths: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    return site_trial(arrests, sites, size, "", effect, rng, (unlinked, of_survivors, of_deaths))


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


def chart_trial(
    size: int, months: int, kind: str, step: float, rng: np.random.Generator
) -> dict[str, float]:
    """One chart, with the 5% shared between its limits and its test of a lasting change.

    A winter is a sharp dip, which the chart's harmonics cannot follow exactly.
    """
    month = np.arange(months)
    wave = np.cos(2 * np.pi * (month + rng.uniform(0, 12)) / 12)
    other = {
        "season": 0.12 * wave,
        "winter": -0.25 * np.exp(3 * (wave - 1)),
        "noise": rng.normal(0, 0.06, months),
        "spike": 0.7 * (month == rng.integers(months)),
    }
    risk = expit(-2.2 + other.get(kind, 0) + step * (month >= months // 2))
    trials = rng.poisson(size, months) * 1.0
    events = rng.binomial(trials.astype(int), risk) * 1.0
    is_outside = p_chart(events, trials, 0.025, per_year=12).signals.any()
    has_shift = bool(lasting_shift(events, trials, 0 * trials, 0.025, per_year=12))
    return {"any signal": bool(is_outside or has_shift), "lasting change": has_shift}


def main(replicates: int = 400, seed: int = 71) -> None:
    arrests = resus.simulate("ohca", patients=50_000, seed=seed).select(TRAITS)
    arrests = arrests.with_columns(logit=true_logit(arrests))
    rng = np.random.default_rng(seed)
    trials: dict[tuple[object, ...], Callable[..., dict[str, float]]] = {}
    trials |= dict.fromkeys(SITES, partial(site_trial, arrests))
    trials |= dict.fromkeys(LINKAGE, partial(linkage_trial, arrests))
    trials |= dict.fromkeys(STEPS, partial(step_trial, arrests)) | dict.fromkeys(
        CHARTS, chart_trial
    )
    for case, trial in trials.items():
        found = pl.DataFrame([trial(*case, rng) for _ in range(replicates)])
        shares = (f"{name} {share:.1%}" for name, share in found.mean().row(0, named=True).items())
        print(case, ", ".join(shares), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
