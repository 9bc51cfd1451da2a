import csv
import gzip
import io
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from resus.tables.files import refusals
from tests.tables.reading import read, refusal

SAMPLES = {
    "triage": {
        "patient_id": ["007", "008", "009"],
        "date": [date(2020, 4, 3), date(2021, 12, 25), None],
        "age": [71.5, 18.0, 90.0],
        "sex": ["male", None, "female"],
        "complaint": ['fall, 5" cut; dyspnée', "chest pain", None],
        "temp_c": [36.6, None, 39.25],
        "critical_care": [True, False, False],
    },
    "ohca": {
        "date": [date(2019, 1, 31), date(2019, 2, 1), date(2020, 2, 29)],
        "age": [60.0, 75.0, None],
        "witness": ["none", "ems", None],
        "shockable": [True, False, None],
        "scene_min": [12.5, 20.0, 8.0],
        "rosc_min": [None, 6.5, None],
        "survived": [False, True, False],
    },
    "tbi": {
        "patient_id": ["a", "a", "b"],
        "hour": [0.0, 2.0, 0.0],
        "age": [40.0, 40.0, 90.0],
        "temp_c": [37.1, None, 38.0],
        "map_mmhg": [80.5, 75.0, None],
        "ph": [7.351, 7.402, None],
        "base_excess": [-2.5, 0.0, None],
        "died_28d": [False, False, True],
    },
}
HEADER = "age,sex,critical_care\n"


def text_of(sample, *, separator=",", header=str, cell=str, empty="", **options):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, **{"lineterminator": "\n"} | options)
    writer.writerow(map(header, sample))
    for row in zip(*sample.values(), strict=True):
        writer.writerow(empty if value is None else cell(value) for value in row)
    return file.getvalue()


def respelt(kind, spell):
    return lambda sample: text_of(
        sample, separator=";", cell=lambda v: spell(v) if isinstance(v, kind) else v
    )


RESAVED = {
    "clean": text_of,
    "tabs": lambda s: text_of(s, separator="\t"),
    "decimal commas": respelt(float, lambda v: str(v).replace(".", ",")),
    "quoted decimal commas": lambda s: text_of(
        s, cell=lambda v: str(v).replace(".", ",") if isinstance(v, float) else v
    ),
    "byte-order mark": lambda s: "\ufeff" + text_of(s, quoting=csv.QUOTE_ALL),
    "windows": lambda s: text_of(s, lineterminator="\r\n"),
    "old mac": lambda s: text_of(s, lineterminator="\r"),
    "no last line end": lambda s: text_of(s).rstrip("\n"),
    "headers": lambda s: text_of(s, header=lambda h: f" {h.replace('_', ' ').upper()} "),
    "spaces": lambda s: text_of(s, cell=lambda v: f" {v}\xa0"),
    "spaces before quotes": lambda s: text_of(s, quoting=csv.QUOTE_ALL).replace('","', '",  "'),
    "yes and no": respelt(bool, lambda v: "Y" if v else "NO"),
    "title": lambda s: "Registry export, 2021\n\nSite:,North\n" + text_of(s),
    "separator hint": lambda s: "sep=;\n" + text_of(s, separator=";"),
    "empty rows": lambda s: text_of(s).replace("\n", "\n\n,,\n"),
    "row of dashes": lambda s: text_of(s).replace("\n", "\n" + "--," * (len(s) - 1) + "\n", 1),
    "rows end in a separator": lambda s: text_of(s, lineterminator=",\n").replace(",\n", "\n", 1),
    "header again": lambda s: text_of(s) + text_of(s).partition("\n")[0],
    "total": lambda s: text_of(s) + "Total" + ",9" * (len(s) - 1),
    "footnote": lambda s: text_of(s) + "\nSource: the registry\n",
    "wrapped headers": lambda s: text_of(s, header=lambda h: h.replace("_", "\n")),
    "NA": lambda s: text_of(s, empty="NA"),
    "error values": lambda s: text_of(s, empty="#N/A"),
    "day first": respelt(date, lambda v: v.strftime("%d.%m.%Y")),
    "month first": respelt(date, lambda v: v.strftime("%m/%d/%y")),
    "month names": respelt(date, lambda v: v.strftime("%d%b%Y").upper()),
    "oldest ages": respelt(float, lambda v: ">89" if v == 90 else v),
}


def assert_is_the_sample(table, study):
    assert table.faults.is_empty()
    assert {name: table.frame[name].to_list() for name in SAMPLES[study]} == SAMPLES[study]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="visits.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("study", SAMPLES)
@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(saved, study, way):
    assert_is_the_sample(read(saved(RESAVED[way](SAMPLES[study])), study=study), study)


WRITERS = {
    "a.parquet": lambda frame, path: frame.write_parquet(path),
    "a.XLSX": lambda frame, path: frame.write_excel(path),
    "b.xlsx": lambda frame, path: frame.write_excel(path, position="C4"),
    "a.tsv.GZ": lambda f, path: path.write_bytes(
        gzip.compress(f.write_csv(separator="\t").encode())
    ),
    "a.dta": lambda frame, path: pyreadstat.write_dta(frame, path),
    "a.sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "a.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "a.xpt": lambda frame, path: pyreadstat.write_xport(frame, path),
}


@pytest.mark.parametrize("study", SAMPLES)
@pytest.mark.parametrize("name", WRITERS)
def test_every_format(tmp_path, study, name):
    WRITERS[name](pl.DataFrame(SAMPLES[study]), tmp_path / name)
    assert_is_the_sample(read(tmp_path / name, study=study), study)


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods", "sas7bdat"])
def test_formats_that_no_dependency_writes(suffix):
    """The triage sample, as xlwt, pyxlsbwriter, odfpy and ReadStat saved it."""
    assert_is_the_sample(read(Path(__file__).with_name("saved") / f"visits.{suffix}"), "triage")


def test_spaces_before_a_quote(saved, monkeypatch):
    monkeypatch.setattr("resus.tables.files.delimited._BLOCK_CELLS", 384)
    rows = [f'{i % 100}, {" " * (i % 7)}"fall, ""bad"", {i}", 1\n' for i in range(300)]
    table = read(saved("age, complaint, critical_care\n" + "".join(rows)))
    assert table.frame["complaint"].to_list() == [f'fall, "bad", {i}' for i in range(300)]


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
@pytest.mark.parametrize("study", SAMPLES)
def test_frames(make, study):
    assert_is_the_sample(read(make(SAMPLES[study]), study=study), study)


def test_a_pandas_frame_with_an_index_and_mixed_cells():
    cells = {"patient_id": [5, 6], "age": [30, ">89"], "critical_care": [True, None]}
    frame = read(pd.DataFrame(cells).set_index("patient_id")).frame
    assert frame.select(list(cells)).rows() == [("5", 30, True), ("6", 90, None)]


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels_say_what_codes_mean(tmp_path, write):
    path = tmp_path / f"visits.{write.__name__[-3:]}"
    cells = {"age": [50, 99], "sex": [1, 2], "complaint": [7, 8], "critical_care": [1, 2]}
    labels = {
        "age": {99: "Not recorded"},
        "sex": {1: "Female", 2: "Male"},
        "complaint": {7: "Chest pain", 8: "Unknown"},
        "critical_care": {1: "No", 2: "Yes"},
    }
    write(pd.DataFrame(cells), path, variable_value_labels=labels)
    rows = read(path).frame.select(list(cells)).rows()
    assert rows == [(50, "female", "Chest pain", False), (None, "male", None, True)]
    assert "Chest pain" not in read(path).settings.model_dump_json()


def test_rows_are_numbered_as_a_spreadsheet_shows_them(saved, tmp_path):
    table = read(saved('Title\n\nage,note,critical_care\n30,"a\nb",0\n\n,\n200,,1\n,x,\n'))
    assert table.frame.select("row", "patient_id").rows() == [(4, "1"), (7, "2"), (8, "3")]
    assert table.faults["row"].to_list() == [7]
    assert "again: 2." in table.notes[0]
    frame = pl.DataFrame({"age": [30, 200], "critical_care": [0, 1]})
    frame.write_excel(tmp_path / "a.xlsx", position="B3")
    assert read(tmp_path / "a.xlsx").faults["row"].to_list() == [5]


def test_a_row_of_units_is_no_patient_but_one_with_no_numbers_is(saved):
    assert read(saved(HEADER + "(years),,-\n40,m,1\n")).frame.height == 1
    assert read(saved(HEADER + ",m,y\n40,m,1\n")).frame.height == 2


def test_the_sheet_of_patients_is_found_or_asked_for(tmp_path):
    def workbook(*names):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            book.add_worksheet("Notes").write_row(0, 0, ["About", "this export"])
            book.add_worksheet("Empty")
            for age, name in enumerate(names, 30):
                pl.DataFrame({"age": [age], "critical_care": [1]}).write_excel(book, name)
        return tmp_path / "a.xlsx"

    assert read(workbook("2019")).frame["age"].to_list() == [30]
    assert 'set sheet = "2019"' in refusal(workbook("2019", "2020"))
    assert read(workbook("2019", "2020"), "file.sheet = '2020'").frame["age"].to_list() == [31]


@pytest.mark.parametrize(
    ("encoding", "complaint"),
    [
        *((name, "fièvre 흉통") for name in ("utf-8", "utf-8-sig", "utf-16")),
        ("utf-8", "Ã©"),
        *(("cp1252", text) for text in ("fièvre", "Übelkeit", "náuseas", "can’t walk", "39°")),
        ("cp949", "가슴 통증"),
        ("cp932", "めまい"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 500])
def test_the_encoding_is_found(saved, monkeypatch, encoding, complaint, plain_rows):
    monkeypatch.setattr("resus.tables.files.encoding._BLOCK_BYTES", 128)
    text = "age,complaint,critical_care\n" + "30,fall,0\n" * plain_rows + f"40,{complaint},1\n"
    table = read(saved(text.encode(encoding)))
    assert table.frame["complaint"][-1] == complaint
    assert len(table.notes) == (0 if encoding.startswith("utf") else 1)


def test_a_named_encoding_is_believed(saved, monkeypatch):
    monkeypatch.setattr("resus.tables.files.delimited._BLOCK_BYTES", 128)
    text = "age,complaint,critical_care\n" + "30,fall,0\n" * 5000 + "40,fièvre,1\n"
    path = saved(text.encode("cp1252"))
    assert read(path, "file.encoding = 'cp1250'").frame["complaint"][-1] == "fičvre"
    assert "name its encoding under [file]" in refusal(path, "file.encoding = 'utf-8'")
    assert 'no encoding "klingon"' in refusal(path, "file.encoding = 'klingon'")


@pytest.mark.parametrize("separator", ";\t|")
def test_another_mark_in_a_header_is_not_the_separator(saved, separator):
    rows = [f"30,a{separator} b,1", "40,,0", "50,,0"]
    text = "\n".join([f"age,Note (one{separator}or more),critical_care", *rows])
    assert read(saved(text)).frame["age"].to_list() == [30, 40, 50]


@pytest.mark.parametrize("separator", ";\t|")
def test_commas_in_headers_are_not_the_separator(saved, separator):
    text = "age;Pain, worst, 0 to 10;Note, if any;critical_care\n30,5;2;a, b;1\n"
    assert read(saved(text.replace(";", separator))).frame["age"].to_list() == [30.5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\ufeff\n\n", "is empty"),
        ("a.csv", HEADER, "a header and no rows"),
        ("a.csv", HEADER.strip(), "a header and no rows"),
        ("a.csv", HEADER + "30,m,1\n40,0\n50,f,0,1\n", "row 3 has 2, row 4 has 4"),
        ("a.csv", HEADER + "30,m,1\nbroken off\n40,f,0\n", "row 3 has 1"),
        ("a.csv", "age, sex, critical_care\n30, m, 1\n\n40, 0\n", "row 4 has 2"),
        ("a.csv", (HEADER + "30,m,1\n").encode("utf-16-le"), "name its encoding"),
        ("a.csv", HEADER + "30,m,1\n4", "row 3 has 1"),
        ("a.csv", HEADER + "1,30,m,1\n2,40,f,0\n", "more cells than the header's 3"),
        ("a.csv", HEADER + "30,m,1\n" * 50 + "4\n" * 50, "and so on"),
        ("a.csv", HEADER + '30,m,"1\n40,f,0\n50,m,1\n', "row 2: a quotation mark"),
        ("a.csv", HEADER + '30,"m,1\n40,f,0\n50,"m,1\n', "row 2: a quotation mark"),
        ("a.csv", "Age,AGE ,critical_care\n30,40,1\n", "columns 1 and 2 have the same header"),
        ("a.csv", "30,m,1\n40,f,0\n", 'no column "age"'),
        ("a.csv", HEADER + "30," + "x" * 200_000 + ",1\n", "limit of 100,000 bytes"),
        ("a.csv", "a," * 20_000 + "\n1\n", "limit of 10,000 columns"),
        (
            "a.csv.gz",
            gzip.compress(HEADER.encode() + b"30,m,1\n" * 999, mtime=0)[:-20],
            "cut short",
        ),
        *((f"a.{s}", "no table", "damaged") for s in ("xlsx", "parquet", "dta", "sas7bdat", "gz")),
        ("a.pdf", "no table", "does not read .pdf"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_file_gets_a_message(saved, name, content, message):
    assert message in refusal(saved(content, name))


def test_a_file_past_a_limit_is_refused(saved, monkeypatch):
    path = saved(HEADER + "30,m,1\n,\n" * 3)
    monkeypatch.setattr(refusals, "MAX_BLANK_LINES", 2)
    assert "limit of 2 blank lines" in refusal(path)
    path = saved(HEADER + "30,m,1\n" * 3)
    monkeypatch.setattr(refusals, "MAX_ROWS", 2)
    assert "limit of 2 rows" in refusal(path)
    monkeypatch.setattr(refusals, "MAX_FILE_BYTES", 10)
    assert "limit of 10 bytes" in refusal(path)


def test_a_folder_or_no_file(tmp_path):
    assert "is not a file" in refusal(tmp_path)
    assert "There is no file" in refusal(tmp_path / "visits.csv")


def test_a_long_file_in_many_blocks_reads_as_its_frame(tmp_path, monkeypatch):
    monkeypatch.setattr("resus.tables.files.delimited._BLOCK_BYTES", 1 << 18)
    n = pl.int_range(60_000)
    frame = pl.select(patient_id=n, age=n % 125, spo2=pl.when(n % 7 > 0).then(90 + n // 6000))
    frame = frame.with_columns(critical_care=n % 2)
    frame.write_csv(tmp_path / "a.csv")
    table = read(tmp_path / "a.csv")
    assert_frame_equal(table.frame.drop("row"), read(frame).frame.drop("row"))
    assert table.frame["spo2"].to_list() == frame["spo2"].to_list()
    assert table.faults["row"].to_list() == [i + 2 for i in range(60_000) if i % 125 > 120]


def test_reading_a_file_does_not_import_pandas(saved):
    code = (
        "import sys; from tests.tables.reading import read; read(sys.argv[1]); "
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, saved(HEADER + "30,m,1\n")], check=True)


def test_rows_of_only_separators_are_not_patients_even_in_scoring(saved):
    table = read(saved(HEADER + "30,m,1\n,,\n\n40,f,0\n,,\n,,\n"), scoring=True)
    assert table.frame.select("row", "age").rows() == [(2, 30), (5, 40)]
    assert "again: 4." in table.notes[0]
