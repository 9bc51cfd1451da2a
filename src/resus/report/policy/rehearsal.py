"""A rehearsal's findings, with one figure and one table."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from resus.evaluate import power
from resus.evaluate.estimate import Interval, to_two_figures
from resus.evaluate.power import CLAIMS, RehearsalResult, Replicate, share
from resus.report import prose
from resus.report.blocks import Figure, Findings, Grid
from resus.report.cells import Cell, decimal, percent, points
from resus.report.plots import BLUE, INK, ORANGE, REFERENCE

MOST_DRAWN = 100
_NO_CLAIM_COLOUR = "#b4bac2"


def findings(result: RehearsalResult) -> Findings:
    needed, size = _patients(result.patients_needed), _size(result)
    told = prose.report(
        f"resus.studies.{result.model.study}.report",
        "rehearsal.md",
        result=result,
        power=power,
        needed=needed,
        figure=_figure(result),
        table=_table(result),
        most_drawn=MOST_DRAWN,
    )
    return Findings(
        told,
        key_figures={
            "False claims, with no effect": percent(result.false_claim_rate, 0),
            f"Finds a gain of {size}": percent(result.power, 0),
            f"Patients for {power.WANTED_POWER:.0%} power": needed,
        },
        summary={
            "replicates": result.replicates,
            "planted_gain": result.planted_gain,
            "false_claim_rate": result.false_claim_rate,
            "power": result.power,
            "confounding": result.confounding,
            "false_benefit_rate": result.false_benefit_rate,
            "benefit_rate": result.benefit_rate,
            "patients_needed": needed,
            "learned_gain": result.learned_gain,
            "not_estimable_rate": result.not_estimable_rate,
            "without_effect": result.without_effect,
            "with_effect": result.with_effect,
        },
        guideline=None,
    )


def _size(result: RehearsalResult) -> str:
    return prose.counted(100 * result.planted_gain, "point")


def _patients(needed: Interval) -> Cell:
    """To two figures, which is all that it is good for."""
    if not math.isfinite(needed.value):
        return Cell("not found", None)
    value, low, high = map(to_two_figures, needed.as_dict().values())
    reach = f"{low:,.0f} to {high:,.0f}" if math.isfinite(high) else f"{low:,.0f} or more"
    return Cell(f"{value:,.0f} ({reach})", Interval(value, low, high))


def _table(result: RehearsalResult) -> Grid:
    worlds = {
        f"No effect, {result.patients:,} patients": result.without_effect,
        **{f"Real gain, {n:,} patients": done for n, done in result.with_effect.items()},
    }

    def column(done: Sequence[Replicate]) -> dict[str, Cell]:
        gains = [r.gain for r in done if r.gain]
        half_width = power.mean([50 * (gain.high - gain.low) for gain in gains])
        confirmed = {"Confirmed it as a benefit": percent(share(done, "benefit"), 0)}
        return {
            "Rehearsals": decimal(len(done), 0),
            "Chance of a claim": percent(power.claim_rate(done), 0),
            "Claimed a gain": percent(share(done, *CLAIMS), 0),
            **(confirmed if result.can_confirm else {}),
            "Showed no difference": percent(share(done, "not_shown"), 0),
            "Claimed harm": percent(share(done, "harm"), 0),
            "Gave no estimate": percent(share(done, "not_estimable"), 0),
            "True gain of the learned advice, points": points(
                power.mean([r.true_gain for r in done])
            ),
            "Estimated gain, points": points(power.mean([gain.value for gain in gains])),
            "Margin of error, points": decimal(half_width, 1),
            "The interval held the truth": percent(power.coverage(done), 0),
        }

    columns = [column(done) for done in worlds.values()]
    rows: list[list[Cell | str]] = [[name, *(c[name] for c in columns)] for name in columns[0]]
    return Grid("rehearsals", ["", *worlds], rows)


def _figure(result: RehearsalResult) -> Figure:
    panels = (
        ("No real effect", result.without_effect, ORANGE),
        (f"A real gain of {_size(result)}", result.with_effect[result.patients], BLUE),
    )

    def draw(canvas: Canvas) -> None:
        for axes, (title, done, claimed) in zip(
            canvas.subplots(1, 2, sharey=True), panels, strict=True
        ):
            shown = [(r.gain, r) for r in done[:MOST_DRAWN] if r.gain]
            for place, (gain, replicate) in enumerate(sorted(shown, key=lambda s: s[0].low)):
                colour = claimed if replicate.verdict in CLAIMS else _NO_CLAIM_COLOUR
                axes.plot([place] * 2, [100 * gain.low, 100 * gain.high], color=colour)
                axes.plot(place, 100 * replicate.true_gain, ".", color=INK, markersize=3)
            if not shown:
                axes.text(0.5, 0.6, "No estimates", transform=axes.transAxes, ha="center")
            axes.axhline(0, **REFERENCE)
            axes.set(title=title, xticks=[], xlabel="Rehearsals, in order of their lower limit")
        canvas.axes[0].set_ylabel("Gain in survival, points")
        keys = {
            "False claim": Line2D([], [], color=ORANGE),
            "Gain found": Line2D([], [], color=BLUE),
            "No claim": Line2D([], [], color=_NO_CLAIM_COLOUR),
            "Truth": Line2D([], [], color=INK, marker=".", linestyle=""),
        }
        canvas.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=len(keys))

    return Figure("intervals", draw)
