from datetime import date

import numpy as np
import polars as pl
import pytest

import resus
from resus.service.audit import log
from tests.service.serving import client_of
from tests.studies.triage.test_triage_report import told

MONTH = pl.col("date").dt.month()


@pytest.fixture(scope="module")
def year():
    visits = resus.simulate("triage", patients=3600, seed=8).filter(dead_on_arrival=0)
    days = np.random.default_rng(0).integers(366, size=visits.height)
    return visits.drop("year", "site").with_columns(date=np.datetime64("2024-01-01") + days)


def changed(visits, when, **new):
    return visits.with_columns(pl.when(when).then(v).otherwise(k).alias(k) for k, v in new.items())


def signals(run):
    return [(one["period"], one["aspect"], one["column"]) for one in run.summary["drift"]]


def test_a_steady_year_gives_no_signal_and_its_months_match_a_hand_count(runs, year):
    path = runs("triage").path
    run = resus.validate(path, year, config={"report": {"min_count": 0}})
    assert run.summary["drift"] == [] and "no signal of drift" in told(run.result)
    march = year.filter(MONTH == 3)
    row = run.summary["tables"]["by_month"]["rows"][2]
    assert row[:3] == ["2024-03", march.height, resus.predict(path, march)["alert"].mean()]
    assert (
        sum(row[2] for row in run.summary["tables"]["by_period"]["rows"])
        == year["critical_care"].sum()
    )
    assert {"missing_by_month", "case_mix_by_month", "by_period"} <= set(run.figures)


@pytest.mark.parametrize("first", [2, 9])
def test_fahrenheit_from_some_month_is_a_dated_signal_and_nobody_is_lost(runs, year, first):
    mixed = changed(year, first <= MONTH, temp_c=(pl.col("temp_c") * 1.8 + 32).round(1))
    run = resus.validate(runs("triage").path, mixed)
    period = f"2024-{first:02}"
    assert signals(run)[0] == (period, "impossible", "temp_c")
    assert run.summary["finding"][0].endswith(f"Drift shows from {period}.")
    assert {signal[0] for signal in signals(run)} == {period}
    assert "Fahrenheit" in run.summary["drift"][0]["what"] and run.summary["patients"] == len(year)


def test_bad_values_that_no_month_is_free_of_are_still_refused(runs, year):
    for when in (MONTH > 0, pl.col("patient_id") % 8 == 0):
        with pytest.raises(resus.InputError, match="column temp_c"):
            resus.validate(runs("triage").path, changed(year, when, temp_c=pl.col("temp_c") + 61.5))


def test_each_fault_is_dated_with_no_outcomes(runs, year):
    visits = changed(year, pl.col("date") >= date(2024, 5, 22), spo2=None)
    visits = changed(visits, MONTH >= 11, sbp_mmhg=pl.col("sbp_mmhg") / 7.5)
    visits = changed(visits, MONTH == 3, resp_rate=18).filter(MONTH != 7)
    run = resus.validate(runs("triage").path, visits.drop("critical_care", "onset_min"))
    assert signals(run) == [
        ("2024-01", "missing", "onset_min"),
        ("2024-03", "one_value", "resp_rate"),
        ("2024-05", "missing", "spo2"),
        ("2024-07", "visits", None),
        ("2024-11", "level", "sbp_mmhg"),
        ("2024-11", "alerts", None),
    ]
    assert run.auroc is None and run.summary["patients"] == visits.height
    assert "look like kPa" in told(run.result) and run.summary["drift"][1]["until"] == "2024-03"
    with pytest.raises(resus.InputError, match='If it is "icu"'):
        resus.validate(runs("triage").path, year.rename({"critical_care": "icu"}))


def test_late_outcomes_are_no_signal_and_changed_ones_are(runs, year):
    path, is_critical = runs("triage").path, pl.col("critical_care") == 1
    late = changed(year, (MONTH > 10) | ((MONTH > 6) & is_critical), critical_care=None)
    run = resus.validate(path, late)
    assert run.summary["drift"] == [] and "Only some are in for 2024-07" in told(run.result)
    assert "Accuracy was watched only in 2024-01 to 2024-06." in told(run.result)
    assert run.result.performance.visits.frame["date"].max() < date(2024, 7, 1)
    assert run.result.monitoring.months.total().sum() == year.height
    unrelated = (pl.col("patient_id") % 6 == 0).cast(pl.Int32)
    found = signals(resus.validate(path, changed(year, MONTH > 6, critical_care=unrelated)))
    assert found == [("2024-07", "calibration", None), ("2024-07", "auroc", None)]


def test_a_month_is_left_out_only_if_its_unknown_outcomes_matter(runs, year):
    path, row = runs("triage").path, pl.int_range(pl.len())
    visits = year.with_columns(date=pl.date(2024, 1 + row % 2, 1 + row % 27))
    few = changed(visits, (MONTH == 2) & (row % 51 == 0), critical_care=None)
    run = resus.validate(path, few)
    assert run.summary["patients"] == few["critical_care"].count() < len(visits) - 30
    assert "no signal of drift from 2024-01 to 2024-02" in told(run.result)
    # As few, but all of them events; and then many.
    is_event = (MONTH == 2) & (pl.col("critical_care") == 1)
    for is_late in (is_event & (is_event.cum_sum() <= 30), (MONTH == 2) & (row % 5 == 0)):
        run = resus.validate(path, changed(visits, is_late, critical_care=None))
        assert run.summary["patients"] == visits.filter(MONTH == 1).height
        assert "no signal of drift in the inputs or alerts from 2024-01" in told(run.result)
        assert "Only 2024-01 was tested, so these data cannot tell" in told(run.result)


def test_an_export_of_the_audit_log_is_dated_by_its_answers(runs, year, tmp_path, monkeypatch):
    path, audit = runs("triage").path, tmp_path / "audit.db"
    visits = changed(year, MONTH >= 3, heart_rate=None).filter(MONTH <= 4)
    with client_of(runs("triage"), audit=audit) as client:
        for (month,), sent in visits.group_by(MONTH):
            monkeypatch.setattr(log, "_now", lambda m=month: f"2024-{m:02}-15T10:00:00.000+00:00")
            client.post("/v1/triage/predict", json={"patients": sent.drop("date").to_dicts()})
    resus.audit(audit, "triage", export := tmp_path / "scored.csv")
    assert signals(resus.validate(path, export)) == [("2024-03", "missing", "heart_rate")]
    early = visits.filter(MONTH <= 2).select("patient_id", "critical_care")
    early.write_csv(tmp_path / "outcomes.csv")
    run = resus.validate(
        path, export, config={"join": {"file": "outcomes.csv", "on": "patient_id"}}
    )
    assert signals(run) == [("2024-03", "missing", "heart_rate")]
    assert run.summary["patients"] == early.height and run.auroc.low > 0.5
