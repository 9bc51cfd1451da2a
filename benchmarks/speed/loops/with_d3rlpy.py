"""d3rlpy at its fastest: sample and update, with no logger, progress bar or saved model."""

import os

import d3rlpy
import numpy as np
import torch

from benchmarks.speed.loops import tasks
from benchmarks.speed.loops.timing import steady

torch.set_num_threads(len(os.sched_getaffinity(0)))
NAME = f"d3rlpy {d3rlpy.__version__}"


def cql(steps):
    data = dataset(tasks.decisions(tasks.ARREST))
    return timed(built_cql(data, tasks.ARREST, tasks.ALPHA), data, steps)


def fqe(steps):
    data = dataset(tasks.decisions(tasks.ARREST))
    config = d3rlpy.ope.FQEConfig(**settings(tasks.ARREST))
    evaluator = d3rlpy.ope.DiscreteFQE(built_cql(data, tasks.ARREST, tasks.ALPHA), config)
    evaluator.build_with_dataset(data)
    return timed(evaluator, data, steps)


def learned_q(file, task, alpha, steps, seed):
    """CQL on the rows saved in that file, and then its Q-values at the file's `features`."""
    d3rlpy.seed(seed)
    rows, task = dict(np.load(file)), tasks.Task(*task)
    data, features = dataset(rows), rows["features"]
    learner = built_cql(data, task, alpha)
    found = timed(learner, data, steps)
    q = [learner.predict_value(features, np.full(len(features), a)) for a in range(task.actions)]
    return {**found, "q": np.transpose(q).tolist()}


def dataset(rows):
    return d3rlpy.dataset.MDPDataset(
        rows["state"], rows["action"], rows["reward"], tasks.ends(rows["patient"]),
        action_space=d3rlpy.ActionSpace.DISCRETE, action_size=rows["allowed"].shape[1],
    )  # fmt: skip


def settings(task):
    return {
        "batch_size": task.batch,
        "learning_rate": task.learning_rate,
        "gamma": task.discount,
        "target_update_interval": task.target_every,
        "encoder_factory": d3rlpy.models.VectorEncoderFactory(list(task.hidden)),
    }


def built_cql(data, task, alpha):
    learner = d3rlpy.algos.DiscreteCQLConfig(alpha=alpha, **settings(task)).create()
    learner.build_with_dataset(data)
    return learner


def timed(learner, data, steps, warm_up=20):
    def train(count):
        for _ in range(count):
            learner.update(data.sample_transition_batch(learner.batch_size))
        return count

    return {**steady(train, steps - warm_up, warm_up), "name": NAME}
