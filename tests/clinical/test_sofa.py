from functools import partial

import polars as pl
import pytest

from resus.clinical import sofa

EDGES = {
    "ventilated": (
        lambda ratio: sofa.respiration(ratio, pl.lit(True)),
        {400: 0, 399.9: 1, 300: 1, 299.9: 2, 200: 2, 199.9: 3, 100: 3, 99.9: 4},
    ),
    "unventilated": (
        lambda ratio: sofa.respiration(ratio, pl.lit(False)),
        {400: 0, 399.9: 1, 300: 1, 299.9: 2, 199.9: 2, 50: 2},
    ),
    "ventilation unknown": (
        lambda ratio: sofa.respiration(ratio, pl.lit(None, pl.Boolean)),
        {350: 1, 50: 2},
    ),
    "platelets": (sofa.coagulation, {150: 0, 149: 1, 100: 1, 99: 2, 50: 2, 49: 3, 20: 3, 19: 4}),
    "bilirubin": (sofa.liver, {1.1: 0, 1.2: 1, 1.9: 1, 2: 2, 5.9: 2, 6: 3, 11.9: 3, 12: 4}),
    "gcs": (sofa.brain, {15: 0, 14: 1, 13: 1, 12: 2, 10: 2, 9: 3, 6: 3, 5: 4, 3: 4}),
    "map": (sofa.circulation_by_pressure, {70: 0, 69.9: 1, 30: 1}),
    "dobutamine": (partial(sofa.circulation_by_drug, "dobutamine"), {0: 0, 0.1: 2, 40: 2}),
    "dopamine": (
        partial(sofa.circulation_by_drug, "dopamine"),
        {0: 0, 0.1: 2, 5: 2, 5.1: 3, 15: 3, 15.1: 4},
    ),
    **{
        drug: (partial(sofa.circulation_by_drug, drug), {0: 0, 0.01: 3, 0.1: 3, 0.11: 4})
        for drug in ("epinephrine", "norepinephrine")
    },
    "creatinine": (
        sofa.kidney_by_creatinine,
        {1.1: 0, 1.2: 1, 1.9: 1, 2: 2, 3.4: 2, 3.5: 3, 4.9: 3, 5: 4},
    ),
    "urine": (sofa.kidney_by_urine, {500: 0, 499: 3, 200: 3, 199: 4, 0: 4}),
}


@pytest.mark.parametrize("name", EDGES)
def test_both_sides_of_each_edge_and_an_unknown(name):
    rule, expected = EDGES[name]
    values = pl.DataFrame({"value": [*expected, None]}, schema={"value": pl.Float64})
    assert values.select(rule(pl.col("value"))).to_series().to_list() == [*expected.values(), None]
