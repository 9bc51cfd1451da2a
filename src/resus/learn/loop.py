"""The one training loop: Adam, compiled a round of steps at a time.

Batches are drawn in NumPy, so the compiled code depends on the network and the batch size alone.
Seeds, folds and cohorts of any size share it, and the data are never copied whole to a device.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import jax
import optax

# Any nest of arrays.
Weights = Any
Batch = Any

# A round has enough steps and enough rows to hide Python's overhead.
ROUND_STEPS, ROUND_ROWS = 50, 8_000
# Each of these keeps a step on one core, so that a seed gives the same weights on any number of
# cores. JAX has no public setting for that. Separate fits fill the cores.
_CPU_OPTIONS = {
    "xla_cpu_multi_thread_eigen": False,
    # XLA's library would also take the sums, and add them in an order that depends on the cores.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    # The first pass splits sums among cores. The second removes the barriers of `dense.product`.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander",
}

_ADAM = optax.scale_by_adam()
_start = jax.jit(_ADAM.init)


class Loss(Protocol):
    """What to minimise. Equal losses share compiled code: use a function or a frozen dataclass."""

    def __call__(self, weights: Weights, target: Weights, batch: Batch, /) -> jax.Array: ...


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
    loss: Loss, weights: Weights, draw: Callable[[tuple[int, int]], Batch], pace: Pace
) -> Iterator[Checkpoint]:
    """A checkpoint at each check and at the end. Leave the loop to stop early.

    `draw((steps, batch))` gives random batches, as arrays with those two leading axes.
    """
    length = min(max(ROUND_STEPS, ROUND_ROWS // pace.batch), pace.check_every, pace.target_every)
    weights = jax.device_put(weights)
    state = _start(weights)
    target, step = weights, 0
    while step < pace.steps:
        count = min(
            length,
            pace.steps - step,
            pace.check_every - step % pace.check_every,
            pace.target_every - step % pace.target_every,
        )
        rate = pace.learning_rate * (1 - step / pace.steps) if pace.anneal else pace.learning_rate
        batches = draw((length, pace.batch))
        # A length known when compiling spares a GPU a wait for the host after every step.
        # A processor gains nothing by it, and would compile twice.
        cut_to = count if count < length or _on_cpu() else None
        weights, state = compiled(_round)(loss, weights, state, target, batches, cut_to, rate)
        step += count
        if step % pace.check_every == 0 or step == pace.steps:
            yield Checkpoint(step, *jax.device_get((weights, target)))
        if step % pace.target_every == 0:
            target = weights


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled once for each `Loss`, which is its first argument."""
    return jax.jit(function, static_argnums=0, compiler_options=_CPU_OPTIONS if _on_cpu() else {})


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def _round(
    loss: Loss,
    weights: Weights,
    state: Any,
    target: Weights,
    batches: Batch,
    cut_to: int | None,
    rate: float,
) -> Any:
    def step(index: int, carried: Any) -> Any:
        weights, state = carried
        batch = jax.tree.map(lambda array: array[index], batches)
        direction, state = _ADAM.update(jax.grad(loss)(weights, target, batch), state)
        return jax.tree.map(lambda w, d: w - rate * d, weights, direction), state

    length = len(jax.tree.leaves(batches)[0])
    return jax.lax.fori_loop(0, length if cut_to is None else cut_to, step, (weights, state))
