"""The sentences that both methods' reports share."""

from resus.clinical.tbi_limits import SEVERE_GCS, SEVERE_HOURS
from resus.evaluate.estimate import Interval, rate
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.settings import Limits

OUTCOME_WORDS = "28-day survival"
NOT_TREATMENTS = (
    "Temperature and MAP were measured, not prescribed. A patient who is getting better tends to "
    "have better values, so even a clear result is an association, and only a trial can show "
    "that aiming for these bands saves lives."
)


def usual_survival(stays: Stays) -> Interval | None:
    return rate(~stays.died, stays.sites)


def limits_in_words(limits: Limits) -> str:
    return (
        f"{limits.temp_low_c:g} to {limits.temp_high_c:g} °C, and a MAP of "
        f"{limits.map_low_mmhg:g} to {limits.map_high_mmhg:g} mmHg (at least "
        f"{limits.severe_map_low_mmhg:g} while the GCS is {SEVERE_GCS} or less, and for "
        f"{SEVERE_HOURS} hours after)"
    )
