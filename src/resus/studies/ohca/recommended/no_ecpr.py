"""The limit that keeps a shockable patient on scene where no ECPR centre would gain by haste."""

from dataclasses import replace

from resus.model import graph
from resus.model.graph import Node
from resus.studies.ohca.recommended.protocol import Protocol, Row


def earliest_min(floor_min: int) -> Node:
    """For each patient. A district that is not known counts as having no ECPR."""
    shockable, nearby = (graph.number(name).equals(1) for name in ("shockable", "ecpr_district"))
    return (shockable & ~nearby) * floor_min


def kept_to(floor_min: int, protocol: Protocol) -> Protocol:
    """Any row that such a patient could reach waits at least that long."""
    rows, may_reach = list[Row](), True
    for row in protocol.rows:
        asked = {condition.column: condition.value for condition in row.conditions}
        is_open = asked.get("shockable", True) and not asked.get("ecpr_district", False)
        if may_reach and is_open and row.leave_at_min is not None:
            rows.append(replace(row, leave_at_min=max(row.leave_at_min, floor_min)))
        else:
            rows.append(row)
        may_reach &= asked != {"shockable": True}
    return Protocol(tuple(rows))
