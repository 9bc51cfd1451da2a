"""Results in words that claim no more than the intervals do."""

from resus.evaluate.estimate import Estimate, Interval
from resus.report.cells import points
from resus.studies.ohca.advice import BEST_FIXED, FULL
from resus.studies.ohca.evaluation import Trial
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
    lead, minutes = run.trials[FULL].lead_over(run.trials[BEST_FIXED]), fixed_time(run)
    if lead is None or minutes is None:
        return "These data cannot set individual advice against one time for everyone."
    claim = "beats" if lead.low > 0 else "trails" if lead.high < 0 else "is not shown to beat"
    return (
        f"Individual advice {claim} the best single time for everyone ({minutes} minutes): "
        f"{in_points(lead)}."
    )
