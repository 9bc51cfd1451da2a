"""Propensities: the probability of each action under usual care, learned from the states."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, softmax

from resus import extras
from resus.arrays import Floats
from resus.errors import InputError
from resus.learn.episodes import Episodes
from resus.learn.network import Network, random_layers

with extras.for_networks(__name__):
    import jax
    import optax

    from resus.learn import dense
    from resus.learn.loop import Batch, Pace, Weights, train

HIDDEN = (128, 128)
PACE = Pace(4_000, batch=256, learning_rate=3e-3, check_every=50, target_every=50, anneal=True)
# The loss on every fifth patient picks the weights, from this many of their rows at most.
VALIDATION_EVERY, VALIDATION_ROWS = 5, 10_000
# Checks with no better validation loss, after which training stops.
PATIENCE = 8
# Stopping early leaves the noise of large steps in the weights, and averaging takes it out.
AVERAGED_CHECKS = 6
# No action is given less, so that one rare action cannot carry an infinite weight.
LEAST_PROPENSITY = 1e-6


@dataclass(frozen=True, eq=False)
class Behaviour:
    network: Network

    def __call__(self, state: Floats) -> Floats:
        """(rows, actions)"""
        fitted = softmax(self.network(state), axis=1)
        return np.asarray(LEAST_PROPENSITY + fitted * (1 - LEAST_PROPENSITY * fitted.shape[1]))


def fit_behaviour(episodes: Episodes, seed: int) -> Behaviour:
    """A softmax network over all the actions, allowed or not. It needs two or more patients."""
    if episodes.is_first.sum() < 2:
        raise InputError("A propensity model cannot be fitted to one patient. Give more.")
    rng = np.random.default_rng(seed)
    state, action = episodes.state.astype(np.float32), episodes.action.astype(np.int32)
    is_validation = np.cumsum(episodes.is_first) % VALIDATION_EVERY == 1
    training = np.flatnonzero(~is_validation)
    checked = rng.permutation(np.flatnonzero(is_validation))[:VALIDATION_ROWS]

    def draw(shape: tuple[int, int]) -> Batch:
        rows = training[rng.integers(len(training), size=shape)]
        return state.take(rows, axis=0), action[rows]

    *hidden, (output, _) = random_layers((state.shape[1], *HIDDEN, episodes.actions), rng)
    # Starting at each action's share keeps one that is never taken from looking supported.
    shares = np.log((np.bincount(action, minlength=episodes.actions) + 0.01) / len(action))
    start = [*hidden, (output, shares.astype(np.float32))]
    losses: list[float] = []
    recent: deque[Weights] = deque(maxlen=AVERAGED_CHECKS)
    for now in train(_cross_entropy, start, draw, PACE):
        recent.append(now.weights)
        latest = Network(jax.tree.map(lambda *same: np.mean(same, axis=0), *recent), now.step)
        log_propensities = log_softmax(latest(state[checked]), axis=1)
        losses.append(float(-log_propensities[np.arange(len(checked)), action[checked]].mean()))
        if losses[-1] <= min(losses):
            best = latest
        elif len(losses) - np.argmin(losses) > PATIENCE:
            break
    return Behaviour(replace(best, gradient_steps=now.step, validation_loss=tuple(losses)))


def _cross_entropy(weights: Weights, _target: Weights, batch: Batch) -> jax.Array:
    state, action = batch
    logits = dense.outputs(weights, state)
    loss: jax.Array = optax.softmax_cross_entropy_with_integer_labels(logits, action)
    return loss.mean()
