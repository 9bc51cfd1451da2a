"""The value of a policy, from patients who were treated under another.

`policy`, `q` and `behaviour` are (decisions, actions). `policy` has the probabilities of the policy
being judged. The other two are the nuisance models: `q` is the outcome model, of the return after
each action if that policy is followed from then on, and `behaviour` has the propensities. None of
the three should have been fitted on the patients that it is used for.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor

import numpy as np

from resus.arrays import Array, Bools, Floats, Ints
from resus.errors import InputError
from resus.evaluate.estimate import Estimate, weighted_mean
from resus.learn.episodes import starts, steps


@dataclass(frozen=True, eq=False)
class Logs:
    """What was done. Each patient's rows are together and in time order."""

    patient: Array
    action: Ints
    reward: Floats
    # (rows, actions): the probability of each action under usual care.
    behaviour: Floats
    discount: float = 1.0
    # One per patient, numbered from 0.
    sites: Ints | None = None

    def __post_init__(self) -> None:
        impossible = ~(self.of_action(self.behaviour) > 0)
        if impossible.any():
            raise InputError(
                f"Logs, {impossible.sum():,} rows, first at index {impossible.argmax()}: "
                "`behaviour` gives no probability to the action that was taken. Smooth its model."
            )

    @cached_property
    def first(self) -> Ints:
        """Each patient's first row."""
        return np.flatnonzero(starts(self.patient))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.first, append=len(self.patient))

    @cached_property
    def step(self) -> Ints:
        return steps(self.patient)

    def of_action(self, by_action: Floats) -> Floats:
        return by_action[np.arange(len(self.action)), self.action]

    def total(self, by_row: Floats) -> Floats:
        """Each patient's discounted sum."""
        return np.add.reduceat(by_row * self.discount**self.step, self.first)


@dataclass(frozen=True)
class Minimums:
    """Short of any of these, an interval cannot be relied on, and the value is not estimable."""

    effective_patients: float = 100
    # Both with and without the outcome.
    effective_events: float = 10
    # An action is unsupported where usual care takes it less often than this.
    support: float = 0.001
    unsupported_share: float = 0.05
    # Rare, huge weights that were never drawn leave the effective sample looking large.
    mean_weight: float = 0.8


MINIMUMS = Minimums()


@dataclass(frozen=True)
class Overlap:
    """Checks of positivity: how much the logs have to say about a policy."""

    patients: int
    # Those whose every action the policy might have taken.
    followed: int
    effective_patients: float
    # Among those with the outcome or those without it, whichever is fewer.
    effective_events: float
    # 1 on average. Far less means that the policy goes where the logs do not.
    mean_weight: float
    # The share of patients for whom the policy takes an unsupported action.
    unsupported_share: float

    @classmethod
    def of(cls, weight: Floats, outcome: Bools, unsupported_share: float) -> "Overlap":
        """From each patient's weight and outcome."""
        return cls(
            patients=len(weight),
            followed=int(np.count_nonzero(weight)),
            effective_patients=effective_size(weight),
            effective_events=min(effective_size(weight[outcome]), effective_size(weight[~outcome])),
            mean_weight=float(weight.mean()),
            unsupported_share=unsupported_share,
        )

    def shortfall(self, minimums: Minimums = MINIMUMS) -> str | None:
        """Why the value is not estimable, or None. A figure is rounded away from its limit."""
        if self.patients < minimums.effective_patients:
            # The count itself may be too small to show.
            return f"it is for fewer than {minimums.effective_patients:g} patients here"
        if self.effective_patients < minimums.effective_patients:
            return (
                f"the effective sample is {floor(self.effective_patients):,} of {self.patients:,} "
                f"patients, and {minimums.effective_patients:g} are needed"
            )
        if self.effective_events < minimums.effective_events:
            return (
                "the effective number with the rarer outcome is "
                f"{floor(10 * self.effective_events) / 10}, "
                f"and {minimums.effective_events:g} are needed"
            )
        if self.unsupported_share > minimums.unsupported_share:
            return (
                f"for {ceil(100 * self.unsupported_share)}% of patients the policy does what usual "
                f"care almost never does, and {minimums.unsupported_share:.0%} is the most allowed"
            )
        if self.mean_weight < minimums.mean_weight:
            return (
                f"the policy leads to courses that these data lack: the mean weight is "
                f"{floor(100 * self.mean_weight) / 100:.2f}, and {minimums.mean_weight:g} is needed"
            )
        return None


def always(action: Ints, actions: int) -> Floats:
    """The `policy` that is sure to take each row's `action`."""
    return np.eye(actions)[action]


def observed(logs: Logs) -> Estimate:
    """The mean return under usual care."""
    return Estimate(logs.total(logs.reward), logs.sites)


def direct(logs: Logs, policy: Floats, q: Floats) -> Estimate:
    """The direct method: the mean over first states s of the sum over a of policy(a|s)·Q(s, a).

    The interval leaves out the error of `q`.
    """
    return Estimate((policy * q).sum(axis=1)[logs.first], logs.sites)


def weighted_importance(logs: Logs, policy: Floats) -> Estimate | None:
    """Self-normalised importance sampling (Precup, Sutton and Singh 2000): sum(W·G) / sum(W), for
    each patient's weight W and return G. None if nobody followed the policy."""
    weight = patient_weights(logs, policy)
    return weighted_mean(logs.total(logs.reward), weight, logs.sites) if weight.any() else None


def doubly_robust(logs: Logs, policy: Floats, q: Floats) -> Estimate:
    """The step-wise estimator of Jiang and Li (2016), unrolled. A patient's score is

        V(s_0) + sum over steps t of  discount^t · W_t · (r_t + discount · V(s_t+1) - q(s_t, a_t)),

    where V is the mean of `q` under `policy`, and W_t is from `weights`.
    """
    value = (policy * q).sum(axis=1)
    value_next = np.roll(np.where(logs.step == 0, 0, value), -1)
    residual = logs.reward + logs.discount * value_next - logs.of_action(q)
    return Estimate(value[logs.first] + logs.total(weights(logs, policy) * residual), logs.sites)


def weights(logs: Logs, policy: Floats) -> Floats:
    """For each row, the product of the importance ratios up to and including it."""
    product = (logs.of_action(policy) / logs.of_action(logs.behaviour)).astype(np.float64)
    for step in range(1, logs.lengths.max()):
        rows = logs.first[logs.lengths > step] + step
        product[rows] *= product[rows - 1]
    return product


def patient_weights(logs: Logs, policy: Floats) -> Floats:
    return weights(logs, policy)[logs.first + logs.lengths - 1]


def effective_size(weight: Floats) -> float:
    """Kish's (sum w)² / sum w²: how many equally weighted patients would give as precise a mean."""
    if not weight.any():
        return 0.0
    scaled = weight / weight.max()
    return float(scaled.sum() ** 2 / (scaled**2).sum())


def overlap(logs: Logs, policy: Floats, outcome: Bools) -> Overlap:
    """`outcome` has one value per patient."""
    by_row = weights(logs, policy)
    weight = by_row[logs.first + logs.lengths - 1]
    unsupported = (policy * (logs.behaviour < MINIMUMS.support)).sum(axis=1)
    reached = np.where(logs.step == 0, 1, np.roll(by_row, 1))
    share = min(1.0, float((reached * unsupported).sum() / len(weight)))
    return Overlap.of(weight, outcome, share)
