"""The data and the shapes that both sides of each comparison are given."""

from typing import NamedTuple

import numpy as np


class Task(NamedTuple):
    inputs: int
    actions: int
    hidden: tuple[int, ...]
    batch: int
    patients: int
    decisions_each: int
    discount: float
    learning_rate: float = 1e-4
    target_every: int = 1_000


ARREST = Task(13, 2, (128, 128), 32, patients=20_000, decisions_each=7, discount=1.0)
BRAIN = Task(34, 36, (128, 128, 512), 256, patients=2_200, decisions_each=35, discount=0.99)
ALPHA = 0.001
TRIAGE_ROWS, TRIAGE_NUMBERS, COMPLAINTS = 700_000, 10, 500


def decisions(task):
    rng, rows = np.random.default_rng(0), task.patients * task.decisions_each
    return {
        "patient": np.arange(rows) // task.decisions_each,
        "state": rng.standard_normal((rows, task.inputs), np.float32),
        "action": rng.integers(task.actions, size=rows),
        "reward": rng.normal(0, 0.1, rows).astype(np.float32),
        "allowed": np.ones((rows, task.actions), bool),
    }


def ends(patient):
    return np.append(patient[1:] != patient[:-1], True)


def follows_clinicians(rows):
    """Where WD3QNE takes the logged action's value."""
    return rows["state"][:, 0] > 1


def visits():
    rng = np.random.default_rng(0)
    numbers = rng.standard_normal((TRIAGE_ROWS, TRIAGE_NUMBERS), np.float32)
    outcome = numbers[:, :3].sum(axis=1) + rng.logistic(size=TRIAGE_ROWS) > 4.5
    return numbers, rng.integers(COMPLAINTS, size=TRIAGE_ROWS), outcome


def scores(patients):
    """Without ties, at about the triage paper's event rate."""
    rng = np.random.default_rng(0)
    outcome = rng.random(patients) < 0.06
    return rng.normal(1.6 * outcome), outcome
