"""A user's own rules, by the estimator and the negative control that judge a learned policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.discrimination import rarer_count
from resus.evaluate.estimate import Estimate
from resus.evaluate.subgroups import Factor
from resus.studies.tbi.evaluation import estimator
from resus.studies.tbi.evaluation.by_subgroup import in_named_subgroups
from resus.studies.tbi.evaluation.estimator import Shift
from resus.studies.tbi.evaluation.gains import IncrementalEvaluation, edges_on
from resus.studies.tbi.evaluation.negative_control import NegativeControl
from resus.studies.tbi.evaluation.nested_model import basis
from resus.studies.tbi.evaluation.prepared import PreparedStays
from resus.studies.tbi.evaluation.propensity import PropensityModel
from resus.studies.tbi.rules import DEFAULT_VITALS, Rule, band_of
from resus.studies.tbi.vitals import Vital
from resus.tables.table import Table

# For `model_gain`: deaths and survivors, and readings inside the band and outside it.
MODEL_MINIMUM = 20
# An open edge lies beyond any possible reading.
_OPEN_EDGES = np.array([-1e3, 1e3])


@dataclass(frozen=True, eq=False)
class RuleEstimate:
    rule: Rule
    # With a shift for each vital sign that the rule steers.
    evaluation: IncrementalEvaluation
    # (rows,): the position of each window's row in the rule.
    row: Ints
    # (patients,): who ever missed a row only because a value was unknown.
    passed_over: Bools
    prespecified: tuple[Factor, ...] = ()

    @cached_property
    def gain(self) -> Estimate | None:
        return self.evaluation.gain()

    @cached_property
    def model_gain(self) -> Estimate | None:
        """The gain that the outcome model predicts: see `_through_the_curve`."""
        prepared, shifts = self.evaluation.prepared, self.evaluation.shifts
        stays = prepared.stays
        counts = [rarer_count(part.in_band) for part in shifts]
        counts += [rarer_count(stays.died[part.patients(stays)]) for part in shifts]
        is_sound = not stays.bias and all(part.calibration.is_sound for part in shifts)
        if min(counts) < MODEL_MINIMUM or not is_sound:
            return None
        return estimator.gain(stays, prepared.history, shifts, "model")

    @cached_property
    def targeted(self) -> Bools:
        """(patients,): who ever had a target."""
        return self.ever(estimator.has_target(self.evaluation.shifts))

    @cached_property
    def off_target(self) -> Bools:
        """(patients,): who ever had a reading outside it."""
        rows = np.concatenate([part.rows[~part.in_band] for part in self.evaluation.shifts])
        return self.ever(np.bincount(rows, minlength=len(self.row)) > 0)

    @property
    def gain_among_them(self) -> Estimate | None:
        return self.gain and self.gain.among(self.targeted)

    def ever(self, windows: Bools) -> Bools:
        return self.evaluation.prepared.stays.total(windows) > 0


@dataclass(frozen=True)
class Lead:
    """The first one's gain less the second's, paired."""

    first: str
    second: str
    survival: Estimate | None


def of_rules(
    table: Table,
    rules: Mapping[str, Rule],
    prepared: PreparedStays,
    usual: Sequence[PropensityModel],
    control: NegativeControl | None,
) -> dict[str, RuleEstimate]:
    """`usual` is for temperature and for MAP."""
    stays, found = prepared.stays, {}
    shapes = [
        own.projection.residual(basis(vital, own.value))
        for vital, own in zip(DEFAULT_VITALS, usual, strict=True)
    ]
    for name, rule in rules.items():
        row = rule.row_of(stays.frame)
        shifts = [
            _shift(prepared, own, vital, rule, row, own_shapes)
            for vital, own, own_shapes in zip(DEFAULT_VITALS, usual, shapes, strict=True)
            if any(each.action.steers(vital) for each in rule.rows)
        ]
        evaluation = IncrementalEvaluation(prepared, tuple(shifts), control=control)
        passed_over = stays.total(rule.passed_over(stays.frame)) > 0
        found[name] = RuleEstimate(rule, evaluation, row, passed_over)
        if table.settings.subgroups:
            named = in_named_subgroups(found[name].gain, stays, table)
            found[name] = replace(found[name], prespecified=named)
    return found


def leads(rules: Mapping[str, RuleEstimate], learned: Mapping[str, Estimate | None]) -> list[Lead]:
    gains = [*learned.items(), *((name, rule.gain) for name, rule in rules.items())]
    return [
        Lead(first, second, one - other if one and other else None)
        for (first, one), (second, other) in combinations(gains, 2)
    ]


def _shift(
    prepared: PreparedStays,
    usual: PropensityModel,
    vital: Vital,
    rule: Rule,
    row: Ints,
    shapes: Floats,
) -> Shift:
    stays = prepared.stays
    edges = edges_on(stays, {"band": band_of(rule, vital)})["band"]
    is_open = np.isnan(edges) & ~np.isnan(edges[:, ::-1])
    bands = {"advised": np.where(is_open, _OPEN_EDGES, edges)}
    part = estimator.shift(stays, prepared.history, usual, vital, bands, prepared.seed)
    own_shapes = shapes[np.searchsorted(usual.rows, part.rows)]
    modelled = _through_the_curve(part.weights["advised"], own_shapes, row[part.rows])
    return replace(part, weights=part.weights | {"model": modelled})


def _through_the_curve(weights: Floats, shapes: Floats, row: Ints) -> Floats:
    """The weights that give the outcome model's own prediction of the gain.

    That model is partially linear (Robinson 1988): Y - m = z'b + error, where z, in `shapes` of
    (readings, shapes), is a smooth basis of the reading less its projection on the history. Each of
    the rule's rows has its own b, by least squares. The predicted gain, the sum of w · z'b, is then
    the sum of v · (Y - m), with v the projection of w on z. So its interval allows for fitting b.
    """
    projected = np.zeros(len(weights))
    for position in np.unique(row):
        own = row == position
        projected[own] = shapes[own] @ np.linalg.lstsq(shapes[own], weights[own], rcond=1e-4)[0]
    return projected
