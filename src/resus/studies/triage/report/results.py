"""The report's sections on how the model did, which a fit and a validation share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from resus import progress
from resus.evaluate import alerts, calibration
from resus.evaluate.discrimination import Ranking, average_precision, bootstrap_auroc
from resus.evaluate.estimate import proportion
from resus.model.model import Model
from resus.report.blocks import Block, Grid, Section
from resus.report.cells import Cell, count, decimal, p_value, percent
from resus.studies.triage import evaluation
from resus.studies.triage.evaluation import MODEL, Contender, Result, Subgroup, Tested
from resus.studies.triage.report import figures
from resus.studies.triage.settings import Training
from resus.tables.settings import Settings

ACCURACY = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


@dataclass(frozen=True)
class Performance:
    subgroups: Mapping[str, Subgroup]
    summary: Mapping[str, Any]
    sections: list[Section]


def performance(model: Model, frame: pl.DataFrame, settings: Settings) -> Performance:
    with progress.stage("Testing"):
        tested, contenders = evaluation.run_model(model, frame)
        results = {name: evaluation.judge(one, tested) for name, one in contenders.items()}
        groups = evaluation.subgroups(tested)
        measured = (tested.risk, tested.outcome, tested.clusters)
        summary = {
            "auroc": results[MODEL].auroc,
            "threshold": tested.threshold,
            "test_patients": frame.height,
            "test_events": int(tested.outcome.sum()),
            "auprc": average_precision(Ranking.of(tested.risk, tested.outcome)),
            **results[MODEL].accuracy,
            "observed_over_expected": calibration.observed_over_expected(*measured),
            "calibration_intercept": calibration.intercept(*measured),
            "calibration_slope": calibration.slope(*measured),
            "brier": calibration.brier(*measured),
            "comparators": {name: result for name, result in results.items() if name != MODEL},
        }
        sections = [
            _ranking(tested, contenders, results, summary),
            _alerts(tested, contenders, results),
            _calibration(tested, summary),
            _subgroups(groups, results[MODEL], settings.report.min_count),
            *_levels(tested),
        ]
    if model.method == "paper" and summary["auroc"]:
        resamples = Training(**model.settings["training"]).resamples
        with progress.stage("Bootstrapping"):
            sections.append(_as_in_the_paper(tested, contenders, resamples, settings.seed))
    return Performance(groups, summary, sections)


def _ranking(
    tested: Tested,
    contenders: Mapping[str, Contender],
    results: Mapping[str, Result],
    summary: Mapping[str, Any],
) -> Section:
    rows: list[list[Cell | str]] = [
        [
            name, count(result.patients), count(result.events), decimal(result.auroc),
            "" if name == MODEL else decimal(result.model_lead, signed=True),
            p_value(result.model_lead.p_value if result.model_lead else None),
        ]
        for name, result in results.items()
    ]  # fmt: skip
    note = "Each lead is paired, on the patients in that row."
    if partial := [
        f"{n.split()[0]} {r.partial_for:,}" for n, r in results.items() if r.partial_for
    ]:
        note += (
            " A partial score adds up only the items that were recorded, so it understates the "
            f"full score. Patients with an item missing: {', '.join(partial)}."
        )
    headers = ["Method", "Patients", "Critical", "AUROC", "This model's lead", "p"]
    blocks: list[Block] = [
        "AUROC is the chance that a patient who needed critical care is ranked above one who did "
        "not: 0.5 is a coin toss and 1 is perfect. The area under the precision-recall curve "
        f"(AUPRC) is {decimal(summary['auprc'])}; guessing gives {tested.outcome.mean():.3f}.",
        Grid("comparison", "The model and its comparators", headers, rows, note),
    ]
    if summary["auroc"]:
        blocks.append(figures.roc(tested, contenders, results))
    return Section("How well it ranks patients", blocks)


def _alerts(
    tested: Tested, contenders: Mapping[str, Contender], results: Mapping[str, Result]
) -> Section:
    load = ("alert_rate", "under_triage", "over_triage")
    blocks: list[Block] = [
        "Every rule below was fixed before these patients were seen.",
        Grid(
            "triage_errors", "Under- and over-triage",
            ["Method", "Alerts when", "Alerted", "Under-triage", "Over-triage"],
            [[n, r.rule, *(percent(r.accuracy[key]) for key in load)] for n, r in results.items()],
            "Under-triage is the share of critical patients with no alert. Over-triage is the "
            "share of alerts for patients who did not need critical care.",
        ),
        Grid(
            "accuracy", "Accuracy of the alerts", ["Method", *ACCURACY.values(), "F1"],
            [[name, *_accuracy_cells(result.accuracy)] for name, result in results.items()],
            "PPV is the share of alerts that were right, and NPV the share of non-alerts.",
        ),
    ]  # fmt: skip
    if tested.outcome.any():
        rivals = {n: c for n, c in contenders.items() if n == MODEL or not c.uses_model}
        highest = float(np.clip(round(5 * tested.outcome.mean(), 1), 0.1, 0.5))
        blocks.append(figures.decision_curves(tested, rivals, highest))
    return Section("Whom it alerts, and whom it misses", blocks)


def _accuracy_cells(accuracy: Mapping[str, Any]) -> list[Cell]:
    return [*(percent(accuracy[key]) for key in ACCURACY), decimal(accuracy["f1"])]


def _calibration(tested: Tested, summary: Mapping[str, Any]) -> Section:
    rate = tested.outcome.mean()
    measures: list[list[Cell | str]] = [
        ["Observed over expected events", decimal(summary["observed_over_expected"], 2),
         "1 is right. Above 1, the risks are too low."],
        ["Calibration intercept", decimal(summary["calibration_intercept"], 2),
         "0 is right. Above 0, the risks are too low."],
        ["Calibration slope", decimal(summary["calibration_slope"], 2),
         "1 is right. Below 1, the risks are too extreme."],
        ["Brier score", decimal(summary["brier"], 4),
         f"Lower is better. One risk for everyone gives {rate * (1 - rate):.4f}."],
    ]  # fmt: skip
    groups = [
        [percent(g.predicted, 2), count(g.patients), count(g.events), _share(g.events, g.patients)]
        for g in calibration.risk_groups(tested.risk, tested.outcome)
    ]
    return Section(
        "Whether its risks can be taken at face value",
        [
            Grid("calibration", "Measures of calibration",
                 ["Measure", "Value", "How to read it"], measures),
            figures.reliability(tested),
            Grid("risk_groups", "Patients by predicted risk",
                 ["Mean predicted", "Patients", "Critical", "Observed"], groups),
        ],
    )  # fmt: skip


def _subgroups(groups: Mapping[str, Subgroup], overall: Result, min_count: int) -> Section:
    drawn = {
        name: replace(group, auroc=None, under_triage=None) if group.events < min_count else group
        for name, group in groups.items()
    }
    rows: list[list[Cell | str]] = []
    for name, group in groups.items():
        measures = [
            decimal(group.auroc),
            decimal(group.observed_over_expected, 2),
            percent(group.under_triage, 0),
        ]
        events = count(group.events)
        rows.append(
            [name, count(group.patients), events, *(m.hidden_with(events) for m in measures),
             percent(group.alert_rate, 0).hidden_with(count(group.patients))]
        )  # fmt: skip
    headers = ["Group", "Patients", "Critical", "AUROC", "Observed / expected", "Missed", "Alerted"]
    return Section(
        "Whether it works for everyone",
        [
            "With this many groups, one or two will look different by chance. A wide interval "
            "means that these data cannot tell.",
            figures.subgroup_forest(drawn, overall),
            Grid("subgroups", "Performance by subgroup", headers, rows,
                 f"At most the {evaluation.MOST_GROUPS_SHOWN} largest sites or years are shown."),
        ],
    )  # fmt: skip


def _levels(tested: Tested) -> list[Section]:
    blocks: list[Block] = []
    for column, name in evaluation.TRIAGE_LEVELS.items():
        level = tested.frame[column].to_numpy()
        rows: list[list[Cell | str]] = []
        for value in np.unique(level[~np.isnan(level)]):
            outcome, alert = tested.outcome[level == value], tested.alert[level == value]
            shares = [_share(happened.sum(), len(outcome)) for happened in (outcome, alert)]
            rows.append([f"{value:.0f}", count(len(outcome)), count(outcome.sum()), *shares])
        if rows:
            headers = ["Level", "Patients", "Critical", "Share critical", "Alerted by the model"]
            blocks += [
                figures.by_level(name, level, tested),
                Grid(f"by_{column}", f"Outcome by {name} level", headers, rows),
            ]
    return [Section("The recorded triage level", blocks)] if blocks else []


def _share(patients: int, of: int) -> Cell:
    return percent(proportion(patients, of)).hidden_with(count(patients, of))


def _as_in_the_paper(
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
            rows.append([name, decimal(area), *_accuracy_cells(accuracy)])
    grid = Grid(
        "paper_bootstrap", f"Performance with intervals from {resamples:,} bootstrap resamples",
        ["Method", "AUROC", *ACCURACY.values(), "F1"], rows,
        "Visits are resampled one by one, as in the paper, whatever their site. The threshold was "
        "fixed beforehand, so the sensitivity here is near its target and not exactly on it.",
    )  # fmt: skip
    return Section("The paper's own table", [grid])
