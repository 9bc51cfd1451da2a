"""The visits of a triage fit, for a peer to learn from and be tested on."""

import polars as pl

import resus
from benchmarks.speed.loops.timing import once


def write(data, config, out):
    """Writes each included visit's inputs, `critical_care` and `is_test` to a Parquet file."""

    def work():
        result = resus.fit("triage", data, config=config).result
        visits, columns = result.cohort.included, result.table.predictors
        flags = [column.unobtainable_flag for column in columns if column.may_be_unobtainable]
        visits.select(
            *(column.name for column in columns),
            *(flag for flag in flags if visits[flag].any()),
            "critical_care",
            is_test=pl.col("row").is_in(result.split[1].implode()),
        ).write_parquet(out)
        return visits.height

    return once(work)
