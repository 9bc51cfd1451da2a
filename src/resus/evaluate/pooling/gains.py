"""One rule's gain over all the sites' patients, and its verdict."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from resus.evaluate.instrument import InstrumentCheck, instrument_check
from resus.evaluate.offpolicy import MINIMUMS, Overlap
from resus.evaluate.pooling.measures import BySite, by_site
from resus.evaluate.pooling.shares import GainShare, LeftOut, WeightSums
from resus.evaluate.verdict import Verdict, verdict


@dataclass(frozen=True)
class PooledGain:
    # The rule in words. A model's policy has none.
    rows: tuple[str, ...]
    verdict: Verdict
    shortfall: str | None
    # Of each site that counts.
    patients: Mapping[str, int]
    left_out: Mapping[str, LeftOut]
    # Those that count, and yet could give no verdict alone.
    too_small_alone: tuple[str, ...]
    # These three are None where there is a `shortfall`, and the last two where no site has them.
    gain: BySite | None
    recovery_gain: BySite | None
    lead_over_control: BySite | None
    model_gain: BySite | None
    # None where the action is no decision of a crew's.
    habits: InstrumentCheck | None

    @property
    def lowers_recovery(self) -> bool:
        return _lowers(self.recovery_gain)


def pooled_gain(shares: Mapping[str, GainShare]) -> PooledGain:
    """Each site weighs as its patients do, so the estimand is that of one central analysis."""
    counted = {site: share for site, share in shares.items() if share.left_out is None}
    patients = {site: share.patients for site, share in counted.items()}
    first, short = next(iter(shares.values())), shortfall(counted.values())

    def pooled(name: str, *, errors_are_shared: bool = False) -> BySite | None:
        measured = {site: getattr(share, name) for site, share in counted.items()}
        return by_site(measured, patients, errors_are_shared=errors_are_shared)

    names = ("gain", "recovery_gain", "lead_over_control")
    gain, recovery, lead = (None if short else pooled(name) for name in names)
    sums = [share.habits for share in counted.values() if share.habits]
    is_decision = all(share.action_is_decision for share in shares.values())
    habits = instrument_check(sum(sums[1:], sums[0]) if sums else None)
    return PooledGain(
        rows=first.rows,
        verdict=verdict(
            gain.overall if gain else None,
            action_is_decision=is_decision,
            check=habits.outcome,
            is_contradicted=_lowers(recovery) or (lead is not None and lead.overall.low <= 0),
        ),
        shortfall=short,
        patients=patients,
        left_out={site: share.left_out for site, share in shares.items() if share.left_out},
        too_small_alone=tuple(site for site, share in counted.items() if shortfall([share])),
        gain=gain,
        recovery_gain=recovery,
        lead_over_control=lead,
        # Each site's outcome models are shrunk and misshapen in the same way.
        model_gain=pooled("model_gain", errors_are_shared=True),
        habits=habits if is_decision else None,
    )


def shortfall(shares: Collection[GainShare]) -> str | None:
    """Which of the estimator's minimums these sites miss between them, if any."""
    if not shares:
        return "no site has an estimate that can be used"
    for counted in dict.fromkeys(name for share in shares for name in share.minimums):
        parts = [share.minimums[counted] for share in shares if counted in share.minimums]
        found, needed = sum(part.found for part in parts), max(part.needed for part in parts)
        if found < needed:
            return f"there are about {found:,} {counted} in all, and {needed:,} are needed"
    of_all = [share.weights for share in shares if share.weights]
    of_its_own = [share.own_weights for share in shares if share.own_weights]
    return _lack_of_overlap(of_all) or _lack_of_overlap(of_its_own)


def _lack_of_overlap(sums: Collection[WeightSums]) -> str | None:
    """Kish's effective size, sum(weight)² / sum(weight²), is a ratio of sums over the sites."""
    if not sums:
        return None
    patients = max(sum(part.patients for part in sums), 1)
    checked = max(sum(part.checked for part in sums), 1)
    total = np.sum([part.total for part in sums], axis=0)
    squares = np.maximum(np.sum([part.squares for part in sums], axis=0), 1)
    overlap = Overlap(
        patients=patients,
        # Sites do not send this, and no minimum reads it.
        followed=patients,
        effective_patients=float(total.sum() ** 2 / squares.sum()),
        effective_events=float((total**2 / squares).min()),
        mean_weight=float(total.sum() / patients),
        unsupported_share=sum(part.unsupported for part in sums) / checked,
    )
    needed = max(part.effective_patients_needed for part in sums)
    return overlap.shortfall(replace(MINIMUMS, effective_patients=needed))


def _lowers(recovery_gain: BySite | None) -> bool:
    return recovery_gain is not None and recovery_gain.overall.high < 0
