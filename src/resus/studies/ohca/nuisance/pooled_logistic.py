"""Pooled logistic regression: a probability for each patient at each minute.

logit P(event at minute t | x) = sum over features j and shapes k of β_jk · x_j · shape_k(t)
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

import numpy as np
from scipy.special import logit

from resus.arrays import Bools, Floats, Ints
from resus.model import graph
from resus.model.graph import Node
from resus.studies.ohca.nuisance import shrinkage
from resus.studies.ohca.nuisance.conditions import Condition
from resus.studies.ohca.nuisance.features import Kind
from resus.studies.ohca.nuisance.interactions import Group, ResidualScores, Search
from resus.studies.ohca.nuisance.shrinkage import Minute, Posterior, Sums, Terms
from resus.studies.ohca.timeline import CYCLE_MIN, MINUTES

# Short of 1, so that what follows a near-certain event stays finite.
_HIGHEST_PROBABILITY = 1 - 1e-4
# How often a refit updates its prior, from that of `_SPREADS`.
_PRIOR_UPDATES = 6

# The prior standard deviation of a feature's log odds ratio in each of `_shapes`, until the data
# revise it.
_SPREADS: dict[Kind, tuple[float, ...]] = {
    "main": (0.3, 0.03, 0.1, 0.01),
    "bend": (0.15, 0.02),
    "gap": (0.15, 0.02),
    "setting": (0.2, 0.04),
    "by_rhythm": (0.1, 0.02, 0.1),
    "interaction": (0.3, 0.05, 0.6),
}
_EARLY_MIN = 8
# What a hospital can add for a group may end abruptly, at any of these times.
_WINDOWS_MIN = np.array([4, 6, 8, 10, 12, 15, 18])
# With more features than this, their steps in time are coarser, which keeps the fit quick.
_MOST_STEPPED_FINELY = 25


@dataclass(frozen=True)
class SortedPatients:
    """Training patients, in the order of their endings."""

    # A column of ones, and then the features.
    x: Floats
    kinds: Sequence[Kind]
    conditions: Sequence[Condition]
    # (conditions, patients)
    holds: Bools

    def members(self, group: Group) -> Bools:
        return np.asarray(self.holds[list(group)].all(axis=0))

    def with_groups(self, groups: Sequence[Group], rows: Ints | None = None) -> Floats:
        """`x`, or those of its rows, and then a column for membership of each group."""
        if rows is None and not groups:
            return self.x
        columns = [self.x.T, *(self.members(group)[None] for group in groups)]
        return np.vstack(columns if rows is None else [c.take(rows, axis=1) for c in columns]).T


@dataclass(frozen=True)
class PooledLogistic:
    # (minutes, one + features + interactions)
    log_odds: Floats
    interactions: Sequence[Sequence[Condition]]
    # Off at a minute when a hazard's event was never seen.
    possible: Bools

    def node(self, features: Node, averaged: Mapping[Condition, float]) -> Node:
        """A column for each of `MINUTES`. `features` starts with a one, and may run on past
        those that this model uses. An `averaged` condition is not read: its share stands in."""

        if not self.possible.any():
            return graph.constant(self.possible)

        def holds(part: Condition) -> Node:
            return graph.constant(averaged[part]) if part in averaged else part.holds

        used = features.take(*range(self.log_odds.shape[1] - len(self.interactions)))
        inputs = graph.join([used, *(reduce(mul, map(holds, p)) for p in self.interactions)])
        probability = graph.apply("sigmoid", graph.affine(inputs, self.log_odds.T))
        return probability * (self.possible * _HIGHEST_PROBABILITY)


class PooledFit:
    """A model fitted on all the patients, from which it is quickly refitted without some.

    A refit is one Newton step from the whole fit, on sums from which the held-out patients' are
    taken away. It searches for interactions and estimates its prior afresh, so that those patients
    choose nothing. A model of a crew's choice keeps the whole fit's interactions and prior.

    A `hazard` may heap on some minutes. An `abrupt` one is a crew's choice, which a local rule can
    switch on or off for any kind of patient at any time.
    """

    def __init__(
        self, design: SortedPatients, minutes: Sequence[Minute], *, hazard: bool, abrupt: bool
    ) -> None:
        self._design, self._hazard, self._abrupt = design, hazard, abrupt
        events = np.array([minute.outcome.sum() for minute in minutes])
        self._possible = events > 0 if hazard or not events.any() else np.ones(len(events), bool)
        if not events.any():
            log_odds = np.zeros((len(minutes), design.x.shape[1]))
            self.model = PooledLogistic(log_odds, (), self._possible)
            return
        self._minutes = [
            minute if used else Minute(slice(0), minute.outcome[:0])
            for minute, used in zip(minutes, self._possible, strict=True)
        ]
        self._shapes = _shapes(events)
        self._terms_by_count: dict[int, Terms] = {}
        # By who was held out. The scores and the advice are cross-fitted on the same splits.
        self._refits: dict[bytes, PooledLogistic] = {}
        terms = self._terms(0)
        fit = shrinkage.fit(design.x, self._minutes, terms, crude_start(self._minutes, terms))
        self._log_odds = terms.by_minute(fit.coefficients)
        residuals = _residual_scores(design.x, self._minutes, self._log_odds, self._shapes)
        search = Search(design.conditions, design.holds, residuals)
        self._groups, self._search = search.groups(), None if abrupt else search
        x = design.with_groups(self._groups)
        if self._groups:
            terms = self._terms(len(self._groups))
            added = terms.spread[len(fit.coefficients) :]
            start = Posterior(
                np.append(fit.coefficients, np.zeros_like(added)),
                np.append(fit.prior_variance, added**2),
            )
            fit = shrinkage.fit(x, self._minutes, terms, start)
            self._log_odds = terms.by_minute(fit.coefficients)
        self._prior_variance = fit.prior_variance
        self._sums = shrinkage.sums(x, self._minutes, self._log_odds)
        self._fixed_prior = (
            shrinkage.FixedPrior(terms, self._sums.grams, fit.prior_variance) if abrupt else None
        )
        self.model = self._refit(np.zeros(len(x), np.bool_), self._groups)

    def without(self, held_out: Bools) -> PooledLogistic:
        """`held_out` is (patients,), in the order of the design."""
        if not self._possible.any():
            return self.model
        if (key := np.packbits(held_out).tobytes()) not in self._refits:
            groups = self._groups if self._search is None else self._search.groups(held_out)
            self._refits[key] = self._refit(held_out, groups)
        return self._refits[key]

    def drawn(self, rng: np.random.Generator) -> PooledLogistic:
        """A model from the posterior. That of a crew's choice is left as it was fitted."""
        if self._abrupt or not self._possible.any():
            return self.model
        terms = self._terms(len(self._groups))
        curvature = terms.curvature(self._sums.grams)
        noise = shrinkage.posterior_noise(curvature, self._prior_variance, rng)
        return replace(self.model, log_odds=self.model.log_odds + terms.by_minute(noise))

    def _refit(self, held_out: Bools, groups: Sequence[Group]) -> PooledLogistic:
        new = [group for group in groups if group not in self._groups]
        every, plain = [*self._groups, *new], self._design.x.shape[1]
        log_odds = np.pad(self._log_odds, ((0, 0), (0, len(new))))
        gone = self._sums_among(held_out, self._groups, self._log_odds)
        slopes: Floats = self._sums.slopes - gone.slopes
        grams: Floats = self._sums.grams - gone.grams
        if new:
            # A group's column is 0 outside it, so its members alone give all of its sums.
            members = np.any([self._design.members(group) for group in new], axis=0)
            added, old = self._sums_among(members & ~held_out, every, log_odds), slopes.shape[1]
            added.slopes[:, :old], added.grams[:, :old, :old] = slopes, grams
            slopes, grams = added.slopes, added.grams
        targets = slopes + np.einsum("tjk,tk->tj", grams, log_odds)
        used = [*range(plain), *(plain + every.index(group) for group in groups)]
        terms = self._terms(len(groups))
        grams, target = grams[:, used][:, :, used], terms.by_coefficient(targets[:, used])
        if self._fixed_prior is None:
            coefficients, _ = shrinkage.solve(
                terms, terms.curvature(grams), target, terms.spread**2, _PRIOR_UPDATES
            )
        else:
            coefficients = self._fixed_prior.mode(grams, target)
        interactions = [[self._design.conditions[part] for part in group] for group in groups]
        return PooledLogistic(terms.by_minute(coefficients), interactions, self._possible)

    def _sums_among(self, chosen: Bools, groups: Sequence[Group], log_odds: Floats) -> Sums:
        rows = np.flatnonzero(chosen)
        minutes = shrinkage.among(self._minutes, rows)
        return shrinkage.sums(self._design.with_groups(groups, rows), minutes, log_odds)

    def _terms(self, interactions: int) -> Terms:
        if interactions not in self._terms_by_count:
            kinds: list[Kind] = [*self._design.kinds]
            kinds += ["interaction"] * interactions
            self._terms_by_count[interactions] = _terms(
                kinds, self._shapes, self._possible, hazard=self._hazard, abrupt=self._abrupt
            )
        return self._terms_by_count[interactions]


def _shapes(events: Floats) -> Floats:
    """A level, a trend, an effect that fades after the first minutes, and a bend. The trend and
    the bend are on a clock that slows as the arrest goes on."""
    clock = np.log1p(MINUTES / 10)
    weight = np.sqrt(events / events.sum() + 0.001)[:, None]
    basis, scale = np.linalg.qr(weight * clock[:, None] ** np.arange(3))
    level, trend, bend = (basis * np.sign(np.diag(scale)) / weight).T
    return np.column_stack([level, trend, np.exp(-MINUTES / _EARLY_MIN), bend])


def _terms(
    kinds: Sequence[Kind], shapes: Floats, possible: Bools, *, hazard: bool, abrupt: bool
) -> Terms:
    knots = MINUTES[CYCLE_MIN::CYCLE_MIN]
    clock, middle = shapes[:, 1:2], np.abs(shapes[:, 1]).argmin()
    side = np.where(knots >= middle, 1, -1)
    kinks = np.maximum((clock - clock[knots].T) * side, 0)
    edges = MINUTES[possible][1:][:: 1 + kinds.count("main") // _MOST_STEPPED_FINELY]
    steps = (MINUTES[:, None] >= edges) * 1.0 - (middle >= edges)
    groups = [
        (0, shapes[:, :1], "level", 5.0),
        (0, shapes[:, 1:2], "trend", 0.5),
        (0, shapes[:, 3:], "bend", 0.1),
        (0, kinks, "kinks", 0.03),
    ]
    if hazard:
        spread = 0.3 if abrupt else 0.03
        groups += [(0, single[:, None], "heaps", spread) for single in np.eye(len(MINUTES))]
    for feature, kind in enumerate(kinds, start=1):
        for shape, spread in enumerate(_SPREADS[kind]):
            groups.append((feature, shapes[:, [shape]], f"{kind} {shape}", spread))
        if abrupt and kind in ("main", "interaction"):
            groups.append((feature, steps, "steps", 0.03))
        elif kind == "interaction" and not hazard:
            groups.append((feature, 1.0 * (MINUTES[:, None] < _WINDOWS_MIN), "windows", 0.08))
    return Terms.of(groups)


def crude_start(minutes: Sequence[Minute], terms: Terms) -> Posterior:
    """Near each minute's crude rate, from where Newton's method needs few steps."""
    patients = np.array([len(minute.outcome) for minute in minutes])
    rate = (np.array([minute.outcome.sum() for minute in minutes]) + 0.5) / (patients + 1)
    shared = terms.feature == 0
    profile = terms.profile[:, shared]
    weighted = profile.T * (patients * rate * (1 - rate))
    coefficients = np.zeros(len(shared))
    coefficients[shared] = np.linalg.solve(
        weighted @ profile + np.diag(terms.spread[shared] ** -2.0), weighted @ logit(rate)
    )
    return Posterior(coefficients, terms.spread**2)


def _residual_scores(
    x: Floats, minutes: Sequence[Minute], log_odds: Floats, shapes: Floats
) -> ResidualScores:
    residual, weight = np.zeros((2, 3, len(x)), dtype=x.dtype)
    for minute, now, shape in zip(minutes, log_odds, shapes[:, :3].astype(x.dtype), strict=True):
        probability = shrinkage.probabilities(x[minute.rows], now)
        residual[:, minute.rows] += shape[:, None] * (minute.outcome - probability)
        weight[:, minute.rows] += shape[:, None] ** 2 * (probability * (1 - probability))
    return ResidualScores(residual, weight)
