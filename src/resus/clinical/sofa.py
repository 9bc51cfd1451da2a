"""Sequential Organ Failure Assessment (Vincent et al., Intensive Care Med 1996;22:707-710).

Each organ scores 0 to 4. An unknown value has unknown points.
"""

import polars as pl

# The edges for 1, 2, 3 and 4 points.
PF_RATIO_UNDER_MMHG = (400, 300, 200, 100)
PLATELETS_UNDER_1000_PER_UL = (150, 100, 50, 20)
BILIRUBIN_FROM_MG_DL = (1.2, 2, 6, 12)
GCS_UNDER = (15, 13, 10, 6)
CREATININE_FROM_MG_DL = (1.2, 2, 3.5, 5)

MOST_POINTS_UNVENTILATED = 2
MAP_UNDER_MMHG = 70
# Points, by the edge that gives them.
URINE_UNDER_ML_PER_DAY = {500: 3, 200: 4}
DOSE_OVER_MCG_KG_MIN: dict[str, dict[float, int]] = {
    "dobutamine": {0: 2},
    "dopamine": {0: 2, 5: 3, 15: 4},
    "epinephrine": {0: 3, 0.1: 4},
    "norepinephrine": {0: 3, 0.1: 4},
}


def respiration(pf_ratio: pl.Expr, ventilated: pl.Expr) -> pl.Expr:
    points = _under(pf_ratio, PF_RATIO_UNDER_MMHG)
    return pl.when(ventilated).then(points).otherwise(points.clip(0, MOST_POINTS_UNVENTILATED))


def coagulation(platelets: pl.Expr) -> pl.Expr:
    return _under(platelets, PLATELETS_UNDER_1000_PER_UL)


def liver(bilirubin: pl.Expr) -> pl.Expr:
    return _from(bilirubin, BILIRUBIN_FROM_MG_DL)


def brain(gcs: pl.Expr) -> pl.Expr:
    return _under(gcs, GCS_UNDER)


def circulation_by_pressure(map_mmhg: pl.Expr) -> pl.Expr:
    return _under(map_mmhg, (MAP_UNDER_MMHG,))


def circulation_by_drug(drug: str, mcg_kg_min: pl.Expr) -> pl.Expr:
    edges = DOSE_OVER_MCG_KG_MIN[drug]
    return _highest({points: mcg_kg_min > edge for edge, points in edges.items()})


def kidney_by_creatinine(creatinine: pl.Expr) -> pl.Expr:
    return _from(creatinine, CREATININE_FROM_MG_DL)


def kidney_by_urine(ml_per_day: pl.Expr) -> pl.Expr:
    return _highest({points: ml_per_day < edge for edge, points in URINE_UNDER_ML_PER_DAY.items()})


def _under(value: pl.Expr, edges: tuple[float, ...]) -> pl.Expr:
    return _highest({points: value < edge for points, edge in enumerate(edges, 1)})


def _from(value: pl.Expr, edges: tuple[float, ...]) -> pl.Expr:
    return _highest({points: value >= edge for points, edge in enumerate(edges, 1)})


def _highest(met: dict[int, pl.Expr]) -> pl.Expr:
    return pl.max_horizontal(test.cast(pl.Int8) * points for points, test in met.items())
