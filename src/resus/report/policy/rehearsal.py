"""A rehearsal, in words, one figure and one table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from resus.evaluate import power
from resus.evaluate.estimate import Interval
from resus.evaluate.power import CLAIMS, WANTED_POWER, Replicate, share
from resus.report.blocks import Caution, Figure, Findings, Grid, Points, Section
from resus.report.cells import Cell, decimal, percent, points
from resus.report.plots import BLUE, GREY, INK, ORANGE
from resus.tables.flow import Cohort

# A 95% interval lies wholly above a true 0 this often.
EXPECTED_FALSE_CLAIMS = 0.025
MOST_DRAWN = 100
HIDDEN = (
    "A rehearsal cannot show hidden confounding. In its worlds, care follows only what is "
    "recorded. If real care follows signs that are not recorded, false claims can be far commoner."
)
OTHER_LIMITS = (
    "It says nothing of whether the run's own finding is true: every outcome here is made up.",
    "The planted effect has one shape, taken from this registry. A real gain of the same size that "
    "is confined to rare patients, or to care that is seldom given, would be harder to find.",
    "The number of patients needed is a rough figure. Its range leaves out the doubt over that "
    "shape, so plan for more.",
    "Wrongly recorded times, values and outcomes are not rehearsed.",
    "A larger registry is made of copies of these patients, at the same sites, with new luck.",
)


@dataclass(frozen=True)
class Rehearsal:
    patients: int
    gain: float
    gain_from: str
    methods: Sequence[str]
    without_effect: Sequence[Replicate]
    # By the number of patients. The registry's own comes first.
    with_effect: Mapping[int, Sequence[Replicate]]
    needed: Interval

    @property
    def at_own_size(self) -> Sequence[Replicate]:
        return self.with_effect[self.patients]

    @property
    def size(self) -> str:
        return f"{100 * self.gain:g} point{'s' * (self.gain != 0.01)}"


def findings(rehearsal: Rehearsal, cohort: Cohort) -> Findings:
    false_claims = share(rehearsal.without_effect, *CLAIMS)
    found, needed = share(rehearsal.at_own_size, *CLAIMS), _patients(rehearsal.needed)
    learned = power.mean([r.true_gain for r in rehearsal.at_own_size])
    unanswered = share([*rehearsal.without_effect, *rehearsal.at_own_size], "not_estimable")
    count = len(rehearsal.without_effect)
    lines = [
        f"With no real effect, it falsely claimed one in {percent(false_claims, 0)} of {count} "
        f"rehearsals. A sound analysis does so in at most {EXPECTED_FALSE_CLAIMS:.1%}.",
        f"The planted gain is that of {rehearsal.gain_from}. Over {count} rehearsals, the advice "
        f"that the analysis learned was truly worth {points(learned)} points.",
        _needed_in_words(rehearsal, needed),
        HIDDEN,
    ]
    if unanswered.value:
        lines.insert(0, f"In {percent(unanswered, 0)} of rehearsals, there were too few events or "
                     "too little overlap for any estimate.")  # fmt: skip
    if false_claims.low > 2 * EXPECTED_FALSE_CLAIMS:
        lines.insert(0, "Do not rely on a claimed gain from this registry: false ones were common.")
    return Findings(
        headline=f"If survival could be raised by {rehearsal.size}, a study of these "
        f"{rehearsal.patients:,} patients would show a gain {percent(found, 0)} of the time.",
        lines=lines,
        key_figures={
            "False claims, with no effect": percent(false_claims, 0),
            f"Finds a gain of {rehearsal.size}": percent(found, 0),
            f"Patients for {WANTED_POWER:.0%} power": needed,
        },
        summary={
            "patients": rehearsal.patients,
            "replicates": count,
            "planted_gain": rehearsal.gain,
            "false_claim_rate": false_claims,
            "power": found,
            "patients_needed": needed,
            "learned_gain": learned,
            "not_estimable_rate": unanswered,
            "without_effect": rehearsal.without_effect,
            "with_effect": rehearsal.with_effect,
        },
        results=[
            Section("What happened", [_figure(rehearsal), _table(rehearsal)]),
            Section("What a rehearsal cannot show", [Caution(HIDDEN), Points(OTHER_LIMITS)]),
            Section("How it was done", [*rehearsal.methods, *_methods(rehearsal)]),
        ],
        methods=rehearsal.methods,
        cohort=cohort,
        arms={},
        departures=[],
        guideline="TARGET",
    )


def _patients(needed: Interval) -> Cell:
    """To two figures, which is all that it is good for."""
    if not math.isfinite(needed.value):
        return Cell("not found", None)
    value, low, high = (float(f"{end:.2g}") for end in needed.as_dict().values())
    reach = f"{low:,.0f} to {high:,.0f}" if math.isfinite(high) else f"{low:,.0f} or more"
    return Cell(f"{value:,.0f} ({reach})", Interval(value, low, high))


def _needed_in_words(rehearsal: Rehearsal, needed: Cell) -> str:
    largest = max(rehearsal.with_effect)
    if needed.data is None:
        return (
            f"No size can be given for {WANTED_POWER:.0%} power: even with {largest:,} patients, "
            "the analysis gave no estimate, or learned no advice that helped."
        )
    words = f"To show a gain {WANTED_POWER:.0%} of the time takes about {needed} patients."
    if rehearsal.needed.value > 1.5 * largest:
        words += f" That is projected from {largest:,}, the most that were tried."
    return words


def _methods(rehearsal: Rehearsal) -> list[str]:
    return [
        "Each made-up registry was analysed as the run was: the advice was learned again, and "
        "tested by cross-fitting, with the run's limits and settings. A claim is a verdict of "
        "benefit or association. Ranges are 95% Monte Carlo intervals, Wilson's for rates. They "
        "narrow with more replicates, and leave out the doubt over the effect's shape.",
        f"For {WANTED_POWER:.0%} power, the learned advice's true gain must be "
        f"{power.WANTED_SIGNAL:.1f} standard errors. That ratio was measured at each size in the "
        "table, and taken to follow the square root of the size between and beyond them.",
    ]


def _table(rehearsal: Rehearsal) -> Grid:
    worlds = {
        f"No effect, {rehearsal.patients:,} patients": rehearsal.without_effect,
        **{f"Real gain, {n:,} patients": done for n, done in rehearsal.with_effect.items()},
    }

    def column(done: Sequence[Replicate]) -> dict[str, Cell]:
        gains = [r.gain for r in done if r.gain]
        half_width = power.mean([50 * (gain.high - gain.low) for gain in gains])
        return {
            "Rehearsals": decimal(len(done), 0),
            "Claimed a gain": percent(share(done, *CLAIMS), 0),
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
    return Grid(
        "rehearsals", "The analysis against known truth", ["", *worlds], rows,
        "Gains and margins are means. Ranges are 95% Monte Carlo intervals.",
    )  # fmt: skip


def _figure(rehearsal: Rehearsal) -> Figure:
    panels = (
        ("No real effect", rehearsal.without_effect, ORANGE),
        (f"A real gain of {rehearsal.size}", rehearsal.at_own_size, BLUE),
    )

    def draw(canvas: Canvas) -> None:
        for axes, (title, done, claimed) in zip(
            canvas.subplots(1, 2, sharey=True), panels, strict=True
        ):
            shown = [(r.gain, r) for r in done[:MOST_DRAWN] if r.gain]
            for place, (gain, replicate) in enumerate(sorted(shown, key=lambda s: s[0].low)):
                colour = claimed if replicate.verdict in CLAIMS else "#b4bac2"
                axes.plot([place] * 2, [100 * gain.low, 100 * gain.high], color=colour)
                axes.plot(place, 100 * replicate.true_gain, ".", color=INK, markersize=3)
            if not shown:
                axes.text(0.5, 0.6, "No estimates", transform=axes.transAxes, ha="center")
            axes.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
            axes.set(title=title, xticks=[], xlabel="Rehearsals, in order of their lower limit")
        canvas.axes[0].set_ylabel("Gain in survival, points")
        keys = {
            "False claim": Line2D([], [], color=ORANGE),
            "Gain found": Line2D([], [], color=BLUE),
            "No claim": Line2D([], [], color="#b4bac2"),
            "Truth": Line2D([], [], color=INK, marker=".", linestyle=""),
        }
        canvas.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=len(keys))

    return Figure(
        "intervals", "What each rehearsal would have reported", draw,
        "Each line is one rehearsal's 95% interval, and claims a gain if it lies wholly above 0. "
        f"Its dot is the true gain of the advice that it learned. At most {MOST_DRAWN} are drawn.",
    )  # fmt: skip
