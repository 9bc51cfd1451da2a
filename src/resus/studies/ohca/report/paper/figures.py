"""The paper's figures of its patients, its models and its estimates."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from resus.arrays import Array, Floats
from resus.evaluate.binned import Binned, means_by
from resus.evaluate.estimate import proportion
from resus.evaluate.small_counts import any_small
from resus.report.blocks import Figure
from resus.report.plots import AMBER, BLUE, GREY, INK, ORANGE, REFERENCE, as_percent
from resus.studies.ohca.paper import values
from resus.studies.ohca.paper.courses import Courses
from resus.studies.ohca.paper.inputs import InputEncoder
from resus.studies.ohca.paper.q_rule import (
    PUBLISHED_CUT,
    SPECIFICITY,
    DepartureValues,
    of_survivors,
)
from resus.studies.ohca.paper.train import Arm, TrainedPolicy
from resus.studies.ohca.paper.values import HISTORICAL, LEARNED, OUTCOMES
from resus.studies.ohca.timeline import CYCLE_MIN, TIMES_MIN


def courses(training: Courses, min_count: int) -> Figure:
    endings = (
        ("Transported under CPR", training.transported, BLUE, -0.4),
        ("ROSC on scene", training.rosc, ORANGE, 0.4),
    )

    def draw(canvas: Canvas) -> None:
        counts, survival = canvas.subplots(1, 2)
        for label, ended, colour, offset_min in endings:
            by_time = means_by(TIMES_MIN[training.cycle[ended]], training.survived[ended])
            shown = by_time.with_at_least(min_count)
            counts.bar(shown.bins + offset_min, shown.sizes, 0.8, color=colour, label=label)
            _draw_rates(survival, shown.bins, shown, min_count, colour)
        counts.set(title="a  Patients", xlabel="Minutes of resuscitation")
        survival.set(title="b  Survival", xlabel="Minutes of resuscitation", ylim=(0, None))
        canvas.legend(loc="outside lower center", ncols=2)

    return Figure("paper_figure_3", draw, (7.0, 3.1))


def policy_values(trained: TrainedPolicy, min_count: int) -> Figure:
    def draw(canvas: Canvas) -> None:
        (means, spread), below = canvas.subplots(2, 2)
        _draw_values(means, trained)
        spread.boxplot(
            list(trained.returns.values()),
            tick_labels=[_short(policy) for policy in trained.returns],
            showfliers=False,
            showmeans=True,
            meanprops={"marker": "x", "markeredgecolor": ORANGE},
            medianprops={"color": INK},
        )
        spread.set(title="b  Each patient's expected return")
        below[0].axline((0, 0), slope=1, **REFERENCE)
        observed = values.outcomes(trained.test.frame)
        for axes, letter, (name, label) in zip(below, "cd", OUTCOMES.items(), strict=True):
            axes.set(title=f"{letter}  {label}", xlabel="Expected return, historical policy")
            if name in observed:
                _calibration(axes, trained.returns[HISTORICAL], observed[name], min_count)
            else:
                axes.set_visible(False)

    return Figure("paper_figure_4", draw, (7.0, 5.4))


def _draw_values(axes: Axes, trained: TrainedPolicy) -> None:
    seeds = [candidate.value.value for candidate in trained.candidates]
    style = {"patch_artist": True, "boxprops": {"facecolor": AMBER}, "medianprops": {"color": INK}}
    axes.boxplot(seeds, positions=[0], widths=0.5, **style)  # type: ignore[arg-type]
    for place, value in enumerate(trained.estimates.value.values(), 1):
        axes.plot([place] * 2, [value.low, value.high], color=BLUE)
        axes.plot(place, value.value, "o", color=BLUE, markersize=4)
    labels = ["Seeds", *map(_short, trained.estimates.value)]
    axes.set_xticks(range(len(labels)), labels, size=8)
    axes.set(title="a  Policy value", xlim=(-0.5, len(labels) - 0.5))


def _short(policy: str) -> str:
    return policy.replace("minutes", "min")


def _calibration(axes: Axes, historical: Floats, outcome: Floats, min_count: int) -> None:
    rates = values.outcome_by_bin(historical, outcome)
    _draw_rates(axes, (rates.bins + 0.5) * values.BIN_WIDTH, rates, min_count)
    axes.set_ylabel("Observed")


def _draw_rates(
    axes: Axes, places: Array, rates: Binned, min_count: int, colour: str = BLUE
) -> None:
    """Each with its 95% interval, but none that would give away a small count."""
    xs, shown = [], []
    for place, mean, size in zip(places, rates.means, rates.sizes, strict=True):
        events = round(mean * size)
        is_small = any_small(events, size - events, min_count=min_count)
        if not is_small and (rate := proportion(events, size)):
            xs.append(place)
            shown.append(rate)
    axes.vlines(xs, [r.low for r in shown], [r.high for r in shown], color=colour, linewidth=0.8)
    axes.plot(xs, [r.value for r in shown], "o-", color=colour, markersize=3, linewidth=1)
    as_percent(axes)


def moved(trained: TrainedPolicy, min_count: int) -> Figure:
    course = trained.test.courses
    actual_min = CYCLE_MIN * course.cycle
    # Resuscitation on scene ends at a ROSC or termination that comes before the advised time.
    advised_min = np.minimum(trained.advice_min, np.where(course.transported, np.inf, actual_min))
    gains = trained.returns[LEARNED] - trained.returns[HISTORICAL]
    shown = means_by(advised_min - actual_min, gains).with_at_least(min_count)

    def draw(canvas: Canvas) -> None:
        gain, patients = canvas.subplots(2, 1, sharex=True)
        gain.axhline(0, **REFERENCE)
        gain.plot(shown.bins, shown.means, "o-", markersize=3)
        gain.set(title="a  Mean expected return, learned minus historical")
        patients.bar(shown.bins, shown.sizes, 1.6)
        patients.set(title="b  Patients", xlabel="Minutes on scene, learned minus historical")

    return Figure("paper_figure_5", draw, (7.0, 4.0))


def hazards(test: Arm) -> Figure:
    rosc = test.courses.rosc

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for label, group, colour in (("Had ROSC on scene", rosc, ORANGE), ("Did not", ~rosc, BLUE)):
            mean = test.hazard[group].mean(axis=0)
            axes.plot(TIMES_MIN[:-1], mean, "o-", color=colour, markersize=3, label=label)
        axes.set(xlabel="Minutes of resuscitation", ylabel="Hazard of ROSC in the next cycle")
        axes.set_ylim(0, None)
        as_percent(axes)
        axes.legend()

    return Figure("paper_hazard", draw, inches=(7.0, 2.8))


def loadings(encoder: InputEncoder) -> Figure:
    famd = encoder.famd

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        image = axes.pcolormesh(famd.loadings, cmap="RdBu_r", vmin=-1, vmax=1, edgecolors="white")
        shares = [f"{number}\n{share:.0%}" for number, share in enumerate(famd.explained, 1)]
        axes.set_xticks(np.arange(len(shares)) + 0.5, shares)
        axes.set_yticks(np.arange(len(encoder.labels)) + 0.5, encoder.labels)
        axes.set(xlabel="Component, and its share of the variance", frame_on=False)
        axes.tick_params(length=0)
        axes.invert_yaxis()
        canvas.colorbar(image, label="Correlation", shrink=0.7)

    return Figure("paper_loadings", draw, inches=(7.0, 1.2 + 0.17 * len(encoder.labels)))


def losses(trained: TrainedPolicy) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for candidate in trained.candidates:
            losses, last = candidate.network.validation_loss, candidate.network.gradient_steps
            steps = np.linspace(0, last, len(losses) + 1)[1:]
            if candidate is trained.chosen:
                axes.plot(steps, losses, color=ORANGE, zorder=3, label="The chosen network")
            else:
                axes.plot(steps, losses, color=GREY, linewidth=0.5, alpha=0.5)
        axes.set(xlabel="Gradient steps", ylabel="Validation loss", xlim=(0, None), ylim=(0, None))
        axes.legend(loc="lower right")

    return Figure("paper_training", draw, (7.0, 2.6))


def cuts(at_departure: DepartureValues, training: Arm) -> Figure:
    cuts = np.linspace(-0.05, 0.05, 101)
    scores = at_departure.uncorrected, at_departure.probability
    lines = zip(scores, ("Uncorrected Q", "Probability of survival"), (ORANGE, BLUE), strict=True)
    survivors = [(of_survivors(score, training), label, colour) for score, label, colour in lines]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for ordered, label, colour in survivors:
            flagged = np.searchsorted(ordered, cuts) / max(len(ordered), 1)
            axes.plot(cuts, 1 - flagged, color=colour, label=label)
        axes.axvline(PUBLISHED_CUT, **REFERENCE)
        axes.axhline(SPECIFICITY, **REFERENCE)
        axes.set(xlabel="Flagged if under", ylabel="Specificity for death")
        axes.legend(loc="lower left")

    return Figure("paper_q_rule", draw, (7.0, 2.8))
