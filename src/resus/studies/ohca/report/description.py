"""The description of a registry of arrests: its Utstein report, and its times on scene."""

from dataclasses import replace

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.evaluate import groups
from resus.evaluate.description import Measure
from resus.evaluate.instrument import FEWEST_CLUSTERS
from resus.evaluate.small_counts import any_small
from resus.report.baseline import quartiles
from resus.report.blocks import Findings, Grid, TableFigure
from resus.report.cells import Cell, Row, count, decimal, p_value
from resus.report.description import tables
from resus.report.description.findings import findings, headline
from resus.report.disclosure import HIDDEN
from resus.report.plots import GREY, ORANGE
from resus.report.who import who
from resus.studies.ohca import description as utstein
from resus.studies.ohca.description import OhcaDescription
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.readiness import LEFT_IN_ARREST, SceneTimes

_SHOCKABLE = utstein.SHOCKABLE.answer
# The flow chart's boxes: who is in each, its place, and the box that it comes from.
_FLOW = {
    "Resuscitation attempted": (pl.lit(True), (0.5, 0), 0),
    "Witnessed by a bystander": (utstein.BY_BYSTANDER, (0.17, 1), 0),
    "  Shockable: comparator group": (utstein.COMPARATOR, (0.17, 2), 1),
    "  Of those, bystander CPR or AED": (utstein.COMPARATOR & utstein.HELPED, (0.17, 3), 2),
    "  Not shockable": (utstein.BY_BYSTANDER & ~_SHOCKABLE, (0.5, 2), 1),
    "Witnessed by EMS": (utstein.BY_EMS, (0.5, 1), 0),
    "Not witnessed": (utstein.UNWITNESSED, (0.83, 1), 0),
}
_OUTCOMES = (utstein.ROSC, utstein.SURVIVED, utstein.RECOVERY)
_CORE_ITEMS = {
    "All arrests": (
        utstein.SURVIVED,
        utstein.RECOVERY,
        utstein.ROSC,
        utstein.TERMINATED,
        utstein.UNDER_CPR,
        utstein.SHOCKABLE,
        Measure("Witnessed by a bystander", utstein.BY_BYSTANDER),
    ),
    "The comparator group": (utstein.UTSTEIN_SURVIVAL,),
    "Arrests not witnessed by EMS": (utstein.BYSTANDER_CPR, utstein.BYSTANDER_AED),
    "Survivors": (utstein.RECOVERY_OF_SURVIVORS,),
}
_ROLES = ("predictor", "course", "description")
_WITH_THEIR_OWN_ITEMS = ("bystander_cpr", "rosc_min", "rosc_on_scene", "ecpr_min", "pci_min")


def tell(result: OhcaDescription) -> Findings:
    frame, table = result.frame, result.table
    min_count = table.settings.report.min_count
    group = who(frame, groups.holds(frame, utstein.COMPARATOR))
    is_counted = "witness" in table.present and not any_small(group, min_count=min_count)
    survival = headline(result, utstein.UTSTEIN_SURVIVAL, within=utstein.SURVIVED)
    bystander_cpr = headline(result, utstein.BYSTANDER_CPR)
    passed_over = (*_WITH_THEIR_OWN_ITEMS, *utstein.own_bystander_cpr(table))
    columns = [
        column
        for column in table.columns
        if (column.role in _ROLES and column.name not in passed_over)
        or column.name == "medical_cause"
    ]
    timed = Measure("Time to ROSC", pl.col("rosc_min") >= 0, utstein.ROSC.answer)
    patients = int(group) if is_counted else None
    return findings(
        result,
        __package__,
        columns,
        "arrests",
        items=[utstein.RECOVERY_OF_SURVIVORS, utstein.ROSC, timed, utstein.BYSTANDER_CPR],
        headlines={"Utstein survival": survival, "Bystander CPR": bystander_cpr},
        stated=[group] if is_counted else [],
        summary={
            "utstein": {"patients": patients, "survival": survival.cell},
            "scene_times": result.scene,
            "readiness": result.readiness,
        },
        comparators=patients,
        survival=survival,
        flow_table=_flow_table(frame),
        flow_chart=TableFigure("utstein", "utstein", _draw_flow, (7.0, 4.9), most_hidden=1),
        core_items=tables.measures("core_items", frame, _CORE_ITEMS),
        spread=result.scene and _spread(result.scene),
        scene_by_site=_scene_by_site(result),
        FEWEST_EVENTS=FEWEST_EVENTS,
        FEWEST_CLUSTERS=FEWEST_CLUSTERS,
    )


def _flow_table(frame: pl.DataFrame) -> Grid:
    outcomes = [outcome for outcome in _OUTCOMES if outcome.of(frame)[1].any()]
    rows: list[Row] = []
    for label, (rule, _, _) in _FLOW.items():
        inside = groups.holds(frame, rule)
        if not (inside.any() or all(frame[name].count() for name in rule.meta.root_names())):
            rows.append([label, "not recorded", *[""] * len(outcomes)])
            continue
        shares = [_outcome(replace(outcome, among=rule), frame) for outcome in outcomes]
        rows.append([label, count(who(frame, inside)), *shares])
    return Grid("utstein", ["", "Arrests", *(outcome.label for outcome in outcomes)], rows)


def _outcome(measure: Measure, frame: pl.DataFrame) -> Cell:
    if measure.is_weighted(frame):
        return tables.share_of(measure, frame)
    yes, known, _ = measure.of(frame)
    return count(who(frame, yes), who(frame, known))


def _draw_flow(canvas: Canvas, table: Grid) -> None:
    axes = canvas.add_subplot(xlim=(0, 1), ylim=(3.45, -0.45))
    axes.axis("off")
    places = [place for _, place, _ in _FLOW.values()]
    for row, (rule, (x, y), parent) in zip(table.rows, _FLOW.values(), strict=True):
        from_x, from_y = places[parent]
        if y:
            axes.plot([from_x, from_x, x, x], [from_y, y - 0.5, y - 0.5, y], color=GREY, lw=1)
        cells = zip(table.headers[1:], row[1:], strict=True)
        lines = [f"{header}: {cell}" for header, cell in cells if cell and cell is not HIDDEN]
        edge = ORANGE if rule is utstein.COMPARATOR else GREY
        box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": edge}
        text = "\n".join([str(row[0]).strip(), *lines])
        axes.text(x, y, text, ha="center", va="center", bbox=box, size=7.5, linespacing=1.3)


def _spread(scene: SceneTimes) -> Grid:
    kinds = {"Sites": scene.sites, "Crews, within their site": scene.crews}
    rows: list[Row] = [
        [kind, decimal(spread.groups, 0), decimal(spread.minutes, 1), p_value(spread.p_value)]
        for kind, spread in kinds.items()
        if spread
    ]
    return Grid("scene_spread", ["Between", "Number", "Standard deviation, min", "p"], rows)


def _scene_by_site(result: OhcaDescription) -> Grid:
    minutes = result.frame.select(pl.when(LEFT_IN_ARREST).then("scene_min").round()).to_series()
    rows: list[Row] = [
        [name, quartiles(*np.unique(part["minutes"].drop_nulls(), return_counts=True))]
        for name, part in tables.by_site(result, minutes=minutes).items()
    ]
    return Grid("scene_by_site", ["Site", "Minutes on scene"], rows)
