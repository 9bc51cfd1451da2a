"""The gain under the choices that a reviewer asks about."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from resus.evaluate.estimate import ENOUGH_SITES
from resus.report import groups
from resus.report.blocks import Grid
from resus.report.cells import Row, count, points
from resus.report.policy.gains import Evaluated
from resus.report.who import who


def table(evaluated: Evaluated, kept: Mapping[str, pl.Expr]) -> Grid | str:
    """By site and year, and in the patients whom each of the study's own rules keeps.

    Only a sentence, if the data allow no other choice.
    """
    frame, gain = evaluated.patients, evaluated.gain
    everyone, sites = count(who(frame)), frame["site"].drop_nulls().n_unique()
    rows: list[Row] = [["As reported", everyone, points(gain)]]
    rules = dict(kept)
    if sites >= ENOUGH_SITES:
        rows.append(["With no allowance for sites", everyone, points(replace(gain, sites=None))])
        clustering = f"Intervals allow for differences between the {sites:,} sites."
    else:
        clustering = (
            f"Intervals make no allowance for differences between sites: that takes {ENOUGH_SITES} "
            f"sites, and these data name {sites or 'none'}."
        )
    if sites > 1:
        (largest,) = groups.largest(frame, "site", 1).values()
        rules["Without the largest site"] = ~largest.fill_null(False)
    if frame["year"].drop_nulls().n_unique() > 1:
        rules["The latest year alone"] = pl.col("year") == pl.col("year").max()
    for label, rule in rules.items():
        if (chosen := groups.holds(frame, rule)).any() and not chosen.all():
            rows.append(
                [label, count(who(frame, chosen), who(frame)), points(evaluated.gain_among(chosen))]
            )
    if len(rows) == 1:
        return clustering
    return Grid(
        "sensitivity", "Whether the gain survives other choices",
        ["Analysis", "Patients", "Gain, points"], rows,
        f"{clustering} Nothing is refitted for a part of the patients.",
    )  # fmt: skip
