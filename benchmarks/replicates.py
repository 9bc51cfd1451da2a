"""Replicates of a study against known truth: a results file that resumes, and its summary."""

import argparse
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from resus.evaluate.power import CLAIMS

Row = dict[str, Any]


def parser(
    about: str, name: str, patients: int, first_seed: int, scenarios: Collection[str] | None = None
) -> argparse.ArgumentParser:
    """The options of any study against known truth, with that benchmark's defaults."""
    made = argparse.ArgumentParser(description=about)
    made.add_argument("scenarios", nargs="+", choices=scenarios, metavar="SCENARIO")
    made.add_argument("--patients", type=int, default=patients, help="In each registry")
    made.add_argument("--replicates", type=int, default=20)
    made.add_argument("--first-seed", type=int, default=first_seed)
    made.add_argument("--results", type=Path, default=Path(f"build/{name}.jsonl"))
    return made


def print_scenarios(
    given: argparse.Namespace,
    measure: Callable[..., dict[str, list[Row]]],
    settings: Any,
    **more: Any,
) -> None:
    """`given` is from `parser`."""
    cases = {}
    for scenario in given.scenarios:
        asked = given.results, scenario, given.patients, given.replicates, settings
        cases |= measure(*asked, first_seed=given.first_seed, **more)
    print(table(cases))


def run(
    results: Path, case: Row, seeds: Iterable[int], replicate: Callable[[int], Row]
) -> list[Row]:
    """One row for each seed of `case`. Those not yet in the JSON-lines file are run and added.

    A replicate gives `true_gain`, `best_gain`, `verdict` and `gain` (value, low, high; or None).
    Where `true_gain` is not that of following the advice fully, it gives that as `followed`.
    """
    results.parent.mkdir(parents=True, exist_ok=True)
    results.touch()
    # A line without its newline was cut short by an interruption.
    whole = results.read_text().rpartition("\n")[0].splitlines()
    results.write_text("".join(line + "\n" for line in whole))
    done = {row["seed"]: row for row in map(json.loads, whole) if row["case"] == case}
    rows = []
    for seed in seeds:
        if seed not in done:
            done[seed] = {"case": case, "seed": seed, **replicate(seed)}
            with results.open("a") as file:
                file.write(json.dumps(done[seed]) + "\n")
        rows.append(done[seed])
    return rows


def summarise(rows: list[Row]) -> dict[str, str]:
    """Each figure with its Monte Carlo standard error. Gains are in percentage points."""
    estimated = [row for row in rows if row["gain"] is not None]
    shares = [
        row.get("followed", row["true_gain"]) / row["best_gain"]
        for row in rows
        if row["best_gain"] > 1e-6
    ]
    covered = [r["gain"]["low"] <= r["true_gain"] <= r["gain"]["high"] for r in estimated]
    return {
        "Registries": str(len(rows)),
        "True gain": _mean([row["true_gain"] for row in rows], 2),
        "Share of best, %": _mean(shares, 0),
        "Bias": _mean([row["gain"]["value"] - row["true_gain"] for row in estimated], 2),
        "Width": _mean([row["gain"]["high"] - row["gain"]["low"] for row in estimated], 2),
        "Coverage, %": _mean(covered, 0),
        "Claims, %": _mean([row["verdict"] in CLAIMS for row in rows], 0),
        **(_of_the_habit_check(rows) if "check" in rows[0] else {}),
        "Harm": str(sum(row["verdict"] == "harm" for row in rows)),
        "Not estimable": str(len(rows) - len(estimated)),
        **(_of_pooling(estimated) if "central" in rows[0] else {}),
    }


def _of_the_habit_check(rows: list[Row]) -> dict[str, str]:
    return {
        "Benefit, %": _mean([row["verdict"] == "benefit" for row in rows], 0),
        "Contradicted, %": _mean([row["check"] == "contradicted" for row in rows], 0),
    }


def _of_pooling(rows: list[Row]) -> dict[str, str]:
    paired = [(row["gain"], row["central"]) for row in rows if row["central"]]
    pooled, central = (sum(g[i]["high"] - g[i]["low"] for g in paired) for i in (0, 1))
    return {
        "Width over central": f"{pooled / central:.2f}" if paired else "",
        "New site held, %": _mean([row["new_site_held"] for row in rows], 0),
    }


def table(cases: Mapping[str, list[Row]]) -> str:
    """In Markdown, with a line for each case."""
    summaries = {name: summarise(rows) for name, rows in cases.items()}
    headers = ["World", *next(iter(summaries.values()))]
    return markdown([headers, *([name, *summary.values()] for name, summary in summaries.items())])


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """A table whose first line has the headers."""
    ruled = [lines[0], ["---"] * len(lines[0]), *lines[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in ruled)


def _mean(proportions: list[Any], digits: int) -> str:
    if len(proportions) < 2:
        return f"{100 * proportions[0]:z.{digits}f}" if proportions else ""
    values = 100 * np.array(proportions, dtype=float)
    return f"{values.mean():z.{digits}f} ± {values.std(ddof=1) / np.sqrt(len(values)):.{digits}f}"
