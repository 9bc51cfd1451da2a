"""A trained network: frozen NumPy weights, which score without JAX."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from resus.arrays import Bools, Floats, Ints

Layers = Sequence[tuple[Floats, Floats]]

# Rows at a time, so that the hidden layers stay in cache.
CHUNK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Network:
    # (weights, bias) with ReLU between them, as `resus.model.graph.dense` takes.
    layers: Layers
    gradient_steps: int
    # At each check, if there were validation rows.
    validation_loss: tuple[float, ...] = ()
    # The network as it stood at each check, if they were asked for.
    checkpoints: tuple["Network", ...] = ()

    def __call__(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), len(self.layers[-1][1])))
        for rows in chunks(len(inputs)):
            outputs[rows] = forward(self.layers, inputs[rows].astype(np.float32))
        return outputs


def forward(layers: Layers, values: Floats) -> Floats:
    for weights, bias in layers[:-1]:
        values = values @ weights
        values += bias
        np.maximum(values, 0, out=values)
    return np.asarray(values @ layers[-1][0] + layers[-1][1])


def chunks(rows: int) -> list[slice]:
    return [slice(start, start + CHUNK_ROWS) for start in range(0, rows, CHUNK_ROWS)]


def random_layers(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """Uniform within 1 / sqrt(inputs), as PyTorch starts a linear layer."""

    def uniform(inputs: int, *shape: int) -> Floats:
        return np.array(rng.uniform(-1, 1, shape) / np.sqrt(inputs), np.float32)

    return [(uniform(m, m, n), uniform(m, n)) for m, n in pairwise(sizes)]


def greedy(q: Floats, allowed: Bools) -> Ints:
    """Each row's best allowed action; the first, if several are as good."""
    best: Ints = np.where(allowed, q, -np.inf).argmax(axis=-1)
    return best
