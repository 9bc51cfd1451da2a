"""The exhibits of refits that left out each site, and of another model on the same patients."""

from functools import partial
from itertools import product
from typing import Any

from matplotlib.figure import Figure as Canvas

from resus.evaluate.pooling.measures import BySite
from resus.report import plots
from resus.report.blocks import Grid, TableFigure
from resus.report.cells import (
    Row,
    count,
    decimal,
    forest_rows,
    limits,
    percent,
    points,
    share,
)
from resus.report.who import Who, who
from resus.studies.triage.report.own_scores import flat
from resus.studies.triage.result import LeftOutSites, PairedModels, TriageResult

_ALL, _NEW = "All sites", "A new site"
_POOLED = {"auroc": 3, "observed_over_expected": 2, "calibration_slope": 2}


def summary(result: TriageResult) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if left_out := result.left_out_sites:
        pooled = {name: _overall(getattr(left_out.pooled, name)) for name in _POOLED}
        found["leave_one_site_out"] = {"sites": len(left_out.sites), **pooled}
    if pair := result.paired:
        found["against"] = {
            "model_id": pair.other_id,
            "overlap": pair.other_overlap,
            "patients": pair.this.frame.height,
            "events": pair.this.events,
            "this": flat(pair.metrics[0]),
            "other": flat(pair.metrics[1]),
            "auroc_lead": pair.auroc_lead,
            "brier_change": pair.brier_change,
            "alert_rate_change": pair.more_alerted,
            "sensitivity_change": pair.more_found if pair.auroc_lead else None,
        }
    return found


def stated(result: TriageResult) -> list[Who]:
    both = (result.paired.this, result.paired.other) if result.paired else ()
    return [
        who(visits.frame, (visits.alert == alerts) & (visits.outcome == critical))
        for visits, alerts, critical in product(both, (True, False), (True, False))
    ]


def by_site(left_out: LeftOutSites) -> Grid:
    visits = left_out.visits
    rows: list[Row] = []
    measures: list[tuple[BySite | None, int]] = [
        (getattr(left_out.pooled, name), digits) for name, digits in _POOLED.items()
    ]
    for site, inside in left_out.sites.items():
        patients, events, alerted = (
            who(visits.frame, inside & kind) for kind in (True, visits.outcome, visits.alert)
        )
        cells = [
            count(events),
            *(
                decimal(found.sites.get(site) if found else None, digits)
                for found, digits in measures
            ),
        ]
        shown = (cell.revealing(events, patients - events) for cell in cells)
        rows.append([site, count(patients), *shown, share(alerted, patients)])
    overall: Row = [decimal(found.overall if found else None, digits) for found, digits in measures]
    new: Row = [
        limits(found.prediction if found else None, partial(decimal, digits=digits))
        for found, digits in measures
    ]
    headers = ["Site", "Patients", "Critical", "AUROC", "Observed / expected", "Slope", "Alerted"]
    last: list[Row] = [[_ALL, "", "", *overall, ""], [_NEW, "", "", *new, ""]]
    return Grid("left_out_sites", headers, [*rows, *last])


def sites_figure(left_out: LeftOutSites) -> TableFigure:
    def draw(canvas: Canvas, table: Grid) -> None:
        panels = canvas.subplots(1, 2, sharey=True)
        for axes, column, reference in zip(panels, (3, 4), (None, 1), strict=True):
            plots.forest(axes, forest_rows(table.rows, column), reference=reference, stress=_ALL)
            axes.set_xlabel(table.headers[column])

    height = 1.2 + 0.21 * len(left_out.sites)
    return TableFigure("left_out_sites", "left_out_sites", draw, (7.0, height))


def side_by_side(pair: PairedModels) -> Grid:
    both, lead = pair.metrics, pair.auroc_lead
    rows: list[Row] = [
        ["AUROC", *(decimal(one.auroc) for one in both), decimal(lead, signed=True)],
        [
            "Patients alerted",
            *(percent(one.accuracy["alert_rate"]) for one in both),
            points(pair.more_alerted),
        ],
        [
            "Critical patients found",
            *(percent(one.accuracy["sensitivity"]) for one in both),
            points(pair.more_found if lead else None),
        ],
        ["Observed over expected", *(decimal(one.observed_over_expected, 2) for one in both), ""],
        ["Calibration slope", *(decimal(one.calibration_slope, 2) for one in both), ""],
        [
            "Brier score",
            *(decimal(one.brier, 4) for one in both),
            decimal(pair.brier_change, 4, signed=True),
        ],
    ]
    return Grid("against", ["Measure", "This model", "The other", "This less the other"], rows)


def who_changes(pair: PairedModels) -> Grid:
    this, other, rows = pair.this, pair.other, []
    kinds = ("Both", "Only this model", "Only the other", "Neither")
    for label, (ours, theirs) in zip(kinds, product((True, False), repeat=2), strict=True):
        inside = (this.alert == ours) & (other.alert == theirs)
        patients, events = who(this.frame, inside), who(this.frame, inside & this.outcome)
        row: Row = [label, count(patients), count(events).revealing(patients - events)]
        rows.append(row)
    return Grid("alerts_of_both", ["Alerted by", "Patients", "Critical"], rows)


def _overall(found: BySite | None) -> dict[str, Any] | None:
    if found is None:
        return None
    return {**found.overall.as_dict(), "spread": found.spread, "prediction": found.prediction}
