"""A user's own cardiac-arrest rules against known truth, by `resus compare`.

    python -m benchmarks.ohca_rules benefit termination --patients 20000 --replicates 20

The worlds are those of `benchmarks.ohca_truth`. Every rule is tested on each registry.
"""

import time
from functools import partial
from pathlib import Path

from benchmarks import replicates
from benchmarks.ohca_truth import FIRST_SEED, world_named
from resus.columns.ohca import COLUMNS
from resus.studies.ohca.comparison import compare
from resus.studies.ohca.rules import windows_of
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.truth import truth
from resus.studies.ohca.simulator.world import World
from resus.tables import config
from resus.tables.load import load
from resus.tables.settings import Settings

SUITS_ECPR = {"shockable": True, "age": {"below": 70}, "witness": ["bystander", "ems"]}
RULES = {
    "ecpr": [{"when": SUITS_ECPR, "leave_by_min": 10}],
    "stay 15": [{"stay_min": 15}],
    "ecpr or stay 20": [{"when": SUITS_ECPR, "leave_by_min": 7}, {"stay_min": 20}],
    "from 9 to 17": [{"stay_min": 9, "leave_by_min": 17}],
    "leave by 40": [{"leave_by_min": 40}],
}


def replicate(world: World, patients: int, settings: Settings, seed: int) -> replicates.Row:
    """A row for each rule."""
    world = world.varied(seed)
    table = load(registry(world, patients, seed), COLUMNS, settings)
    started = time.process_time()
    rules = compare(table).rules
    seconds, known = time.process_time() - started, truth(world)
    rows = {
        name: {
            "true_gain": known.gain(windows_of(found.rule)),
            "best_gain": 0,
            "gain": found.policy.gain and found.policy.gain.as_dict(),
            "verdict": found.policy.verdict,
        }
        for name, found in rules.items()
    }
    return {"rules": rows, "cpu_seconds": seconds}


def measure(
    results: Path,
    scenario: str,
    patients: int,
    count: int,
    settings: Settings,
    first_seed: int = FIRST_SEED,
) -> dict[str, list[replicates.Row]]:
    settings = settings.model_copy(update={"rules": settings.rules or Settings(rules=RULES).rules})
    case = {"scenario": scenario, "patients": patients}
    case |= settings.model_dump(mode="json", include={"training", "rules"})
    work = partial(replicate, world_named(scenario, "whole"), patients, settings)
    rows = replicates.run(results, case, range(first_seed, first_seed + count), work)
    return {
        f"{scenario}, {patients:,}, {name}": [row["rules"][name] for row in rows]
        for name in settings.rules
    }


def main() -> None:
    parser = replicates.parser(__doc__, "ohca_rules", 20_000, FIRST_SEED)
    parser.add_argument("--config", type=Path, help="A study.toml with other [[rules]]")
    given = parser.parse_args()
    settings = config.read(given.config) if given.config else Settings()
    replicates.print_scenarios(given, measure, settings)


if __name__ == "__main__":
    main()
