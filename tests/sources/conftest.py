import csv
import gzip
import logging
from datetime import datetime, timedelta

import pytest

import resus
from resus import columns
from resus.tables.load import load
from resus.tables.settings import Settings
from resus.tables.write import write

ENTRY = datetime(2150, 3, 1, 10, 20)
IV = {
    "patients": "subject_id gender anchor_age anchor_year dod",
    "admissions": "hadm_id admittime dischtime deathtime hospital_expire_flag",
    "diagnoses_icd": "hadm_id icd_code icd_version",
    "icustays": "subject_id hadm_id stay_id intime outtime",
    "chartevents": "stay_id charttime itemid value valuenum",
    "labevents": "subject_id hadm_id specimen_id itemid charttime value valuenum comments",
    "outputevents": "stay_id charttime itemid value",
    "inputevents": "stay_id starttime endtime itemid rate rateuom patientweight statusdescription",
}
III = {
    "patients": "subject_id gender dob dod",
    "admissions": IV["admissions"],
    "diagnoses_icd": "hadm_id icd9_code",
    "icustays": "subject_id hadm_id icustay_id dbsource intime outtime",
    "chartevents": "icustay_id charttime itemid value valuenum error",
    "labevents": "subject_id hadm_id itemid charttime value valuenum",
    "outputevents": "icustay_id charttime itemid value iserror",
    "inputevents_mv": IV["inputevents"].replace("stay_id", "icustay_id"),
    "inputevents_cv": "icustay_id charttime itemid rate stopped",
}


class Hospital:
    """A small MIMIC. Rows belong to the stay added last, and times are hours from ENTRY."""

    def __init__(self, folder, layout):
        self.folder, self.layout = folder, layout
        self.rows = {table: [] for table in layout}

    @staticmethod
    def at(hours):
        return ENTRY + timedelta(seconds=round(hours * 3600))

    def stay(self, subject=None, code="85220", start=0, hours=100, **fields):
        number = len(self.rows["icustays"]) + 1
        self.ids = {"subject_id": subject or number, "hadm_id": 100 + number}
        self.ids |= {"stay_id": 200 + number, "icustay_id": 200 + number}
        usual = {
            "gender": "M", "anchor_age": 50, "anchor_year": 2150, "dob": datetime(2100, 1, 1),
            "admittime": self.at(start - 3), "dischtime": self.at(start + 200),
            "intime": self.at(start), "outtime": self.at(start + hours), "dbsource": "carevue",
            "icd_code": code, "icd9_code": code, "icd_version": 9, "hospital_expire_flag": 0,
        }  # fmt: skip
        for table in (
            "admissions",
            "diagnoses_icd",
            "icustays",
            *([] if subject else ["patients"]),
        ):
            self.add(table, **usual | fields)
        return self

    def add(self, table, **fields):
        self.rows[table].append(self.ids | fields)

    def event(self, table, hours, item, value, **fields):
        number = None if isinstance(value, str) else value
        usual = {"charttime": self.at(hours), "itemid": item, "value": value, "valuenum": number}
        self.add(table, **usual | fields)

    def chart(self, hours, item, value, **fields):
        self.event("chartevents", hours, item, value, **fields)

    def lab(self, hours, item, value, **fields):
        self.event("labevents", hours, item, value, **{"specimen_id": 1} | fields)

    def infuse(self, table, start, end, item, rate, **fields):
        usual = {"rateuom": "mcg/kg/min", "patientweight": 80, "statusdescription": "Changed"}
        times = {"starttime": self.at(start), "endtime": self.at(end)}
        self.add(table, itemid=item, rate=rate, **times | usual | fields)

    def save(self, suffix=".csv.gz"):
        self.folder.mkdir(exist_ok=True)
        spell = str.upper if self.layout is III else str
        for table, header in self.layout.items():
            path = self.folder / (spell(table) + suffix)
            with (gzip.open if suffix.endswith("gz") else open)(path, "wt", newline="") as file:
                writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC if suffix == ".csv" else 0)
                writer.writerow(spell(header).split())
                writer.writerows([row.get(n) for n in header.split()] for row in self.rows[table])
        return self.folder

    def windows(self, **options):
        return resus.import_("mimic", self.save(), "tbi", **options)


@pytest.fixture
def iv(tmp_path):
    return Hospital(tmp_path / "iv", IV)


@pytest.fixture
def iii(tmp_path):
    return Hospital(tmp_path / "iii", III)


@pytest.fixture
def told(caplog):
    """What the user has been told so far."""
    caplog.set_level(logging.INFO, "resus")
    return lambda: " ".join(caplog.messages)


@pytest.fixture
def loads_cleanly(tmp_path):
    """Check that an import's CSV and Parquet load with no config, no fault and no value lost."""

    def check(table, study):
        for name in ("imported.csv", "imported.parquet"):
            write(table, tmp_path / name)
            loaded = load(tmp_path / name, columns.of(study), Settings())
            assert loaded.faults.is_empty()
            assert loaded.frame.height == table.height
            for column in {c.name for c in columns.of(study)} & {*table.columns}:
                assert loaded.frame[column].null_count() == table[column].null_count(), column

    return check
