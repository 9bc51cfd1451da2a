"""What the paper's method fitted: the forest, the components and the networks."""

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.report import cells
from resus.report.blocks import Block, Figure, Grid, Section
from resus.report.plots import BLUE, GREY, ORANGE, as_percent
from resus.studies.ohca.paper.hazard import Hazard
from resus.studies.ohca.paper.inputs import Encoder
from resus.studies.ohca.paper.train import Arm, Trained
from resus.studies.ohca.timeline import TIMES_MIN

REWARDS = (
    "Survival is known only at the end, so the method also rewards each cycle of staying by the "
    "hazard of ROSC: its chance in that cycle, given none so far. A random survival forest, which "
    "is an average of many decision trees, estimates it."
)
STATE = (
    "The networks do not see the inputs themselves, but the few weighted sums, or components, that "
    "hold most of their variance. Each network starts from its own random seed, and learns by "
    "conservative Q-learning (CQL), which marks down what crews seldom did."
)


def models_section(trained: Trained, min_count: int) -> Section:
    blocks: list[Block] = [REWARDS, _forests(trained.hazard)]
    if np.bincount(trained.test.courses.rosc, minlength=2).min() >= max(min_count, 1):
        blocks.append(_hazards(trained.test))
    if trained.hazard.chosen is None:
        blocks = ["No training patient had ROSC on scene, so there is no reward for staying."]
    blocks += [STATE, _loadings(trained.encoder), _losses(trained)]
    return Section("The paper's method: rewards, state and training", blocks)


def _forests(hazard: Hazard) -> Grid:
    return Grid(
        "paper_forests",
        "Random survival forests for ROSC on scene, on the validation patients",
        ["Patients in a leaf", "Inputs at a split", "C-index", "Integrated Brier score", "Chosen"],
        [
            [
                str(trial.leaf_patients),
                str(trial.split_inputs),
                cells.decimal(trial.c_index),
                cells.decimal(trial.brier),
                "yes" if trial is hazard.chosen else "",
            ]
            for trial in hazard.trials
        ],
        "The C-index is the chance that, of two patients, the one with the earlier ROSC was ranked "
        "higher: 0.5 is a coin toss. The Brier score is a mean squared error, so lower is better.",
    )


def _hazards(test: Arm) -> Figure:
    rosc = test.courses.rosc

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for label, group, colour in (("Had ROSC on scene", rosc, ORANGE), ("Did not", ~rosc, BLUE)):
            mean = test.hazard[group].mean(axis=0)
            axes.plot(TIMES_MIN[:-1], mean, "o-", color=colour, markersize=3, label=label)
        axes.set(xlabel="Minutes of resuscitation", ylabel="Chance of ROSC in the next cycle")
        axes.set_ylim(0, None)
        as_percent(axes)
        axes.legend()

    title = "The forest's mean hazard of ROSC in test patients (the paper's Supplementary Figure 1)"
    return Figure("paper_hazard", title, draw, inches=(7.0, 2.8))


def _loadings(encoder: Encoder) -> Figure:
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

    title = "What each component of the state holds (the paper's Supplementary Figure 5)"
    return Figure("paper_loadings", title, draw, inches=(7.0, 1.2 + 0.17 * len(encoder.labels)))


def _losses(trained: Trained) -> Figure:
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

    note = "The error of its values on the validation patients. Grey lines are the other seeds."
    return Figure("paper_training", "The loss of each CQL network", draw, note, (7.0, 2.6))
