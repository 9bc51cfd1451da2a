"""The recommended method, from stays to a policy, its gain and the verdict. It reports nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from resus.arrays import Floats, Ints
from resus.clinical.tbi_limits import Limits
from resus.evaluate.estimate import Estimate
from resus.evaluate.verdict import Verdict, verdict
from resus.model import graph
from resus.model.compute import columns_read, compute_all
from resus.model.graph import Node
from resus.model.model import Policy
from resus.studies.tbi.assemble import as_policy
from resus.studies.tbi.cohort import OUTCOME, Stays
from resus.studies.tbi.evaluation import gain as estimator
from resus.studies.tbi.evaluation.gain import Shift
from resus.studies.tbi.evaluation.history import History, Reading, history, readings, with_hindsight
from resus.studies.tbi.evaluation.practice import Practice, practice
from resus.studies.tbi.recommended.harm import Evidence, Harm, evidence, fit_harm
from resus.studies.tbi.recommended.policy import choose, open_bands
from resus.studies.tbi.recommended.traits import Trait, traits
from resus.studies.tbi.vitals import Vital, advised
from resus.tables.column import Column
from resus.tables.split import folds
from resus.tables.table import Table

FOLDS = 5
STABILITY_PATIENTS = 200


@dataclass(frozen=True, eq=False)
class Chart:
    """The stays, with all that is worked out once whichever vital sign is studied."""

    stays: Stays
    known: list[Reading]
    # One per patient.
    fold: Ints
    past: History
    seed: int

    @cached_property
    def traits(self) -> list[Trait]:
        return traits(self.stays, self.known, [vital.column for vital in advised(Limits())])


@dataclass(frozen=True, eq=False)
class Learned:
    """For one vital sign, from all patients."""

    harm: Harm
    # Each policy's band, as its two edges: "advised" and the comparators.
    bands: dict[str, Node]


@dataclass(frozen=True, eq=False)
class Evaluation:
    chart: Chart
    shifts: tuple[Shift, ...]
    # For each vital sign, what these patients say of its curve.
    curves: tuple[Evidence, ...]

    @cached_property
    def shortfall(self) -> str | None:
        return estimator.shortfall(self.chart.stays, self.shifts)

    def gain(self, policy: str = "advised", only: Shift | None = None) -> Estimate | None:
        if self.shortfall:
            return None
        shifts = self.shifts if only is None else [only]
        return estimator.gain(self.chart.stays, self.chart.past, shifts, policy)

    @property
    def verdict(self) -> Verdict:
        return verdict(self.gain(), action_is_decision=False)


@dataclass(frozen=True, eq=False)
class Analysis:
    learned: tuple[Learned, ...]
    evaluation: Evaluation

    @property
    def policy(self) -> Policy:
        vitals = tuple(part.harm.vital for part in self.learned)
        bands = [part.bands["advised"] for part in self.learned]
        return as_policy(vitals, bands, self.evaluation.verdict)


def chart_of(table: Table, stays: Stays) -> Chart:
    sex = [column for column in table.columns if column.name == "sex" and "sex" in table.present]
    return read_chart(stays, [*table.predictors, *sex], table.settings.seed)


def read_chart(stays: Stays, predictors: Sequence[Column], seed: int) -> Chart:
    known = readings(predictors)
    fold = folds(stays.admissions, OUTCOME, FOLDS, seed)
    return Chart(stays, known, fold, history(stays, known, fold, seed), seed)


def analyse(chart: Chart, vitals: Sequence[Vital]) -> Analysis:
    """Each patient is judged under a policy learned on the other folds. The saved one uses all."""
    allowed = [open_bands(chart.stays, vital, chart.traits) for vital in vitals]
    # Advice is given whole or not at all.
    has_advice = reduce(Node.__and__, (graph.apply("max", node) for node in allowed))
    parts = [_learn(chart, v, node & has_advice) for v, node in zip(vitals, allowed, strict=True)]
    learned, shifts, curves = zip(*parts, strict=True)
    return Analysis(learned, Evaluation(chart, shifts, curves))


def evaluate(chart: Chart, vitals: Sequence[Vital], bands: Sequence[dict[str, Node]]) -> Evaluation:
    """Of frozen policies, on patients who had no part in them."""
    shifts, curves = [], []
    for vital, policies in zip(vitals, bands, strict=True):
        usual = practice(chart.stays, chart.past, vital)
        shifts.append(_shift(chart, usual, vital, edges_on(chart.stays, policies)))
        curves += evidence(chart.stays, chart.past, usual, vital, [], 0 * chart.fold)
    return Evaluation(chart, tuple(shifts), tuple(curves))


def gain_with_hindsight(evaluation: Evaluation) -> Estimate | None:
    """Less confounded than the gain, but without any effect that acts through the measurements."""
    chart = evaluation.chart
    stays, past = chart.stays, with_hindsight(chart.stays, chart.past, chart.fold, chart.seed)
    if past is None:
        return None
    shifts = []
    for part in evaluation.shifts:
        usual = practice(stays, past, part.vital)
        again = estimator.shift(stays, past, usual, part.vital, {"advised": part.edges}, chart.seed)
        shifts.append(replace(again, carry_over=part.carry_over, instability=part.instability))
    return estimator.gain(stays, past, shifts)


def _learn(chart: Chart, vital: Vital, allowed: Node) -> tuple[Learned, Shift, Evidence]:
    stays, candidates = chart.stays, chart.traits
    usual = practice(stays, chart.past, vital)
    by_fold = evidence(stays, chart.past, usual, vital, candidates, chart.fold)

    def learn(parts: Sequence[Evidence]) -> Learned:
        found = reduce(add, parts)
        harm = fit_harm(vital, found, candidates)
        alike = fit_harm(vital, found, candidates, tailor=False)
        band, constant = choose(harm, allowed), choose(alike, allowed)
        limits = graph.join([vital.floor(), vital.high]) + 0 * band
        return Learned(harm, {"advised": band, "constant": constant, "guideline": limits})

    without = [learn(by_fold[:held] + by_fold[held + 1 :]) for held in range(FOLDS)]
    policies: dict[str, Floats] = {
        name: np.empty((len(stays.patient), 2)) for name in without[0].bands
    }
    for held, learned in enumerate(without):
        for name, edges in edges_on(stays.among(chart.fold == held), learned.bands).items():
            policies[name][chart.fold[stays.patient] == held] = edges

    few = stays.among(stays.sample(STABILITY_PATIENTS, np.random.default_rng(chart.seed)))
    refits = edges_on(few, {str(held): part.bands["advised"] for held, part in enumerate(without)})
    # The jackknife's variance of the band's place.
    jitter = (FOLDS - 1) * np.nan_to_num(
        np.var([edges.mean(axis=1) for edges in refits.values()], axis=0)
    )
    instability = float(jitter.mean() / (usual.value.var() or 1))
    shift = replace(_shift(chart, usual, vital, policies), instability=instability)
    return learn(by_fold), shift, reduce(add, by_fold)


def _shift(chart: Chart, usual: Practice, vital: Vital, policies: dict[str, Floats]) -> Shift:
    """Adds the random policy: any band within the limits, drawn afresh for each window."""
    if "guideline" in policies:
        lowest = np.searchsorted(vital.bands[:, 0], np.nan_to_num(policies["guideline"][:, 0]))
        drawn = vital.bands[np.random.default_rng(chart.seed).integers(lowest, len(vital.bands))]
        policies = policies | {"random": drawn + 0 * policies["advised"]}
    return estimator.shift(chart.stays, chart.past, usual, vital, policies, chart.seed)


def edges_on(stays: Stays, nodes: dict[str, Node]) -> dict[str, Floats]:
    frame = stays.frame.select("patient_id", *sorted(columns_read(nodes.values())))
    return dict(zip(nodes, compute_all(list(nodes.values()), frame), strict=True))
