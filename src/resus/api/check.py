"""All that a fit would say of the data, without the fit."""

from dataclasses import replace

import polars as pl

from resus import columns, progress, studies
from resus.api import events, exclusions, leaks, rules
from resus.api.checked import ROWS_LISTED, Check
from resus.api.settings import resolve
from resus.errors import InputError
from resus.evaluate import sample_size
from resus.studies import Study
from resus.tables.config import Config
from resus.tables.load import Data, load_what_can_be
from resus.tables.split import split
from resus.tables.table import Table


def check(
    study: str,
    data: Data,
    config: Config | None = None,
    method: str | None = None,
) -> Check:
    """Say all that a fit would say of the data, without fitting.

    It raises `InputError` only where the file or the settings cannot be read at all.

    Parameters
    ----------
    study : {"triage", "ohca", "tbi"}
    data : path, or a Polars or pandas frame
    config : path or dict, optional
        A `study.toml`, or what it would hold.
    method : {"recommended", "paper"}, optional

    Returns
    -------
    Check
        The impossible values, exclusions, missing values and events. `ok` says if a fit would run.

    Examples
    --------
    >>> import resus
    >>> found = resus.check("triage", resus.simulate("triage", patients=3000))
    >>> found.rows, found.ok
    (3000, True)
    """
    chosen = studies.named(study)
    with progress.stage("Reading"):
        settings = resolve(study, config, method=method)
        chosen.require_for_fit(settings.method)
        table, problems = load_what_can_be(data, columns.of(study), settings)
    found = Check(table.name, table.frame.height, table.faults, table.notes, tuple(problems))
    if not problems or all(c.name in table.present for c in table.columns if c.required):
        try:
            found = _with_cohort(found, chosen, table if problems else exclusions.flagged(table))
        except InputError as error:
            found = replace(found, problems=(*problems, *error.problems))
    try:
        rules.refuse_faults(chosen, table, of_these_data=not problems)
    except InputError as error:
        found = replace(found, problems=(*found.problems, *error.problems))
    course = [c.name for c in table.columns if c.role == "course" and c.required]
    lacking = tuple(name for name in course if name not in table.present)
    # An empty `rosc_min` beside times on scene only says that nobody had a ROSC.
    has_no_times = len(lacking) == len(course) or not set(lacking) <= set(table.found)
    if found.problems and lacking and has_no_times:
        found = _for_describing(found, data, table, lacking)
    return found


def _for_describing(found: Check, data: Data, table: Table, lacking: tuple[str, ...]) -> Check:
    """A registry that records no times on scene can still be described."""
    study = table.settings.study or ""
    declared = columns.to_describe(study, table.settings.predictors)
    table, problems = load_what_can_be(data, declared, table.settings)
    if problems or not all(c.name in table.present for c in table.columns if c.required):
        note = "Once the other faults are mended, `resus describe` needs no times on scene."
        return replace(found, notes=(*found.notes, note))
    unknown = found.unknown or _unknown(table, table.frame)
    return replace(found, only_described_without=lacking, unknown=unknown)


def _unknown(table: Table, rows: pl.DataFrame) -> dict[str, float]:
    read = (c.name for c in table.columns if c.name in (*table.present, *table.found))
    names = [name for name in read if name != "simulated"] if rows.height else []
    # An identifier that the file leaves empty has been given the row's number.
    return {
        name: rows[name].null_count() / rows.height if name in table.present else 1.0
        for name in names
    }


def _with_cohort(found: Check, study: Study, table: Table) -> Check:
    cohort = study.cohort(table)
    included = cohort.included
    patients, with_outcome = events.count(study, cohort)
    problems, settings = found.problems, table.settings
    try:
        events.refuse_too_few(study, cohort, table.name)
        leaks.refuse_own(table, cohort, study.outcome)
        # Recommended policies cross-fit, and set no patients aside.
        if not problems and (study.plant is None or settings.method == "paper"):
            split(included, study.outcome, settings.split, settings.seed)
    except InputError as error:
        problems += tuple(error.problems)
    unknown = _unknown(table, included)
    return replace(
        found,
        problems=problems,
        flow=cohort.flow,
        unchecked=cohort.unchecked,
        excluded_rows=dict(
            cohort.excluded.group_by("reason").agg(pl.col("row").sort().head(ROWS_LISTED)).rows()
        ),
        patients=patients,
        events=with_outcome,
        size=_size(study, table, patients, with_outcome),
        unknown=unknown,
        empty=tuple(name for name, share in unknown.items() if share == 1),
        absent=() if found.problems else _absent(table, "predictor", "comparator", "eligibility"),
        unapplied=() if found.problems else _absent(table, "eligibility"),
        leaks=leaks.suspects(table.predictors, cohort, study.outcome),
        bias=cohort.bias,
        notes=(*found.notes, *cohort.notes),
    )


def _absent(table: Table, *roles: str) -> tuple[str, ...]:
    return tuple(c.name for c in table.columns if c.role in roles and table.lacks(c))


def _size(study: Study, table: Table, patients: int, events: int) -> tuple[str, ...]:
    least = study.min_events_for_gain
    for_gain = f", and an estimate of the gain at least {least} of each" if least else ""
    lines = (
        f"{study.outcome} is yes for {events:,} of {patients:,} patients. A fit needs at least "
        f"{study.min_events} with yes and {study.min_events} with no{for_gain}.",
    )
    if not 0 < events < patients or not table.predictors:
        return lines
    parameters = sum(max(len(column.levels) - 1, 1) for column in table.predictors)
    needed = sample_size.to_develop(parameters, events / patients)
    advice = (
        f"By Riley's criteria, a plain regression with {parameters} terms needs {needed:,} "
        f"patients ({needed * events / patients:,.0f} events), and you have "
        f"{'enough for that' if patients >= needed else 'fewer'}. A more flexible model needs more."
    )
    if study.plant is not None:
        advice += " So does showing a gain: `resus rehearse` measures the power for one."
    return (*lines, advice)
