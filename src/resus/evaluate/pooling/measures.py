"""One measure at each site, and its meta-analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from resus.arrays import Floats
from resus.evaluate.estimate import Z_95, Interval
from resus.evaluate.meta_analysis import Pooled, Scale, meta_analysis
from resus.evaluate.pooling.shares import Measured


@dataclass(frozen=True)
class BySite(Pooled):
    # The sites that have the measure, in the order of `weights`.
    sites: Mapping[str, Interval]


def by_site(
    measured: Mapping[str, Measured | None],
    sizes: Mapping[str, float],
    scale: Scale = "identity",
    *,
    errors_are_shared: bool = False,
) -> BySite | None:
    """None if no site has the measure.

    Bias does not average away, so bounds on it are averaged as the values are. So are standard
    errors that `are_shared` between the sites.
    """
    known = {site: one for site, one in measured.items() if one and sizes[site] > 0}
    if not known:
        return None
    # Where nobody had the outcome, the scores do not vary, and yet the site is no surer for that.
    usual = np.mean([one.standard_error**2 * sizes[site] for site, one in known.items()])
    for site, one in known.items():
        if one.standard_error == 0 and one.floor == 0:
            known[site] = one.model_copy(update={"standard_error": np.sqrt(usual / sizes[site])})

    def pooled(*sites: str) -> Pooled:
        parts = [known[site] for site in sites]
        values, errors, floors, once, bounds, skews = np.transpose(
            [
                (p.value, p.standard_error, p.floor, p.floor_once, p.bias_bound, p.skew)
                for p in parts
            ]
        )
        w = np.array([sizes[site] for site in sites], float)
        w /= w.sum()
        floor = _floor_of_mean(w, floors, once)
        upper_floor = _floor_of_mean(w, *np.transpose([p.upper_floor for p in parts]))
        if errors_are_shared:
            floor = float(w @ np.maximum(errors, floors))
        found = meta_analysis(values, errors, w, scale=scale, floor=floor)
        # What `skew_allowance` would give for all the patients' scores.
        skew = float((w**3 * errors**2) @ skews / (w**2 @ errors**2 or 1))

        def widened(interval: Interval) -> Interval:
            below, above = float(w @ bounds) - min(skew, 0), float(w @ bounds) + max(skew, 0)
            high = max(interval.high + above, interval.value + Z_95 * upper_floor)
            return Interval(interval.value, interval.low - below, high)

        prediction = widened(found.prediction) if found.prediction else None
        return replace(found, overall=widened(found.overall), prediction=prediction)

    return BySite(**vars(pooled(*known)), sites={site: pooled(site).overall for site in known})


def _floor_of_mean(weights: Floats, floors: Floats, once: Floats) -> float:
    return float(np.linalg.norm([*(weights * floors), max(weights * once)]))
