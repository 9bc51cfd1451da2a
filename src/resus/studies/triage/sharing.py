"""What a site sends of a model and of its own scores, for pooling."""

from collections.abc import Mapping

from resus.evaluate.pooling.shares import RiskShare, SiteShare
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.performance import ScoredVisits, ScorePerformance
from resus.tables.table import Table


def site_share(
    table: Table, everyone: ScoredVisits, scores: Mapping[str, ScorePerformance]
) -> SiteShare:
    shares = {name: _of_score(one) for name, one in scores.items()}
    return SiteShare.of(table, everyone.frame, OUTCOME).with_(scores=shares)


def risk_share(visits: ScoredVisits) -> RiskShare:
    return RiskShare.of(visits.risk, visits.outcome, visits.clusters, is_risk=visits.is_risk)


def _of_score(found: ScorePerformance) -> RiskShare:
    share = risk_share(found.visits)
    if found.score.lower_is_worse and not found.visits.is_risk:
        return share.model_copy(update={"meaning": "points of which fewer are worse"})
    return share
