"""The values from which a model or a score could alert, and whom each would alert for."""

import numpy as np

from resus.arrays import Bools, Floats
from resus.studies.triage.performance import Threshold

# A table of thresholds has a row near each of these shares of patients alerted.
WORKLOADS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.75)
# A score with no more values than this has a row for each.
MOST_LISTED = 25
# A workload this near to the one in use needs no row of its own.
_TOO_NEAR = 0.009


def listed(
    score: Floats, in_use: float | None, by_rule: Bools | None = None, *, is_risk: bool
) -> list[Threshold]:
    """From the highest down. `by_rule` alert at any threshold, and a score of -inf at none."""
    rules = np.zeros(len(score), np.bool_) if by_rule is None else by_rule
    cuts = np.unique(score)[1:]
    if len(cuts) > MOST_LISTED:
        highest_first = np.sort(score[~rules])[::-1]
        places = (np.array(WORKLOADS) * len(score)).astype(int) - rules.sum()
        if in_use is not None:
            places = places[abs(places - (highest_first >= in_use).sum()) > _TOO_NEAR * len(score)]
        # Round numbers, which a reader can type in again.
        digits = 2 if is_risk else 3
        cuts = np.array([float(f"{cut:.{digits}g}") for cut in highest_first[places[places > 0]]])
    values = {*cuts[cuts > -np.inf].tolist(), *([np.inf] if rules.any() else [])}
    rows: dict[int, Threshold] = {}
    # Of two that alert for the same patients, the one in use stays.
    for value in (*sorted(values), *([] if in_use is None else [in_use])):
        alert = rules | (score >= value)
        rows[int(alert.sum())] = Threshold(value, alert, value == in_use)
    return [rows[alerts] for alerts in sorted(rows)]
