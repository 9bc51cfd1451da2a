import polars as pl
import pytest

from resus.clinical.termination import is_met

MEETS_BOTH = {"witness": "none", "shock_given": False, "rosc_min": None, "bystander_cpr": "none"}
SCHEMA = {"witness": str, "shock_given": bool, "rosc_min": float, "bystander_cpr": str}


@pytest.mark.parametrize(
    ("change", "bls", "als"),
    [
        ({}, True, True),
        ({"witness": "ems"}, False, False),
        ({"witness": "bystander"}, True, False),
        ({"shock_given": True}, False, False),
        ({"rosc_min": 0.0}, False, False),
        ({"bystander_cpr": "dispatcher"}, True, False),
        ({"bystander_cpr": "unassisted"}, True, False),
        ({"witness": None}, False, False),
        ({"shock_given": None}, False, False),
        ({"bystander_cpr": None}, True, False),
    ],
)
def test_every_criterion_must_be_known_to_hold(change, bls, als):
    patient = pl.DataFrame([MEETS_BOTH | change], schema=SCHEMA)
    assert patient.select(bls=is_met("BLS"), als=is_met("ALS")).row(0) == (bls, als)
