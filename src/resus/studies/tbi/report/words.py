"""The sentences and tables that both methods' reports share."""

from collections.abc import Mapping

import polars as pl

from resus.clinical.tbi_limits import SEVERE_GCS, SEVERE_HOURS, Limits
from resus.evaluate.estimate import Estimate, Interval, rate
from resus.report import cells
from resus.report.baseline import baseline
from resus.report.blocks import Grid, Section
from resus.report.cells import Cell
from resus.studies.tbi.cohort import ADULT_YEARS, HORIZON_HOURS, OUTCOME, Stays
from resus.tables.table import Table

NOT_TREATMENTS = (
    "Temperature and MAP were measured, not prescribed. A patient who is getting better tends to "
    "have better values, so even a clear result is an association, and only a trial can show "
    "that aiming for these bands saves lives."
)
OVERLAP = (
    "MIMIC-III and MIMIC-IV come from one hospital and share the admissions of 2008 to 2012, so "
    "one is no independent test of the other. To validate a MIMIC-IV model, import MIMIC-III "
    "with --carevue-only."
)
VERDICTS = {
    "association": "Association",
    "not_shown": "Not shown",
    "harm": "Worse than usual care",
    "not_estimable": "Not estimable",
}
NO_GAIN_TO_PROBE = Section(
    "Hidden confounding and subgroups",
    [
        "With no gain estimated, there is none for a hidden factor to explain, and none to divide "
        "among subgroups, which have fewer patients still."
    ],
)
SHARED_DEPARTURES = (
    (
        "The action is the band of the window after the state.",
        "A state from the same window would already contain the action.",
    ),
    (
        "The headline is a difference in survival, paired by patient.",
        "The paper reads survival off a curve of discounted returns, and gives no difference.",
    ),
    (
        "The saved policy stays within clinical limits, and its bands are finite.",
        "Nothing bounds the paper's advice, and its outer sextiles have no outer edge.",
    ),
    ("External validation should use CareVue stays alone.", OVERLAP),
)


def headline(
    verdict: str, gain: Estimate | Interval | None, doing: str, shortfall: str | None
) -> str:
    """`doing` starts a sentence, as "Following the advice" does."""
    if gain is None:
        return f"These data cannot tell what the advice would do for survival: {shortfall}."
    size = f"{cells.points(gain)} percentage points"
    if verdict == "not_shown":
        return f"{doing} was not shown to change 28-day survival: the estimate is {size}."
    direction = "higher" if verdict == "association" else "lower"
    return f"{doing} was associated with {direction} 28-day survival: {size}."


def usual_survival(stays: Stays) -> Interval | None:
    return rate(~stays.died, stays.sites)


def key_figures(stays: Stays, gain: Estimate | Interval | None, verdict: str) -> dict[str, Cell]:
    return {
        "Verdict": Cell(VERDICTS[verdict], verdict),
        **({} if gain is None else {"Gain in survival, points": cells.points(gain)}),
        "Survival under usual care": cells.percent(usual_survival(stays)),
        "Patients evaluated": cells.count(stays.patients),
    }


def limits_in_words(limits: Limits) -> str:
    return (
        f"{limits.temp_low_c:g} to {limits.temp_high_c:g} °C, and a MAP of "
        f"{limits.map_low_mmhg:g} to {limits.map_high_mmhg:g} mmHg (at least "
        f"{limits.severe_map_low_mmhg:g} while the GCS is {SEVERE_GCS} or less, and for "
        f"{SEVERE_HOURS} hours after)"
    )


def patients_section(
    table: Table, stays: Stays, arms: Mapping[str, Stays] | None = None
) -> Section:
    """By outcome, or by `arms` where they are given."""
    columns = [c for c in table.columns if c.name in table.present and c.role != "design"]
    first = _first_values(stays, [column.name for column in columns])
    if arms is None:
        groups = {"Survived": first.filter(~pl.col(OUTCOME)), "Died": first.filter(OUTCOME)}
        columns = [column for column in columns if column.name != OUTCOME]
    else:
        groups = {
            name: first.join(arm.admissions, on="patient_id", how="semi")
            for name, arm in arms.items()
        }
    measured: list[list[Cell | str]] = [
        [
            column.label,
            cells.percent(stays.frame[column.name].count() / stays.frame.height, 0),
            cells.count(first[column.name].count(), first.height),
        ]
        for column in table.predictors
    ]
    return Section(
        "The patients",
        [
            baseline("baseline", "Each patient's first recorded values", groups, columns),
            Grid(
                "measurement",
                "How often each variable was recorded",
                ["Variable", "Share of windows", "Patients with any value"],
                measured,
            ),
        ],
    )


def checklist(table: Table, stays: Stays, limits: Limits, found: str) -> dict[str, str]:
    """The TARGET items that do not turn on the method. `found` is the headline."""
    eligible = f"Patients aged {ADULT_YEARS} or over in intensive care after brain injury."
    return {
        "3": "Would steering temperature and MAP to advised bands, every two hours for the first "
        f"{HORIZON_HOURS} hours, change survival to day 28?",
        "5": f"{table.name}: {stays.patients:,} patients in {stays.frame.height:,} windows. "
        "Its source, setting and dates are for the authors to supply.",
        "6a": eligible,
        "6b": f"Advised bands within {limits_in_words(limits)}, against usual care.",
        "6c": "At random at the end of the first window, without blinding.",
        "6d": "From assignment to day 28.",
        "6e": "Death from any cause by day 28.",
        "6f": "The difference in survival between the strategies.",
        "6g": "Randomisation, and complete follow-up.",
        "6h": "The difference of two proportions, with its 95% interval.",
        "7a": f"Age {ADULT_YEARS} or over, with a known outcome. The diagnosis is taken on trust.",
        "7d": "Advice starts at the end of each patient's first window, and stops at discharge, "
        f"death or {HORIZON_HOURS} hours. Nobody is excluded for a short stay.",
        "7e": f"The column {OUTCOME}.",
        "7g": "In every window, no unrecorded cause of both the next reading and death; the same "
        "effect however a value is reached; measurement that does not turn on the unseen value.",
        "8": "See “Exclusions and data quality”.",
        "9": "See “The patients”.",
        "10": f"{stays.frame.height / stays.patients:.1f} windows a patient, on average. Patients "
        "with no known outcome were excluded and counted.",
        "11": "See “How often each variable was recorded”.",
        "12": f"Survival under usual care was {cells.percent(usual_survival(stays))}.",
        "13": found,
        "16": NOT_TREATMENTS,
        "19": "study.toml repeats this run. The saved model holds no patient's row.",
    }


def _first_values(stays: Stays, columns: list[str]) -> pl.DataFrame:
    by_patient = stays.frame.group_by("patient_id", maintain_order=True)
    return by_patient.agg(pl.col(columns).drop_nulls().first())
