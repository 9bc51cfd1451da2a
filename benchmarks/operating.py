"""The tables of docs/methods/operating.md: both policy studies and methods, against known truth.

Each replicate is added to a results file, so an interrupted run resumes.
"""

import argparse
from pathlib import Path

from benchmarks import ohca_pooled, ohca_rules, ohca_truth, replicates, small_service, tbi_truth
from resus.tables.settings import Settings

# Two seeds and a fifth of the trees, where the default's 30 seeds take minutes a registry.
SHORT_PAPER = Settings(method="paper", training={"seeds": 2, "trees": 20})
# More splits steady the gain over seeds, and change nothing in the check by crews' habits.
TWO_SPLITS = Settings(training={"repeats": 2})

# Each table's study, settings, and rows of (patients, replicates, worlds).
TABLES = {
    "ohca": (ohca_truth, Settings(), [
        (73_905, 5, "null benefit"),
        (73_905, 4, "wrong_form termination untold"),
        (20_000, 4, "wrong_form_null sites_null"),
        (73_905, 4, "sites deterministic"),
    ]),
    "ohca-confounding": (ohca_truth, TWO_SPLITS, [
        (73_905, 60, "confounded skilled large_benefit"),
        (73_905, 3, "confounded_benefit skilled_late skilled_after_rosc case_mix"),
        (73_905, 3, "slightly_skilled slightly_skilled_late drift drift_confounded"),
    ]),
    "ohca-rules": (ohca_rules, Settings(), [
        (73_905, 3, "benefit wrong_form termination null"),
        (20_000, 7, "benefit wrong_form termination null"),
        (2_000, 16, "benefit wrong_form termination null"),
    ]),
    "ohca-pooled": (ohca_pooled, Settings(), [(3_000, 12, "benefit unlike_wrong_form")]),
    "ohca-models": (small_service, Settings(), [
        (73_905, 10, "benefit wrong_form termination null"),
        (20_000, 15, "benefit wrong_form termination null"),
        (2_000, 30, "wrong_form termination null"),
    ]),
    "ohca-paper": (ohca_truth, SHORT_PAPER, [(73_905, 5, "benefit null")]),
    "tbi": (tbi_truth, Settings(), [
        (12_000, 4, "benefit varied wrong_form"),
        (12_000, 3, "crises reflex"),
        (12_000, 5, "varied_crises_null"),
        (2_745, 10, "crises_null faint_pulse_null racing_pulse_null null benefit"),
        (2_745, 10, "confounded same_window noisy_severity"),
    ]),
    "tbi-paper": (tbi_truth, Settings(method="paper"), [(2_745, 4, "benefit null")]),
}  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--results", type=Path, default=Path("build"), help="A folder")
    parser.add_argument("--times", type=int, default=1, help="Multiplies each row's registries")
    given = parser.parse_args()
    for name in given.tables or TABLES:
        study, settings, rows = TABLES[name]
        results, cases = given.results / f"{name}.jsonl", {}
        for patients, count, worlds in rows:
            for world in worlds.split():
                cases |= study.measure(results, world, patients, count * given.times, settings)
        print(f"## {name}\n\n{replicates.table(cases)}\n")


if __name__ == "__main__":
    main()
