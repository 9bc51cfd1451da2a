"""What a site sends of a policy's gain, for pooling."""

from collections.abc import Mapping
from functools import partial

from resus.evaluate.offpolicy import MINIMUMS
from resus.evaluate.pooling.shares import (
    GainShare,
    Measured,
    SiteShare,
    WeightSums,
    covers_few,
    minimum,
    shareable_floor,
)
from resus.studies.ohca.evaluation.gains import (
    FEWEST_EVENTS,
    PolicyContrast,
    ScoredCohort,
    typical_weight,
)
from resus.studies.ohca.evaluation.rule_gains import (
    OWN_MINIMUMS,
    RuleContrast,
    RuleEstimate,
)
from resus.studies.ohca.plan import RECOVERED
from resus.studies.rule_meaning import meaning, rows_in_words
from resus.tables.table import Table

_COVERED = "patients to whom it gives a time"


def site_share(
    table: Table, evaluation: ScoredCohort, rules: Mapping[str, RuleEstimate]
) -> SiteShare:
    least = table.settings.report.min_count
    shares = {name: _of_rule(estimate, least) for name, estimate in rules.items()}
    return SiteShare.of(table, evaluation.frame, "survived").with_(rules=shares)


def gain_share(
    contrast: PolicyContrast, min_count: int, meaning: str, rows: tuple[str, ...] = ()
) -> GainShare:
    cohort, survived = contrast.evaluation, contrast.evaluation.observed().scores > 0
    patients = len(survived)
    share = partial(
        GainShare, meaning=meaning, rows=rows, patients=patients, action_is_decision=True
    )
    if cohort.bias or covers_few(contrast.advised, min_count):
        return share(left_out="biased" if cohort.bias else "few_covered")

    def gain(outcome: str) -> Measured | None:
        if (value := contrast.value_at_any_size(outcome)) is None:
            return None
        found, once = (
            value - cohort.observed(outcome),
            typical_weight(contrast.weight - 1) / patients,
        )
        if isinstance(contrast, RuleContrast):
            return Measured.of(found, min_count, floor_once=once)
        floor = shareable_floor(contrast.least_error(outcome), once, patients, min_count)
        measured = Measured.of(found, min_count)
        return measured and measured.model_copy(update={"upper_floor": (floor, once)})

    compared = contrast.advised & (cohort.instrument.units.patients if cohort.instrument else False)
    return share(
        gain=gain("survived"),
        model_gain=Measured.of(contrast.model_gain()),
        recovery_gain=gain(RECOVERED),
        habits=None if covers_few(compared, min_count) else contrast.habit_sums,
        minimums={
            "survivors": minimum(survived, FEWEST_EVENTS, min_count),
            "deaths": minimum(~survived, FEWEST_EVENTS, min_count),
            _COVERED: minimum(contrast.advised, 1, min_count),
        },
        weights=WeightSums.of(
            contrast.weight, survived, contrast.support < MINIMUMS.support, min_count
        ),
    )


def _of_rule(estimate: RuleEstimate, min_count: int) -> GainShare:
    """A rule must also meet its minimums among its own patients."""
    contrast, rule = estimate.contrast, estimate.rule
    share = gain_share(contrast, min_count, meaning(rule), rows_in_words(rule))
    if share.left_out:
        return share
    own, survived = contrast.advised, contrast.evaluation.observed().scores > 0
    unsupported = contrast.unsupported_moves
    covered = minimum(own, int(MINIMUMS.effective_patients), min_count)
    sums = WeightSums.of(contrast.weight[own], survived[own], unsupported, min_count, OWN_MINIMUMS)
    minimums = share.minimums | {_COVERED: covered}
    return share.model_copy(update={"minimums": minimums, "own_weights": sums})
