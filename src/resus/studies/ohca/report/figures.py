"""The report's figures."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import MINIMUMS
from resus.report.blocks import Figure
from resus.report.plots import BLUE, GREEN, GREY, ORANGE, as_percent, forest
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.report.run import NAMES, Run
from resus.studies.ohca.timeline import CYCLE_MIN, HORIZON_MIN, LEFT, ROSC, TIMES_MIN, timeline

_MINUTES = "Minutes from the start of EMS resuscitation"
_GAIN = "Gain in survival, points"
_TICKS = TIMES_MIN[::2]
# A rate from fewer patients is noise.
_FEWEST_FOR_A_RATE = 20


def fixed_times(run: Run) -> Figure:
    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2, sharey=True, width_ratios=(3, 1))
        for minutes, trial in run.checks.fixed_times.items():
            if (gain := trial.gain()) is not None:
                left.plot([minutes] * 2, [100 * gain.low, 100 * gain.high], color=BLUE)
                left.plot(minutes, 100 * gain.value, "o", color=BLUE, markersize=4.5)
        for place, (name, colour) in enumerate(((FULL, ORANGE), (PROTOCOL, GREEN))):
            if (gain := run.trials[name].gain()) is not None:
                right.plot([place] * 2, [100 * gain.low, 100 * gain.high], color=colour)
                right.plot(place, 100 * gain.value, "D", color=colour, markersize=5)
        for axes in (left, right):
            axes.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
            axes.grid(axis="y")
        left.set(title="One time for everyone", xlabel="Leave at, minutes", ylabel=_GAIN)
        left.set(xticks=TIMES_MIN, xlim=(-1, HORIZON_MIN + 1))
        right.set(title="By patient", xlim=(-0.6, 1.6))
        right.set_xticks([0, 1], [NAMES[FULL].replace(" ", "\n"), NAMES[PROTOCOL]])

    note = "With 95% intervals. The dashed line is usual care. A gap is not estimable."
    return Figure("gains", "Survival under each policy, against usual care", draw, note, (7, 3.2))


def advice(run: Run) -> Figure:
    trial, ended = run.trials[FULL], timeline(run.evaluation.frame, CYCLE_MIN)
    left_min = np.minimum(ended.minute[ended.ending == LEFT], HORIZON_MIN)
    series = {
        "Crews left under CPR": (left_min, GREY, -0.4),
        "Advised": (trial.leave_at_min[trial.advised], ORANGE, 0.4),
    }

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for label, (minutes, colour, shift) in series.items():
            share = (minutes[:, None] == TIMES_MIN).sum(axis=0) / max(len(minutes), 1)
            axes.bar(TIMES_MIN + shift, share, 0.8, color=colour, label=label)
        axes.set(xlabel=_MINUTES, ylabel="Share of patients", xticks=TIMES_MIN)
        as_percent(axes)
        canvas.legend(loc="outside lower center", ncols=2)

    note = f"Crews who left after {HORIZON_MIN} minutes are counted at {HORIZON_MIN}."
    return Figure(
        "advice", "When crews left, and when they would be advised to", draw, note, (7, 3)
    )


def support(run: Run) -> Figure:
    trial = run.trials[FULL]
    shares = trial.pick(run.evaluation.scores.support, np.nan)[trial.advised]
    lowest = MINIMUMS.support / 2

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        weights = np.full(len(shares), 1 / len(shares))
        axes.hist(
            shares.clip(lowest, 1),
            np.geomspace(lowest, 1, 45).tolist(),
            weights=weights,
            color=BLUE,
        )
        axes.axvline(MINIMUMS.support, color=ORANGE, linestyle="--", label="Unsupported below this")
        axes.set(xscale="log", ylabel="Share of patients")
        axes.set_xlabel("Chance that a usual crew leaves at about the advised time")
        ticks = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
        axes.set_xticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
        axes.set_xticks([], minor=True)
        as_percent(axes)
        canvas.legend(loc="outside lower center")

    note = "The rarer the advised time, the more the estimate rests on a few patients."
    return Figure("overlap", "How often crews already do what is advised", draw, note, (7, 2.8))


def subgroups(run: Run) -> Figure:
    overall = "All patients"
    rows: dict[str, Estimate | Interval | None] = {overall: run.trials[FULL].gain()}
    for factor, groups in run.checks.subgroups.items():
        rows |= {f"{factor}: {level}": group.gain for level, group in groups.items()}

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        forest(axes, rows, reference=0, scale=100, stress=overall)
        axes.set_xlabel(_GAIN)

    inches = (7, 0.7 + 0.23 * len(rows))
    return Figure("subgroups", "The gain by subgroup", draw, "With 95% intervals.", inches)


def course(frame: pl.DataFrame, min_count: int) -> Figure:
    ended, survived = timeline(frame, CYCLE_MIN), frame["survived"].to_numpy()
    series = {"Left under CPR": (LEFT, BLUE, "o", -0.4), "ROSC on scene": (ROSC, ORANGE, "s", 0.4)}

    def draw(canvas: Canvas) -> None:
        numbers, rates = canvas.subplots(1, 2)
        for label, (ending, colour, marker, shift) in series.items():
            then = (ended.minute[:, None] == TIMES_MIN) & (ended.ending == ending)[:, None]
            patients, survivors = then.sum(axis=0), then[survived].sum(axis=0)
            shown = (patients >= _FEWEST_FOR_A_RATE) & (survivors >= min_count)
            numbers.bar(
                TIMES_MIN + shift,
                patients * (patients >= min_count),
                0.8,
                color=colour,
                label=label,
            )
            rate = survivors / np.where(shown, patients, np.nan)
            rates.plot(TIMES_MIN, rate, marker=marker, markersize=3.5, color=colour, label=label)
        numbers.set(title="Patients", xlabel="Minutes", xticks=_TICKS)
        rates.set(title="Survival", xlabel="Minutes", xticks=_TICKS, ylim=(0, None))
        as_percent(rates)
        canvas.legend(*rates.get_legend_handles_labels(), loc="outside lower center", ncols=2)

    note = f"Unadjusted. A rate needs {_FEWEST_FOR_A_RATE} patients and {min_count} survivors."
    return Figure("course", "ROSC, departure and survival, by time on scene", draw, note, (7, 3))
