"""The paper's own estimates: its Figures 4 and 5, and its ablations."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from resus.arrays import Floats
from resus.evaluate.binned import means_by
from resus.report import cells
from resus.report.blocks import Block, Caution, Figure, Grid, Section
from resus.report.plots import AMBER, BLUE, GREY, INK, ORANGE
from resus.studies.ohca.paper import values
from resus.studies.ohca.paper.report.rates import draw_rates
from resus.studies.ohca.paper.train import Trained
from resus.studies.ohca.paper.values import HISTORICAL, LEARNED, OUTCOMES
from resus.studies.ohca.timeline import CYCLE_MIN

TOO_NARROW = (
    "The intervals in this section resample a network's predictions, as the paper does. They leave "
    "out the network's own error, so they are far too narrow, and nothing here checks that crews "
    "ever did what a policy asks. The finding at the top of this report does not rest on them."
)
TERMS = (
    "The paper values a policy by fitted Q-evaluation (FQE): a network predicts each patient's "
    "expected return under that policy, which here is a chance of survival. The policy's value is "
    "the mean. The historical policy is what the crews did, and the 10- and 30-minute policies "
    "leave then unless ROSC comes first."
)


def values_section(trained: Trained, ablations: Mapping[str, Trained], min_count: int) -> Section:
    blocks: list[Block] = [
        TERMS,
        Caution(TOO_NARROW),
        _policies(trained),
        _figure_4(trained, min_count),
        _figure_5(trained, min_count),
    ]
    if ablations:
        blocks.append(_ablations({"Main model": trained, **ablations}))
    return Section("The paper's method: its own estimates", blocks)


def _policies(trained: Trained) -> Grid:
    outcome, lead = trained.estimates.outcome, trained.estimates.lead
    survived = trained.test.courses.survived
    return Grid(
        "paper_policy_values",
        "Each policy on the test patients, by the paper's estimator (its Figure 4e)",
        [
            "Policy",
            "Policy value",
            *(OUTCOMES[name] for name in outcome),
            "Learned policy's lead, points",
        ],
        [
            [
                policy,
                cells.decimal(value),
                *(cells.percent(of[policy]) for of in outcome.values()),
                cells.points(lead[policy]) if policy in lead else "",
            ]
            for policy, value in trained.estimates.value.items()
        ],
        f"The historical policy's value should be the survival observed in these {len(survived):,} "
        f"patients, {survived.mean():.3f}. Outcomes are those of patients whose historical return "
        f"was in the same bin of {values.BIN_WIDTH}. The lead is in survival.",
    )


def _ablations(models: Mapping[str, Trained]) -> Grid:
    names = list(next(iter(models.values())).estimates.outcome)
    return Grid(
        "paper_ablations",
        "The learned policy with other inputs, by the paper's estimator",
        ["Inputs", "Number", "Policy value", *(OUTCOMES[name] for name in names)],
        [
            [
                label,
                str(len(model.encoder.labels)),
                cells.decimal(model.estimates.value[LEARNED]),
                *(cells.percent(model.estimates.outcome[name][LEARNED]) for name in names),
            ]
            for label, model in models.items()
        ],
        "The ED is chosen at departure, so its level is not known when the advice is needed.",
    )


def _figure_4(trained: Trained, min_count: int) -> Figure:
    def draw(canvas: Canvas) -> None:
        (means, spread), below = canvas.subplots(2, 2)
        _policy_values(means, trained)
        spread.boxplot(
            list(trained.returns.values()),
            tick_labels=[_short(policy) for policy in trained.returns],
            showfliers=False,
            showmeans=True,
            meanprops={"marker": "x", "markeredgecolor": ORANGE},
            medianprops={"color": INK},
        )
        spread.set(title="b  Each patient's expected return")
        below[0].axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
        observed = values.outcomes(trained.test.frame)
        for axes, letter, (name, label) in zip(below, "cd", OUTCOMES.items(), strict=True):
            axes.set(title=f"{letter}  {label}", xlabel="Expected return, historical policy")
            if name in observed:
                _calibration(axes, trained.returns[HISTORICAL], observed[name], min_count)
            else:
                axes.set_visible(False)

    return Figure(
        "paper_figure_4",
        "Fitted Q-evaluation of each policy (the paper's Figure 4)",
        draw,
        "The box in a holds every seed's value on the validation patients, where the seed was "
        f"chosen. All else is on the {trained.test.frame.height:,} test patients. In b a cross is "
        "the mean. Bars are 95% intervals, and in c returns on the dashed line are right. A point "
        f"of c or d that would give away a count under {min_count} is left out.",
        (7.0, 5.4),
    )


def _policy_values(axes: Axes, trained: Trained) -> None:
    seeds = [candidate.value.value for candidate in trained.candidates]
    style = {"patch_artist": True, "boxprops": {"facecolor": AMBER}, "medianprops": {"color": INK}}
    axes.boxplot(seeds, positions=[0], widths=0.5, **style)  # type: ignore[arg-type]
    for place, value in enumerate(trained.estimates.value.values(), 1):
        axes.plot([place] * 2, [value.low, value.high], color=BLUE)
        axes.plot(place, value.value, "o", color=BLUE, markersize=4)
    labels = ["Seeds", *map(_short, trained.estimates.value)]
    axes.set_xticks(range(len(labels)), labels, size=8)
    axes.set(title="a  Policy value", xlim=(-0.5, len(labels) - 0.5))


def _calibration(axes: Axes, historical: Floats, outcome: Floats, min_count: int) -> None:
    rates = values.outcome_by_bin(historical, outcome)
    draw_rates(axes, (rates.bins + 0.5) * values.BIN_WIDTH, rates, min_count)
    axes.set_ylabel("Observed")


def _figure_5(trained: Trained, min_count: int) -> Figure:
    course = trained.test.courses
    actual_min = CYCLE_MIN * course.cycle
    # Resuscitation on scene ends at a ROSC or termination that comes before the advised time.
    advised_min = np.minimum(trained.advice_min, np.where(course.transported, np.inf, actual_min))
    gains = trained.returns[LEARNED] - trained.returns[HISTORICAL]
    shown = means_by(advised_min - actual_min, gains).with_at_least(min_count)

    def draw(canvas: Canvas) -> None:
        gain, patients = canvas.subplots(2, 1, sharex=True)
        gain.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
        gain.plot(shown.bins, shown.means, "o-", markersize=3)
        gain.set(title="a  Mean expected return, learned minus historical")
        patients.bar(shown.bins, shown.sizes, 1.6)
        patients.set(title="b  Patients", xlabel="Minutes on scene, learned minus historical")

    title = "Who would be moved, and the change in expected return (the paper's Figure 5)"
    note = f"Test patients. Differences with under {min_count} patients are left out."
    return Figure("paper_figure_5", title, draw, note, (7.0, 4.0))


def _short(policy: str) -> str:
    return policy.replace("minutes", "min")
