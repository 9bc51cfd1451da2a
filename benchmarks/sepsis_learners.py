"""CQL and WD3QNE beside d3rlpy's CQL on ICU-Sepsis logs, by the exact value of what they learn."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.sepsis_process import ACTIONS, process
from benchmarks.speed.bench import Bench
from benchmarks.speed.loops.ours import schedule
from benchmarks.speed.loops.tasks import Task
from resus.evaluate.offpolicy import always
from resus.learn.network import greedy
from resus.learn.qlearning import fit_cql, fit_wd3qne

STEPS = 5_000
# Set beforehand, and not tuned: d3rlpy's default, and a weaker penalty.
ALPHAS = (1.0, 0.1)


def replicate(seed, patients, python):
    """For each learner, the exact value of its best action: among the allowed, and among all."""
    world = process()
    rows, _ = world.sample(patients, np.random.default_rng([patients, seed]))
    task = Task(47, ACTIONS, (128, 128), 64, patients, 0, 1.0, learning_rate=3e-4, target_every=100)
    paced = schedule(task, STEPS)
    q = {"WD3QNE": fit_wd3qne(rows, paced, seed)(world.features)}
    for alpha in ALPHAS:
        q[f"CQL, alpha {alpha:g}"] = fit_cql(rows, paced, seed, alpha=alpha)(world.features)
        q[f"d3rlpy's CQL, alpha {alpha:g}"] = peer_q(rows, task, alpha, seed, python)
    masks = (world.allowed, np.ones_like(world.allowed))
    return {
        "values": {
            name: [world.value(always(greedy(values, mask), ACTIONS)) for mask in masks]
            for name, values in q.items()
        }
    }


def peer_q(rows, task, alpha, seed, python):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "logs.npz")
        names = ("patient", "state", "action", "reward", "allowed")
        np.savez(file, features=process().features, **{n: getattr(rows, n) for n in names})
        found = Bench(Path(folder), 1, "cpu", python).timed(
            "with_d3rlpy", "learned_q", peer=True,
            file=file, task=task, alpha=alpha, steps=STEPS, seed=seed,
        )  # fmt: skip
    return np.array(found["q"])


def table(rows):
    lines = [["Learner", "Best allowed action", "Best of all actions"]]
    for name in rows[0]["values"]:
        values = 100 * np.array([row["values"][name] for row in rows])
        errors = values.std(axis=0, ddof=1) / np.sqrt(len(values))
        pairs = zip(values.mean(axis=0), errors, strict=True)
        lines.append([name, *(f"{mean:.2f} ± {error:.2f}" for mean, error in pairs)])
    return lines
