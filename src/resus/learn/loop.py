"""The one training loop: Adam, compiled a round of steps at a time.

Batches are drawn in NumPy, so the compiled code depends on the network and the batch size alone.
Seeds, folds and cohorts of any size share it, and the data are never copied whole to a device.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import jax
import optax

# Any nest of arrays.
Weights = Any
Batch = Any

# Enough steps to hide Python's overhead, and few enough that their batches stay in cache.
ROUND_STEPS = 50
CPU_OPTIONS = {
    # These matrices are too small to share among cores. Separate fits do that instead.
    "xla_cpu_multi_thread_eigen": False,
    "xla_cpu_prefer_vector_width": 512,
    # XLA's library would also take the sums, and add them in an order that depends on the cores.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
}

_ADAM = optax.scale_by_adam()
_start = jax.jit(_ADAM.init)


class Objective(Protocol):
    """What to minimise. Equal objectives share compiled code, so make it a frozen dataclass."""

    def prepare(self, target: Weights, batches: Batch) -> Batch:
        """What the frozen target weights add, for all of a round's batches at once."""

    def loss(self, weights: Weights, batch: Batch) -> jax.Array: ...


@dataclass(frozen=True)
class Pace:
    steps: int
    batch: int
    learning_rate: float
    check_every: int
    # Steps between copies of the weights to the target.
    target_every: int
    # Lower the learning rate in a straight line to 0, which takes the noise out of the end.
    anneal: bool = False


@dataclass(frozen=True)
class Checkpoint:
    step: int
    weights: Weights
    target: Weights


def train(
    objective: Objective,
    weights: Weights,
    draw: Callable[[tuple[int, int]], Batch],
    pace: Pace,
) -> Iterator[Checkpoint]:
    """A checkpoint at each check and at the end. Leave the loop to stop early.

    `draw((steps, batch))` gives random batches, as arrays with those two leading axes.
    """
    weights = jax.device_put(weights)
    state = _start(weights)
    target, step = weights, 0
    while step < pace.steps:
        count = min(
            ROUND_STEPS,
            pace.steps - step,
            pace.check_every - step % pace.check_every,
            pace.target_every - step % pace.target_every,
        )
        rate = pace.learning_rate * (1 - pace.anneal * step / pace.steps)
        batches = draw((ROUND_STEPS, pace.batch))
        cut_to = count if count < ROUND_STEPS else None
        weights, state = _round(objective, weights, state, target, batches, cut_to, rate)
        step += count
        if step % pace.check_every == 0 or step == pace.steps:
            yield Checkpoint(step, *jax.device_get((weights, target)))
        if step % pace.target_every == 0:
            target = weights


@partial(jax.jit, static_argnums=0, compiler_options=CPU_OPTIONS)
def _round(
    objective: Objective,
    weights: Weights,
    state: Any,
    target: Weights,
    batches: Batch,
    cut_to: int | None,
    rate: float,
) -> Any:
    prepared = objective.prepare(target, batches)

    def step(index: int, carried: Any) -> Any:
        weights, state = carried
        batch = jax.tree.map(lambda array: array[index], prepared)
        direction, state = _ADAM.update(jax.grad(objective.loss)(weights, batch), state)
        return jax.tree.map(lambda w, d: w - rate * d, weights, direction), state

    # A length known when compiling spares a GPU a wait for the host after every step.
    return jax.lax.fori_loop(0, ROUND_STEPS if cut_to is None else cut_to, step, (weights, state))
