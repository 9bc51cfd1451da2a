"""Time and memory to read a long CSV, and one patient: `python -m benchmarks.reading [ROWS]`."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from resus import columns
from resus.tables.load import load
from resus.tables.settings import Settings

CHUNK = 250_000
RANGES = {
    "site": (0, 150), "age": (18, 99), "onset_min": (0, 50_000), "trauma": (0, 2),
    "sbp_mmhg": (70, 200), "dbp_mmhg": (40, 110), "heart_rate": (40, 150), "resp_rate": (10, 30),
    "gcs": (3, 16), "esi": (1, 6), "ktas": (1, 6), "critical_care": (0, 2),
}  # fmt: skip
WORDS = {
    "sex": ["male", "female"],
    "complaint": [f"complaint number {number}" for number in range(3000)],
    "spo2": ["98", "97", None, "NA", "unobtainable"],
    "on_oxygen": ["yes", "no"],
    "avpu": ["A", "V", "P", "U"],
}


def visits(first, rows):
    rng = np.random.default_rng(first)
    return pl.DataFrame(
        {
            "patient_id": "P" + pl.int_range(first, first + rows, eager=True).cast(pl.String),
            "date": pl.Series(rng.integers(16_000, 17_000, rows)).cast(pl.Date),
            "temp_c": rng.integers(350, 400, rows) / 10,
            **{name: rng.integers(*limits, rows) for name, limits in RANGES.items()},
            **{name: pl.Series(w)[rng.integers(0, len(w), rows)] for name, w in WORDS.items()},
        }
    )


def main(rows=9_000_000):
    triage, settings = columns.of("triage"), Settings()
    patient = visits(0, 1).drop("date").cast(pl.String)
    start = time.process_time()
    for _ in range(200):
        load(patient, triage, settings, scoring=True)
    print(f"One patient: {(time.process_time() - start) * 5:.1f} ms of CPU")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "visits.csv"
        with path.open("wb") as file:
            for first in range(0, rows, CHUNK):
                visits(first, min(CHUNK, rows - first)).write_csv(file, include_header=not first)
        start = time.process_time()
        load(path, triage, settings)
        print(
            f"{rows:,} rows of 20 columns ({path.stat().st_size / 1e6:,.0f} MB): "
            f"{time.process_time() - start:.1f} s of CPU, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB at the peak"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
