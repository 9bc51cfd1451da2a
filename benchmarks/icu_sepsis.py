"""The general estimators and learners against the exact values of ICU-Sepsis.

    python -m benchmarks.icu_sepsis estimators
    python -m benchmarks.icu_sepsis learners

Results are kept in a file, and an interrupted run resumes from it.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import replicates, sepsis_learners
from benchmarks.sepsis_process import ACTIONS, process
from resus.evaluate import offpolicy
from resus.evaluate.crossfit import FQE, judge
from resus.learn.behaviour import fit_behaviour
from resus.learn.qlearning import fit_fqe

ESTIMATORS = {"direct": "Direct", "weighted": "Weighted", "value": "Doubly robust", "gain": "Gain"}
# Coverage is shown only where this many logs were estimable.
FEWEST_LOGS = 10


def policies(estimated):
    """Each a table of states by actions. `estimated` is the fitted model of the clinicians."""
    world = process()
    clinicians, optimal = world.clinicians, world.optimal
    allowed = clinicians * world.allowed
    return {
        "Clinicians": clinicians,
        "Clinicians, 1% random": 0.99 * clinicians + 0.01 * world.random,
        "Clinicians, allowed actions only": allowed / allowed.sum(axis=1, keepdims=True),
        "Clinicians, 20% optimal": 0.8 * clinicians + 0.2 * optimal,
        "Clinicians, 50% optimal": 0.5 * clinicians + 0.5 * optimal,
        "Their commonest action": offpolicy.always(clinicians.argmax(axis=1), ACTIONS),
        "Optimal": optimal,
        "Random": world.random,
        "Their fitted model": estimated,
        "Their fitted model, 10% optimal": 0.9 * estimated + 0.1 * optimal,
    }


def replicate(seed, patients, logs, names=None):
    """The models are fitted on as many patients as three folds would give them. They then score
    several new logs, which tests what cross-fitting does at a small part of its cost."""
    world, rng = process(), np.random.default_rng([patients, seed])
    training, state = world.sample(patients * 2 // 3, rng)
    estimated = fit_behaviour(training, seed)(world.features)
    chosen = {name: p for name, p in policies(estimated).items() if not names or name in names}
    q = {n: fit_fqe(training, p[state], FQE, seed)(world.features) for n, p in chosen.items()}
    true = {name: world.value(policy) for name, policy in chosen.items()}
    usual, trials = world.value(world.clinicians), []
    for _ in range(logs):
        rows, state = world.sample(patients, rng)
        given = {
            known: offpolicy.Logs(rows.patient, rows.action, rows.reward, behaviour[state])
            for known, behaviour in ((True, world.clinicians), (False, estimated))
        }
        for name, policy in chosen.items():
            by_row = policy[state], q[name][state]
            for known, log in given.items():
                found = errors(log, *by_row, known, true[name], usual)
                trials.append({"policy": name, "known": known, "true": true[name], **found})
    return {"trials": trials}


def errors(logs, policy, q, known, true, usual):
    """Each estimator's error and half-width, unless the minimums refuse the policy."""
    judged = judge(logs, policy, q, behaviour_is_known=known)
    if judged.shortfall:
        return {}
    found = {
        "direct": (offpolicy.direct(logs, policy, q), true),
        "weighted": (offpolicy.weighted_importance(logs, policy), true),
        "value": (judged.value, true),
        "gain": (judged.gain, true - usual),
    }
    return {name: (e.value - exact, e.high - e.value) for name, (e, exact) in found.items()}


def clustered(by_fit, digits):
    """A mean in points or percent, with a Monte Carlo error that counts a fit's logs together."""
    totals, counts = np.array([[100 * sum(values), len(values)] for values in by_fit]).T
    mean = totals.sum() / counts.sum()
    error = np.std(totals - mean * counts, ddof=1) / np.sqrt(len(counts)) / counts.mean()
    return f"{mean:z.{digits}f} ± {error:.{digits}f}"


def estimator_cell(by_fit, name):
    found = [[trial[name] for trial in trials if name in trial] for trials in by_fit]
    if sum(map(len, found)) < FEWEST_LOGS:
        return ""
    bias = clustered([[error for error, _ in fit] for fit in found], 1)
    covered = clustered([[abs(error) <= half + 1e-12 for error, half in fit] for fit in found], 0)
    width = 200 * np.median([half for fit in found for _, half in fit])
    return f"{bias}; {width:.1f}; {covered}%"


def estimator_table(fits):
    lines = [["Policy", "Exact", "Propensities", "Estimable", *ESTIMATORS.values()]]
    cases = dict.fromkeys((t["policy"], t["known"]) for t in fits[0]["trials"])
    for policy, known in sorted(cases, key=lambda case: not case[1]):
        by_fit = [
            [t for t in fit["trials"] if (t["policy"], t["known"]) == (policy, known)]
            for fit in fits
        ]
        trials = [trial for fit in by_fit for trial in fit]
        exact = f"{100 * np.mean([trial['true'] for trial in trials]):.2f}"
        estimable = f"{sum('value' in trial for trial in trials)} of {len(trials)}"
        cells = [estimator_cell(by_fit, name) for name in ESTIMATORS]
        lines.append([policy, exact, "known" if known else "estimated", estimable, *cells])
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["estimators", "learners"])
    parser.add_argument("--patients", type=int, nargs="+", default=[2_000, 10_000])
    parser.add_argument("--fits", type=int, default=10, help="estimators: sets of models")
    parser.add_argument("--logs", type=int, default=10, help="estimators: logs for each set")
    parser.add_argument("--seeds", type=int, default=3, help="learners: logs")
    parser.add_argument("--peer-python", default=sys.executable, help="one that has d3rlpy")
    parser.add_argument("--results", type=Path, default=Path("build/icu_sepsis.jsonl"))
    given = parser.parse_args()
    if min(given.fits, given.seeds) < 2:
        parser.error("a Monte Carlo error needs two or more fits and seeds")
    threadpool_limits(1)
    for patients in given.patients:
        case = {"part": given.part, "patients": patients}
        if given.part == "estimators":
            work = partial(replicate, patients=patients, logs=given.logs)
            case["logs"] = given.logs
            lines = estimator_table(replicates.run(given.results, case, range(given.fits), work))
        else:
            work = partial(sepsis_learners.replicate, patients=patients, python=given.peer_python)
            rows = replicates.run(given.results, case, range(given.seeds), work)
            lines = sepsis_learners.table(rows)
        print(f"\n{patients:,} patients\n\n{replicates.markdown(lines)}", flush=True)


if __name__ == "__main__":
    main()
