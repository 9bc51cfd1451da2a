"""Results in words that claim no more than the intervals do."""

from resus.evaluate.estimate import Estimate, Interval
from resus.report.cells import points
from resus.studies.ohca.evaluation.gains import Trial
from resus.studies.ohca.recommended.advice import BEST_FIXED, FULL
from resus.studies.ohca.report.run import Run

VERDICTS = {
    "benefit": "benefit",
    "harm": "harm",
    "not_shown": "no benefit shown",
    "not_estimable": "not estimable",
}


def in_points(gain: Estimate | Interval) -> str:
    return f"{points(gain.value)} points (95% interval {points(gain.low)} to {points(gain.high)})"


def verdict_words(trial: Trial) -> str:
    if (gain := trial.gain()) is None:
        return f"not estimable, since {trial.shortfall}"
    return f"{VERDICTS[trial.verdict]}, {in_points(gain)}"


def fixed_time(run: Run) -> int | None:
    minutes: int | None = run.model.facts["best_fixed_min"]
    return minutes


def against_fixed_time(run: Run) -> str:
    """Where times are nearly tied, chance picks the one that looks best in training. So to beat
    that one is not enough: the advice must beat them all."""
    lead, minutes = run.trials[FULL].lead_over(run.trials[BEST_FIXED]), fixed_time(run)
    if (rival := run.checks.closest_rival) is None:
        return "These data cannot set individual advice against one time for everyone."
    text = "Individual advice is not shown to beat one time for everyone."
    if rival.is_beaten:
        text = "Individual advice beats every fixed time that these data can judge."
    if lead is not None and minutes not in (None, rival.leave_at_min):
        text += f" Against {minutes} minutes, which looked best in training: {in_points(lead)}."
    least_sure = f"Against {rival.leave_at_min} minutes, where its lead is least sure"
    return f"{text} {least_sure}: {in_points(rival.lead)}."
