"""The paper's own evaluation: FQE, its bootstrap, and the mapping from returns to outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from resus.arrays import Floats, Ints
from resus.evaluate.estimate import Interval
from resus.evaluate.offpolicy import always
from resus.learn.qlearning import Schedule, fit_fqe
from resus.studies.ohca.paper.process import Process

BIN_WIDTH = 0.05
RESAMPLES = 1000
OUTCOMES = {"survived": "Survival", "good_neuro": "Good neurological recovery"}
LEARNED, HISTORICAL = "Learned", "Historical"


@dataclass(frozen=True)
class Estimates:
    """By policy. Those of an outcome are under its column's name."""

    value: Mapping[str, Interval]
    outcome: Mapping[str, Mapping[str, Interval]]
    # Of the learned policy over the historical one.
    gain: Mapping[str, Interval]


def estimates(returns: Mapping[str, Floats], frame: pl.DataFrame, seed: int) -> Estimates:
    outcome, gain = {}, {}
    for name, observed in outcomes(frame).items():
        mapped = {k: expected_outcome(v, returns[HISTORICAL], observed) for k, v in returns.items()}
        outcome[name] = bootstrap(mapped, seed)
        gain[name] = mapped[LEARNED] - mapped[HISTORICAL]
    return Estimates(bootstrap(returns, seed), outcome, bootstrap(gain, seed))


def expected_returns(process: Process, actions: Ints, steps: int, seed: int) -> Floats:
    """Each patient's expected sum of rewards, by FQE, if the policy takes those actions."""
    episodes = process.episodes
    every = int(np.clip(steps // 40, 1, 100))
    schedule = Schedule(steps, target_every=every, anneal=True, even_steps=True)
    network = fit_fqe(episodes, always(actions, episodes.actions), schedule, seed)
    q = network(episodes.state[episodes.is_first])
    return q[np.arange(len(q)), actions[episodes.is_first]]


def bootstrap(values: Mapping[str, Floats], seed: int) -> dict[str, Interval]:
    """Means over resampled patients. As in the paper nothing is refitted, so these intervals leave
    out the error of the values themselves, and are too narrow."""
    matrix = np.array(list(values.values()))
    rng, patients = np.random.default_rng(seed), matrix.shape[1]
    means = [
        matrix @ np.bincount(rng.integers(patients, size=patients), minlength=patients) / patients
        for _ in range(RESAMPLES)
    ]
    limits = np.vstack([matrix.mean(axis=1), np.quantile(means, [0.025, 0.975], axis=0)]).T
    return {name: Interval(*row) for name, row in zip(values, limits.tolist(), strict=True)}


def outcomes(frame: pl.DataFrame) -> dict[str, Floats]:
    """Those of `OUTCOMES` that are known for survivors. NaN is unknown."""
    survivors = frame.filter("survived")
    known = [name for name in OUTCOMES if name == "survived" or survivors[name].count()]
    return {name: frame[name].cast(pl.Float64).to_numpy() for name in known}


def outcome_by_bin(historical: Floats, outcome: Floats) -> tuple[Ints, Floats, Ints]:
    """The bins of return that hold patients with a known outcome, their rates and their sizes."""
    known = ~np.isnan(outcome)
    bins, place, sizes = np.unique(_bin(historical[known]), return_inverse=True, return_counts=True)
    return bins, np.bincount(place, outcome[known]) / sizes, sizes


def expected_outcome(returns: Floats, historical: Floats, outcome: Floats) -> Floats:
    """The outcome of the patients whose historical return was in the same bin. An empty bin takes
    its rate from the bins on each side."""
    bins, rates, _ = outcome_by_bin(historical, outcome)
    return np.interp(_bin(returns), bins, rates)


def _bin(returns: Floats) -> Ints:
    return np.array(np.floor(returns / BIN_WIDTH), np.int64)
