"""The value of a paper-method policy: honestly, as survival, and as the paper has it."""

from dataclasses import dataclass, replace

import numpy as np

from resus.arrays import Bools, Floats, Ints
from resus.evaluate import crossfit, offpolicy
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import Logs, Overlap
from resus.learn.qlearning import Schedule, fit_fqe
from resus.studies.tbi.paper.process import ACTIONS, DISCOUNT, Decisions


@dataclass(frozen=True)
class Judgement:
    """Of the saved policy, in undiscounted survival."""

    overlap: Overlap
    gain: Interval | None
    gradient_steps: int = 0

    @property
    def shortfall(self) -> str | None:
        if not self.overlap.patients:
            return "the policy advises none of these patients"
        return self.overlap.shortfall()


def logs_of(decided: Decisions, usual: Floats) -> Logs:
    episodes = decided.episodes
    return Logs(episodes.patient, episodes.action, episodes.reward, usual, DISCOUNT, decided.sites)


def acting(action: Ints, defers: Bools, usual: Floats) -> Floats:
    """The chance of each action, where the clinician decides on the rows in `defers`."""
    return np.where(defers[:, None], usual, offpolicy.always(action, ACTIONS))


def paper_return(logs: Logs, q: Floats, defers: Bools) -> Estimate:
    """Doubly robust, of a network's best action, with its own Q-values as the model."""
    return offpolicy.doubly_robust(logs, acting(q.argmax(axis=1), defers, logs.behaviour), q)


def judge(
    decided: Decisions, usual: Floats, action: Floats, pace: Schedule, seed: int
) -> Judgement:
    """`action` is NaN where the policy gives no advice."""
    episodes, logs, defers = decided.episodes, logs_of(decided, usual), np.isnan(action)
    policy = acting(np.nan_to_num(action).astype(np.intp), defers, usual)
    # Patients who are never advised all weigh 1, and would hide the others' collapse.
    rows = np.isin(episodes.patient, episodes.patient[~defers])
    if not rows.any():
        return Judgement(Overlap(0, 0, 0, 0, 0, 0), None)
    advised = decided.among(rows)
    overlap = offpolicy.overlap(logs_of(advised, usual[rows]), policy[rows], advised.died)
    if overlap.shortfall():
        return Judgement(overlap, None)
    survived = 1.0 * (episodes.is_last & ~decided.stays.died[episodes.patient])
    logs, episodes = replace(logs, reward=survived, discount=1), replace(episodes, reward=survived)
    schedule = replace(pace, discount=1, hidden=(64, 64), learning_rate=1e-3)
    schedule = replace(schedule, anneal=True, even_steps=True)
    q = np.empty_like(policy)
    for half in halves(decided, seed):
        network = fit_fqe(episodes.among(~half), policy[~half], schedule, seed)
        q[half] = np.clip(network(episodes.state[half]), 0, 1)
    whole = crossfit.judge(logs, policy, q, behaviour_is_known=False)
    return Judgement(whole.overlap if whole.shortfall else overlap, whole.gain, 2 * schedule.steps)


def halves(decided: Decisions, seed: int) -> tuple[Bools, Bools]:
    """The decisions of two random halves of the patients."""
    place = np.cumsum(decided.episodes.is_first) - 1
    first = np.random.default_rng(seed).permutation(place[-1] + 1)[place] % 2 == 0
    return first, ~first
