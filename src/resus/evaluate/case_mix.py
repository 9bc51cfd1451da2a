"""A logistic model of an outcome on what patients bring with them, for fair comparisons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from resus.arrays import Array, Floats, Ints
from resus.evaluate.discrimination import rarer_count
from resus.learn.logistic import fit_logistic, gram

# The precision of a normal prior on each coefficient. It lets a few dozen events support the model.
RIDGE = 0.5
_FREE = 1e-4
_EVENTS_A_TERM = 20
_KNOTS = (0.5, 0.1, 0.9, 0.02, 0.98)
_MOST_LEVELS = 30
# A gap that the site explains this well tells of the site's records, and not of its patients.
_OF_THE_SITE = 0.8


@dataclass(frozen=True, eq=False)
class RiskModel:
    # (terms,)
    coefficients: Floats
    # (patients,) The log odds of the outcome.
    logit: Floats
    # (terms, terms) The inverse of the penalised information.
    covariance: Floats


def risk_model(
    design: Array,
    outcome: Array,
    *,
    weights: Floats | float = 1.0,
    free: int = 0,
    start: Floats | None = None,
) -> RiskModel:
    """Ridge logistic regression. The intercept, which is first, and the last `free` go unshrunk."""
    penalty = np.full(design.shape[1], RIDGE)
    penalty[0] = penalty[len(penalty) - free :] = _FREE
    coefficients = fit_logistic(design, outcome, penalty, weights=weights, start=start)
    logit = (design @ coefficients.astype(design.dtype)).astype(np.float64)
    information = gram(design, weights * expit(logit) * expit(-logit)) + np.diag(penalty)
    return RiskModel(coefficients, logit, np.linalg.inv(information))


def case_mix_design(traits: pl.DataFrame, outcome: Array, site: Ints) -> Array:
    """(patients, terms), with an intercept. It grows richer with the number of events.

    A number is a linear spline, and a category has a term for each common level. An unknown value
    is the mean, with a term of its own. Where events allow, each trait also interacts with the
    overall risk, since a site's mix can otherwise pass for its performance in a large registry.
    """
    affordable = rarer_count(outcome > 0) // _EVENTS_A_TERM
    by_trait = [list(_terms(trait, site, affordable // max(traits.width, 1))) for trait in traits]
    terms = [np.ones(len(outcome), np.float32), *(term for own in by_trait for term in own)]
    design = np.array(terms).T
    if affordable < len(terms) + traits.width:
        return design
    logit = risk_model(design, outcome).logit
    risk = (logit - logit.mean()).astype(np.float32)
    return np.array([*terms, risk**2, *(risk * own[0] for own in by_trait if own)]).T


def _terms(trait: pl.Series, site: Ints, spare: int) -> Iterator[Array]:
    if trait.n_unique() < 2:
        return
    if trait.dtype.is_numeric():
        values = trait.drop_nulls().to_numpy()
        low, high, *knots = np.quantile(values, (0.002, 0.998, *_KNOTS[: 1 + spare]))
        value, spread = trait.clip(low, high), 2 * values.std()
        terms = [value.clip(knot) / spread for knot in np.unique([low, *knots]) if knot < high]
    else:
        sizes = trait.drop_nulls().rename("level").value_counts()
        common = sizes.sort("count", "level", descending=True)["level"][:_MOST_LEVELS]
        terms = [trait == level for level in common[: 4 + 4 * spare if len(sizes) > 2 else 1]]
    for term in terms:
        known = term.cast(pl.Float64).to_numpy()
        yield np.nan_to_num(known - np.nanmean(known)).astype(np.float32)
    gap = trait.is_null().to_numpy()
    by_site = np.bincount(site, gap) / np.maximum(np.bincount(site), 1)
    if by_site[site].var() < _OF_THE_SITE * gap.var():
        yield (gap - gap.mean()).astype(np.float32)
