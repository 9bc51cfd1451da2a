"""Each site's outcome, allowing for its case mix: a shrunk estimate, and funnel limits."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, ndtri, softmax

from resus.arrays import Array, Bools, Floats, Ints
from resus.evaluate.case_mix import RiskModel, risk_model
from resus.evaluate.control_chart import outside_limits
from resus.evaluate.estimate import Z_95, Interval

# The chance that any site is flagged when all are equal. The rest of 5% is for approximations.
FALSE_ALARM = 0.04
# Of the half-normal prior on the spread of the sites' log odds. It is a median odds ratio of 1.6.
_PRIOR_SCALE = 0.5
_OUTLIER_SHARE = 0.1
# Other sites with under this share of a site's information are too small to check it against.
_LEAST_INFORMATION = 0.1
_TAU_GRID = np.linspace(0.01, 1.4, 70) ** 2
_RISK_STEP = 0.01
# The least share of the patients that the better linked sites need, to be the reference alone.
_LEAST_LINKED = 0.25


@dataclass(frozen=True, eq=False)
class SiteComparison:
    """Each array is (sites,)."""

    # The counts are weighted, to stand for the patients whose outcome is unknown too.
    patients: Floats
    observed: Floats
    # Had the site done as the reference sites do, for like patients.
    expected: Floats
    # A count of events outside these is an outlier's.
    low: Floats
    high: Floats
    # The share of all patients who would have the outcome, if all were treated at that site.
    # None for a site that has no patient in the comparison.
    standardised: tuple[Interval | None, ...]
    # The shrunk log odds ratio, against the typical site.
    effects: Floats
    # Between two sites taken at random, the better over the worse, for like patients.
    median_odds_ratio: Interval

    @property
    def signals(self) -> Ints:
        return outside_limits(self.observed, self.low, self.high)


def compare_sites(
    design: Array,
    outcome: Array,
    site: Ints,
    slack: Floats,
    min_count: int = 0,
    weights: Floats | None = None,
) -> SiteComparison:
    """Sites are flagged by a score test, and estimated by a normal hierarchical model.

    With risks p from the reference sites' model and inverse-probability weights w, site j has
    O - E = sum(w(y - p)). Its variance is V(1 - h)((1 - h)d + hD) if the site is one of them, and
    V(d + hD) if not. Here V = sum(wp(1 - p)), h = b'Ab / V, b = sum(wp(1 - p)x), A is the inverse
    information, and d and D are the design effects of the site and of the other reference sites.
    The limits are Bonferroni's over all sites, corrected for skewness (Cornish and Fisher) and
    continuity. The reference starts as all sites that are not poorly linked. The worst misfits then
    leave it in turn, down to half, so that one poor site makes no other look good.

    A site's interval is that of its own log odds ratio, stretched to hold the shrunk estimate. A
    posterior interval would cover 95% of sites, but an unusual site less often than that.

    `design` is (patients, terms), and `outcome`, `site` and `weights` are (patients,). `slack` is
    (sites,), and widens the limits by outcomes that are unknown. A count under `min_count` enters
    the estimates only as being small, so that they cannot give it away.
    """
    sites, design = len(slack), np.asfortranarray(design)
    weights = np.ones(len(site)) if weights is None else weights
    size, events = np.bincount(site, minlength=sites), np.bincount(site, outcome, sites) * 1.0
    patients, observed = (np.bincount(site, v, sites) * 1.0 for v in (weights, weights * outcome))
    z = -ndtri(FALSE_ALARM / (2 * sites))
    is_reference, start = _first_reference(size, slack / z, outcome.var()), None
    fewest = is_reference.sum() // 2 + 1
    while True:
        model = risk_model(design, outcome, weights=is_reference[site] * weights, start=start)
        risk, start = expit(model.logit), model.coefficients
        weight = weights * risk * (1 - risk)
        expected, plain, third = (
            np.bincount(site, v, sites) + 1e-9
            for v in (weights * risk, weight, weight * (1 - 2 * risk))
        )
        b = np.column_stack([np.bincount(site, weight * term, sites) for term in design.T])
        leverage = np.minimum(np.einsum("st,tu,su->s", b, model.covariance, b) / plain, 1e6)
        inflation = 1 + np.bincount(site, _added_variance(outcome, risk, weights), sites) / plain
        elsewhere = _of_others(plain * inflation, is_reference) / _of_others(plain, is_reference)
        left = np.where(is_reference, np.maximum(1 - leverage, 1e-6), 1)
        variance = plain * left * (left * inflation + leverage * elsewhere)
        skew = inflation * third / plain * np.where(is_reference, 1 - 2 * leverage, 1)
        below, above = (_cornish_fisher(z, variance, side * skew) + slack for side in (-1, 1))
        misfit = np.maximum((observed - expected) / above, (expected - observed) / below)
        misfits = np.flatnonzero(is_reference & (misfit > 1))
        room = is_reference.sum() - fewest
        if not (leaving := min(-(-len(misfits) // 4), room)):
            break
        is_reference[misfits[np.argsort(-misfit[misfits])[:leaving]]] = False
    below, above = (
        np.maximum(
            limit, _without_opposite(side * (observed - expected), plain, inflation, is_reference)
        )
        for side, limit in ((-1, below), (1, above))
    )

    # What is left of a site's information where its case mix is unlike that of the others.
    share = plain / plain[is_reference].sum()
    kept = np.where(
        is_reference, (1 - leverage) / np.maximum(1 - share, 1e-6), (1 + share) / (1 + leverage)
    ).clip(1e-3, 1)
    small = _small_counts_imputed(events, np.bincount(site, risk, sites) * 1.0, size, min_count)
    # A hidden count has its site's average weight, since its own weights would tell of it.
    hidden = small * patients / np.maximum(size, 1)
    shift, information = _site_log_odds_ratios(
        model, site, weights, np.where(small == events, observed, hidden)
    )
    precision = np.where(size >= max(min_count, 1), information * kept / inflation, 0) + 1e-9
    own, margin = shift / np.where(is_reference, kept, 1), Z_95 / np.sqrt(precision)
    centre, effects, spread = _posterior_effects(own, precision)
    ends = np.minimum(own - margin, effects), np.maximum(own + margin, effects)
    steps, step = np.unique((model.logit / _RISK_STEP).round(), return_inverse=True)
    logits, counts = steps * _RISK_STEP, np.bincount(step, weights)
    standardised = tuple(
        Interval(effect, low, high).transformed(
            lambda by: float(np.average(expit(logits + by), weights=counts))
        )
        if known
        else None
        for known, effect, low, high in zip(size, effects, *ends, strict=True)
    )
    ratio = spread.transformed(lambda tau: float(np.exp(np.sqrt(2) * ndtri(0.75) * tau)))
    limits = expected - below, expected + above
    return SiteComparison(
        patients, observed, expected, *limits, standardised, effects - centre, ratio
    )


def _first_reference(size: Ints, doubt: Floats, variance: float) -> Bools:
    """Without sites whose count is more in `doubt` than chance makes it, if enough others are left.

    Otherwise hospitals that fail to report their survivors would make all other sites look good.
    """
    is_linked = (size > 0) & (doubt**2 <= size * variance)
    is_enough = is_linked.sum() > 1 and size[is_linked].sum() >= _LEAST_LINKED * size.sum()
    return is_linked if is_enough else size > 0


def _added_variance(outcome: Array, risk: Floats, weights: Floats) -> Floats:
    """(patients,) What each weight adds to the variance of O - E, which is w(w - 1)(y - p)².

    The squared residuals are pooled over sites, as a multiple of p(1 - p), so that a site with few
    events does not get narrow limits from them.
    """
    excess = weights * (weights - 1)
    binomial = excess * risk * (1 - risk)
    return np.asarray(binomial * max(excess @ (outcome - risk) ** 2 / (binomial.sum() + 1e-9), 1))


def _of_others(values: Floats, is_counted: Bools) -> Floats:
    """For each site, the sum over the other sites that are counted."""
    return np.asarray(values[is_counted].sum() - values * is_counted)


def _without_opposite(
    excess: Floats, plain: Floats, inflation: Floats, is_reference: Bools
) -> Floats:
    """The `excess` at which a site differs at the 5% level from the reference less its lowest site.

    Among few sites, a poor one that stays in the reference could otherwise get another named.
    """
    is_kept = is_reference.copy()
    is_kept[np.where(is_reference, excess / np.sqrt(plain), np.inf).argmin()] = False
    has_others = is_kept.sum() > is_kept
    theirs, information, variance = (
        _of_others(values, is_kept) for values in (excess, plain, plain * inflation)
    )
    scale = plain / np.maximum(information, 1e-9)
    needed = scale * theirs + Z_95 * np.sqrt(plain * inflation + scale**2 * variance)
    return np.where(has_others & (information > _LEAST_INFORMATION * plain), needed, 0)


def _cornish_fisher(z: float, variance: Floats, skew: Floats) -> Floats:
    """To the quantile at z, from the mean. `skew` is the third cumulant over the variance."""
    deviation = np.sqrt(variance)
    # On the short side the expansion turns back on itself, and is held at its turning point.
    held = np.minimum(z, 3 * deviation / np.maximum(-skew, 1e-9))
    return np.asarray(held * deviation + skew * (held**2 - 1) / 6 + 0.5)


def _small_counts_imputed(observed: Floats, expected: Floats, size: Ints, min_count: int) -> Floats:
    """A small count of events, or of non-events, becomes its expected value given that it is."""
    small, found = np.arange(1, min_count)[:, None], observed
    for counts in (size - small, small + 0 * size) if min_count > 1 else ():
        share = np.minimum(expected / np.maximum(size, 1), 1)
        mass = scipy.stats.binom.pmf(counts, size, share) + 1e-300
        is_small: Bools = (counts == observed).any(axis=0)
        found = np.where(is_small, np.average(counts, axis=0, weights=mass), found)
    return found


def _site_log_odds_ratios(
    model: RiskModel, site: Ints, weights: Floats, observed: Floats
) -> tuple[Floats, Floats]:
    """Each site's log odds ratio and its information, as one Newton step from a shrunk estimate.

    That stays finite for a site with no events.
    """
    shift = np.zeros(len(observed))
    for _ in range(8):
        risk = expit(model.logit + shift[site])
        score = observed - np.bincount(site, weights * risk, len(observed))
        information = np.bincount(site, weights * risk * (1 - risk), len(observed)) + 1e-9
        own = shift + score / information
        shift += np.clip(own * information / (information + _PRIOR_SCALE**-2) - shift, -1, 1)
    return own, information


def _posterior_effects(values: Floats, precision: Floats) -> tuple[float, Floats, Interval]:
    """The sites' mean, each one's posterior mean, and their spread tau.

    values ~ N(effect, 1 / precision) and effect ~ N(mean, tau²), with a flat prior on the mean and
    tau integrated over a grid (Gelman and others, Bayesian Data Analysis, section 5.4).
    Each site may also be an unusual one, from a wider distribution. Otherwise a lone poor site
    among equal ones is shrunk much too far.
    """
    tau = _TAU_GRID[:, None]
    weight = 1 / (1 / precision + tau**2)
    total = weight.sum(axis=1, keepdims=True) + 1e-2
    mean = (weight * values).sum(axis=1, keepdims=True) / total
    fit = (np.log(weight) - weight * (values - mean) ** 2).sum(axis=1) - np.log(total[:, 0])
    posterior = softmax(
        (fit - (_TAU_GRID / _PRIOR_SCALE) ** 2) / 2 + np.log(np.gradient(_TAU_GRID))
    )
    # Each is (2, spreads, sites): for an ordinary site, and for an unusual one.
    prior = tau**2 + np.array([0, _PRIOR_SCALE**2])[:, None, None]
    weight = 1 / (1 / precision + prior)
    odds = np.log([1 - _OUTLIER_SHARE, _OUTLIER_SHARE])[:, None, None]
    kind = softmax(odds + (np.log(weight) - weight * (values - mean) ** 2) / 2, axis=0)
    pooling = weight / precision
    given = pooling * mean + (1 - pooling) * values
    effects = posterior @ (kind * given).sum(axis=0)
    spread = np.interp([0.5, 0.025, 0.975], posterior.cumsum() - posterior / 2, _TAU_GRID)
    return float(posterior @ mean[:, 0]), effects, Interval(*spread)
