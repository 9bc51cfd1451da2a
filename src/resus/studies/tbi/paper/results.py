"""All that the paper's method finds on one set of patients who were not trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from resus.arrays import Bools, Floats, Ints
from resus.evaluate import offpolicy
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.verdict import Verdict, verdict
from resus.learn.network import Network
from resus.model import graph
from resus.model.compute import compute_all
from resus.model.graph import Node
from resus.model.model import Model
from resus.studies.tbi.evaluation.chart import chart_of
from resus.studies.tbi.evaluation.gains import Evaluation, evaluate
from resus.studies.tbi.paper import judge, process
from resus.studies.tbi.paper.curve import Curve
from resus.studies.tbi.paper.importance import out_of_bag_importance
from resus.studies.tbi.paper.judge import Judgement
from resus.studies.tbi.paper.process import Decisions
from resus.studies.tbi.paper.train import schedule
from resus.studies.tbi.settings import Limits, Training
from resus.studies.tbi.vitals import Vital, advised
from resus.tables.table import Table


@dataclass(frozen=True, eq=False)
class Results:
    decided: Decisions
    edges: Floats
    judgement: Judgement
    # The network's choice with no limits, as in the paper, and where the clinician decides instead.
    choice: Ints
    defers: Bools
    # The share of the other decisions at which the limits change the choice.
    limited: float
    clinician_return: Estimate
    policy_return: Estimate
    # The network's own value of each first state.
    own_value: Estimate
    curve: Curve
    # Each input's importance to the temperature band and to the MAP band.
    importance: Mapping[str, Sequence[float]]
    # The saved policy, and simpler ones, under the recommended method's estimator.
    per_window: Evaluation

    @property
    def verdict(self) -> Verdict:
        return verdict(self.judgement.gain, action_is_decision=False)

    @property
    def return_gain(self) -> Estimate:
        return self.policy_return - self.clinician_return

    @property
    def survival(self) -> tuple[Interval | None, Interval | None]:
        """Read off the curve: the clinicians', and the policy's."""
        return self.curve.at(self.clinician_return), self.curve.at(self.policy_return)

    @property
    def survival_gain(self) -> float | None:
        clinician, policy = self.survival
        return None if clinician is None or policy is None else policy.value - clinician.value


@dataclass(frozen=True)
class Learning:
    """One learner's returns on the test patients, after each epoch."""

    doubly_robust: Sequence[Estimate]
    own_value: Sequence[float]


def results_of(model: Model, table: Table, decided: Decisions, logs: offpolicy.Logs) -> Results:
    seed, training = table.settings.seed, Training(**model.facts["training"])
    vitals = advised(Limits(**model.facts["limits"]))
    wanted = [model.parts[name] for name in ("q", "action", "defers")]
    q, action, deferring = (v[decided.rows] for v in compute_all(wanted, decided.stays.frame))
    defers, choice = deferring[:, 0] > 0, q.argmax(axis=1)
    saved = np.where(defers, np.nan, action[:, 0])
    judgement = judge.judge(decided, logs.behaviour, saved, schedule(training, len(q)), seed)

    def importance(part: Ints) -> Floats:
        return out_of_bag_importance(decided.episodes.state, part, training.trees, seed)

    falls = np.transpose([importance(part) for part in process.parts_of(choice).T])
    edges = np.array(model.facts["edges"])
    bands = _saved_and_simpler(model, vitals, edges, saved)
    return Results(
        decided=decided,
        edges=edges,
        judgement=judgement,
        choice=choice,
        defers=defers,
        limited=float(((action[:, 0] != choice) & ~defers).sum() / max(1, (~defers).sum())),
        clinician_return=offpolicy.observed(logs),
        policy_return=judge.paper_return(logs, q, defers),
        own_value=_own_value(logs, q, defers),
        curve=Curve(*map(np.array, model.facts["curve"])),
        importance=dict(zip(model.facts["inputs"], falls.tolist(), strict=True)),
        per_window=evaluate(chart_of(table, decided.stays), vitals, bands),
    )


def _saved_and_simpler(
    model: Model, vitals: Sequence[Vital], edges: Floats, saved: Floats
) -> list[dict[str, Node]]:
    """Each vital sign's bands. The constant is the commonest advice that the limits allow."""
    times_advised = np.bincount(saved[~np.isnan(saved)].astype(np.intp), minlength=process.ACTIONS)
    _, commonest = process.within_limits(graph.constant(times_advised), vitals, edges)
    bands = []
    for vital, constant in zip(vitals, commonest, strict=True):
        band = graph.where(model.parts["defers"], np.nan, model.parts[vital.column])
        simpler = {"constant": constant, "guideline": graph.join([vital.floor(), vital.high])}
        bands.append({"advised": band} | {name: 0 * band + n for name, n in simpler.items()})
    return bands


def learning_of(network: Network, logs: offpolicy.Logs, results: Results) -> Learning:
    returns, values = [], []
    for checkpoint in network.checkpoints:
        q = checkpoint(results.decided.episodes.state)
        returns.append(judge.paper_return(logs, q, results.defers))
        values.append(_own_value(logs, q, results.defers).value)
    return Learning(returns, values)


def _own_value(logs: offpolicy.Logs, q: Floats, defers: Bools) -> Estimate:
    return offpolicy.direct(logs, judge.acting(q.argmax(axis=1), defers, logs.behaviour), q)
