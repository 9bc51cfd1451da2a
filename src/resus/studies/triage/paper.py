"""The network of Kang et al. (2020), and the plain logistic regression that it lacked."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from resus import progress
from resus.evaluate.alerts import threshold_for
from resus.learn.logistic import fit_logistic
from resus.model import graph
from resus.model.compute import compute
from resus.model.graph import Node
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.inputs import Input, whole_texts
from resus.studies.triage.training import RiskModel, Sample
from resus.tables.split import random_share

VALIDATION_SHARE = 0.2
# More rows than this add nothing to a mean, a list of common complaints or a threshold.
ENOUGH_ROWS = 500_000


def fit_network(
    frame: pl.DataFrame, inputs: Sequence[Input], sensitivity: float, seed: int
) -> RiskModel:
    from resus.learn.classifier import fit_classifier

    outcome = frame[OUTCOME].to_numpy()
    is_validation = random_share(frame, OUTCOME, VALIDATION_SHARE, seed)
    some = frame.sample(min(frame.height, ENOUGH_ROWS), seed=seed)
    numbers, (complaint, levels) = _z_scores(inputs, some), _complaint(inputs, some)
    values = compute(numbers, frame, np.float32)
    category = compute(complaint, frame, np.int32)[:, 0]
    with progress.stage("Training the network", 1) as advance:
        network = fit_classifier(values, category, levels, outcome, is_validation, seed, advance)
    risk = expit(network.logit(values[is_validation], category[is_validation]))
    return RiskModel(
        log_odds=network.node(numbers, complaint),
        threshold=threshold_for(sensitivity, risk, outcome[is_validation]),
        gradient_steps=network.gradient_steps,
        method=(
            "The model is the paper's feedforward network on z-scored inputs: five hidden layers "
            "of 89 units with batch normalisation, ReLU and dropout of 0.5, a softmax output, "
            f"cross-entropy loss and Adam. It took {network.gradient_steps:,} steps. A random "
            f"{VALIDATION_SHARE:.0%} of the training patients was set aside to stop the training "
            "and to fix the threshold."
        ),
    )


def fit_plain_logistic(
    sample: Sample, inputs: Sequence[Input], sensitivity: float, seed: int
) -> RiskModel:
    frame, outcome = sample.frame, sample.frame[OUTCOME].to_numpy()
    numbers, (complaint, levels) = _z_scores(inputs, frame), _complaint(inputs, frame)
    one_hot = sparse.eye_array(levels, format="csr")[compute(complaint, frame, np.int32)[:, 0]]
    dense = sparse.csr_array(compute(graph.join([1, numbers]), frame))
    design, width = sparse.hstack([dense, one_hot], format="csr"), dense.shape[1]
    penalty = np.append(0, np.ones(design.shape[1] - 1))

    held = random_share(frame, OUTCOME, VALIDATION_SHARE, seed)
    trial = fit_logistic(design[~held], outcome[~held], penalty)
    risk = expit(design[held] @ trial - sample.log_odds_shift)
    fitted = fit_logistic(design, outcome, penalty, start=trial)
    linear = graph.affine(numbers, fitted[1:width], fitted[0] - sample.log_odds_shift)
    return RiskModel(
        log_odds=linear + graph.lookup(complaint, fitted[width:]),
        threshold=threshold_for(sensitivity, risk, outcome[held]),
        method="Logistic regression is linear in the same inputs, with one term for each common "
        "complaint, a light ridge penalty and gaps filled with training means.",
    )


def _z_scores(inputs: Sequence[Input], frame: pl.DataFrame) -> Node:
    """All but the text. A category becomes a column for each level after its first."""
    values = graph.join(
        [
            graph.lookup(one.value, np.eye(len(one.column.levels))[:, 1:])
            if one.column.kind == "category"
            else one.value
            for one in inputs
            if one.column.kind != "text"
        ]
    )
    seen = np.ma.masked_invalid(compute(values, frame))
    mean, spread = seen.mean(axis=0).filled(0), seen.std(axis=0).filled(0)
    return graph.fill((values - mean) / np.where(spread > 1e-9, spread, 1), 0)


def _complaint(inputs: Sequence[Input], frame: pl.DataFrame) -> tuple[Node, int]:
    """The position among the common complaints, from 1, and the number of levels. 0 is other."""
    common = whole_texts(frame, "complaint") if any(i.name == "complaint" for i in inputs) else []
    if not common:
        return graph.constant(0), 1
    return graph.mentions("complaint", common, np.arange(len(common))[:, None] + 1), len(common) + 1
