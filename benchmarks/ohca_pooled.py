"""Twelve services' rules, pooled, against known truth and against one central analysis.

    python -m benchmarks.ohca_pooled benefit unlike_wrong_form --patients 3000 --replicates 20

The worlds are those of `benchmarks.ohca_truth`. With "unlike_" before its name, each site has a
variant of that world to itself, and the central analysis is told each patient's site.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import ohca_rules, replicates
from benchmarks.ohca_truth import FIRST_SEED, world_named
from resus.columns.ohca import COLUMNS
from resus.evaluate.pooling.gains import pooled_gain
from resus.studies import user_rules
from resus.studies.ohca.comparison import OhcaComparison, compare
from resus.studies.ohca.rules import Rule, WindowRow, windows_of
from resus.studies.ohca.simulator.registry import registry
from resus.studies.ohca.simulator.truth import truth
from resus.tables.load import load
from resus.tables.settings import Settings

SITES, FEW_SITES = 12, 3
# Only its width is needed, which varies little, so few replicates have a central analysis.
CENTRAL_EVERY = 4
RULES = {name: ohca_rules.RULES[name] for name in ("ecpr", "stay 15", "ecpr or stay 20")}


def replicate(scenario: str, patients: int, settings: Settings, seed: int) -> replicates.Row:
    """A row for each rule, which holds those of each few sites alone."""
    world, is_unlike = world_named(scenario.removeprefix("unlike_"), "whole"), "unlike_" in scenario
    # The last is the new site.
    seeds = [100 * seed + site for site in range(SITES + 1)]
    worlds = [world.varied(own if is_unlike else seed) for own in seeds]
    frames = [
        registry(worlds[n], patients, seeds[n]).with_columns(pl.col("patient_id") + n * patients)
        for n in range(SITES)
    ]
    if is_unlike:
        frames = [frame.with_columns(site=pl.lit(str(n))) for n, frame in enumerate(frames)]
    shares = [_analysed(frame, settings).share for frame in frames]
    central = _analysed(pl.concat(frames), settings).rules if seed % CENTRAL_EVERY == 1 else None
    known = cache(partial(truth, patients=5_000 if is_unlike else 20_000))
    rules = user_rules.read(load(frames[0], COLUMNS, settings), WindowRow)
    true_gain = cache(lambda world, name: known(world).gain(windows_of(rules[name])))

    def row(rule: Rule, sites: range) -> replicates.Row:
        gain = (found := pooled_gain({str(n): shares[n].rules[rule.name] for n in sites})).gain
        *true, new = (true_gain(worlds[n], rule.name) for n in (*sites, SITES))
        alone = central[rule.name].policy.gain if central and len(sites) == SITES else None
        return {
            "true_gain": float(np.mean(true)),
            "best_gain": 0,
            "verdict": found.verdict,
            "gain": gain and gain.overall.as_dict(),
            "model_gain": found.model_gain and found.model_gain.overall.as_dict(),
            "central": alone and alone.as_dict(),
            "new_site_held": gain and bool(gain.prediction.low <= new <= gain.prediction.high),
        }

    few = [range(first, first + FEW_SITES) for first in range(0, SITES, FEW_SITES)]
    return {
        name: row(rule, range(SITES)) | {"few": [row(rule, sites) for sites in few]}
        for name, rule in rules.items()
    }


def _analysed(frame: pl.DataFrame, settings: Settings) -> OhcaComparison:
    """Without good recovery, which takes time and changes no gain in survival."""
    return compare(load(frame.drop("good_neuro"), COLUMNS, settings))


def measure(
    results: Path,
    scenario: str,
    patients: int,
    count: int,
    settings: Settings,
    first_seed: int = FIRST_SEED,
) -> dict[str, list[replicates.Row]]:
    settings = settings.model_copy(update={"rules": Settings(rules=RULES).rules})
    case, work = (
        {"scenario": scenario, "patients": patients},
        partial(replicate, scenario, patients, settings),
    )
    rows = replicates.run(results, case, range(first_seed, first_seed + count), work)
    cases = {f"{scenario}, {name}": [row[name] for row in rows] for name in RULES}
    few = [one for of_rule in cases.values() for row in of_rule for one in row["few"]]
    return cases | {f"{scenario}, {FEW_SITES} sites, every rule": few}


def main() -> None:
    given = replicates.parser(__doc__, "ohca_pooled", 3_000, FIRST_SEED).parse_args()
    replicates.print_scenarios(given, measure, Settings())


if __name__ == "__main__":
    main()
