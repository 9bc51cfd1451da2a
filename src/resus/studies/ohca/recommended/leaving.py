"""Where the training patients show that leaving under CPR helps.

The models say where it should. That is put to a test: at such decisions, did the patients whose
crews left do better than those whose crews stayed? It is the score test of g-estimation (Robins
2004), which holds its level if either the propensity model or the outcome models are right.

With A the decision to leave, p its propensity, d the modelled advantage of leaving and m the
modelled outcome of going on as usual, each (patients, minutes), the test in a band of d is

    U_i = sum over minutes t in the band of d_it · (A_it - p_it) · (Y_i - m_it)
    z = sum(U) / sqrt(sum(U²))
"""

import numpy as np

from resus.arrays import Ints
from resus.clinical.termination import FUTILE_SURVIVAL
from resus.learn.folds import take_rows
from resus.model import graph
from resus.model.compute import Precomputed
from resus.studies.ohca.nuisance.models import NuisanceModels
from resus.studies.ohca.plan import AnalysisPlan
from resus.studies.ohca.timeline import LEFT, MINUTES, Timeline, place

# A transport under CPR endangers the crew and the compressions. It is not imposed for an advantage
# so small that it would count as futile.
LEAST_ADVANTAGE = FUTILE_SURVIVAL
# The lower edge of each band of modelled advantage, the highest first.
_BANDS = LEAST_ADVANTAGE * np.array([8, 4, 2, 1])
# Pocock's (1977) boundary for four looks, at the level of one 95% interval.
_ENOUGH_Z = 2.36
# No probability can rise by this much.
NEVER = 2.0


def shown_advantage(
    models: NuisanceModels, patients: Precomputed, course: Timeline, rows: Ints, plan: AnalysisPlan
) -> float:
    """The least modelled advantage at which those `rows` show that leaving helps, or `NEVER`.

    Each band must pass without the help of those that have passed. One that fails joins the next.
    """
    minutes = MINUTES[plan.limits.min_scene_min :]
    rows = rows[course.place[rows] >= place(minutes[0], LEFT)]
    if not len(rows):
        return NEVER
    modelled = models.probabilities({"year", *plan.adjust_only}).advantage(plan.aim)
    (advantage,) = patients.compute([modelled.take(*minutes)], rows)
    advantage *= (course.place[rows] >= place(minutes, LEFT)[:, None]).T
    could_gain = (advantage >= LEAST_ADVANTAGE).any(axis=1)
    if not could_gain.any():
        return NEVER
    rows, advantage = rows[could_gain], advantage[could_gain]
    adjusted = models.probabilities()
    if_as_usual = adjusted.outcomes[plan.aim].after_transport - adjusted.advantage(plan.aim)
    leaves, residual = patients.compute(
        [adjusted.leaves, graph.number(plan.aim) - if_as_usual], rows
    )
    each = advantage * (take_rows(course, rows).residuals(LEFT, leaves) * residual)[:, minutes]
    by_band = np.column_stack([(each * (advantage >= edge)).sum(axis=1) for edge in _BANDS])
    shown, passed = NEVER, np.zeros(len(by_band))
    for edge, from_edge in zip(_BANDS, by_band.T, strict=True):
        score = from_edge - passed
        if score.sum() > _ENOUGH_Z * np.sqrt(score @ score):
            shown, passed = float(edge), from_edge
    return shown
