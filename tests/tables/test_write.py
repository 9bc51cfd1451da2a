import polars as pl
import pytest
from polars.testing import assert_frame_equal

from resus import InputError
from resus.tables.write import csv_text, write


def test_text_stays_text_and_numbers_stay_numbers():
    text = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "\t=1", " =1", "-2.5", "a=b", None]
    frame = pl.DataFrame({"=text": text, "number": -1.5})
    frame = frame.with_columns(level=pl.col("=text").cast(pl.Categorical))
    back = pl.read_csv(csv_text(frame).encode(), infer_schema=False)
    expected = [f"'{cell}" for cell in text[:6]] + text[6:]
    assert back["'=text"].to_list() == back["level"].to_list() == expected
    assert set(back["number"]) == {"-1.5"}


def test_the_suffix_picks_the_format(tmp_path):
    frame = pl.DataFrame({"id": ["=1"], "risk": [0.25]})
    write(frame, tmp_path / "a.parquet")
    write(frame, tmp_path / "a.CSV")
    assert_frame_equal(pl.read_parquet(tmp_path / "a.parquet"), frame)
    assert (tmp_path / "a.CSV").read_text() == "id,risk\n'=1,0.25\n"
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        write(frame, tmp_path / "a.xlsx")
