from dataclasses import replace

import numpy as np
import pytest

from resus.errors import InputError
from resus.evaluate import offpolicy
from resus.evaluate.offpolicy import Logs, always

# Under "always action 1", patient a has weights 2 and 8, b has 0, and c has 1.25.
THREE = Logs(
    patient=np.array(["a", "a", "b", "c"]),
    action=np.array([1, 1, 0, 1]),
    reward=np.array([0.0, 1, 1, 0]),
    behaviour=np.array([[0.5, 0.5], [0.75, 0.25], [0.5, 0.5], [0.2, 0.8]]),
)
ONES = always(np.ones(4, int), 2)
Q = np.array([[0.1, 0.4], [0.2, 0.5], [0.9, 0.3], [0.7, 0.2]])


def test_three_patients_by_hand():
    assert offpolicy.observed(THREE).scores.tolist() == [1, 1, 0]
    assert offpolicy.direct(THREE, ONES, Q).value == pytest.approx(0.3)
    assert offpolicy.weighted_importance(THREE, ONES).value == pytest.approx(8 / 9.25)
    assert offpolicy.doubly_robust(THREE, ONES, Q).scores == pytest.approx(
        [0.4 + 2 * (0.5 - 0.4) + 8 * (1 - 0.5), 0.3, 0.2 + 1.25 * (0 - 0.2)]
    )
    overlap = offpolicy.overlap(THREE, ONES, np.array([True, True, False]))
    assert (overlap.followed, overlap.effective_events) == (2, 1)
    assert overlap.effective_patients == pytest.approx(9.25**2 / (64 + 1.25**2))
    assert "effective sample is 1 of 3" in overlap.shortfall(
        offpolicy.Minimums(effective_patients=3)
    )
    assert overlap.shortfall().startswith("it is for fewer than")


def null_world(patients, seed):
    """Sicker patients get action 1 and die more often, and no action changes anything."""
    rng = np.random.default_rng(seed)
    health = rng.uniform(0.2, 0.8, patients)
    survived = rng.random(patients) < health
    lengths = rng.integers(1, 4, patients)
    patient = np.repeat(np.arange(patients), lengths)
    reward = np.zeros(len(patient))
    reward[np.cumsum(lengths) - 1] = survived
    behaviour = np.column_stack([health, 1 - health])[patient]
    action = (rng.random(len(patient)) < behaviour[:, 1]).astype(int)
    return Logs(patient, action, reward, behaviour), survived


def test_estimators_equal_a_patient_by_patient_recursion():
    logs, _ = null_world(40, 0)
    rng, rows = np.random.default_rng(1), len(logs.action)
    logs = replace(logs, reward=rng.normal(size=rows), discount=0.9)
    policy, q = rng.dirichlet([1, 1], rows), rng.normal(size=(rows, 2))
    robust, weights, returns = [], [], []
    for patient in range(40):
        value, weight, total = 0, 1, 0
        for row in np.flatnonzero(logs.patient == patient)[::-1]:
            action, reward = logs.action[row], logs.reward[row]
            ratio = policy[row, action] / logs.behaviour[row, action]
            value = policy[row] @ q[row] + ratio * (reward + 0.9 * value - q[row, action])
            weight, total = weight * ratio, reward + 0.9 * total
        robust.append(value)
        weights.append(weight)
        returns.append(total)
    assert offpolicy.doubly_robust(logs, policy, q).scores == pytest.approx(robust)
    assert offpolicy.observed(logs).scores == pytest.approx(returns)
    weighted = offpolicy.weighted_importance(logs, policy)
    assert weighted.value == pytest.approx(np.dot(weights, returns) / sum(weights))


def test_intervals_cover_no_gain_in_a_null_world_even_with_a_wrong_outcome_model():
    covered = []
    for seed in range(300):
        logs, _ = null_world(2000, seed)
        policy = always(np.zeros_like(logs.action), 2)
        wrong_q = np.tile([0.7, 0.3], (len(policy), 1))
        values = (
            offpolicy.doubly_robust(logs, policy, wrong_q),
            offpolicy.weighted_importance(logs, policy),
            offpolicy.direct(logs, policy, wrong_q),
        )
        gains = [value - offpolicy.observed(logs) for value in values]
        covered.append([gain.low < 0 < gain.high for gain in gains])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95, 0], abs=0.03)


def test_the_right_outcome_model_makes_up_for_wrong_propensities():
    logs, _ = null_world(50_000, 0)
    policy = always(np.zeros_like(logs.action), 2)
    right_q = logs.behaviour[:, [0, 0]]
    logs = replace(logs, behaviour=np.full_like(right_q, 0.5))
    assert offpolicy.doubly_robust(logs, policy, right_q).value == pytest.approx(0.5, abs=0.01)
    assert offpolicy.weighted_importance(logs, policy).low > 0.55


def test_too_few_events_or_an_action_never_taken_is_not_estimable():
    logs, survived = null_world(5000, 0)
    policy = always(np.zeros_like(logs.action), 2)
    assert offpolicy.overlap(logs, policy, survived).shortfall() is None
    assert "rarer outcome" in offpolicy.overlap(logs, policy, np.arange(5000) < 9).shortfall()

    unseen = replace(logs, behaviour=np.pad(logs.behaviour, ((0, 0), (0, 1))))
    sometimes = always(np.where(logs.patient % 5 == 0, 2, 0), 3)
    overlap = offpolicy.overlap(unseen, sometimes, survived)
    assert overlap.unsupported_share == pytest.approx(0.2)
    assert "almost never" in overlap.shortfall()
    assert offpolicy.weighted_importance(unseen, always(np.full_like(logs.action, 2), 3)) is None


def test_a_logged_action_with_no_chance_is_refused():
    with pytest.raises(InputError, match="first at index 2"):
        replace(THREE, behaviour=ONES)


def test_a_shortfall_never_reads_as_if_its_minimum_were_met():
    assert "is 99 of 500" in offpolicy.Overlap(500, 300, 99.7, 50, 1, 0).shortfall()
    assert "for 6% of" in offpolicy.Overlap(500, 300, 200, 50, 1, 0.0502).shortfall()
