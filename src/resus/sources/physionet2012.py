"""The PhysioNet/Computing in Cardiology Challenge 2012: the first 48 hours of ICU stays."""

import logging
import re
from pathlib import Path

import polars as pl

from resus import progress
from resus.errors import InputError
from resus.sources import archives
from resus.sources.icu import readings, windows
from resus.sources.icu.readings import HOUR_S, VALUE
from resus.tables.files.refusals import refuse_past

log = logging.getLogger("resus")

RECORDED_S = 48 * HOUR_S
# A published set has about 30 million.
MAX_SET_BYTES = 300_000_000
HEADER = b"Time,Parameter,Value"
SET_NAME = re.compile(r"set-([abc])(\.tar\.gz|\.zip)?", re.IGNORECASE)
VARIABLES = {
    "Temp": "temp_c", "MAP": "map_mmhg", "NIMAP": "map_mmhg", "GCS": "gcs", "HR": "heart_rate",
    "RespRate": "resp_rate", "SaO2": "spo2", "FiO2": "fio2", "Urine": "urine_ml",
    "PaO2": "po2_mmhg", "PaCO2": "pco2_mmhg", "pH": "ph", "Lactate": "lactate", "WBC": "wbc",
    "Platelets": "platelets", "Glucose": "glucose", "Bilirubin": "bilirubin",
    "Creatinine": "creatinine", "AST": "ast", "ALT": "alt", "BUN": "bun", "K": "potassium",
    "Na": "sodium", "Mg": "magnesium", "HCO3": "bicarbonate", "MechVent": "ventilated",
}  # fmt: skip
NOT_RECORDED = set(windows.MEASURED) - {*VARIABLES.values(), "pf_ratio"}


def read(path: Path, subset: str | None = None) -> pl.DataFrame:
    """Every stay of each set in `path`, or of the one named. `site` tells the sets apart."""
    sets = _find_sets(path, subset)
    outcomes = {letter: _outcomes(records, letter) for letter, records in sets.items()}
    table = pl.concat(_read_set(sets[letter], letter, outcomes[letter]) for letter in sets)
    log.info(
        "These stays have no diagnoses, so they are not a brain-injury cohort, and all lasted "
        "48 hours or more. SOFA lacks vasopressors. `spo2` is the arterial saturation."
    )
    return table.drop(NOT_RECORDED)


def _find_sets(path: Path, subset: str | None) -> dict[str, Path]:
    """Of a set that is there both packed and unpacked, the archive."""
    candidates = [path] if SET_NAME.fullmatch(path.name) else sorted(path.glob("*"))
    sets = {m[1].lower(): found for found in candidates if (m := SET_NAME.fullmatch(found.name))}
    if not sets:
        raise InputError(
            f"{path} holds no set of the challenge. Give the folder with set-a.tar.gz (or "
            "set-a.zip, or set-a unpacked) and Outcomes-a.txt, or one such archive."
        )
    if subset is None:
        return sets
    letter = subset.lower().removeprefix("set-")
    if letter not in sets:
        raise InputError(f'{path} has no set "{subset}". Give --subset one of: {", ".join(sets)}.')
    return {letter: sets[letter]}


def _outcomes(records: Path, letter: str) -> pl.DataFrame:
    name = f"Outcomes-{letter}.txt"
    path = next(records.parent.glob(f"[Oo]{name[1:]}"), None)
    if path is None:
        raise InputError(f"{name} is missing. Download it, and put it beside {records}.")
    schema = {"RecordID": pl.String, "Survival": pl.Int32}
    with archives.intact(path, pl.exceptions.PolarsError):
        outcomes = pl.read_csv(path, columns=list(schema), schema_overrides=schema, glob=False)
    days = pl.col("Survival")
    # -1 is no recorded death. Any other negative number is a fault in the dates.
    died = pl.when(days >= -1).then(days.is_between(0, 28))
    return outcomes.select(patient_id="RecordID", died_28d=died).unique("patient_id", keep="none")


def _read_set(path: Path, letter: str, outcomes: pl.DataFrame) -> pl.DataFrame:
    with progress.stage(f"Reading {path.name}"):
        rows = _rows(path)
        stays = _stays(rows).with_columns(site=pl.lit(f"set-{letter}"), end_s=RECORDED_S)
        stays = stays.join(outcomes, on="patient_id", how="left", maintain_order="left")
        events = rows.with_columns(
            variable=pl.col("parameter").replace_strict(VARIABLES, default=None)
        ).drop_nulls()
        charted = readings.by_variable(events.drop("parameter"))
        charted["fio2"] = charted["fio2"].with_columns(readings.fio2_percent(VALUE).alias("value"))
        clean, implausible = readings.cleaned(charted)
        table = windows.table(stays, clean)
    log.info(
        f"Set {letter.upper()}: {stays.height:,} stays read and kept; "
        f"{stays['died_28d'].sum():,} died by day 28, and {stays['died_28d'].null_count():,} have "
        f"no usable outcome. {implausible:,} implausible readings were left out."
    )
    if absent := outcomes.join(stays, on="patient_id", how="anti").height:
        log.warning(f"{absent:,} stays in Outcomes-{letter}.txt have no record in {path}.")
    return table


def _rows(path: Path) -> pl.DataFrame:
    """All of a set's records, parsed as one file. `stay` counts their header lines."""
    records, size = [], 0
    with archives.intact(path):
        for name, content in archives.files(path, ".txt"):
            record = content.read(MAX_SET_BYTES - size + 1)
            size += len(record)
            refuse_past(MAX_SET_BYTES, size, "bytes", path.name, "Give a set as it was published.")
            if not record.startswith(HEADER):
                raise InputError(
                    f'{name} does not start with "{HEADER.decode()}", so it is not a record of '
                    "the challenge. Remove it."
                )
            records.append(record.rstrip())
    if not records:
        raise InputError(f"{path} holds no records (files such as 132539.txt).")
    time = pl.col("Time")
    hours, minutes = time.str.head(-3).cast(pl.Int32), time.str.tail(2).cast(pl.Int32)
    with archives.intact(path, pl.exceptions.PolarsError):
        return (
            pl.read_csv(b"\n".join(records), infer_schema=False)
            .with_columns(stay=(time == "Time").cum_sum())
            .filter(time != "Time")
            .select(
                "stay",
                second=hours * HOUR_S + minutes * 60,
                parameter="Parameter",
                value=pl.col("Value").cast(pl.Float64),
            )
        )


def _stays(rows: pl.DataFrame) -> pl.DataFrame:
    def descriptor(name: str) -> pl.Expr:
        return VALUE.filter((pl.col("parameter") == name) & (VALUE >= 0)).first()

    return (
        rows.filter(pl.col("parameter").is_in(["RecordID", "Age", "Gender"]))
        .group_by("stay")
        .agg(
            patient_id=descriptor("RecordID").cast(pl.Int64).cast(pl.String),
            age=descriptor("Age"),
            sex=descriptor("Gender").replace_strict({0: "female", 1: "male"}, default=None),
        )
        .sort("patient_id")
    )
