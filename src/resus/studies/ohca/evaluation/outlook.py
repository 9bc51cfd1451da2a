"""What can be said of a policy short of a verdict: what the outcome models expect of it, and how
many arrests would settle it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from resus.arrays import Bools
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.offpolicy import MINIMUMS
from resus.studies.ohca.evaluation.arrests_needed import (
    ArrestsNeeded,
    Requirement,
    arrests_needed,
    no_size_because,
)
from resus.studies.ohca.evaluation.gains import PolicyContrast
from resus.studies.ohca.evaluation.model_gain import FEWEST_FOR_MODELS
from resus.studies.ohca.plan import RECOVERED

# A study is sized for the smaller of these gains. They are fixed, since a small registry's own
# estimate is mostly noise, and one that came out large would promise too short a wait.
WORTHWHILE_GAIN, WORTHWHILE_GAIN_AMONG_THEM = 0.01, 0.05


@dataclass(frozen=True, eq=False)
class Outlook:
    # Who is given a time.
    advised: Bools
    # Over all patients. They are None if they were not asked for, or if `model_shortfall` says why.
    model_gain: Estimate | None
    model_recovery_gain: Estimate | None
    model_shortfall: str | None
    # Whether it moves many crews to times at which almost none leaves now.
    extrapolates: bool
    # Whether the doubly robust interval leaves out 0. If not, one of the next two is given.
    is_settled: bool
    needed: ArrestsNeeded | None
    no_size_because: str | None

    @property
    def share(self) -> float:
        return float(self.advised.mean())

    @property
    def model_gain_among_them(self) -> Interval | None:
        """The others add nothing to the gain, though they help to fit the models."""
        if self.model_gain is None or self.advised.sum() < FEWEST_FOR_MODELS:
            return None
        return self.model_gain.interval.scaled(1 / self.share)

    @property
    def assumed_gain(self) -> float:
        """Among the patients who are given a time."""
        return WORTHWHILE_GAIN / max(self.share, WORTHWHILE_GAIN / WORTHWHILE_GAIN_AMONG_THEM)

    @property
    def patients_needed(self) -> int | None:
        """To show the `assumed_gain`."""
        return self.needed.to_show(self.assumed_gain * self.share) if self.needed else None


def outlook(
    contrast: PolicyContrast, own: Sequence[Requirement] = (), *, always_modelled: bool = False
) -> Outlook:
    """The models are asked only where there is no doubly robust gain, unless `always_modelled`.
    A rule has requirements of its `own`, on top of the registry's."""
    gain, everyone = contrast.gain(), np.ones_like(contrast.advised)
    requirements = [(contrast.overlap, MINIMUMS, everyone), *own]
    is_modelled = always_modelled or gain is None
    modelled = contrast.model_gain() if is_modelled else None
    is_settled = gain is not None and not gain.low <= 0 <= gain.high
    because = None if is_settled else no_size_because(contrast, requirements)
    return Outlook(
        advised=contrast.advised,
        model_gain=modelled,
        model_recovery_gain=modelled and contrast.model_gain(RECOVERED),
        model_shortfall=contrast.model_shortfall() if is_modelled else None,
        extrapolates=any(o.unsupported_share > m.unsupported_share for o, m, _ in requirements),
        is_settled=is_settled,
        needed=None if is_settled or because else arrests_needed(contrast, requirements),
        no_size_because=because,
    )
