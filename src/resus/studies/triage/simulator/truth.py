"""What a model does on a large fresh cohort whose true risks are known."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from resus.evaluate.discrimination import Ranking, auroc
from resus.evaluate.estimate import Interval
from resus.model.model import Model
from resus.model.score import advise
from resus.report.cells import Cell, decimal, percent
from resus.studies.triage.cohort import OUTCOME, eligible
from resus.studies.triage.simulator.visits import simulate
from resus.tables.load import load
from resus.tables.settings import Settings

TRUTH_PATIENTS, TRUTH_SEED = 200_000, 1_000_003


def beside_truth(
    model: Model, summary: Mapping[str, Any], scenario: str
) -> list[tuple[str, Cell, Cell]]:
    """The truth is what the model does on a large fresh cohort."""
    fresh = simulate(TRUTH_PATIENTS, scenario, TRUTH_SEED)
    frame = eligible(
        load(fresh, model.columns, Settings()), model.policies["full"].refusals
    ).included
    advice, outcome = advise(model, frame), frame[OUTCOME].to_numpy()
    true_risk = fresh["true_risk"].to_numpy()[frame["row"].to_numpy() - 1]
    risk, alert = advice["risk"].to_numpy(), advice["alert"].to_numpy()

    def estimated(key: str) -> Interval:
        return Interval(**summary[key])

    def area(score: np.ndarray) -> Cell:
        return decimal(auroc(Ranking.of(score, outcome)).value)

    ratio = true_risk.mean() / risk.mean()
    return [
        ("AUROC", decimal(estimated("auroc")), area(risk)),
        ("AUROC of the true risk: the best possible", Cell("", None), area(true_risk)),
        (
            "Critical patients found",
            percent(estimated("sensitivity")),
            percent(alert[outcome].mean()),
        ),
        (
            "Observed over expected",
            decimal(estimated("observed_over_expected"), 2),
            decimal(ratio, 2),
        ),
    ]
