import numpy as np
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from resus.model import compute as engine
from resus.model import graph
from resus.model.compute import compute

X = graph.number("x")
FRAME = pl.DataFrame({"patient_id": list("aabb"), "x": [1.0, None, None, 3.0]})


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (np.array([2.0]) * X - 1, [1, nan, nan, 5]),
        (X > 1, [0, 0, 0, 1]),
        ((X >= 1) & ~X.equals(3), [1, 0, 0, 0]),
        (graph.fill(X, 7), [1, 7, 7, 3]),
        (graph.clip(X, 2, 2.5), [2, nan, nan, 2.5]),
        (graph.band(X, [1, 2]), [1, nan, nan, 2]),
        (graph.lookup(X, [0, 10, 20, 30]), [10, nan, nan, 30]),
        (graph.apply("argmax", graph.join([X, 2])), [1, 1, 1, 0]),
        (graph.dense(X, [([[1, -1]], [-2, 2]), ([[10], [1]], 0)]), [1, nan, nan, 10]),
        (graph.apply("previous", X), [nan, 1, nan, nan]),
        (graph.apply("carry_forward", X), [1, 1, nan, 3]),
    ],
)
def test_operations_and_unknowns(node, expected):
    assert_allclose(compute(node, FRAME)[:, 0], expected)


def test_terms_are_found_whatever_the_case_and_punctuation():
    terms = [[" pain "], [" dyspn", " sob "], ["^ chest pain $"]]
    texts = ["Chest-PAIN.", "chest pain, pain", "painful", "SOB/dyspnoea", None, "ＰＡＩＮ"]
    found = compute(graph.mentions("t", terms, [[1], [10], [100]]), pl.DataFrame({"t": texts}))
    assert found[:, 0].tolist() == [101, 1, 0, 10, 0, 1]


def test_reasons_are_written_highest_first():
    names = graph.apply("name_highest", graph.join([2, X, -1]), labels=list("abc"), count=3)
    text = graph.apply("sentences", names, leads=["Up: "])
    assert compute(text, FRAME)[:, 0].tolist() == ["Up: a, b.", "Up: a.", "Up: a.", "Up: b, a."]


def test_chunks_never_divide_a_patient(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"patient_id": np.sort(rng.integers(9, size=60)), "x": rng.random(60)})
    expected = frame.select(pl.col("x").shift().over("patient_id")).to_numpy()
    monkeypatch.setattr(engine, "CHUNK_ROWS", 4)
    assert_allclose(compute(graph.apply("previous", X), frame), expected)
