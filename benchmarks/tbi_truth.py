"""The brain-injury study against known truth.

    python -m benchmarks.tbi_truth benefit null varied --patients 2745 --replicates 100

Besides the simulator's scenarios, those named `varied` draw a new world for each replicate.
"Share of best" is the share of avoidable harm removed by following each band's midpoint.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from benchmarks import replicates
from resus.columns.tbi import COLUMNS
from resus.evaluate.estimate import Interval
from resus.evaluate.verdict import verdict
from resus.studies.tbi.cohort import cohort, stays_of
from resus.studies.tbi.paper.process import CLINICIANS, POLICY
from resus.studies.tbi.recommended import fit as recommended
from resus.studies.tbi.simulator.scenarios import WORLDS
from resus.studies.tbi.simulator.stays import Crises, IcuWorld, run
from resus.studies.tbi.simulator.truth import truth
from resus.studies.tbi.study import STUDY
from resus.tables.load import load
from resus.tables.settings import Settings

# The method was developed on lower seeds.
FIRST_SEED = 7000
# Of the distance from the best value, in about standard deviations.
SHAPES = (
    lambda d: 0.45 * d**2,
    lambda d: 0.7 * np.abs(d),
    lambda d: 1.4 * (1 - np.exp(-(d**2) / 1.5)),
    lambda d: 1.3 * np.maximum(np.abs(d) - 0.5, 0),
    lambda d: np.where(d > 0, 0.7, 0.2) * d**2,
    lambda d: 1.0 * (np.abs(d) > 0.8),
)
# From age and the first GCS to a number from -1 to 1.
TRAITS = (
    lambda age, gcs: 0 * age,
    lambda age, gcs: np.clip((age - 60) / 30, -1, 1),
    lambda age, gcs: np.where(age >= 65, 1.0, -1.0),
    lambda age, gcs: (9 - gcs) / 6,
)


def varied_world(seed):
    rng = np.random.default_rng([seed, 2])
    of_temp, of_map = (SHAPES[i] for i in rng.integers(len(SHAPES), size=2))
    trait, spread = TRAITS[rng.integers(len(TRAITS))], rng.uniform(5, 10)
    best_c, best_mmhg = rng.uniform(36.5, 37.2), rng.uniform(84, 94)
    harm = {
        "temp_c": lambda x, age, gcs: of_temp((x - best_c) / 0.7),
        "map_mmhg": lambda x, age, gcs: of_map((best_mmhg + spread * trait(age, gcs) - x) / 12),
    }
    return IcuWorld(
        "Drawn at random",
        harm,
        persistence=rng.uniform(0, 0.85),
        scatter=rng.uniform(0.8, 1.2),
        own_level=rng.uniform(0, 0.6),
        is_nonlinear=rng.random() < 0.3,
        sites=int(rng.choice([0, 0, 5, 30])),
        temp_measured=rng.uniform(0.5, 1),
    )


def varied_crises(seed):
    """With no effect. The pulse moves from half as far as the others to twice as far."""
    rng = np.random.default_rng([seed, 4])
    temp_c, mmhg, pulse = rng.uniform(0.6, 1.4), rng.uniform(8, 22), 16 * 2 ** rng.uniform(-1, 1)
    ending = rng.uniform(0.1, 0.8)
    crises = Crises(
        {"temp_c": temp_c, "map_mmhg": -mmhg, "heart_rate": pulse},
        onset=ending * rng.uniform(0.05, 0.2),
        ending=ending,
        harm=rng.uniform(4, 8),
    )
    return replace(varied_world(seed), harm={}, crises=crises)


DRAWN = {
    "varied": varied_world,
    "varied_null": lambda seed: replace(varied_world(seed), harm={}),
    "varied_crises_null": varied_crises,
}


def replicate(scenario, patients, method, seed):
    world = WORLDS.get(scenario) or DRAWN[scenario](seed)
    frame = run(world, patients, seed).frame.with_columns(pl.col("died_28d").cast(pl.Int8))
    table = load(frame, COLUMNS, Settings(method=method, seed=seed))
    if method == "recommended":
        model, analysis = recommended.learn(table, stays_of(table, cohort(table)))
        gain, check = analysis.evaluation.gain(), analysis.evaluation.check
        more = {"control": check and {"gain": check.gain.value, "weight": check.weight}}
        more["lead"] = check and check.lead.as_dict()
    else:
        result = STUDY.fit(table)
        model, gain = result.model, result.gain
        read = {"policy": result.returns[POLICY], "clinician": result.returns[CLINICIANS]}
        own = {f"{whose}_survival": each.survival for whose, each in read.items()}
        more = {"own": {key: value and value.as_dict() for key, value in own.items()}}
    true = truth(model, world, 3000)
    return {
        "verdict": model.policies["full"].verdict,
        "gain": gain and gain.as_dict(),
        "true_gain": true.doubled if method == "recommended" else true.followed,
        "followed": true.followed,
        "best_gain": true.avoidable,
        **more,
    }


def own_estimate(row):
    """The paper's: the policy's survival, with its interval, less the clinicians'."""
    policy, clinicians = (row["own"][f"{whose}_survival"] for whose in ("policy", "clinician"))
    if not (policy and clinicians):
        return row | {"gain": None, "verdict": "not_estimable"}
    gain = Interval(**{key: value - clinicians["value"] for key, value in policy.items()})
    return row | {"gain": gain.as_dict(), "verdict": verdict(gain, action_is_decision=False)}


def without_control(row):
    return row | {"verdict": verdict(Interval.from_dict(row["gain"]), action_is_decision=False)}


def measure(results, scenario, patients, count, settings, first_seed=FIRST_SEED):
    case = {"scenario": scenario, "patients": patients, "method": settings.method}
    work = partial(replicate, scenario, patients, settings.method)
    rows = replicates.run(results, case, range(first_seed, first_seed + count), work)
    name = f"{scenario}, {patients:,}"
    if settings.method == "paper":
        return {name: rows, f"{name}, own estimator": list(map(own_estimate, rows))}
    if "crises" in scenario or "pulse" in scenario:
        return {name: rows, f"{name}, with no control": list(map(without_control, rows))}
    return {name: rows}


def main():
    parser = replicates.parser(__doc__, "tbi_truth", 2745, FIRST_SEED, [*WORLDS, *DRAWN])
    parser.add_argument("--method", choices=["recommended", "paper"], default="recommended")
    given = parser.parse_args()
    replicates.print_scenarios(given, measure, Settings(method=given.method))


if __name__ == "__main__":
    main()
