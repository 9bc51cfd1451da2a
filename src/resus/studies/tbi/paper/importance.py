"""Which inputs the policy's choices follow: out-of-bag importance (Breiman 2001)."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from resus.arrays import Floats, Ints

ROWS = 4000


def out_of_bag_importance(states: Floats, choice: Ints, trees: int, seed: int) -> Floats:
    """For each input, the mean fall in a tree's out-of-bag accuracy when that input is shuffled."""
    rng = np.random.default_rng(seed)
    some = rng.permutation(len(states))[:ROWS]
    states, choice = states[some].astype(np.float32), choice[some]
    forest = RandomForestClassifier(trees, min_samples_leaf=5, random_state=seed)
    forest.fit(states, choice)
    fall = np.zeros(states.shape[1])
    for tree, in_bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        rows = np.setdiff1d(np.arange(len(states)), in_bag)
        if not len(rows):
            continue
        # The rows as they are, then with each input shuffled in turn.
        copies = np.tile(states[rows], (len(fall) + 1, 1, 1))
        for place in range(len(fall)):
            copies[place + 1, :, place] = rng.permutation(copies[0, :, place])
        guess = forest.classes_[tree.predict(copies.reshape(-1, len(fall))).astype(np.intp)]
        accuracy = (guess.reshape(len(copies), -1) == choice[rows]).mean(axis=1)
        fall += (accuracy[0] - accuracy[1:]) / trees
    return fall
