"""Dense layers for training, with their gradients arranged for a processor."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from resus.learn.loop import Weights


@jax.custom_vjp
def product(values: jax.Array, matrix: jax.Array) -> jax.Array:
    """`values @ matrix`. JAX's own gradient sums over the first axis of both arrays, which XLA
    splits among the cores whatever its options say, so that the result depends on their number."""
    return values @ matrix


def _forward(values: jax.Array, matrix: jax.Array) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    return values @ matrix, (values, matrix)


def _backward(saved: tuple[jax.Array, jax.Array], slope: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each product transposes the smaller of its arrays."""
    values, matrix = saved
    inputs, outputs = matrix.shape
    few_rows = len(values) < min(inputs, outputs)
    to_values = _transposed(jnp.inner(matrix, slope)) if few_rows else jnp.inner(slope, matrix)
    if inputs <= outputs:
        return to_values, _transposed(values) @ slope
    return to_values, _transposed(_transposed(slope) @ values)


def _transposed(array: jax.Array) -> jax.Array:
    # The barriers keep XLA from folding the transpose back into the product.
    barrier: Callable[[jax.Array], jax.Array] = jax.lax.optimization_barrier
    return barrier(barrier(array).T)


product.defvjp(_forward, _backward)


def hidden(layers: Weights, values: jax.Array) -> jax.Array:
    for matrix, bias in layers:
        values = jax.nn.relu(product(values, matrix) + bias)
    return values


def outputs(layers: Weights, values: jax.Array) -> jax.Array:
    """ReLU after each layer but the last."""
    matrix, bias = layers[-1]
    values = hidden(layers[:-1], values)
    if len(bias) <= 2:
        # So small a product is over before a call to the fast kernels has begun.
        return jnp.add(jnp.stack([values @ column for column in matrix.T], axis=-1), bias)
    return jnp.add(product(values, matrix), bias)
