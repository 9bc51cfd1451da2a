"""The sections on how far the gain can be trusted."""

from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import MINIMUMS
from resus.report import confounding
from resus.report.blocks import Block, Caution, Grid, Section
from resus.report.cells import Cell, count, decimal, p_value, percent, points
from resus.studies.ohca.evaluation.checks import differ
from resus.studies.ohca.evaluation.gains import FEWEST_EVENTS
from resus.studies.ohca.recommended.advice import FULL
from resus.studies.ohca.report import figures
from resus.studies.ohca.report.run import NAMES, Run

HEADLINE = "Doubly robust (the headline)"
_RELIES_ON = {
    HEADLINE: "Either the model of the crews or those of the patients",
    "Weighted importance sampling": "The model of the crews",
    "Fitted Q-evaluation": "Linear models of the patients, cycle by cycle",
    "The paper's own estimator": "Its networks; their error is left out of the interval",
}


def sections(run: Run) -> list[Section]:
    found = [Section("How far the data support it", [*_estimators(run), *_overlap(run)])]
    if (sensitivity := run.checks.sensitivity) is not None:
        why = (
            "Crews act on things that registries seldom hold, such as a change of rhythm, "
            "end-tidal CO₂ or signs of life. If they stay longer with patients who look better, "
            "staying gets credit that it has not earned, and the interval does not allow for that."
        )
        found.append(
            Section("Hidden confounding", [why, *confounding.blocks(sensitivity, "leaving")])
        )
        if run.checks.subgroups:
            found.append(Section("Subgroups", _subgroups(run)))
    return found


def _estimators(run: Run) -> list[Block]:
    if (gain := run.trials[FULL].gain()) is None:
        return [Caution(f"The gain is not estimable: {run.trials[FULL].shortfall}.")]
    estimates: dict[str, Estimate | Interval | None] = {HEADLINE: gain}
    estimates |= run.checks.other_estimates
    if run.published is not None:
        estimates["The paper's own estimator"] = run.published.own_gain
    modelled = float(run.evaluation.scores.usual_survival.mean())
    return [
        "The estimators below lean on different models. If they disagree by more than their "
        "intervals, a model is wrong. If they agree, a hidden factor could still mislead them all.",
        Grid(
            "estimators", "The gain in survival from individual advice, by each estimator",
            ["Estimator", "Gain, points", "It relies on"],
            [[name, points(value), _RELIES_ON[name]] for name, value in estimates.items()],
            f"As a check, the models put survival under usual care at {percent(modelled)}, and it "
            f"was {percent(run.evaluation.observed())}.",
        ),
    ]  # fmt: skip


def _overlap(run: Run) -> list[Block]:
    rows: list[list[Cell | str]] = [
        [
            NAMES[name],
            percent(float(trial.advised.mean())),
            count(trial.overlap.followed),
            decimal(trial.overlap.effective_patients, 0),
            decimal(trial.overlap.mean_weight, 2),
            percent(trial.overlap.unsupported_share),
        ]
        for name, trial in run.trials.items()
    ]
    headers = ["Policy", "Advised", "Followed it", "Effective sample", "Mean weight", "Unsupported"]
    note = (
        "A patient followed a policy if the crew left at about its time, or if ROSC or a "
        "termination came first. The effective sample is what they are worth once weighted, and "
        "the weights should average 1. Unsupported advice is a time that under "
        f"{MINIMUMS.support:.1%} of crews choose. A gain needs {FEWEST_EVENTS} survivors and as "
        f"many deaths, an effective sample of {MINIMUMS.effective_patients:g} (and of "
        f"{MINIMUMS.effective_events:g} among survivors), a mean weight of "
        f"{MINIMUMS.mean_weight:g}, and no more than {MINIMUMS.unsupported_share:.0%} unsupported."
    )
    grid = Grid("overlap", "How much the registry has to say of each policy", headers, rows, note)
    return [grid, figures.support(run)] if run.trials[FULL].advised.any() else [grid]


def _subgroups(run: Run) -> list[Block]:
    subgroups, rows = run.checks.subgroups, list[list[Cell | str]]()
    p_values = {factor: differ([g.gain for g in of.values()]) for factor, of in subgroups.items()}
    for factor, groups in subgroups.items():
        rows.append([factor, "", "", "", p_value(p_values[factor])])
        rows += [
            [f"  {level}", count(g.patients), count(g.survivors, g.patients), points(g.gain), ""]
            for level, g in groups.items()
        ]
    clear = [f.lower() for f, p in p_values.items() if p is not None and p < 0.05 / len(p_values)]
    words = (
        f"Allowing for the {len(p_values)} comparisons, the gain differs by: {', '.join(clear)}. "
        "It is in percentage points, so it tends to be larger wherever more patients can survive."
        if clear
        else f"No difference between subgroups is shown, allowing for the {len(p_values)} "
        "comparisons. That does not show that the gain is the same in all."
    )
    headers = ["", "Patients", "Survived", "Gain, points", "p for a difference"]
    note = "A subgroup needs the same minimums as the whole. Its interval is no verdict of its own."
    return [
        words,
        figures.subgroups(run),
        Grid("subgroups", "The gain from individual advice, by subgroup", headers, rows, note),
    ]
