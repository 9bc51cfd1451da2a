"""From either method's bands to the saved model."""

from collections.abc import Mapping, Sequence
from typing import Any

from resus.clinical.tbi_limits import SEVERE_GCS, SEVERE_HOURS
from resus.model import graph
from resus.model.facts.tbi import BandLimits, SevereInjury, TbiFacts
from resus.model.graph import Node
from resus.model.model import Model, Policy, Refusal
from resus.studies.tbi.cohort import out_of_scope
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.vitals import Vital, advised, doubts_of_the_gcs, position
from resus.tables.table import Table


def as_advice(vitals: Sequence[Vital], bands: Sequence[Node]) -> dict[str, Node]:
    """`bands` has each vital sign's lower and upper edge, unknown where there is no advice."""
    return {
        name: band.take(side)
        for vital, band in zip(vitals, bands, strict=True)
        for side, name in enumerate(vital.advice)
    }


def as_policy(
    vitals: tuple[Vital, ...], bands: Sequence[Node], verdict: str, *refusals: Refusal
) -> Policy:
    advice = as_advice(vitals, bands)
    no_positivity = [
        Refusal(
            "usual_care",
            f"{vital.label}: such patients were too seldom in any band within the limits",
            graph.is_unknown(advice[vital.advice[0]]),
        )
        for vital in vitals
    ]
    explanation = position(vitals, advice, doubts_of_the_gcs(vitals))
    return Policy(advice, (*out_of_scope(), *refusals, *no_positivity), explanation, verdict)


def as_model(table: Table, policy: Policy, parts: Mapping[str, Node], **facts: Any) -> Model:
    """`facts` are the method's own fields of `TbiFacts`."""
    limits = BandLimits(**Limits(**table.settings.limits).model_dump())
    severe = SevereInjury(gcs=SEVERE_GCS, hours=SEVERE_HOURS, unless_known=True)
    return Model.of(
        "tbi",
        table,
        policies={"full": policy},
        parts={**parts, "map_floor": advised(limits)[1].floor()},
        facts=TbiFacts(limits=limits, severe=severe, **facts),
        time_column="hour",
    )
