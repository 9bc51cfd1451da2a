import jax
import numpy as np
import pytest

from resus.learn.bellman import Bellman, Dueling, Plain, next_value
from resus.learn.dense import product
from resus.learn.episodes import Episodes
from resus.learn.loop import Pace, train
from resus.learn.network import Network, random_layers
from resus.learn.qlearning import transitions

ALPHA, DISCOUNT, RATE = 0.3, 0.9, 0.01


@pytest.fixture(scope="module")
def episodes():
    rng = np.random.default_rng(0)
    allowed = rng.random((12, 3)) < 0.6
    allowed[np.arange(12), rng.integers(3, size=12)] = True
    # Rewards on both sides of the bend in Huber's loss.
    reward = rng.normal(0, 1.5, 12)
    state = rng.normal(size=(12, 4))
    return Episodes(np.arange(12) // 3, state, rng.integers(3, size=12), reward, allowed)


def plain_q(layers, state):
    for weights, bias in layers[:-1]:
        state = np.maximum(state @ weights + bias, 0)
    return state @ layers[-1][0] + layers[-1][1]


def plain_cql_loss(layers, online, target, episodes):
    """A row at a time. `online` picks the next action, and no gradient flows through it."""
    total = 0
    for row, action in enumerate(episodes.action):
        goal = episodes.reward[row]
        if row % 3 < 2:
            after = episodes.state[row + 1]
            choices = np.flatnonzero(episodes.allowed[row + 1])
            best = max(choices, key=lambda a: plain_q(online, after)[a])
            goal += DISCOUNT * plain_q(target, after)[best]
        q = plain_q(layers, episodes.state[row])
        error = abs(q[action] - goal)
        total += error**2 / 2 if error < 1 else error - 0.5
        counted = {action, *np.flatnonzero(episodes.allowed[row])}
        total += ALPHA * (np.log(sum(np.exp(q[a]) for a in counted)) - q[action])
    return total / len(episodes.action)


def in_double(layers):
    return [[array.astype(float) for array in layer] for layer in layers]


def test_cql_loss_equals_a_plain_calculation(episodes):
    online, target = (random_layers((4, 5, 5, 3), np.random.default_rng(s)) for s in (1, 2))
    batch = transitions(episodes, episodes.allowed, DISCOUNT)(np.arange(12))
    loss = Bellman("double", alpha=ALPHA)(Plain(online), Plain(target), batch)
    assert loss == pytest.approx(plain_cql_loss(online, online, target, episodes), rel=1e-5)


def test_updates_equal_adam_on_numerical_gradients_with_the_target_copied_on_time(episodes):
    start = random_layers((4, 5, 5, 3), np.random.default_rng(1))
    at = transitions(episodes, episodes.allowed, DISCOUNT)
    pace = Pace(steps=4, batch=12, learning_rate=RATE, check_every=1, target_every=2)
    checkpoints = train(
        Bellman("double", alpha=ALPHA),
        Plain(start),
        lambda shape: at(np.broadcast_to(np.arange(12), shape)),
        pace,
    )

    layers, first, second = in_double(start), {}, {}
    for step, checkpoint in enumerate(checkpoints, 1):
        before = in_double(layers)
        if step % 2:
            target = before
        for layer, part in np.ndindex(3, 2):
            for cell in np.ndindex(before[layer][part].shape):
                losses = []
                for nudge in (1e-6, -1e-6):
                    nudged = in_double(before)
                    nudged[layer][part][cell] += nudge
                    losses.append(plain_cql_loss(nudged, before, target, episodes))
                gradient, key = (losses[0] - losses[1]) / 2e-6, (layer, part, cell)
                first[key] = 0.9 * first.get(key, 0) + 0.1 * gradient
                second[key] = 0.999 * second.get(key, 0) + 0.001 * gradient**2
                size = np.sqrt(second[key] / (1 - 0.999**step)) + 1e-8
                layers[layer][part][cell] -= RATE * first[key] / (1 - 0.9**step) / size
        for ours, plain in zip(*map(jax.tree.leaves, (checkpoint.weights, layers)), strict=True):
            np.testing.assert_allclose(ours, plain, atol=2e-6)
    assert step == 4


@pytest.mark.parametrize(
    ("plain", "double", "raw", "softmax"),
    [(10, 8, 9.1111, 9.7616), (1, -1, 0, 0.7616), (1, -3, -5, 0.9281)],
)
def test_wd3qne_target(plain, double, raw, softmax):
    # The third action would be the best for both networks, were it allowed.
    online, target = np.array([[0.0, 1, 9]]), np.array([[plain, double, 99.0]])
    allowed = np.array([[True, True, False]])
    for rule, expected in {"max": plain, "double": double, "raw": raw, "softmax": softmax}.items():
        assert next_value(rule, online, target, allowed)[0] == pytest.approx(expected, abs=1e-4)


def test_folded_dueling_heads_give_value_plus_centred_advantage():
    rng = np.random.default_rng(0)
    weights, state = random_layers((4, 6, 4), rng), rng.normal(size=(7, 4))
    (matrix, bias), (last, last_bias) = weights
    hidden = np.maximum(state @ matrix + bias, 0)
    value = hidden[:, :3] @ last[:3, :1] + last_bias[0]
    advantage = hidden[:, 3:] @ last[3:, 1:] + last_bias[1:]
    dueling, action = Dueling.split(weights), rng.integers(3, size=7)
    expected = value + advantage - advantage.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(Network(dueling.folded(), 0)(state), expected, atol=1e-6)
    np.testing.assert_allclose(dueling.q(state), expected, atol=1e-6)
    np.testing.assert_allclose(dueling.q_of(state, action), expected[range(7), action], atol=1e-6)
    np.testing.assert_array_equal(dueling.ranking(state).argsort(), expected.argsort())


@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(2, 3, 5), (2, 5, 3), (9, 3, 5), (9, 5, 3)]
)
def test_the_rearranged_gradient_of_a_product_is_the_usual_one(rows, inputs, outputs):
    rng = np.random.default_rng(0)
    values, matrix = rng.normal(size=(rows, inputs)), rng.normal(size=(inputs, outputs))
    slope = rng.normal(size=(rows, outputs)).astype(np.float32)
    to_values, to_matrix = jax.vjp(product, values, matrix)[1](slope)
    np.testing.assert_allclose(to_values, slope @ matrix.T, atol=1e-5)
    np.testing.assert_allclose(to_matrix, values.T @ slope, atol=1e-5)
