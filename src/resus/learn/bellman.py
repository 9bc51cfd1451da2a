"""The targets and losses of Q-learning, as pure functions of a batch."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import optax

from resus.learn.loop import Weights

Rule = Literal["max", "double", "softmax", "raw", "given"]


class Steps(NamedTuple):
    """A batch of transitions. Those after `reward` have a column per action."""

    state: jax.Array
    next_state: jax.Array
    # The discount, or 0 where the episode ends.
    carry: jax.Array
    reward: jax.Array
    taken: jax.Array
    allowed: jax.Array
    next_allowed: jax.Array
    # The chance of each next action where it is given, and all 0 where the rule chooses.
    next_policy: jax.Array


def next_value(rule: Rule, online: jax.Array, target: jax.Array, allowed: jax.Array) -> jax.Array:
    """The next state's value, from the online and target networks' Q-values there.

    "max" is DQN's (Mnih et al. 2015) and "double" is double DQN's (van Hasselt et al. 2016).
    WD3QNE (Wu et al. 2023) mixes the two. Its paper weighs them by the ratio of the values
    ("raw"), which leaves the range of both where they differ in sign; its code takes the ratio
    of their softmax probabilities ("softmax").
    """
    plain = jnp.where(allowed, target, -jnp.inf).max(axis=-1)
    if rule == "max":
        return plain
    best = jnp.where(allowed, online, -jnp.inf).argmax(axis=-1, keepdims=True)
    double = jnp.take_along_axis(target, best, axis=-1)[..., 0]
    if rule == "double":
        return double
    if rule == "softmax":
        weight = jax.nn.sigmoid(plain - double)
    else:
        weight = jnp.where(plain + double == 0, 0.5, plain / (plain + double))
    return weight * plain + (1 - weight) * double


def conservative_penalty(q: jax.Array, taken: jax.Array, allowed: jax.Array) -> jax.Array:
    """CQL(H) of Kumar et al. (2020), over the actions that were or could be taken."""
    return jax.nn.logsumexp(q, axis=-1, where=allowed | (taken > 0)) - (q * taken).sum(axis=-1)


def fold_dueling(weights: jax.Array, bias: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Q = V + A - mean(A) (Wang et al. 2016) as one plain layer.

    The first half of the last hidden layer is the value's head, read through column 0. The second
    half is the advantages' head, read through the other columns.
    """
    half = len(weights) // 2
    advantage = weights[half:, 1:] - weights[half:, 1:].mean(axis=1, keepdims=True)
    value = jnp.broadcast_to(weights[:half, :1], (half, advantage.shape[1]))
    return jnp.concatenate([value, advantage]), bias[0] + bias[1:] - bias[1:].mean()


@dataclass(frozen=True)
class Bellman:
    """The objective of every Q-network here."""

    rule: Rule
    dueling: bool = False
    # The weight of the conservative penalty.
    alpha: float = 0.0
    huber: bool = True

    def layers(self, weights: Weights) -> Weights:
        return [*weights[:-1], fold_dueling(*weights[-1])] if self.dueling else weights

    def q(self, weights: Weights, values: jax.Array) -> jax.Array:
        *body, (matrix, bias), (last, last_bias) = weights
        for earlier, earlier_bias in body:
            values = jax.nn.relu(values @ earlier + earlier_bias)

        def head(units: slice, outputs: slice) -> jax.Array:
            hidden = jax.nn.relu(values @ matrix[:, units] + bias[units])
            return jnp.asarray(hidden @ last[units, outputs] + last_bias[outputs])

        if not self.dueling:
            return head(slice(None), slice(None))
        # The same as the folded layer, which would multiply the value's head once for each action.
        half = len(last) // 2
        advantage = head(slice(half, None), slice(1, None))
        return head(slice(half), slice(1)) + advantage - advantage.mean(axis=-1, keepdims=True)

    def prepare(self, target: Weights, batches: Steps) -> tuple[Steps, jax.Array]:
        states = batches.next_state
        if self.dueling:
            # A round's batches at once would not stay in cache through the wide heads.
            return batches, jax.lax.map(lambda batch: self.q(target, batch), states)
        q = self.q(target, states.reshape(-1, states.shape[-1]))
        return batches, q.reshape(batches.taken.shape)

    def loss(self, weights: Weights, batch: tuple[Steps, jax.Array]) -> jax.Array:
        steps, target_q = batch
        future = (steps.next_policy * target_q).sum(axis=-1)
        if self.rule != "given":
            online_q = self.q(jax.lax.stop_gradient(weights), steps.next_state)
            chosen = next_value(self.rule, online_q, target_q, steps.next_allowed)
            future = jnp.where(steps.next_policy.any(axis=-1), future, chosen)
        q = self.q(weights, steps.state)
        error = (q * steps.taken).sum(axis=-1) - (steps.reward + steps.carry * future)
        # Evaluation needs the mean return, which Huber's loss misses where errors pass 1.
        is_huber = self.huber and self.rule != "given"
        loss: jax.Array = optax.huber_loss(error) if is_huber else optax.l2_loss(error)
        if self.alpha:
            loss += self.alpha * conservative_penalty(q, steps.taken, steps.allowed)
        return loss.mean()
