from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import resus
from resus.errors import InputError

STAYS = """id,mrn,in,out,age,dead,icd
1,A,2024-03-01 10:20,2024-03-01 16:20,50,2024-03-29,S06.5X0A
2,B,2024-03-01 10:20,2024-03-01 12:00,61,,"I10; 852.20"
"""
MAP = """
[[stays]]
file = "stays.csv"
stay_id = "id"
patient_id = "mrn"
entry = "in"
exit = "out"
age = "age"
death = "dead"
diagnosis = "icd"

[[observations]]
file = "chart*.csv"
stay_id = "id"
time = "time"
item = "item"
value = "value"
unit = "unit"

[observations.items]
T = "temp_c"
MAP = "map_mmhg"
"""
BASIC = ["10:30,T,37,", "10:30,MAP,80,"]


@pytest.fixture
def imported(tmp_path):
    """Rows are the first stay's on its first day: "time,item,value,unit"."""

    def run(*rows, items="", stays=STAYS, item_map=MAP, day="2024-03-01 ", basic=BASIC, **options):
        chart = "".join(f"1,{day}{row}\n" for row in (*basic, *rows))
        (tmp_path / "stays.csv").write_text(stays)
        (tmp_path / "chart.csv").write_text("id,time,item,value,unit\n" + chart)
        (tmp_path / "map.toml").write_text(item_map + items)
        return resus.import_("long", tmp_path, "tbi", **options)

    return run


def of_first(table, column):
    return table.filter(patient_id="A")[column].to_list()


def test_units_are_converted_and_the_unmeasured_stays_empty(imported, loads_cleanly):
    table = imported(
        "12:30,t,100.4,°F",
        "12:40,T,102.2,",
        "12:30,Glu,10,mmol/L",
        "14:30,Urine,0.25,L",
        "14:30,Urine,0.25,L",
        "14:30,Hb,120,",
        "14:30,Sys,120,mmHg",
        "14:30,Dia,60,mmHg",
        "10:30,Sys,200,mmHg",
        "10:30,Dia,110,mmHg",
        items='Glu = "glucose"\nUrine = "urine_ml"\nSys = "sbp_mmhg"\nDia = "dbp_mmhg"\n'
        'Hb = { variable = "hemoglobin", unit = "g/L" }',
    )
    assert of_first(table, "temp_c") == [37, 38.5, None]
    assert of_first(table, "glucose") == [None, pytest.approx(180.16), None]
    assert of_first(table, "urine_ml") == [None, None, 250]
    assert of_first(table, "hemoglobin") == [None, None, 12]
    assert of_first(table, "map_mmhg") == [80, None, 80]
    assert table.select("patient_id", "died_28d").unique(maintain_order=True).rows() == [
        ("A", True),
        ("B", False),
    ]
    assert table.filter(patient_id="B")["sofa"].to_list() == [None]
    loads_cleanly(table, "tbi")


def test_a_gcs_is_read_from_its_parts_before_its_total(imported):
    table = imported(
        *("10:30,E,2 - To pain,", "10:30,V,T,", "10:30,M,4,", "10:30,GCS,15,"),
        *("12:30,GCS,3T,", "14:30,GCS,14,"),
        items='E = "gcs_eye"\nV = "gcs_verbal"\nM = "gcs_motor"\nGCS = "gcs"',
    )
    assert of_first(table, "gcs") == [7, 3, 14]
    assert of_first(table, "gcs_unobtainable") == [True, True, False]


@pytest.mark.parametrize(
    ("rows", "points"),
    [
        (["12:30,NA,0.05,mcg/kg/min"], [0, 3, 3]),
        (["12:30,NA,0.6,mg/h", "10:30,Kg,50,"], [0, 4, 4]),
        (["12:30,NA,0.6,mg/h", "10:30,Kg,275,lb"], [0, 3, 3]),
        (["12:30,NA,0.5,mcg/kg/min", "12:50,NA,0,"], [0, 0, 0]),
    ],
)
def test_an_infusion_runs_until_its_next_row(imported, rows, points):
    table = imported(*rows, items='NA = "norepinephrine"\nKg = "weight_kg"')
    assert of_first(table, "sofa") == points


def test_adjoining_rows_are_one_stay_and_only_the_first_stay_counts(imported, told):
    more = (
        "3,A,2024-03-01 16:20,2024-03-01 20:00,50,,\n"
        "4,A,2024-03-05 10:00,2024-03-06 10:00,50,,S06\n"
        "5,C,2024-03-05 10:00,2024-03-06 10:00,50,,8520123\n"
    )
    assert of_first(imported(stays=STAYS + more), "hour") == [0, 2, 4, 6, 8]
    assert "1 after the patient's first stay; 1 with no brain injury. Kept: 2" in told()


def test_a_date_of_death_cuts_no_window_and_day_29_is_survival(imported):
    table = imported(stays=STAYS.replace("2024-03-29", "2024-03-01"))
    assert of_first(table, "died_28d") == [True] * 3
    assert of_first(imported(stays=STAYS.replace("03-29", "03-30")), "died_28d") == [False] * 3


def test_a_death_on_the_hour_is_counted_by_dates_and_ends_the_windows(imported):
    table = imported(stays=STAYS.replace("2024-03-29", "2024-03-29 14:00"))
    assert of_first(table, "died_28d") == [True] * 3
    table = imported(stays=STAYS.replace("2024-03-29", "2024-03-01 14:00"))
    assert of_first(table, "died_28d") == [True] * 2


def test_a_file_with_no_rows_is_passed_over(imported, tmp_path, told):
    (tmp_path / "chart2.csv").write_text("id,time,item,value,unit\n")
    assert of_first(imported(), "temp_c") == [37, None, None]
    assert "chart2.csv has no rows" in told()


def test_deaths_in_hospital_alone_leave_the_discharged_unknown(imported):
    in_hospital = STAYS.replace("2024-03-29", "2024-03-01")
    for item_map in (MAP, MAP.replace("death =", "hospital_death =")):
        table = imported(stays=in_hospital, item_map=item_map)
        assert table.filter(hour=0)["died_28d"].to_list() == [True, None]


def test_times_with_and_without_a_zone_need_the_zone(imported):
    in_utc = ["11:30Z,T,37,", "11:30Z,MAP,80,"]
    with pytest.raises(InputError, match=r"time_zone.*map\.toml"):
        imported(basic=in_utc)
    table = imported(basic=in_utc, item_map='[file]\ntime_zone = "Europe/Oslo"\n' + MAP)
    assert of_first(table, "temp_c") == [None, 37, None]


def test_times_can_be_offsets(imported):
    table = imported(
        stays="id,mrn,out,age,dead,icd\n1,A,300,50,42000,S06\n",
        item_map='offsets = "min"\n' + MAP.replace('entry = "in"\n', ""),
        day="",
        basic=["119,T,37,", "120,MAP,80,"],
    )
    assert table.select("temp_c", "map_mmhg", "died_28d").rows() == [
        (37, None, False),
        (None, 80, False),
        (None, None, False),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"items": 'X = "lactat"'}, 'The nearest is "lactate"'),
        ({"item_map": MAP.replace('"out"', '"left"')}, 'stays.csv: There is no column "left"'),
        ({"item_map": MAP.replace('age = "age"', "")}, "age or birth"),
        ({"item_map": MAP.replace("chart*", "flow*")}, "has no table flow"),
        ({"stays": STAYS.replace("2024-03-29", "March")}, 'column dead: "March"'),
        ({"stays": STAYS.replace("01 16:20", "02")}, "with its time of day"),
        ({"basic": BASIC[:1]}, "No stay has a plausible map_mmhg"),
        ({"basic": [*BASIC, "11:00,MAP,9,cmH2O"]}, '"cmH2O" is not a unit of map_mmhg'),
        ({"basic": [*BASIC, "11:00,NA,9,mL/h"], "items": 'NA = "dopamine"'}, '"mL/h" is not a'),
        (
            {
                "basic": [*BASIC, *(f"11:00,Cr,{v}," for v in (70, 80, 95))],
                "items": 'Cr = "creatinine"',
            },
            "looks like umol/L",
        ),
    ],
)
def test_a_fault_names_its_place(imported, changes, message):
    with pytest.raises(InputError, match=message):
        imported(**changes)


def test_the_meds_example_reads_events_in_shards(tmp_path):
    events = [
        (None, "GENDER//F", None),
        (datetime(1970, 3, 2), "MEDS_BIRTH", None),
        (datetime(2024, 3, 1, 10, 20), "ICU_ADMISSION//neuro", None),
        (datetime(2024, 3, 1, 11), "LOINC/8310-5", 38.1),
        (datetime(2024, 3, 1, 13), "LOINC/8478-0", 75),
        (datetime(2024, 3, 1, 14), "ICU_DISCHARGE//neuro", None),
        (datetime(2024, 3, 9), "MEDS_DEATH", None),
    ]
    schema = {"time": pl.Datetime("us"), "code": pl.String, "numeric_value": pl.Float32}
    (tmp_path / "data/train").mkdir(parents=True)
    for subject in (7, 8):
        shard = pl.DataFrame(events, schema, orient="row").with_columns(subject_id=subject)
        shard.write_parquet(tmp_path / f"data/train/{subject}.parquet")
    example = Path(__file__).parents[2] / "examples/meds-map.toml"
    table = resus.import_("long", tmp_path, "tbi", map_file=example)
    assert table.select("patient_id", "age", "temp_c", "map_mmhg", "died_28d").rows() == [
        (subject, 53, *vitals, True) for subject in "78" for vitals in ((38.1, None), (None, 75))
    ]


def test_clif_agrees_with_mimic_on_the_same_patients(open_data):
    clif = resus.import_("clif", open_data / "clif-demo", "tbi")
    mimic = resus.import_("mimic", open_data / "mimic-iv-demo", "tbi")
    assert clif["patient_id"].n_unique() == 6

    def differing(name):
        if not mimic[name].dtype.is_float():
            return clif[name].ne_missing(mimic[name]).sum()
        both = (clif[name] - mimic[name]).abs() > 0.051
        return (both | (clif[name].is_null() != mimic[name].is_null())).sum()

    # docs/reference/importers.md gives the cause of each.
    assert {name: count for name in mimic.columns if (count := differing(name))} == {
        "site": 158,
        "urine_ml": 132,
        "base_excess": 14,
        "glucose": 15,
        "resp_rate": 4,
        "pf_ratio": 1,
        "sofa": 14,
    }


def test_clif_needs_no_hospital_and_no_laboratory_units(open_data, tmp_path):
    for file in (open_data / "clif-demo").glob("*.parquet"):
        table = pl.read_parquet(file).drop("hospital_id", "reference_unit", strict=False)
        if "adt" in file.name:
            table.write_csv(tmp_path / f"{file.stem}.csv")
        else:
            table.write_parquet(tmp_path / file.name)
    whole = resus.import_("clif", open_data / "clif-demo", "tbi")
    without = resus.import_("clif", tmp_path, "tbi")
    assert_frame_equal(without.drop("site", strict=False), whole.drop("site"))


def test_tables_as_people_save_them(imported):
    rows = ['12:30,T.,"37,5",', "12:30,Urine,1.250,"]
    item_map = MAP.replace("chart*.csv", "Chart*.CSV")
    table = imported(*rows, items='Urine = "urine_ml"', item_map=item_map)
    assert of_first(table, "temp_c")[1] == 37.5
    assert of_first(table, "urine_ml")[1] == 1250
