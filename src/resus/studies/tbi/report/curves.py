"""How the odds of death vary with each vital sign, as a figure and a table."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from resus.arrays import Floats
from resus.evaluate.estimate import Z_95, Interval
from resus.report import cells
from resus.report.blocks import Figure, Grid, Section
from resus.report.cells import Cell
from resus.report.plots import BLUE, GREY
from resus.studies.tbi.cohort import HORIZON_HOURS
from resus.studies.tbi.evaluation.evidence import Evidence, basis
from resus.studies.tbi.evaluation.gains import Evaluation
from resus.studies.tbi.recommended.harm import curve_covariance
from resus.studies.tbi.vitals import Vital

# A curve is shown for a day at a value, as a share of the average stay that it was fitted to.
SHOWN_HOURS = 24


def curves_section(evaluation: Evaluation) -> Section:
    stays = evaluation.chart.stays
    share = SHOWN_HOURS / HORIZON_HOURS * stays.grid(stays.window).size / len(stays.window)
    parts = [
        (shift.vital, found, stays.frame[shift.vital.column].drop_nulls().to_numpy())
        for shift, found in zip(evaluation.shifts, evaluation.curves, strict=True)
    ]

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08})
        for axes, part in zip(panels, parts, strict=True):
            _draw_curve(axes, *part, share)
        canvas.axes[0].set_ylabel(f"Odds ratio for death, per {SHOWN_HOURS} hours")

    rows: list[list[Cell | str]] = []
    for vital, found, values in parts:
        low, high = np.quantile(values, [0.02, 0.98])
        starts = np.arange(np.floor(low / vital.width) * vital.width, high, vital.width)
        ratios = _odds_ratios(vital, found, starts + vital.width / 2, np.median(values), share)
        for start, ratio in zip(starts, ratios.T, strict=True):
            band = np.array([start, start + vital.width])
            seen = cells.percent(float(np.mean((values >= band[0]) & (values < band[1]))))
            rows.append([vital.label, vital.named(band), seen, cells.decimal(Interval(*ratio), 2)])
    note = (
        f"{SHOWN_HOURS} hours at that value against the same at the median, pooled over the stay "
        "and adjusted for the history. The curve is smooth across bands, is for an average "
        "patient, and is drawn toward no effect where readings are few. Its 95% intervals treat "
        "patients as independent, and are a description, not the test."
    )
    readings = " and ".join(f"{len(v):,} readings ({vital.label})" for vital, _, v in parts)
    return Section(
        "Risk by band",
        [
            Figure("risk_curves", "How the odds of death vary with each vital sign", draw, note,
                   (7.0, 3.1)),
            Grid("band_effects", f"Odds of death for {SHOWN_HOURS} hours at each band's middle",
                 ["Vital sign", "Band", "Share of readings", "Odds ratio for death"], rows,
                 f"Against the same time at the median reading. Shares are of {readings}."),
        ],
    )  # fmt: skip


def _odds_ratios(
    vital: Vital, found: Evidence, values: Floats, reference: float, share: float
) -> Floats:
    """The estimate, its lower limit and its upper, at each value."""
    mean, covariance = curve_covariance(found)
    contrast = share * (basis(vital, values) - basis(vital, np.array([reference])))
    error = np.sqrt(((contrast @ covariance) * contrast).sum(axis=1))
    return np.asarray(np.exp(contrast @ mean + np.outer([0, -Z_95, Z_95], error)))


def _draw_curve(axes: Axes, vital: Vital, found: Evidence, values: Floats, share: float) -> None:
    across = np.linspace(np.quantile(values, 0.02), np.quantile(values, 0.98), 80)
    ratio, low, high = _odds_ratios(vital, found, across, float(np.median(values)), share)
    axes.fill_between(across, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(across, ratio, color=BLUE)
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle="--")
    axes.set(title=vital.label, xlabel=vital.unit, yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:.1e}"[0] in "2357" else "")
