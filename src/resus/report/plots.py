"""The report's look, and the figures that more than one study draws."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from numpy.typing import ArrayLike

from resus.evaluate.estimate import Estimate, Interval
from resus.report.blocks import Figure
from resus.report.cells import NOT_ESTIMABLE
from resus.report.fonts import FONT
from resus.tables.flow import Cohort

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
AMBER, SKY = "#e69f00", "#56b4e9"
INK, GREY, PALE = "#1c2430", "#6b7480", "#e3e7ec"
COLOURS = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, INK, GREY, "#7b3294")
LINES = ("-", "--", "-.", ":")
# The style of a line that marks no effect, a limit or perfect agreement.
REFERENCE: Any = {"color": GREY, "linewidth": 0.8, "linestyle": "--"}

STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    # Verdana is as wide as Matplotlib's own font, which an SVG's reader may not have.
    "font.sans-serif": [FONT, "Verdana", "Arial"],
    "font.size": 9,
    "grid.color": PALE,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "resus",
    # A dollar sign in a user's site name is not mathematics.
    "text.parse_math": False,
}


def as_percent(axes: Axes, which: str = "y") -> None:
    """Label an axis of proportions ("x", "y" or "xy") in percent."""
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(
            lambda share, _: f"{round(100 * share, 6):g}%"
        )


def mark_hidden(axes: Axes, places: ArrayLike, colour: str = INK) -> None:
    """Crosses on the x axis, so that a missing bar or point is not read as nobody."""
    cross: Any = {"color": colour, "markersize": 4, "clip_on": False, "zorder": 3}
    axes.plot(places, np.zeros_like(places), "x", transform=axes.get_xaxis_transform(), **cross)


def forest(
    axes: Axes,
    rows: Mapping[str, Estimate | Interval | str | None],
    *,
    reference: float | None = None,
    scale: float = 1,
    stress: str | None = None,
) -> None:
    """One interval a row, from the top. A word stands in for one, and None is not estimable."""
    for height, (label, estimate) in enumerate(rows.items()):
        if estimate is None or isinstance(estimate, str):
            place, word = axes.get_yaxis_transform(), estimate or NOT_ESTIMABLE
            on_white = {"zorder": 3, "bbox": {"color": "white", "pad": 0.5}}
            axes.text(0.02, height, word, on_white, transform=place, va="center", color=GREY)
            continue
        colour, marker = (ORANGE, "D") if label == stress else (BLUE, "o")
        axes.plot([estimate.low * scale, estimate.high * scale], [height] * 2, color=colour)
        axes.plot(estimate.value * scale, height, marker, color=colour, markersize=4.5)
    if reference is not None:
        axes.axvline(reference * scale, **REFERENCE)
    axes.set_yticks(range(len(rows)), [textwrap.shorten(label, 56) for label in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def flow_chart(cohort: Cohort, arms: Mapping[str, int]) -> Figure:
    reasons = [
        textwrap.fill(f"{rows:,}  {reason}", 52, subsequent_indent="     ")
        for reason, rows in cohort.flow.items()
        if rows
    ]
    excluded = "\n".join([f"Excluded: {sum(cohort.flow.values()):,}", *reasons])
    gap = 0.45 + 0.16 * len(excluded.splitlines())
    height = gap + (2.0 if arms else 1.0)

    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot(xlim=(0, 1), ylim=(height, 0))
        axes.axis("off")
        box = {"boxstyle": "round,pad=0.55", "facecolor": "white", "edgecolor": GREY}
        top, middle, bottom, spine = 0.3, 0.65 + gap, height - 0.35, 0.32

        def line(*points: tuple[float, float]) -> None:
            axes.plot(*np.transpose(points), color=GREY, linewidth=1)

        def label(x: float, y: float, text: str, align: str = "center") -> None:
            axes.text(x, y, text, ha=align, va="center", bbox=box, linespacing=1.3)

        line((spine, top), (spine, middle))
        line((spine, (top + middle) / 2), (0.44, (top + middle) / 2))
        label(spine, top, f"Rows read: {cohort.read:,}")
        label(0.44, (top + middle) / 2, excluded, "left")
        label(spine, middle, f"Rows included: {cohort.included.height:,}")
        first = max(0.12, spine - 0.13 * (len(arms) - 1))
        for place, (name, patients) in enumerate(arms.items()):
            x = first + 0.26 * place
            line((spine, middle), (spine, middle + 0.38), (x, middle + 0.38), (x, bottom))
            label(x, bottom, f"{textwrap.fill(name, 24)}\n{patients:,}")

    return Figure("flow", draw, (7.0, height + 0.1))
