"""The clinicians' policy, which the doubly robust estimator needs and the paper leaves unsaid."""

import numpy as np
from scipy.special import expit

from resus.arrays import Floats
from resus.learn.logistic import fit_logistic
from resus.studies.tbi.paper.process import ACTIONS, BANDS, Decisions, parts_of

BEHAVIOUR_ROWS = 40_000
# Mixed into usual care's chances, so that no action that was taken has none.
SMOOTHING = 0.001


def behaviour(fitted_on: Decisions, used_for: Decisions, seed: int) -> Floats:
    """Usual care's chance of each action. For each vital sign, a logistic model a band: of
    stopping there, given that the value got that far (a continuation-ratio model)."""
    some = np.random.default_rng(seed).permutation(len(fitted_on.rows))[:BEHAVIOUR_ROWS]
    design, new = _design(fitted_on)[some], _design(used_for)
    by_vital = []
    for band in parts_of(fitted_on.episodes.action[some]).T:
        chances, left = [], np.ones(len(new))
        for level in range(BANDS - 1):
            reached = band >= level
            stops = expit(new @ fit_logistic(design[reached], band[reached] == level, 1.0))
            chances.append(left * stops)
            left = left * (1 - stops)
        by_vital.append(np.column_stack([*chances, left]))
    joint = (by_vital[0][:, :, None] * by_vital[1][:, None, :]).reshape(-1, ACTIONS)
    return np.asarray((1 - SMOOTHING) * joint + SMOOTHING / ACTIONS)


def _design(decided: Decisions) -> Floats:
    bands = np.eye(BANDS)[decided.current].reshape(len(decided.rows), -1)
    return np.hstack([decided.episodes.state, bands])
