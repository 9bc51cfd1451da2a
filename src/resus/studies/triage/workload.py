"""Setting the threshold: by the critical patients to find, by the alerts to bear, or outright."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import expit

from resus.arrays import Bools, Floats
from resus.evaluate.alerts import threshold_for
from resus.model import graph
from resus.model.compute import compute, compute_all
from resus.model.facts.triage import OperatingPoint, ThresholdChoice
from resus.model.graph import Node
from resus.model.model import Model
from resus.studies.triage.extremes import LEAST_RISK
from resus.studies.triage.rules import UNASSESSED, alerts_of
from resus.studies.triage.settings import Limits

Aim = Literal["sensitivity", "alert_rate", "risk"]
# No workload silences the model for a patient who is more likely critical than not.
HIGHEST_THRESHOLD = LEAST_RISK
# A model keeps the threshold for each of these alert rates and sensitivities.
_TARGETS = np.arange(1, 101) / 100
# Keeps a threshold off a patient's own risk, where rounding would decide the alert.
_SLACK = 1e-12


def aim_of(limits: Limits) -> tuple[Aim, float]:
    if limits.alert_rate is None:
        return "sensitivity", limits.sensitivity
    return "alert_rate", limits.alert_rate


def risk_and_alert(model: Model, frame: pl.DataFrame) -> tuple[Floats, Bools]:
    advice = model.policies["full"].advice
    risk, alert = compute_all([advice["risk"], advice["alert"]], frame)
    return risk[:, 0], alert[:, 0] > 0


def alerted_by_rule(model: Model, frame: pl.DataFrame) -> Bools:
    return _holds(graph.any_of([graph.constant(0), *alerts_of(model).values()]), frame)


def unassessed(model: Model, frame: pl.DataFrame) -> Bools:
    """The patients whose risk alerts at no threshold, since only their age and sex are known."""
    return _holds(model.parts.get(UNASSESSED, graph.constant(0)), frame)


def _holds(rule: Node, frame: pl.DataFrame) -> Bools:
    return compute(rule, frame, np.bool_)[:, 0] | np.zeros(frame.height, np.bool_)


def own_risk(log_odds: Node, frame: pl.DataFrame) -> Floats:
    return np.asarray(expit(compute(log_odds, frame)[:, 0]))


def operating_points(
    risk: Floats,
    by_rule: Bools,
    weight: Floats,
    target: float,
    held_out: tuple[Floats, Bools] | None = None,
    is_unassessed: Bools | bool = False,
) -> tuple[OperatingPoint, ...]:
    """From the highest threshold down, with one for the `target` and for each whole percent.

    Each array is (visits,), and `weight` is the number of visits that each stands for. Alerts are
    counted by the model's own `risk`. It would flatter the finds, so those are counted by
    `held_out`: the risks from a model that had not learned from the visit, and the outcomes.
    """
    targets, highest_first = np.append(_TARGETS, target), np.sort(risk)[::-1]

    def with_rules(own: Floats) -> Floats:
        """A rule alerts at any threshold, and an unassessed patient's risk at none."""
        return np.where(by_rule, np.inf, np.where(is_unassessed, -np.inf, own))

    alerting = with_rules(risk)
    rates = _share_from(highest_first, alerting, weight)
    within = np.searchsorted(rates, targets + 1e-9, side="right")
    cuts = {1.0, HIGHEST_THRESHOLD, *(highest_first[within[within > 0] - 1] - _SLACK).tolist()}
    if held_out:
        cuts |= {threshold_for(sensitivity, *held_out) for sensitivity in targets}
    thresholds = np.array(sorted(cuts, reverse=True))
    shares = {"threshold": thresholds, "alert_rate": _share_from(thresholds, alerting, weight)}
    if held_out:
        unseen, outcome = held_out
        shares["found"] = _share_from(thresholds, with_rules(unseen), 1.0 * outcome)
        shares["found_by_risk"] = _share_from(thresholds, unseen, 1.0 * outcome)
    return tuple(OperatingPoint(**point) for point in pl.DataFrame(shares).to_dicts())


def _share_from(thresholds: Floats, risk: Floats, weight: Floats) -> Floats:
    """The share of the weight whose risk is at each threshold or above it."""
    order = np.argsort(-risk)
    reached = np.searchsorted(-risk[order], -thresholds, side="right")
    return np.asarray(np.append(0, np.cumsum(weight[order]))[reached] / weight.sum())


def choose(points: Sequence[OperatingPoint], aim: Aim, target: float) -> ThresholdChoice:
    """The highest threshold that finds enough, or the lowest that stays within the workload."""
    if aim == "sensitivity":
        point = next(p for p in points if (p.found_by_risk or 0) >= target - 1e-9)
    elif aim == "alert_rate":
        allowed = [p for p in points if p.threshold <= HIGHEST_THRESHOLD]
        point = [allowed[0], *(p for p in allowed if p.alert_rate <= target + 1e-9)][-1]
    else:
        point = _between(points, target)
    return ThresholdChoice(aim=aim, target=target, point=point, rules_alone=points[0].alert_rate)


def _between(points: Sequence[OperatingPoint], threshold: float) -> OperatingPoint:
    rising = [point.model_dump(exclude_none=True) for point in reversed(points)]
    thresholds = [point["threshold"] for point in rising]
    shares = {
        name: float(np.interp(threshold, thresholds, [point[name] for point in rising]))
        for name in rising[0]
    }
    return OperatingPoint(**shares | {"threshold": threshold})
