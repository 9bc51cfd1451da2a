"""The gain by subgroup, and whether it differs."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import special

from resus.evaluate.estimate import Estimate
from resus.report import groups
from resus.report.blocks import Grid, Section
from resus.report.cells import Row, count, p_value, points
from resus.report.policy.gains import Evaluated, gain_figure
from resus.report.who import who

LARGEST_SITES = 12


def section(evaluated: Evaluated, factors: Mapping[str, groups.Levels]) -> Section:
    """By sex, by the study's own `factors`, and by site."""
    frame, survived = evaluated.patients, evaluated.survived
    sites = groups.largest(frame, "site", LARGEST_SITES)
    rows: list[Row] = []
    drawn, p_values = {"All patients": evaluated.gain}, {}
    for factor, levels in groups.members(
        frame, {"Sex": groups.SEX, **factors, "Site": sites}
    ).items():
        gains = {level: evaluated.gain_among(chosen) for level, chosen in levels.items()}
        drawn |= {f"{factor}: {level}": gain for level, gain in gains.items() if gain is not None}
        if (p := differ(gains.values())) is not None:
            p_values[factor] = p
        rows.append([factor, "", "", "", p_value(p)])
        for level, chosen in levels.items():
            inside, lived = who(frame, chosen), who(frame, chosen & survived)
            rows.append(
                [f"  {level}", count(inside), count(lived, inside), points(gains[level]), ""]
            )
    table = Grid(
        "subgroups", "The gain by subgroup",
        ["", "Patients", "Survived", "Gain, points", "p for a difference"], rows,
        "A subgroup needs the same minimums as the whole, and its interval is no verdict of its "
        "own." + f" The {LARGEST_SITES} largest sites are named." * (len(sites) == LARGEST_SITES),
    )  # fmt: skip
    figure = [gain_figure("subgroups", "The gain in each subgroup", drawn)] * (len(drawn) > 1)
    stated = [who(frame), who(frame, survived)]
    return Section("Subgroups", [_in_words(p_values), *figure, table], stated)


def differ(gains: Iterable[Estimate | None]) -> float | None:
    """Cochran's p for a difference between the gains of separate groups of patients."""
    known = [gain for gain in gains if gain is not None and gain.standard_error > 0]
    if len(known) < 2:
        return None
    values = np.array([gain.value for gain in known])
    weights = np.array([gain.standard_error**-2 for gain in known])
    spread = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(special.chdtrc(len(known) - 1, spread))


def _in_words(p_values: Mapping[str, float]) -> str:
    if not p_values:
        return "There are too few patients to compare the gain between subgroups."
    allowing = f"allowing for {len(p_values)} comparison{'s' * (len(p_values) > 1)}"
    if clear := [factor for factor, p in p_values.items() if p < 0.05 / len(p_values)]:
        return (
            f"The gain differs, {allowing}, by: {', '.join(clear)}. It is in percentage points, "
            "so it tends to be larger wherever more patients' outcomes hang in the balance."
        )
    return (
        f"No difference between subgroups is shown, {allowing}. That does not show that the gain "
        "is the same in all."
    )
