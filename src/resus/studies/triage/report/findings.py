"""A triage result as a report's findings. The words are in `templates`."""

import re
from math import floor
from typing import Any

from resus.columns.common import ADULT_YEARS
from resus.evaluate.discrimination import FEW_EVENTS
from resus.model.facts.triage import TriageFacts
from resus.model.model import ALERT_DESPITE_REFUSAL, Model
from resus.report import prose
from resus.report.blocks import Findings
from resus.report.who import Who, who
from resus.studies.triage import case_mix, cohort, extremes, training
from resus.studies.triage.evaluation import MOST_GROUPS
from resus.studies.triage.monitoring_result import MonitoringResult
from resus.studies.triage.performance import MODEL, ModelPerformance
from resus.studies.triage.report import drift, first_page, other_models, own_scores, tables
from resus.studies.triage.report.own_scores import PACKAGE, WORTH_SAYING
from resus.studies.triage.result import TriageResult
from resus.studies.triage.rules import ALERTS

# A saved model has its finding only as text, so each line that depends on the threshold has one of
# these words.
_OF_THE_ALERTS = re.compile("alert|misses|threshold")


def tell(result: TriageResult | MonitoringResult) -> Findings:
    if isinstance(result, MonitoringResult):
        return drift.tell(result)
    metrics, context, summary = result.performance.metrics, _context(result), _summary(result)
    if result.shift:
        # The summary shares the table's cells, so that it hides what the table hides.
        context["case_mix_table"], summary["shifted"] = tables.case_mix(result.shift, result)
    return Findings(
        prose.report(PACKAGE, "report.md", **context),
        key_figures=first_page.threshold(result.threshold)
        | first_page.key_figures(metrics.accuracy),
        summary=summary,
        guideline="TRIPOD+AI",
        stated=_stated(result),
    )


def of_recalibration(result: TriageResult) -> tuple[str, ...]:
    """What the card of the recalibrated model says of its evidence."""
    told = prose.report(PACKAGE, "recalibrated.md", **_context(result))
    return told.headline, *told.lines


def of_a_new_threshold(model: Model) -> tuple[str, ...]:
    """What its card says. The risks are as they were, and what was said of the alerts is not."""
    headline, *lines = model.facts.evidence.finding or ("This model has not been tested.",)
    told = prose.report(PACKAGE, "threshold.md", facts=model.facts, model=model)
    return headline, told.headline, *(line for line in lines if not _OF_THE_ALERTS.search(line))


def weak_subgroups(performance: ModelPerformance) -> dict[str, float]:
    """Groups in which even the lower limit of under-triage is well above the overall share.

    Only that limit is given, and rounded down, since the table may have to hide the share.
    """
    overall = performance.metrics.accuracy["under_triage"]
    return {
        f"{group.factor} {group.level}".lower(): floor(20 * group.under_triage.low) / 20
        for group in performance.subgroups
        if overall
        and group.under_triage
        and group.events >= FEW_EVENTS
        and group.under_triage.low > max(overall.high, overall.value + WORTH_SAYING)
    }


def _context(result: TriageResult) -> dict[str, Any]:
    model, performance = result.model, result.performance
    visits = performance.visits
    return {
        **own_scores.shared_context(performance.scores, result.table.settings.report.min_count),
        "comparisons": performance.comparisons,
        "rivals": first_page.rivals(performance.comparisons),
        "from_risk": _from_risk,
        "other_models": other_models,
        **drift.context(result.monitoring, result.table.settings.report.min_count),
        "result": result,
        "model": model,
        "facts": model.facts,
        "performance": performance,
        "visits": visits,
        "metrics": performance.metrics,
        "development": result.development,
        "is_paper": model.method == "paper",
        "weak_subgroups": weak_subgroups(performance),
        "factors": list(dict.fromkeys(group.factor for group in performance.subgroups)),
        "levels": tables.triage_levels(result),
        "years": result.cohort.included["year"].drop_nulls(),
        "has_complaints": visits.frame["complaint"].count() > 0,
        "alerts_on_danger_signs": ALERTS["has_danger_sign"] in performance.rules.alerts,
        "alerts_when_not_scored": ALERT_DESPITE_REFUSAL in model.parts,
        "left_out_the_dead": cohort.DEAD in result.cohort.flow,
        "extremes": extremes,
        "training": training,
        "ADULT_YEARS": ADULT_YEARS,
        "MOST_GROUPS": MOST_GROUPS,
        "SHIFTED": case_mix.SHIFTED,
    }


def _summary(result: TriageResult) -> dict[str, Any]:
    performance, min_count = result.performance, result.table.settings.report.min_count
    others = {name: one for name, one in performance.comparisons.items() if name != MODEL}
    summary = {
        **own_scores.flat(performance.metrics),
        "threshold": result.threshold,
        "test_patients": performance.visits.frame.height,
        "test_events": performance.visits.events,
        "without_rules": own_scores.flat(performance.without_rules),
        "comparators": own_scores.of_comparators(others, min_count),
        "scores": own_scores.summary(performance.scores),
    }
    if fitted := result.development:
        summary |= {
            "training_patients": fitted.training.height,
            "training_events": fitted.events,
            "riley": {"parameters": fitted.parameters, "patients_advised": fitted.patients_advised},
        }
    if result.shift:
        summary["training_event_rate"] = TriageFacts.of(result.model.facts).event_rate
        summary["familiar_complaints"] = result.shift.familiar_complaints
        summary |= drift.summary(result.monitoring, min_count)
    if choice := TriageFacts.of(result.model.facts).threshold_choice:
        summary["threshold_choice"] = {
            **choice.model_dump(),
            "out_of_reach": choice.is_out_of_reach,
        }
    summary |= other_models.summary(result)
    if change := result.recalibration:
        names = ("intercept", "slope", "threshold")
        summary["recalibration"] = {name: getattr(change, name) for name in names}
    return summary


def _from_risk(threshold: float) -> str:
    return f"{100 * threshold:.3g}% risk or more" if threshold <= 1 else "Rules alone"


def _stated(result: TriageResult) -> list[Who]:
    """The accuracies, with and without the rules, and each set's two counts."""
    performance, visits = result.performance, result.performance.visits
    stated = own_scores.stated(performance.comparisons.values(), visits)
    stated += [
        who(visits.frame, performance.rules.own_risk & kind)
        for kind in (visits.outcome, ~visits.outcome)
    ]
    stated += other_models.stated(result)
    if result.development:
        for frame in (result.development.training, visits.frame):
            stated += [who(frame), who(frame, frame[cohort.OUTCOME])]
    return stated
