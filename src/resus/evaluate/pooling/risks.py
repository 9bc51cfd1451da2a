"""One model's or one score's discrimination and calibration, over all the sites."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from resus.evaluate.discrimination import FEW_EVENTS, auroc_variance
from resus.evaluate.estimate import Interval
from resus.evaluate.pooling.measures import BySite, by_site
from resus.evaluate.pooling.shares import Measured, RiskShare

# The exact upper 95% limit of a Poisson mean, where the count is 0.
_MOST_IF_NONE = -np.log(0.025)


@dataclass(frozen=True)
class PooledRisk:
    patients: Mapping[str, int]
    events: int
    # A site with no events, or with nothing else, has no AUROC and no slope.
    auroc: BySite | None
    # The rest are None for a score in points.
    observed_over_expected: BySite | None
    calibration_intercept: BySite | None
    calibration_slope: BySite | None


def pooled_risk(shares: Mapping[str, RiskShare]) -> PooledRisk:
    """The AUROC is that within sites: no patient is ranked against another site's.

    Observed over expected is the ratio of the totals, in which a site with no events counts too.
    An intercept is pooled only if every site has one, since those that lack one have few events,
    and the others' would be too high.
    """
    pairs = {
        site: share.events * (share.patients - share.events) / max(share.patients, 1)
        for site, share in shares.items()
    }
    expected = {site: share.expected_events or 0 for site, share in shares.items()}
    intercepts = {site: share.calibration_intercept for site, share in shares.items()}
    slopes = {site: share.calibration_slope for site, share in shares.items()}
    return PooledRisk(
        patients={site: share.patients for site, share in shares.items()},
        events=sum(share.events for share in shares.values()),
        auroc=by_site(_areas(shares, pairs), pairs, "logit"),
        observed_over_expected=_observed_over_expected(shares, expected),
        calibration_intercept=by_site(intercepts, expected) if all(intercepts.values()) else None,
        calibration_slope=by_site(slopes, pairs),
    )


def _areas(shares: Mapping[str, RiskShare], pairs: Mapping[str, float]) -> dict[str, Measured]:
    """A site's few events say too little of its error, which is then that of the mean AUROC."""
    areas = {site: share.auroc for site, share in shares.items() if share.auroc}
    total = sum(pairs[site] for site in areas)
    # Half an event's worth of chance keeps it off 1, where there would be no error.
    mean = (sum(pairs[site] * area.value for site, area in areas.items()) + 0.25) / (total + 0.5)
    for site in areas:
        events, patients = shares[site].events, shares[site].patients
        if min(events, patients - events) < FEW_EVENTS or areas[site].standard_error == 0:
            error = np.sqrt(auroc_variance(mean, events, patients - events))
            areas[site] = Measured(value=areas[site].value, standard_error=error)
    return areas


def _observed_over_expected(
    shares: Mapping[str, RiskShare], expected: Mapping[str, float]
) -> BySite | None:
    """A ratio of 0 has no logarithm, so its upper limit is Poisson's exact one."""
    found = by_site(_ratios(shares), expected, "log")
    if found is None:
        return None

    def exact_at_zero(ratio: Interval, *sites: str) -> Interval:
        if ratio.value > 0:
            return ratio
        return Interval(0.0, 0.0, float(_MOST_IF_NONE / sum(expected[site] for site in sites)))

    overall, new = exact_at_zero(found.overall, *found.sites), found.prediction
    return replace(
        found,
        overall=overall,
        prediction=new and replace(new, high=max(new.high, overall.high)),
        sites={site: exact_at_zero(ratio, site) for site, ratio in found.sites.items()},
    )


def _ratios(shares: Mapping[str, RiskShare]) -> dict[str, Measured]:
    """With few events, a site's error is Poisson's, at the higher of its ratio and the totals'."""
    ratios, risked = {}, [share for share in shares.values() if share.expected_events]
    observed, expected = sum(s.events for s in risked), sum(s.expected_events or 0 for s in risked)
    for site, share in shares.items():
        if not (share.expected_events and share.observed_over_expected):
            continue
        ratios[site] = share.observed_over_expected
        if share.events < FEW_EVENTS:
            ratio = max((observed + 1) / expected, ratios[site].value)
            error = np.sqrt(ratio / share.expected_events)
            ratios[site] = Measured(value=ratios[site].value, standard_error=error)
    return ratios
