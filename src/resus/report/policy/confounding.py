"""The section on hidden confounding."""

import textwrap

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.evaluate.confounding import Sensitivity
from resus.report.blocks import Figure, Section
from resus.report.plots import BLUE, GREY, INK, ORANGE

# The strongest recorded factors are named in the legend, since their points often lie together.
_MARKERS = "sD^v"
_TICKS = (1, 1.25, 1.5, 2, 3, 5, 10, 20, 50)


def in_a_line(sensitivity: Sensitivity, action: str) -> str:
    """`action` completes "the odds of ...", as "leaving" does."""
    return (
        f"An unrecorded factor that changed both the odds of {action} and the odds of survival "
        f"{sensitivity.ratio_for_gain:.1f}-fold would account for the whole difference."
    )


def section(sensitivity: Sensitivity, action: str, why: str, *afterwards: str) -> Section:
    """`why` says what such a factor could be, in this study."""
    words = in_a_line(sensitivity, action)
    if sensitivity.nearer_limit:
        words += f" At {sensitivity.ratio_for_limit:.1f}-fold, the interval would reach zero."
    else:
        words += " The interval holds zero already, without any such factor."
    if (name := sensitivity.strongest) is not None:
        on_action, on_outcome = (_folded(ratio) for ratio in sensitivity.measured[name])
        words += (
            f" Of the recorded factors, the one that would do the most damage if it were hidden is "
            f"“{name}”: {on_action:.1f}-fold on {action} and {on_outcome:.1f}-fold on survival. "
        )
        bias = sensitivity.bias(on_action, on_outcome)
        # Far beyond the gain, the first-order figure is too rough to quote.
        words += (
            "A hidden factor as strong would account for the whole difference."
            if bias >= abs(sensitivity.gain.value)
            else f"A hidden factor as strong could shift the gain by about {100 * bias:.1f} points."
        )
    figure = Figure(
        "hidden_confounding",
        "How strong a hidden factor would have to be",
        lambda canvas: _draw(canvas, sensitivity, action),
        "The hidden factor is present in half of the patients, and acts in the worst direction. "
        "Points are the recorded factors, which the analysis has adjusted for: yes against no, or "
        "over two standard deviations. Ratios under 1 are inverted. The curves are first-order "
        "approximations, and no analysis of these data can rule such a factor out.",
    )
    return Section("Hidden confounding", [why, words, figure, *afterwards])


def _draw(canvas: Canvas, sensitivity: Sensitivity, action: str) -> None:
    axes = canvas.subplots()
    ranked = sorted(sensitivity.measured.items(), key=lambda item: -sensitivity.bias(*item[1]))
    points = np.array([[_folded(r) for r in ratios] for _, ratios in ranked]).reshape(-1, 2)
    right, top = (
        max(min(sensitivity.ratio_for_gain, 10), side.max(initial=2)) ** 1.35 for side in points.T
    )
    across = np.geomspace(1.005, right, 300)
    curves = (
        (sensitivity.gain.value, "Accounts for the whole difference", ORANGE, "-"),
        (sensitivity.nearer_limit, "Takes the interval to zero", BLUE, "--"),
    )
    for amount, label, colour, style in curves:
        if amount:
            up = np.exp(np.minimum(sensitivity.product_to_erase(amount) / np.log(across), 9))
            axes.plot(across, up, style, color=colour, label=label)
            axes.fill_between(across, up, np.exp(9), color=colour, alpha=0.07, linewidth=0)
    for marker, (name, _), point in zip(_MARKERS, ranked, points, strict=False):
        axes.plot(*point, marker, color=INK, fillstyle="none", markersize=6, clip_on=False,
                  label=textwrap.shorten(name, 36))  # fmt: skip
    if len(others := points[len(_MARKERS) :]):
        axes.plot(*others.T, ".", color=GREY, label="Other recorded factors", clip_on=False)
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
        axis.set_ticks([], minor=True)
    axes.set(xlim=(1, right), ylim=(1, top))
    axes.set(xlabel=f"Odds ratio with {action}", ylabel="Odds ratio with survival")
    canvas.legend(loc="outside right center")


def _folded(ratio: float) -> float:
    return max(ratio, 1 / ratio)
