"""The five nuisance models, each a pooled logistic regression over the minutes of an arrest.

They are the hazards of ROSC (r) and of termination (s), the propensity to leave (p), and two
outcome models: after ROSC (b) and after transport under CPR (a). For a crew that stays,

    undecided_t = product over k <= t of (1 - r_k)(1 - s_k)
    if_leaving_t = sum over k <= t of undecided_(k-1) · r_k · b_k  +  undecided_t · a_t

which is Robins's (1986) g-formula for the outcome of leaving at minute t.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import polars as pl

from resus import parallel
from resus.arrays import Bools, Floats
from resus.learn.folds import take_rows
from resus.model import graph
from resus.model.compute import compute_all
from resus.model.graph import Node
from resus.studies.ohca.nuisance.conditions import Condition, conditions
from resus.studies.ohca.nuisance.features import Feature, features, hospital_features
from resus.studies.ohca.nuisance.pooled_logistic import PooledFit, PooledLogistic, SortedPatients
from resus.studies.ohca.nuisance.risk_sets import at_risk_of, outcomes_after
from resus.studies.ohca.timeline import LEFT, MINUTES, ROSC, TERMINATED, timeline
from resus.tables.column import Column

_UP_TO = np.triu(np.ones((len(MINUTES), len(MINUTES))))
_BEFORE = np.triu(_UP_TO, 1)


@dataclass(frozen=True)
class OutcomeProbabilities:
    """An outcome's probabilities. Each is (patients, `MINUTES`)."""

    # Of ROSC in that minute followed by the outcome, if the crew stays.
    through_rosc: Node
    # If the patient leaves then under CPR.
    after_transport: Node
    # From the start, if the crew leaves then unless there is ROSC or a termination first.
    if_leaving: Node


@dataclass(frozen=True)
class Probabilities:
    """What the nuisance models predict. Each is (patients, `MINUTES`)."""

    # That there has been no ROSC or termination by that decision, if the crew stays.
    undecided: Node
    # The propensity: that a usual crew, faced with that decision, leaves.
    leaves: Node
    # That a usual crew, if nothing happens, stays until that decision.
    stays_until: Node
    outcomes: Mapping[str, OutcomeProbabilities]
    # The hazards of ROSC and of termination.
    rosc: Node
    terminated: Node

    @property
    def departs(self) -> Node:
        """That a usual crew, if nothing happens, leaves then."""
        return self.stays_until * self.leaves

    @property
    def still_there(self) -> Node:
        """That a usual crew faces that decision."""
        return self.stays_until * self.undecided

    def if_staying(self, outcome: str) -> Node:
        """From the start, if the crew stays at least until then, and goes on as usual."""
        if_leaving = self.outcomes[outcome].if_leaving
        return if_leaving - self.still_there * self.advantage(outcome)

    def advantage(self, outcome: str) -> Node:
        """What leaving then adds, over going on as usual, for a patient who is still there.

        Crews who stay past the end of follow-up are taken to leave then."""
        if_leaving = self.outcomes[outcome].if_leaving
        over_last = if_leaving - if_leaving.take(len(MINUTES) - 1)
        as_usual = graph.affine(self.departs * over_last, _UP_TO.T)
        return (self.stays_until * over_last - as_usual) / (self.still_there + 1e-12)


@dataclass(frozen=True)
class Inputs:
    """The features of every model and refit, which can so be computed once for all of them."""

    features: Sequence[Feature]
    _nodes: dict[frozenset[str], Node] = field(default_factory=dict)

    def node(self, blind_to: frozenset[str]) -> Node:
        """A one, and then each feature, or 0 for one whose column is not to be read."""
        parts = (0.0 if f.column in blind_to else f.node for f in self.features)
        return self._nodes.setdefault(blind_to, graph.join([1.0, *parts]))


@dataclass(frozen=True)
class NuisanceModels:
    inputs: Inputs
    # With the share of patients in whom each holds.
    conditions: Mapping[Condition, float]
    # By ending. The hazard of leaving is the propensity model.
    hazards: Mapping[int, PooledLogistic]
    # By outcome, and then by ending.
    outcomes: Mapping[str, Mapping[int, PooledLogistic]]
    # How many they were fitted on.
    patients: int

    @property
    def features(self) -> Sequence[Feature]:
        return self.inputs.features

    def probabilities(self, blind_to: Collection[str] = ()) -> Probabilities:
        """The columns that it is `blind_to` are never read, and count as the registry's average."""
        inputs = self.inputs.node(frozenset(blind_to))
        averaged = {c: share for c, share in self.conditions.items() if c.column in blind_to}
        rosc, terminated, leaves = (
            self.hazards[ending].node(inputs, averaged) for ending in (ROSC, TERMINATED, LEFT)
        )
        goes_on = ~rosc * ~terminated
        undecided = _running_product(goes_on, _UP_TO)
        first_rosc = undecided / goes_on * rosc
        outcomes = {}
        for name, by_ending in self.outcomes.items():
            through_rosc = first_rosc * by_ending[ROSC].node(inputs, averaged)
            after_transport = by_ending[LEFT].node(inputs, averaged)
            if_leaving = running_sum(through_rosc) + undecided * after_transport
            outcomes[name] = OutcomeProbabilities(through_rosc, after_transport, if_leaving)
        stays_until = _running_product(~leaves, _BEFORE)
        return Probabilities(undecided, leaves, stays_until, outcomes, rosc, terminated)


class NuisanceFit:
    """The `models` of all the patients, from which those of any part of them quickly follow.

    Each of `outcomes` is a column with no gaps, from 0 to 1.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        predictors: Sequence[Column],
        outcomes: Sequence[str],
        deciding: Collection[str] = (),
    ) -> None:
        course = timeline(frame)
        self._order = np.argsort(course.place, kind="stable")
        frame, course = frame[self._order], take_rows(course, self._order)
        terms = features(frame, predictors, course, deciding)
        minor = {term.column for term in terms if term.kind == "setting"}
        statements = conditions(frame, [c for c in predictors if c.name not in minor])
        plain = len(terms)
        inputs = Inputs((*terms, *hospital_features(terms)))
        (x,) = compute_all([inputs.node(frozenset())], frame, np.float32, order="F")
        every = graph.join([0.0, *(statement.holds for statement in statements)])
        holds = compute_all([every], frame, np.bool_, order="F")[0].T[1:]
        full = SortedPatients(x, [term.kind for term in inputs.features], statements, holds)
        design = replace(full, x=x[:, : plain + 1], kinds=full.kinds[:plain])

        def fit(model: tuple[str | None, int]) -> PooledFit:
            outcome, ending = model
            if outcome is None:
                minutes = at_risk_of(ending, course)
                return PooledFit(design, minutes, hazard=True, abrupt=ending != ROSC)
            minutes = outcomes_after(ending, course, frame[outcome].cast(pl.Float32).to_numpy())
            return PooledFit(
                full if ending == LEFT else design, minutes, hazard=False, abrupt=False
            )

        wanted = [*product([None], (ROSC, LEFT, TERMINATED)), *product(outcomes, (LEFT, ROSC))]
        fits = parallel.each(fit, wanted, "Fitting the models")
        self._fits = dict(zip(wanted, fits, strict=True))
        self._inputs = inputs
        self._shares = dict(zip(statements, holds.mean(axis=1).tolist(), strict=True))
        self.models = self._gathered(lambda fit: fit.model, outcomes, frame.height)

    def without(self, held_out: Bools, outcomes: Sequence[str]) -> NuisanceModels:
        """Refitted on the other patients. `held_out` is (patients,), in the order of the frame."""
        in_order = held_out[self._order]
        return self._gathered(lambda fit: fit.without(in_order), outcomes, int((~held_out).sum()))

    def drawn(self, rng: np.random.Generator) -> NuisanceModels:
        """Models that might be the true ones, for all that these patients can tell."""
        outcomes, patients = list(self.models.outcomes), self.models.patients
        return self._gathered(lambda fit: fit.drawn(rng), outcomes, patients)

    def _gathered(
        self,
        model_of: Callable[[PooledFit], PooledLogistic],
        outcomes: Sequence[str],
        patients: int,
    ) -> NuisanceModels:
        def by_ending(outcome: str | None) -> dict[int, PooledLogistic]:
            return {e: model_of(fit) for (of, e), fit in self._fits.items() if of == outcome}

        by_outcome = {outcome: by_ending(outcome) for outcome in outcomes}
        return NuisanceModels(self._inputs, self._shares, by_ending(None), by_outcome, patients)


def running_sum(by_minute: Node) -> Node:
    return graph.affine(by_minute, _UP_TO)


def _running_product(by_minute: Node, over: Floats) -> Node:
    return graph.apply("exp", graph.affine(graph.apply("log", by_minute), over))
