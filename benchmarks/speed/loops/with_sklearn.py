"""The usual bootstrap: draw patients, and call scikit-learn."""

import numpy as np
import sklearn
from sklearn.metrics import roc_auc_score

from benchmarks.speed.loops import tasks
from benchmarks.speed.loops.timing import steady


def bootstrap(patients, resamples):
    score, outcome = tasks.scores(patients)
    rng = np.random.default_rng(0)

    def resample(count):
        for _ in range(count):
            drawn = rng.integers(patients, size=patients)
            roc_auc_score(outcome[drawn], score[drawn])
        return count

    return {**steady(resample, resamples, warm_up=2), "name": f"scikit-learn {sklearn.__version__}"}
