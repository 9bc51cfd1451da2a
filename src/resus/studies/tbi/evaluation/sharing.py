"""What a site sends of a policy's gain, for pooling."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from resus.arrays import Floats
from resus.evaluate.estimate import Estimate
from resus.evaluate.pooling.shares import (
    GainShare,
    Measured,
    Minimum,
    SiteShare,
    covers_few,
    minimum,
)
from resus.studies.rule_meaning import meaning, rows_in_words
from resus.studies.tbi.cohort import OUTCOME
from resus.studies.tbi.evaluation import estimator
from resus.studies.tbi.evaluation.estimator import MIN_EVENTS, MIN_READINGS
from resus.studies.tbi.evaluation.gains import IncrementalEvaluation
from resus.studies.tbi.evaluation.rule_gains import RuleEstimate
from resus.studies.tbi.evaluation.whole_stay import curvature_factor
from resus.tables.flow import Cohort
from resus.tables.table import Table


def site_share(table: Table, included: Cohort, rules: Mapping[str, RuleEstimate]) -> SiteShare:
    shares = {
        name: gain_share(
            found.evaluation,
            table.settings.report.min_count,
            meaning(found.rule),
            rows_in_words(found.rule),
            found.model_gain,
        )
        for name, found in rules.items()
    }
    return SiteShare.of(table, included.included, OUTCOME).with_(rules=shares)


def gain_share(
    evaluation: IncrementalEvaluation,
    min_count: int,
    meaning: str,
    rows: tuple[str, ...] = (),
    model_gain: Estimate | None = None,
) -> GainShare:
    stays, shifts = evaluation.prepared.stays, evaluation.shifts
    share = partial(
        GainShare, meaning=meaning, rows=rows, patients=stays.patients, action_is_decision=False
    )
    if stays.bias:
        return share(left_out="biased")
    covered = [part.patients(stays) for part in shifts]
    if covers_few(np.any(covered, axis=0), min_count):
        return share(left_out="few_covered")
    if not all(part.calibration.is_sound for part in shifts):
        return share(left_out="unsound")

    minimums: dict[str, Minimum] = {}
    for part, read in zip(shifts, covered, strict=True):
        label = f"“{part.vital.label}”"
        counts = {
            f"deaths with a reading of {label} under advice": (stays.died[read], MIN_EVENTS),
            f"survivors with a reading of {label} under advice": (~stays.died[read], MIN_EVENTS),
            f"readings of {label} inside the band": (part.in_band, MIN_READINGS),
            f"readings of {label} outside the band": (~part.in_band, MIN_READINGS),
        }
        for name, (counted, needed) in counts.items():
            minimums[name] = minimum(counted, needed, min_count)
    history = evaluation.prepared.history
    gain = Measured.of(estimator.gain(stays, history, shifts))
    return share(
        gain=gain and without_curvature_bias(gain, history.logit[stays.is_last]),
        model_gain=Measured.of(model_gain),
        lead_over_control=Measured.of(evaluation.check.lead if evaluation.check else None),
        minimums=minimums,
    )


def without_curvature_bias(gain: Measured, logit: Floats) -> Measured:
    """The gain is a curved function f of a noisy first-order gain, so it is off by about
    f''·SE² / 2. One unit never notices that, but pooling does not average it away."""
    sides = (-gain.standard_error, gain.standard_error)
    bias = np.mean([side * curvature_factor(side, logit) for side in sides])
    return gain.model_copy(update={"value": gain.value - float(bias)})
