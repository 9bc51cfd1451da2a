"""A user's own scores against each other and the published ones, with no model."""

import numpy as np

from resus import progress
from resus.errors import InputError
from resus.evaluate.results import Analysis
from resus.model.compute import compute_all
from resus.studies.triage import comparators, vitals
from resus.studies.triage.cohort import OUTCOME, cohort
from resus.studies.triage.evaluation import clusters_in, of_a_score
from resus.studies.triage.performance import ScoredVisits
from resus.studies.triage.result import ScoreComparison
from resus.studies.triage.scores import own_scores
from resus.studies.triage.sharing import site_share
from resus.tables.table import Table


def compare(table: Table, earlier: Analysis | None = None) -> ScoreComparison:
    included = cohort(table)
    frame = included.included
    no_risk, no_alert = np.full(frame.height, np.nan), np.zeros(frame.height, np.bool_)
    visits = ScoredVisits(frame, frame[OUTCOME].to_numpy(), no_risk, no_alert, *clusters_in(frame))
    with progress.stage("Testing"):
        nodes = {score.name: vitals.early_warning(score) for score in vitals.SCORES}
        parts = dict(zip(nodes, compute_all(list(nodes.values()), frame), strict=True))
        levels = comparators.triage_levels(visits)
        published = comparators.early_warning(parts)
        published |= {name: one for name, one in levels.items() if not one.uses_model}
        if not (own := own_scores(table, frame, taken=published)):
            raise InputError(
                f"{table.name}: no included patient has a value for any of [scores.NAME]. Check "
                "the source of each in study.toml."
            )
        methods = {score.label: score.comparator for score in own} | published
        scores = {score.name: of_a_score(score, methods, visits, table) for score in own}
        return ScoreComparison(
            table=table,
            cohort=included,
            patients=frame.height,
            arms={"Tested": frame.height},
            visits=visits,
            scores=scores,
            share=site_share(table, visits, scores),
            comparisons={name: comparators.compare(one, visits) for name, one in methods.items()},
            decision_curves=comparators.decision_curves(methods, visits.outcome),
        )
