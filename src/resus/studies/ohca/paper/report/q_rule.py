"""The paper's rule that flags a patient with a low Q-value at departure, for the audit alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Canvas

from resus.arrays import Bools, Floats
from resus.learn.network import Network
from resus.report import cells
from resus.report.blocks import Figure, Grid, Section
from resus.report.cells import Row
from resus.report.plots import BLUE, GREY, ORANGE
from resus.report.who import who
from resus.studies.ohca.paper.process import LEAVE
from resus.studies.ohca.paper.train import Arm, Trained
from resus.studies.ohca.report.termination import audit

PUBLISHED_CUT = 0.003
SPECIFICITY = 0.99


def audit_with_q_rule(trained: Trained, min_count: int) -> tuple[Section, dict[str, Any]]:
    network = trained.chosen.network
    in_test, in_training = (
        q_at_departure(network, arm) for arm in (trained.test, trained.training)
    )
    cut = _specific_cut(in_training[1], trained.training)
    section, summary = audit(trained.test.frame, min_count, _rules(*in_test, cut))
    explanation = (
        f"These are the {trained.test.frame.height:,} test patients. The paper flags a patient "
        "whose Q-value for transport (the network's guess at its worth) is under "
        f"{PUBLISHED_CUT} at departure. But that Q-value is the chance of survival less the "
        "rewards already earned, which are highest for those likeliest to have ROSC. “Chance” adds "
        "them back, and can still fall below 0, as a network's output may. This registry's cut is "
        f"the highest with a specificity of {SPECIFICITY} in the training patients."
    )
    caution, *audited = section.blocks
    blocks = [
        caution,
        explanation,
        *audited,
        _specificities(_rules(*in_training, cut), trained.training),
        _cuts_figure(in_training, trained.training),
    ]
    return replace(section, blocks=blocks), summary


def q_at_departure(network: Network, arm: Arm) -> tuple[Floats, Floats]:
    """Each patient's last Q-value for leaving: as it is, and as a chance of survival."""
    episodes = arm.process.episodes
    q = network(episodes.state)
    return q[episodes.is_last, LEAVE], arm.process.chance_of_survival(q)[episodes.is_last, LEAVE]


def _rules(shaped: Floats, chance: Floats, own_cut: float) -> dict[str, Bools]:
    return {
        f"Chance under {PUBLISHED_CUT}": chance < PUBLISHED_CUT,
        f"Chance under {cells.decimal(own_cut)}, this registry's cut": chance < own_cut,
        f"Uncorrected Q under {PUBLISHED_CUT}": shaped < PUBLISHED_CUT,
    }


def _specificities(rules: Mapping[str, Bools], training: Arm) -> Grid:
    survived, transported = training.courses.survived, training.courses.transported
    survivors = who(training.frame, survived)
    rows: list[Row] = [
        [
            name,
            cells.share(survivors - who(training.frame, survived & transported & low), survivors),
        ]
        for name, low in rules.items()
    ]
    return Grid(
        "paper_q_rule_training",
        "Each Q-value rule in the training patients",
        ["Rule", "Specificity for death"],
        rows,
        "Specificity is the share of survivors whom the rule does not flag. The paper chooses its "
        "cut by this figure.",
    )


def _survivors(score: Floats, arm: Arm) -> Floats:
    """In ascending order. Those with ROSC on scene are never flagged."""
    return np.sort(np.where(arm.courses.transported, score, np.inf)[arm.courses.survived])


def _specific_cut(chance: Floats, training: Arm) -> float:
    scores = np.append(_survivors(chance, training), np.inf)
    return min(1.0, float(scores[int((1 - SPECIFICITY) * (len(scores) - 1))]))


def _cuts_figure(scores: tuple[Floats, Floats], training: Arm) -> Figure:
    cuts = np.linspace(-0.05, 0.05, 101)
    lines = zip(scores, ("Uncorrected Q", "Chance of survival"), (ORANGE, BLUE), strict=True)
    survivors = [(_survivors(score, training), label, colour) for score, label, colour in lines]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for ordered, label, colour in survivors:
            flagged = np.searchsorted(ordered, cuts) / max(len(ordered), 1)
            axes.plot(cuts, 1 - flagged, color=colour, label=label)
        axes.axvline(PUBLISHED_CUT, color=GREY, linewidth=0.8, linestyle="--")
        axes.axhline(SPECIFICITY, color=GREY, linewidth=0.8, linestyle="--")
        axes.set(xlabel="Flagged if under", ylabel="Specificity for death")
        axes.legend(loc="lower left")

    title = "The Q-value rule in training patients (the paper's Supplementary Figure 3)"
    note = f"Dashed lines mark the paper's cut, {PUBLISHED_CUT}, and the bar of {SPECIFICITY}."
    return Figure("paper_q_rule", title, draw, note, (7.0, 2.8))
