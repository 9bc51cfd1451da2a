"""Two frozen models on the same patients."""

from dataclasses import replace

from resus.errors import InputError
from resus.evaluate.estimate import Estimate
from resus.evaluate.linkage import TrainingOverlap
from resus.model import store
from resus.model.model import Model
from resus.studies.triage.cohort import eligible
from resus.studies.triage.comparators import auroc_difference
from resus.studies.triage.evaluation import metrics_of
from resus.studies.triage.result import PairedModels, TriageResult
from resus.studies.triage.workload import risk_and_alert
from resus.tables.table import Table


def against(result: object, other: Model, table: Table, overlap: TrainingOverlap) -> TriageResult:
    """`table` is the same data as the other model reads them, less the patients that it has met."""
    if not isinstance(result, TriageResult):
        raise InputError(f"{table.name} has no outcomes to compare by. Leave out --against.")
    tested, cohort = result.performance.visits, eligible(table, other.policies["full"].refusals)
    both = tested.frame["row"].is_in(cohort.included["row"].implode()).to_numpy()
    if not both.any():
        raise InputError(
            f"{table.name}: no patient is new to both models and can be scored by both. Rows "
            f"excluded for the model after --against: {cohort.reasons}."
        )
    this = tested.among(both)
    frame = cohort.included.filter(cohort.included["row"].is_in(this.frame["row"].implode()))
    risk, alert = risk_and_alert(other, frame)
    that = replace(this, risk=risk, alert=alert)

    ours, theirs = metrics_of(this), metrics_of(that)
    assert ours.brier
    assert theirs.brier
    change, critical = 1.0 * this.alert - that.alert, this.outcome
    paired = PairedModels(
        other_id=store.identity(other),
        other_overlap=overlap,
        this=this,
        other=that,
        metrics=(ours, theirs),
        auroc_lead=auroc_difference(this.risk, that.risk, this),
        brier_change=ours.brier - theirs.brier,
        more_alerted=Estimate(change, this.clusters),
        more_found=Estimate(change[critical], this.clusters_of(critical)) if this.events else None,
    )
    return replace(result, paired=paired)
