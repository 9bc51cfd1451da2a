import polars as pl
import pytest

from resus.clinical.early_warning import MEWS, NEWS, NEWS2
from resus.model.compute import compute
from resus.studies.triage.vitals import early_warning

WELL = {
    "resp_rate": 13, "spo2": 98, "on_oxygen": 0, "sbp_mmhg": 120, "heart_rate": 70, "temp_c": 37.0,
    "avpu": "alert", "gcs": None,
}  # fmt: skip
# Both sides of every edge, as (value, points).
NEWS_EDGES = {
    "resp_rate": [(0, 3), (8, 3), (9, 1), (11, 1), (12, 0), (20, 0), (21, 2), (24, 2), (25, 3)],
    "spo2": [(91, 3), (92, 2), (93, 2), (94, 1), (95, 1), (96, 0)],
    "on_oxygen": [(0, 0), (1, 2)],
    "sbp_mmhg": [(90, 3), (91, 2), (100, 2), (101, 1), (110, 1), (111, 0), (219, 0), (220, 3)],
    "heart_rate": [(40, 3), (41, 1), (50, 1), (51, 0), (90, 0), (90.4, 0), (90.5, 1), (91, 1),
                   (110, 1), (111, 2), (130, 2), (131, 3)],
    "temp_c": [(35.0, 3), (35.05, 1), (35.1, 1), (36.0, 1), (36.05, 0), (36.1, 0), (38.0, 0),
               (38.04, 0), (38.05, 1), (38.1, 1), (39.0, 1), (39.05, 2), (39.1, 2),
               ((100.4 - 32) / 1.8, 0), ((100.5 - 32) / 1.8, 1)],
}  # fmt: skip
MEWS_EDGES = {
    "sbp_mmhg": [(70, 3), (71, 2), (80, 2), (81, 1), (100, 1), (101, 0), (199, 0), (200, 2)],
    "heart_rate": [(40, 2), (41, 1), (50, 1), (51, 0), (100, 0), (101, 1), (110, 1), (111, 2),
                   (129, 2), (130, 3)],
    "resp_rate": [(8, 2), (9, 0), (14, 0), (15, 1), (20, 1), (21, 2), (29, 2), (30, 3)],
    "temp_c": [(34.9, 2), (35.0, 0), (38.4, 0), (38.5, 2)],
    "avpu": [("alert", 0), ("voice", 1), ("pain", 2), ("unresponsive", 3)],
}  # fmt: skip


def scored(chart, **changes):
    return tuple(compute(early_warning(chart), pl.DataFrame([WELL | changes]))[0])


@pytest.mark.parametrize(
    ("chart", "edges"), [(NEWS, NEWS_EDGES), (NEWS2, NEWS_EDGES), (MEWS, MEWS_EDGES)]
)
def test_both_sides_of_every_edge(chart, edges):
    for column, cases in edges.items():
        assert [(value, scored(chart, **{column: value})[0]) for value, _ in cases] == cases


def test_a_whole_patient():
    ill = {"resp_rate": 22, "spo2": 93, "on_oxygen": 1, "sbp_mmhg": 105, "heart_rate": 112}
    assert scored(NEWS2, **ill, temp_c=38.4) == (10, 10, 7, 7)


def test_only_news2_scores_confusion():
    for confused in ({"avpu": "confused"}, {"avpu": None, "gcs": 14}):
        assert [scored(chart, **confused)[0] for chart in (NEWS2, NEWS, MEWS)] == [3, 0, 0]


def test_gcs_stands_in_only_where_responsiveness_is_unknown():
    totals = [scored(MEWS, avpu=None, gcs=gcs)[0] for gcs in (3, 6, 7, 10, 11, 13, 14)]
    assert totals == [3, 3, 2, 2, 1, 1, 0]
    assert scored(MEWS, avpu="voice", gcs=3)[0] == 1


def test_a_missing_row_gives_a_range_and_never_a_zero():
    assert scored(NEWS2, heart_rate=115, spo2=None, on_oxygen=None) == (2, 7, 5, 7)
    assert scored(NEWS2, **dict.fromkeys(WELL)) == (0, 20, 0, 7)
    assert scored(MEWS, **dict.fromkeys(WELL)) == (0, 14, 0, 5)
