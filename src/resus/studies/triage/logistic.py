"""Plain logistic regression, which either method's model has to beat."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from resus.learn.logistic import fit_logistic, fit_roughly, information_at
from resus.model import graph
from resus.model.compute import compute
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.encoding import complaint_level, z_scores
from resus.studies.triage.inputs import Input
from resus.studies.triage.training import VALIDATION_SHARE, RiskModel, Sample
from resus.tables.split import random_share


def fit_plain_logistic(sample: Sample, inputs: Sequence[Input], seed: int) -> RiskModel:
    frame, outcome = sample.frame, sample.frame[OUTCOME].to_numpy()
    numbers, (complaint, levels) = z_scores(inputs, frame), complaint_level(inputs, frame)
    one_hot = sparse.eye_array(levels, format="csr")[compute(complaint, frame, np.int32)[:, 0]]
    dense = sparse.csr_array(compute(graph.join([1, numbers]), frame))
    design, width = sparse.hstack([dense, one_hot], format="csr"), dense.shape[1]
    penalty = np.append(0, np.ones(design.shape[1] - 1))

    held = random_share(frame, OUTCOME, VALIDATION_SHARE, seed)
    rough = fit_roughly(design[~held], outcome[~held], penalty)
    trial = fit_logistic(design[~held], outcome[~held], penalty, start=rough)
    risk = expit(design[held] @ trial - sample.log_odds_shift)
    fitted = fit_logistic(
        design, outcome, penalty, start=trial, information=information_at(design, trial)
    )
    linear = graph.affine(numbers, fitted[1:width], fitted[0] - sample.log_odds_shift)
    return RiskModel(
        log_odds=linear + graph.lookup(complaint, fitted[width:]),
        held_out=Sample(frame.filter(held), sample.log_odds_shift),
        held_out_risk=risk,
    )
