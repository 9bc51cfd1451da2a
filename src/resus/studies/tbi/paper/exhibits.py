"""The paper's own tables and figures."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.arrays import Floats, Ints
from resus.columns.tbi import WINDOW_HOURS
from resus.report import cells
from resus.report.blocks import Block, Figure, Grid
from resus.report.cells import Cell
from resus.report.plots import BLUE, GREY, INK, ORANGE, as_percent
from resus.studies.tbi.paper.process import ACTIONS, BANDS, FINAL_REWARD, parts_of
from resus.studies.tbi.paper.results import Learning, Results
from resus.studies.tbi.vitals import Vital

CLINICIANS, POLICY = "Clinicians", "WD3QNE"


def returns_table(results: Results, learning: Mapping[str, Learning]) -> Grid:
    returns = {CLINICIANS: results.clinician_return, POLICY: results.policy_return}
    returns |= {name: each.doubly_robust[-1] for name, each in learning.items() if name != POLICY}
    own = {name: each.own_value[-1] for name, each in learning.items()}
    own[POLICY] = results.own_value.value
    rows: list[list[Cell | str]] = [
        [
            name,
            cells.decimal(value, 1),
            cells.decimal(own[name], 1) if name in own else "",
            cells.percent(results.curve.at(value)),
        ]
        for name, value in returns.items()
    ]
    return Grid(
        "paper_returns",
        "Expected return and survival, as the paper estimates them",
        ["Policy", "Return", "The network's own value", "Survival read from the curve"],
        rows,
        "The clinicians' return is observed, and the others are doubly robust, with no limits on "
        "the advice. Where weights collapse, such a return is the network's own value plus the "
        "luck of a few patients, and its interval cannot be relied on. A return beyond the ends "
        "of the curve gives no survival.",
    )


def survival_curve(results: Results) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(results.curve.returns, results.curve.survival, ".-", color=INK, linewidth=1)
        marks = zip((CLINICIANS, POLICY), (results.clinician_return, results.policy_return),
                    (GREY, ORANGE), strict=True)  # fmt: skip
        for label, value, colour in marks:
            if abs(value.value) <= 2 * FINAL_REWARD:
                axes.axvline(value.value, color=colour, linestyle="--", linewidth=1, label=label)
        axes.set(xlabel="Expected return under SARSA", ylabel="Survival to day 28", ylim=(0, 1.02))
        as_percent(axes)
        axes.legend(loc="upper left")

    note = (
        "Training decisions, by the whole number nearest to their return. It shows that patients "
        "with a better outlook survive more often, not that a policy can give them that outlook."
    )
    return Figure("survival_curve", "From return to survival", draw, note, (7.0, 3.2))


def by_epoch(results: Results, learning: Mapping[str, Learning]) -> Figure:
    def draw(canvas: Canvas) -> None:
        robust, own = canvas.subplots(1, 2, sharey=True)
        for name, each in learning.items():
            epochs = np.arange(1, len(each.own_value) + 1)
            robust.plot(epochs, [value.value for value in each.doubly_robust], ".")
            own.plot(epochs, each.own_value, ".-", linewidth=1, label=name)
        for axes, title in ((robust, "Doubly robust"), (own, "The network's own value")):
            axes.axhline(results.clinician_return.value, color=GREY, ls="--", label=CLINICIANS)
            axes.set(title=title, xlabel="Epoch", ylim=(-FINAL_REWARD, 1.5 * FINAL_REWARD))
            axes.xaxis.get_major_locator().set_params(integer=True)
        robust.set_ylabel("Expected return")
        canvas.legend(*own.get_legend_handles_labels(), loc="outside lower center", ncols=5)

    note = (
        f"On the test patients, and never used to choose an epoch. No true return is much beyond "
        f"±{FINAL_REWARD}, and values far outside that run off the figure."
    )
    return Figure("return_by_epoch", "Return by epoch", draw, note, (7.0, 3.3))


def actions(results: Results, vitals: Sequence[Vital]) -> list[Block]:
    chosen = {CLINICIANS: results.decided.episodes.action, POLICY: results.choice}
    shares = {
        name: np.bincount(action, minlength=ACTIONS).reshape(BANDS, BANDS) / len(action)
        for name, action in chosen.items()
    }
    labels = [_band_labels(edges) for edges in results.edges]
    tables = [
        Grid(
            f"actions_{vital.column}",
            f"How often each band was chosen: {vital.label}",
            [f"Band, {vital.unit}", *shares, "Relative change, %"],
            [
                [label, cells.percent(usual), cells.percent(learned),
                 cells.points(learned / usual - 1 if usual else None, 0)]
                for label, usual, learned in zip(
                    labels[axis], *(share.sum(axis=1 - axis) for share in shares.values()),
                    strict=True,
                )
            ],
            f"Shares of {len(results.choice):,} decisions.",
        )
        for axis, vital in enumerate(vitals)
    ]  # fmt: skip

    def draw(canvas: Canvas) -> None:
        top = max(share.max() for share in shares.values())
        for axes, (name, share) in zip(
            canvas.subplots(1, 2, sharey=True), shares.items(), strict=True
        ):
            axes.imshow(share, origin="lower", cmap="Blues", vmin=0, vmax=top, aspect="auto")
            for (row, column), value in np.ndenumerate(share):
                colour = "white" if value > 0.6 * top else INK
                axes.text(column, row, f"{100 * value:.1f}", ha="center", va="center", color=colour)
            axes.set_xticks(range(BANDS), [label.replace(" to ", "\nto ") for label in labels[1]])
            axes.set_yticks(range(BANDS), labels[0])
            axes.tick_params(length=0, labelsize=7.5)
            axes.set(title=name, xlabel="MAP, mmHg")
        canvas.axes[0].set_ylabel("Temperature, °C")

    note = (
        f"Percent of {len(results.choice):,} decisions. The network's choice is shown at every "
        "one, with no limits."
    )
    maps = Figure("action_maps", "The 6 × 6 actions", draw, note, (7.0, 3.4))
    return [maps, *tables, _changes(results, chosen)]


def importance_table(results: Results) -> Grid:
    ranked = sorted(results.importance.items(), key=lambda item: -sum(item[1]))
    return Grid(
        "importance",
        "What the network's choices follow",
        ["Input", "Temperature band", "MAP band"],
        [[label, *map(cells.decimal, falls)] for label, falls in ranked],
        "The fall in out-of-bag accuracy, when an input is shuffled, of a random forest that "
        "imitates the network. It describes the network, not the patients.",
    )


def _changes_by_step(results: Results, action: Ints) -> tuple[Floats, Floats]:
    """Each hour, and how many of the two bands changed then, on average."""
    decided, bands = results.decided, parts_of(action)
    later = ~decided.episodes.is_first
    changed = (bands != np.roll(bands, 1, axis=0)).sum(axis=1)[later]
    windows, place = np.unique(decided.stays.window[decided.rows][later], return_inverse=True)
    return WINDOW_HOURS * (windows + 1.0), np.bincount(place, changed) / np.bincount(place)


def _changes(results: Results, chosen: Mapping[str, Ints]) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for (name, action), colour in zip(chosen.items(), (GREY, BLUE), strict=True):
            axes.plot(*_changes_by_step(results, action), ".-", color=colour, label=name)
        axes.set(xlabel="Hour", ylabel="Bands changed, of 2", ylim=(0, 2))
        axes.legend(ncols=2, loc="upper right")

    note = "The clinicians' changes are those of measured values, whether or not anyone acted."
    return Figure("action_changes", "Changes of action at each step", draw, note, (7.0, 2.6))


def _band_labels(edges: Floats) -> list[str]:
    inner = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    return [f"< {edges[0]:.4g}", *inner, f"≥ {edges[-1]:.4g}"]
