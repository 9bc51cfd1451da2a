import os
import subprocess
import sys

FITS = """
import hashlib, pickle
import numpy as np
from resus.learn import classifier
from resus.learn.episodes import Episodes
from resus.learn.qlearning import Schedule, fit_wd3qne

rng, rows = np.random.default_rng(0), np.arange(2000)
state, action = rng.normal(size=(2000, 10)), rng.integers(36, size=2000)
classifier.MAX_STEPS = 10
risk = classifier.fit_classifier(state, action, 36, state[:, 0] > 1, rows < 500, 0)
episodes = Episodes(rows // 10, state, action, state[:, 1], np.ones((2000, 36), bool))
q = fit_wd3qne(episodes, Schedule(10, batch=256, hidden=(128, 512)), 0)
print(hashlib.sha256(pickle.dumps([risk.layers, q.layers])).hexdigest())
"""


def weights_with(threads):
    # XLA reads these in place of the number of cores.
    environment = {**os.environ, "NPROC": str(threads), "PJRT_NPROC": str(threads)}
    return subprocess.check_output([sys.executable, "-c", FITS], env=environment)


def test_networks_have_the_same_weights_on_any_number_of_cores():
    assert weights_with(1) == weights_with(16)
