"""SOFA points for each reading that bears on an organ. None looks at a later reading."""

import polars as pl

from resus.clinical import sofa
from resus.sources.icu.readings import HOUR_S, VALUE, WHEN, Readings, with_latest

FIO2_HOLDS_S = 4 * HOUR_S
VENTILATION_HOLDS_S = 14 * HOUR_S


def pf_ratio(readings: Readings) -> pl.DataFrame:
    """Each arterial pO2 over the FiO2 noted on its sample, or else the last one charted."""
    gases = with_latest(readings["po2_mmhg"], readings["sample_fio2"], "noted", 0)
    gases = with_latest(gases, readings["fio2"], "charted", FIO2_HOLDS_S)
    return gases.select(*WHEN, value=100 * VALUE / pl.coalesce("noted", "charted")).drop_nulls()


def points(readings: Readings) -> dict[str, pl.DataFrame]:
    """Each organ's points, as readings."""
    gases = with_latest(pf_ratio(readings), readings["ventilated"], "on", VENTILATION_HOLDS_S)
    drugs = [
        (readings[drug], sofa.circulation_by_drug(drug, VALUE))
        for drug in sofa.DOSE_OVER_MCG_KG_MIN
    ]
    evidence = {
        "respiration": [(gases, sofa.respiration(VALUE, pl.col("on") > 0))],
        "coagulation": [(readings["platelets"], sofa.coagulation(VALUE))],
        "liver": [(readings["bilirubin"], sofa.liver(VALUE))],
        "circulation": [(readings["map_mmhg"], sofa.circulation_by_pressure(VALUE)), *drugs],
        "brain": [(readings["gcs"], sofa.brain(VALUE))],
        "kidney": [
            (readings["creatinine"], sofa.kidney_by_creatinine(VALUE)),
            (_urine_per_day(readings["urine_ml"]), sofa.kidney_by_urine(VALUE)),
        ],
    }
    return {
        organ: pl.concat(frame.select(*WHEN, value=rule) for frame, rule in sources)
        for organ, sources in evidence.items()
    }


def _urine_per_day(urine: pl.DataFrame) -> pl.DataFrame:
    """The daily rate at each charting that ends 22 to 30 hours of collection.

    A charting covers the time since the one before. A part day would read as kidney failure.
    """
    second = pl.col("second")
    since = (second - second.shift(fill_value=0).over("stay")).clip(0)
    day = (
        urine.with_columns(hours=since / HOUR_S)
        .rolling("second", period=f"{23 * HOUR_S}i", closed="both", group_by="stay")
        .agg(VALUE.sum(), pl.col("hours").sum().round(6))
    )
    whole = day.filter(pl.col("hours").is_between(22, 30))
    return whole.select(*WHEN, value=VALUE / pl.col("hours") * 24)
