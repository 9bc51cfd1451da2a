"""The director's page, which is about the alert: its threshold, its workload and its misses."""

from collections.abc import Mapping

from resus.report.blocks import Grid
from resus.report.cells import Cell, Row, per_100, percent
from resus.studies.triage.performance import LOGISTIC, MODEL, Accuracy, ComparatorPerformance

ALERTS = "Alerts per 100 patients"


def rivals(comparisons: Mapping[str, ComparatorPerformance]) -> dict[str, ComparatorPerformance]:
    """The scores that a service could use with no model."""
    return {
        name: one
        for name, one in comparisons.items()
        if name != LOGISTIC and not one.comparator.uses_model
    }


def threshold(risk: float) -> dict[str, Cell]:
    return {"Threshold of risk": percent(risk, 2)}


def key_figures(accuracy: Accuracy) -> dict[str, Cell]:
    return {
        ALERTS: per_100(accuracy["alert_rate"], 0),
        "Critical patients found": percent(accuracy["sensitivity"], 0),
        "Critical patients missed": percent(accuracy["under_triage"], 0),
    }


def alerts(comparisons: Mapping[str, ComparatorPerformance]) -> Grid:
    shown = {MODEL, *rivals(comparisons)}
    rows: list[Row] = [
        [name, one.comparator.rule, *key_figures(one.accuracy).values()]
        for name, one in comparisons.items()
        if name in shown and one.accuracy
    ]
    return Grid("alerts", ["Method", "Alerts when", ALERTS, "Found", "Missed"], rows)
