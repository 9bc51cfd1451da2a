"""Offline Q-learning on any `Episodes`: CQL, the DQN family, FQE and SARSA.

Each fit is pure and uses one core, so run seeds and folds through `resus.parallel.each`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from resus import extras
from resus.arrays import Bools, Floats, Ints
from resus.errors import InputError
from resus.learn.episodes import Episodes
from resus.learn.network import Network, greedy, random_layers

with extras.for_networks(__name__):
    from resus.learn.bellman import Bellman, Dueling, Plain, Steps
    from resus.learn.loop import Pace, compiled, train

__all__ = ["Schedule", "fit_cql", "fit_dqn", "fit_fqe", "fit_sarsa", "fit_wd3qne", "greedy"]

# The validation loss is taken on a fixed sample of this many transitions, at most.
VALIDATION_ROWS = 8192


@dataclass(frozen=True)
class Schedule(Pace):
    steps: int = 40_000
    batch: int = 32
    learning_rate: float = 1e-4
    check_every: int = 2_000
    # Each copy carries rewards back by one decision, so allow several per step of an episode.
    target_every: int = 100
    discount: float = 1.0
    # With dueling heads, the last layer is the two heads side by side.
    hidden: tuple[int, ...] = (128, 128)
    # Stop once the validation loss has stayed within `tolerance` of its mean, as a share of it,
    # for `patience` checks after `min_steps`. With no patience, every step is taken.
    patience: int = 0
    tolerance: float = 0.01
    min_steps: int = 0
    # Draw each step of an episode as often as any other. Late steps that few patients reach are
    # otherwise seldom trained, and the earlier values that rest on them do not converge.
    even_steps: bool = False
    keep_checkpoints: bool = False
    # Huber's loss caps each error at 1, and so misses rare, large rewards. Off, errors are squared.
    huber: bool = True

    def __post_init__(self) -> None:
        counts = (self.steps, self.batch, self.check_every, self.target_every, *self.hidden)
        if min(counts) < 1 or not self.hidden or not 0 <= self.discount <= 1:
            raise InputError(f"{self}: counts must be 1 or more, and the discount from 0 to 1.")

    def is_stable(self, step: int, losses: Sequence[float]) -> bool:
        if not self.patience or len(losses) <= self.patience or step < self.min_steps:
            return False
        recent = np.array(losses[-self.patience - 1 :])
        return bool(np.abs(recent - recent.mean()).max() <= self.tolerance * recent.mean())


def fit_cql(
    episodes: Episodes,
    schedule: Schedule,
    seed: int,
    *,
    alpha: float = 1.0,
    validation: Episodes | None = None,
) -> Network:
    """Discrete conservative Q-learning on a double DQN (Kumar et al. 2020)."""
    return _fit(
        Bellman("double", alpha=alpha), episodes, episodes.allowed, schedule, seed, validation
    )


def fit_dqn(
    episodes: Episodes,
    schedule: Schedule,
    seed: int,
    *,
    double: bool = False,
    dueling: bool = False,
    validation: Episodes | None = None,
) -> Network:
    """DQN (Mnih et al. 2015), or double DQN (van Hasselt et al. 2016). `Bellman` has the loss."""
    loss = Bellman("double" if double else "max")
    return _fit(loss, episodes, episodes.allowed, schedule, seed, validation, dueling=dueling)


def fit_wd3qne(
    episodes: Episodes,
    schedule: Schedule,
    seed: int,
    *,
    expert: Bools | None = None,
    weight: Literal["softmax", "raw"] = "softmax",
) -> Network:
    """Weighted dueling double DQN with embedded expertise (Wu et al. 2023).

    On the rows where `expert` holds, the value of the state is that of the logged action.
    """
    choice = episodes.allowed
    if expert is not None:
        choice = np.where(expert[:, None], _taken(episodes), choice)
    return _fit(Bellman(weight), episodes, choice, schedule, seed, dueling=True)


def fit_fqe(episodes: Episodes, policy: Floats, schedule: Schedule, seed: int) -> Network:
    """Fitted Q-evaluation (Le et al. 2019) of `policy`, which is (rows, actions) of probabilities.

    It regresses Q(s, a) on r + discount · sum over a' of policy(a' | s') · Q(s', a').
    """
    if policy.shape != episodes.allowed.shape or not np.allclose(policy.sum(axis=1), 1, atol=1e-4):
        raise InputError(
            f"FQE: the policy needs probabilities that sum to 1 on each row, in an array of shape "
            f"{episodes.allowed.shape}. Its shape is {policy.shape}."
        )
    return _fit(Bellman("given"), episodes, policy.astype(np.float32), schedule, seed)


def fit_sarsa(episodes: Episodes, schedule: Schedule, seed: int) -> Network:
    """The Q-values of the care that was given."""
    return fit_fqe(episodes, _taken(episodes).astype(np.float32), schedule, seed)


def transitions(
    episodes: Episodes, choice: Bools | Floats, discount: float
) -> Callable[[Ints], Steps]:
    """A function from row numbers, in any shape, to the transitions that start there."""
    state = np.ascontiguousarray(episodes.state, np.float32)
    discounts = (discount * ~episodes.is_last).astype(np.float32)
    reward, action = episodes.reward.astype(np.float32), episodes.action.astype(np.int32)
    allowed = np.ascontiguousarray(episodes.allowed, np.bool_)
    chosen = np.ascontiguousarray(choice)

    def at(rows: Ints) -> Steps:
        following = np.minimum(rows + 1, len(state) - 1)
        parts: list[tuple[Any, Ints]] = [(state, rows), (state, following), (discounts, rows)]
        parts += [(reward, rows), (action, rows), (allowed, rows), (chosen, following)]
        return Steps(*(array.take(index, axis=0) for array, index in parts))

    return at


def _fit(
    loss: Bellman,
    episodes: Episodes,
    choice: Bools | Floats,
    schedule: Schedule,
    seed: int,
    validation: Episodes | None = None,
    dueling: bool = False,
) -> Network:
    loss, rng = replace(loss, huber=schedule.huber), np.random.default_rng(seed)
    # A dueling network has one more output, for the state's value.
    outputs = episodes.actions + 1 if dueling else episodes.actions
    sizes = (episodes.state.shape[1], *schedule.hidden, outputs)
    start = (Dueling.split if dueling else Plain)(random_layers(sizes, rng))
    at = transitions(episodes, choice, schedule.discount)
    held_out = None if validation is None else _sample(validation, schedule.discount)

    losses: list[float] = []
    kept: list[Network] = []
    draw = _sampler(episodes, schedule.even_steps, rng)
    for now in train(loss, start, lambda shape: at(draw(shape)), schedule):
        if schedule.keep_checkpoints:
            kept.append(Network(now.weights.folded(), now.step))
        if held_out is not None:
            losses.append(
                float(compiled(Bellman.__call__)(loss, now.weights, now.target, held_out))
            )
            if schedule.is_stable(now.step, losses):
                break
    return Network(now.weights.folded(), now.step, tuple(losses), tuple(kept))


def _sampler(
    episodes: Episodes, even_steps: bool, rng: np.random.Generator
) -> Callable[[tuple[int, int]], Ints]:
    if not even_steps:
        return lambda shape: rng.integers(len(episodes.action), size=shape)
    by_step, counts = np.argsort(episodes.step, kind="stable"), np.bincount(episodes.step)
    first = np.cumsum(counts) - counts

    def draw(shape: tuple[int, int]) -> Ints:
        step = rng.integers(len(counts), size=shape)
        return by_step[first[step] + rng.integers(counts[step])]

    return draw


def _taken(episodes: Episodes) -> Bools:
    return np.eye(episodes.actions, dtype=np.bool_)[episodes.action.astype(np.intp)]


def _sample(episodes: Episodes, discount: float) -> Steps:
    rows = np.random.default_rng(0).permutation(len(episodes.action))[:VALIDATION_ROWS]
    return transitions(episodes, episodes.allowed, discount)(rows)
