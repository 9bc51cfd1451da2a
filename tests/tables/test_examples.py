import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from docs import reference
from resus import columns
from resus.tables import config
from resus.tables.flow import exclude
from resus.tables.load import load
from tests.tables.reading import settings

EXAMPLES = Path(__file__).parents[2] / "examples"
NHAMCS = "nhamcs/visits-2015-2018.csv"


def through(example, data):
    return load(data, columns.of("triage"), config.read(EXAMPLES / f"{example}.toml"))


def test_nhamcs(open_data):
    table, raw = through("nhamcs", open_data / NHAMCS), pl.read_csv(open_data / NHAMCS)
    adults = table.frame.filter(pl.col("age") >= 18)
    assert (table.frame.height, adults.height, adults["critical_care"].sum()) == (
        71_047,
        54_261,
        982,
    )
    assert table.frame["complaint"][0].startswith("Foot and toe pain")
    assert table.frame["temp_c"].filter(raw["TEMPF"] == 998)[0] == pytest.approx(67.8 / 1.8)
    assert table.frame["heart_rate_unobtainable"].equals(raw["PULSE"] == 998)
    assert (table.frame["heart_rate"] == 0).sum() == (raw["PULSE"] == 0).sum() > 0


def test_nhamcs_in_2015(open_data):
    cohort = exclude(through("nhamcs-2015", open_data / NHAMCS).frame, {})
    assert cohort.read == 71_047
    assert set(cohort.included["year"]) == {2015}
    assert set(cohort.included["esi"]) == {1, 2, 3, 4, 5, None}


def test_the_two_ktas_files_agree(open_data):
    book = through("ktas", open_data / "ktas/pone.0216972.s001.xlsx").frame
    text = through("ktas-csv", open_data / "ktas/data.csv").frame
    assert (book.height, book["critical_care"].sum()) == (1267, 17)
    assert book["sbp_mmhg_unobtainable"].any()
    # The export rounded the ages, and lost the complaints that were in Korean.
    assert_frame_equal(book.drop("age", "complaint"), text.drop("age", "complaint"))
    assert (book["age"] - text["age"]).abs().max() <= 0.5
    in_english = ~book["complaint"].str.contains(r"[^\x00-\x7f]")
    assert book["complaint"].filter(in_english).equals(text["complaint"].filter(in_english))


def test_the_reference_is_current():
    assert reference.PATH.read_text("utf-8") == reference.text(), "Run: python -m docs.reference"


def test_the_settings_in_the_manual_are_valid():
    page = reference.PATH.parents[1] / "how-to" / "mapping.md"
    blocks = re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S)
    every = [column for study in columns.STUDIES for column in columns.of(study)]
    assert len(blocks) > 5
    assert not any(config.unknown_columns(settings(block), every) for block in blocks)
