"""The power that `rehearse` reports, beside the simulator's own at the same true gain.

    python -m benchmarks.rehearsal ohca
    python -m benchmarks.rehearsal tbi --replicates 64

The simulator's power comes of fresh registries. Rehearsals see one registry each, and are told
only the size of the gain. Sizes are such that power is middling, where a difference shows most.
"""

import argparse
from dataclasses import asdict, replace
from functools import lru_cache
from math import hypot
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import replicates
from resus import columns, studies
from resus.api.rehearse import one_replicate
from resus.api.resume import Task
from resus.evaluate.estimate import Interval, proportion
from resus.evaluate.power import CLAIMS, mean
from resus.report.cells import percent, points
from resus.studies.ohca import analysis, plan
from resus.studies.ohca.settings import Limits
from resus.studies.ohca.simulator import registry as simulate
from resus.studies.ohca.simulator import truth as ohca_truth
from resus.studies.ohca.simulator.world import World
from resus.studies.tbi.cohort import cohort, stays_of
from resus.studies.tbi.recommended import fit as recommended
from resus.studies.tbi.recommended.analysis import with_control
from resus.studies.tbi.simulator import stays as simulator
from resus.studies.tbi.simulator import truth as tbi_truth
from resus.studies.tbi.simulator.scenarios import WORLDS
from resus.tables.load import load
from resus.tables.settings import Settings

FIRST_SEED = 3000


class Arrests:
    study, patients = "ohca", 20_000

    def registry(self, patients, seed):
        return simulate.registry(World(), patients, seed)

    def model(self, table):
        """This study's rehearsal reads none."""

    def analyse(self, table):
        frame = studies.named("ohca").cohort(table).included
        found = analysis.analyse_full_policy(
            frame, plan.plan_for(table, frame.height), 0
        ).estimate()
        return found.gain, found.verdict

    def best_gain(self):
        return ohca_truth.truth(World()).best_gain(Limits())


class Stays:
    """The `benefit` world with twice its harm, so that a small cohort has middling power."""

    study, patients = "tbi", 1000
    world = replace(
        WORLDS["benefit"],
        harm={
            name: lambda *patient, harm=harm: 2 * harm(*patient) - 0.5
            for name, harm in WORLDS["benefit"].harm.items()
        },
    )

    def registry(self, patients, seed):
        return simulator.run(self.world, patients, seed).frame

    def model(self, table):
        return recommended.learn(table, stays_of(table, cohort(table)))[0]

    def analyse(self, table):
        learned = recommended.learn(table, stays_of(table, cohort(table)))[1]
        evaluation = with_control(learned.evaluation)
        return evaluation.gain(), evaluation.verdict

    def best_gain(self):
        """Advice learned from a large cohort stands in for the best."""
        return tbi_truth.truth(self.model(table_of(self, 6000, 1)), self.world).doubled


def table_of(case, patients, seed):
    return load(case.registry(patients, seed), columns.of(case.study), Settings())


def compare(case, patients, count, registries, results):
    """The true gain, and `count` rows from the simulator and from rehearsals."""
    key = {"study": case.study, "patients": patients}
    [best] = replicates.run(results, key, [0], lambda _: {"gain": case.best_gain()})

    def simulated(seed):
        gain, verdict = case.analyse(table_of(case, patients, seed))
        return {"gain": gain and gain.as_dict(), "claimed": verdict in CLAIMS}

    @lru_cache(maxsize=8)
    def planted(seed):
        table = table_of(case, patients, seed)
        return studies.named(case.study).plant(case.model(table), table, best["gain"], 1)

    def rehearsed(seed):
        done = one_replicate(planted(FIRST_SEED + seed % registries), 0, Task(True, patients, seed))
        return asdict(done) | {"claimed": done.verdict in CLAIMS}

    seeds = range(FIRST_SEED, FIRST_SEED + count)
    with threadpool_limits(1):
        return best["gain"], {
            "Simulator": replicates.run(results, key, seeds, simulated),
            "Rehearsal": replicates.run(
                results, key | {"registries": registries}, seeds, rehearsed
            ),
        }


def power(rows):
    return proportion(sum(row["claimed"] for row in rows), len(rows))


def margin(rows):
    return mean([50 * (r["gain"]["high"] - r["gain"]["low"]) for r in rows if r["gain"]])


def difference(first, second):
    """Of two proportions, by Newcombe's hybrid of their Wilson intervals."""
    gap = first.value - second.value
    return Interval(
        gap,
        gap - hypot(first.value - first.low, second.high - second.value),
        gap + hypot(first.high - first.value, second.value - second.low),
    )


def main():
    cases = {case.study: case() for case in (Arrests, Stays)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=cases)
    parser.add_argument("--replicates", type=int, default=72, help="On each side")
    # Rehearsals that share a registry are alike, which the intervals do not allow for.
    parser.add_argument("--registries", type=int, help="To share them among. By default, one each")
    parser.add_argument("--results", type=Path, default=Path("build/rehearsal.jsonl"))
    given = parser.parse_args()
    print("| Study | Patients | Best gain | From | Power | Mean estimate | Mean lower limit |")
    print("|---" * 7 + "|")
    for case in map(cases.get, given.studies):
        gain, sides = compare(
            case,
            case.patients,
            given.replicates,
            given.registries or given.replicates,
            given.results,
        )
        for side, rows in sides.items():
            estimate, low = (
                mean([row["gain"][end] for row in rows if row["gain"]]) for end in ("value", "low")
            )
            figures = percent(power(rows), 0), points(estimate, 2), points(low, 2)
            line = case.study, f"{case.patients:,}", f"{100 * gain:.1f}", side, *figures
            print(f"| {' | '.join(map(str, line))} |")
        gap = difference(power(sides["Rehearsal"]), power(sides["Simulator"]))
        print(f"| | | | Difference | {points(gap, 0)} | | |", flush=True)


if __name__ == "__main__":
    main()
