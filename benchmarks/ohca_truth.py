"""The cardiac-arrest study against known truth, over many simulated registries.

    python -m benchmarks.ohca_truth benefit null --patients 73905 --replicates 20

Each registry comes from a world of its own, with effect sizes and shapes redrawn. Add "_null" to
a scenario's name for its twin in which timing changes nothing.
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import replicates
from benchmarks.untold import Untold
from resus.columns.ohca import COLUMNS
from resus.evaluate.verdict import verdict
from resus.studies.ohca.analysis import analyse
from resus.studies.ohca.assemble import ADVICE, saved_policies
from resus.studies.ohca.cohort import cohort, with_outcomes
from resus.studies.ohca.fit import fit
from resus.studies.ohca.plan import plan_for
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.settings import Limits
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.truth import truth
from resus.studies.ohca.simulator.world import SCENARIOS, World
from resus.studies.ohca.study import PAPER_PATIENTS
from resus.tables import config
from resus.tables.load import load
from resus.tables.settings import Settings

# The method was developed on lower seeds.
FIRST_SEED = 5001
WORLDS = {name: world for name, (world, _) in SCENARIOS.items()} | {"untold": Untold()}
# Ways of keeping time and of working, to lay over any scenario.
PRACTICES = {
    "whole": {},
    "even": {"step_min": 2.0, "latest_min": 30.0},
    "fractional": {"step_min": 0.25},
    "narrow": {"earliest_min": 8.0, "latest_min": 22.0},
}
# With half of the skill, survival follows habit just as a true gain would make it.
SLIGHT = {f"slightly_{name}": name for name in SCENARIOS if name.startswith("skilled")}


def world_named(scenario: str, practice: str) -> World:
    if scenario in SLIGHT:
        world = world_named(SLIGHT[scenario], practice)
        skills = ("skill", "late_skill", "skill_after_rosc")
        halved = {name: getattr(world.crews, name) / 2 for name in skills}
        return replace(world, crews=replace(world.crews, **halved))
    world = replace(WORLDS[scenario.removesuffix("_null")], **PRACTICES[practice])
    return replace(world, timing_matters=False) if scenario.endswith("_null") else world


def replicate(world: World, patients: int, settings: Settings, seed: int) -> replicates.Row:
    """The full policy's row, which holds one for the protocol and one for the paper's estimate."""
    world = world.varied(seed)
    table = load(registry(world, patients, seed), COLUMNS, settings)
    started = time.process_time()
    if settings.method == "paper":
        result = fit(table)
        policies = saved_policies(result.model)
        gains = {FULL: result.gain, PROTOCOL: result.protocol.gain}
        verdicts = {FULL: result.verdict, PROTOCOL: result.protocol.verdict}
        # The paper's estimate is of leaving at the network's time, with no minimum stays.
        gains["own"] = result.paper.own_gain
        policies["own"] = result.model.policies[FULL].advice[ADVICE]
        verdicts["own"] = verdict(gains["own"], action_is_decision=True)
        checks = {}
    else:
        frame, outcomes = with_outcomes(cohort(table).included)
        advice, evaluation = analyse(frame, plan_for(table, frame.height), seed, outcomes)
        policies = advice.policies
        estimates = {name: evaluation.of(name).estimate() for name in (FULL, PROTOCOL)}
        gains = {name: estimate.gain for name, estimate in estimates.items()}
        verdicts = {name: estimate.verdict for name, estimate in estimates.items()}
        checks = {
            name: {"check": estimate.habits.reason or estimate.habits.outcome}
            for name, estimate in estimates.items()
        }
    seconds, known = time.process_time() - started, truth(world)
    rows = {
        name: {
            "true_gain": known.gain(policies[name]),
            "best_gain": known.best_gain(Limits(**settings.limits)),
            "gain": gain and gain.as_dict(),
            "verdict": verdicts[name],
            **checks.get(name, {}),
        }
        for name, gain in gains.items()
    }
    return {**rows.pop(FULL), **rows, "cpu_seconds": seconds}


def measure(
    results: Path,
    scenario: str,
    patients: int,
    count: int,
    settings: Settings,
    practice: str = "whole",
    first_seed: int = FIRST_SEED,
) -> dict[str, list[replicates.Row]]:
    case = {"scenario": scenario, "patients": patients, "practice": practice}
    case |= settings.model_dump(mode="json", include={"method", "training", "limits"})
    work = partial(replicate, world_named(scenario, practice), patients, settings)
    rows = replicates.run(results, case, range(first_seed, first_seed + count), work)
    other, label = (
        ("own", "own estimator") if settings.method == "paper" else (PROTOCOL, "protocol")
    )
    name = f"{scenario}, {patients:,}"
    return {name: rows, f"{name}, {label}": [row[other] for row in rows]}


def main() -> None:
    names = [*WORLDS, *SLIGHT, *(f"{name}_null" for name in WORLDS)]
    parser = replicates.parser(__doc__, "ohca_truth", PAPER_PATIENTS, FIRST_SEED, names)
    parser.add_argument("--practice", choices=PRACTICES, default="whole")
    parser.add_argument("--method", choices=("recommended", "paper"), default="recommended")
    parser.add_argument("--config", type=Path, help="A study.toml with [training] or [limits]")
    given = parser.parse_args()
    settings = config.read(given.config) if given.config else Settings()
    settings = settings.model_copy(update={"method": given.method})
    replicates.print_scenarios(given, measure, settings, practice=given.practice)


if __name__ == "__main__":
    main()
