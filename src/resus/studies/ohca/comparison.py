"""`resus compare`: a user's own rules, by the evaluation that judges a learned policy."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from resus import progress
from resus.evaluate.caseload import patients_a_year
from resus.evaluate.estimate import Estimate
from resus.evaluate.results import Analysis, Comparison
from resus.studies.ohca.cohort import cohort, contradictions
from resus.studies.ohca.evaluation import costs, rule_gains
from resus.studies.ohca.evaluation.gains import ScoredCohort
from resus.studies.ohca.evaluation.leads import Lead, leads
from resus.studies.ohca.evaluation.rule_gains import RuleEstimate
from resus.studies.ohca.evaluation.sharing import site_share
from resus.studies.ohca.fit import score_all
from resus.studies.ohca.nuisance.features import sites_with_habits
from resus.studies.ohca.plan import RECOVERED, AnalysisPlan
from resus.studies.ohca.result import OhcaResult
from resus.studies.ohca.rule_model import model_of_rule
from resus.tables.table import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OhcaComparison(Comparison):
    plan: AnalysisPlan
    evaluation: ScoredCohort
    usual_care: Estimate
    # Observed good neurological recovery, if it is known in most survivors.
    usual_recovery: Estimate | None
    usual_costs: costs.SceneCosts
    rules: Mapping[str, RuleEstimate]
    leads: tuple[Lead, ...]
    arrests_a_year: float | None
    adjusts_for_sites: bool

    @property
    def evaluated(self) -> pl.DataFrame:
        return self.evaluation.frame


def compare(table: Table, earlier: Analysis | None = None) -> OhcaComparison:
    """The scores of an `earlier` analysis are used again, if they are of all the patients."""
    if isinstance(earlier, OhcaComparison | OhcaResult) and earlier.split is None:
        patients, plan, evaluation = earlier.cohort, earlier.plan, earlier.evaluation
    else:
        patients = cohort(table)
        plan, evaluation = score_all(table, patients, {})
    with progress.stage("Comparing the rules"):
        rules = rule_gains.of_rules(table, evaluation)
    frame, usual_costs = evaluation.frame, costs.usual_costs(evaluation)
    return OhcaComparison(
        table=table,
        cohort=patients,
        patients=frame.height,
        arms={f"Cross-fitted in {plan.training.folds} folds": frame.height},
        faults=contradictions(table),
        models={name: model_of_rule(table, rule, usual_costs) for name, rule in rules.items()},
        plan=plan,
        evaluation=evaluation,
        usual_care=evaluation.observed(),
        usual_recovery=evaluation.observed(RECOVERED) if RECOVERED in frame else None,
        usual_costs=usual_costs,
        arrests_a_year=patients_a_year(frame),
        adjusts_for_sites=len(sites_with_habits(frame["site"])) > 1,
        rules=rules,
        leads=leads(rules, {}),
        share=site_share(table, evaluation, rules),
    )
