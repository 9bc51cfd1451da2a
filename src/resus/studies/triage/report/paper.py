"""The paper's own table of performance."""

from collections.abc import Mapping

import numpy as np

from resus.evaluate import alerts
from resus.evaluate.discrimination import Ranking, bootstrap_auroc
from resus.report.blocks import Grid, Section
from resus.report.cells import Cell, decimal
from resus.studies.triage.evaluation import Contender, Tested
from resus.studies.triage.report.alerts import ACCURACY, accuracy_cells


def as_in_the_paper(
    tested: Tested, contenders: Mapping[str, Contender], resamples: int, seed: int
) -> Section:
    rng = np.random.default_rng(seed)
    rows: list[list[Cell | str]] = []
    for name, contender in contenders.items():
        known = ~np.isnan(contender.score)
        ranking = Ranking.of(contender.score[known], tested.outcome[known])
        if ranking.has_both_outcomes:
            accuracy = alerts.bootstrap_accuracy(
                contender.alert[known], tested.outcome[known], resamples, rng
            )
            area = bootstrap_auroc(ranking, resamples, rng)
            rows.append([name, decimal(area), *accuracy_cells(accuracy)])
    grid = Grid(
        "paper_bootstrap", f"Performance with intervals from {resamples:,} bootstrap resamples",
        ["Method", "AUROC", *ACCURACY.values(), "F1"], rows,
        "Visits are resampled one by one, as in the paper, whatever their site. The threshold was "
        "fixed beforehand, so the sensitivity here is near its target and not exactly on it.",
    )  # fmt: skip
    return Section("The paper's own table", [grid])
