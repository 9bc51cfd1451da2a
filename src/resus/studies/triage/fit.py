"""A fit by either method, and a validation. All three end in the same evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from resus.errors import InputError
from resus.evaluate.sample_size import to_develop
from resus.model.facts.triage import TriageFacts
from resus.model.model import Model
from resus.studies.triage import case_mix
from resus.studies.triage.assemble import assemble
from resus.studies.triage.cohort import OUTCOME, cohort, eligible
from resus.studies.triage.evaluation import evaluate
from resus.studies.triage.inputs import Input, inputs_of
from resus.studies.triage.logistic import fit_plain_logistic
from resus.studies.triage.monitoring import GAPS, in_partial_months, monitor, watched_visits
from resus.studies.triage.monitoring_result import Monitoring, MonitoringResult
from resus.studies.triage.recommended.effects import learned_effects
from resus.studies.triage.result import Development, TriageResult
from resus.studies.triage.settings import Training
from resus.studies.triage.sharing import risk_share, site_share
from resus.studies.triage.sites import leave_each_out
from resus.studies.triage.training import RiskModel, sample
from resus.tables.flow import Cohort
from resus.tables.split import Split, split
from resus.tables.table import Table

MIN_EVENTS = 100
# Half of those may be set aside for the test.
MIN_TRAINING_EVENTS = MIN_EVENTS // 2


def fit(table: Table) -> TriageResult:
    settings, included, inputs = table.settings, cohort(table), inputs_of(table)
    divided = split(included.included, OUTCOME, settings.split, settings.seed)
    # With the training rows first, both sets are views, and not another copy of the registry.
    in_order = included.included[np.argsort(divided.is_test, kind="stable")]
    included = replace(included, included=in_order)
    trained_on = int((~divided.is_test).sum())
    training, test = in_order[:trained_on], in_order[trained_on:]
    _refuse_a_lopsided_split(training, test, divided)

    by_site = None
    if Training(**settings.training).leave_one_site_out:
        refit = partial(_refitted, replace(table, frame=table.frame.clear()))
        by_site = leave_each_out(in_order, refit, MIN_TRAINING_EVENTS)
    is_tested_later = bool((test["year"] > (training["year"].max() or float("inf"))).any())
    model, risk = train(table, training, for_later_years=is_tested_later)
    performance = evaluate(model, test, table)
    events = int(training[OUTCOME].sum())
    parameters = _parameters(inputs, len(TriageFacts.of(model.facts).common_complaints))
    effects = learned_effects(risk.terms, inputs, training, settings.seed) if risk.terms else None
    advised = to_develop(parameters, events / training.height)
    return TriageResult(
        model=model,
        table=table,
        cohort=included,
        patients=in_order.height,
        arms={"Training": training.height, "Test": test.height},
        gradient_steps=risk.how_trained.gradient_steps,
        split=(training["row"], test["row"]),
        auroc=performance.metrics.auroc,
        threshold=TriageFacts.of(model.facts).threshold,
        left_out_sites=by_site,
        performance=performance,
        development=Development(
            training, events, divided.description, parameters, advised, effects
        ),
    )


def validate(model: Model, table: Table) -> TriageResult | MonitoringResult:
    refused, facts = model.policies["full"].refusals, TriageFacts.of(model.facts)
    included = eligible(table, refused)
    # The outcomes that come first are seldom like the rest.
    if len(partly_in := in_partial_months(model, table, included)):
        included = eligible(table, refused, partly_in)
    frame = included.included
    has_outcomes = watched_visits(included)[OUTCOME].count() > 0
    if not has_outcomes and (monitoring := monitor(model, table, included, None)):
        return _without_outcomes(model, table, included, monitoring)
    if frame.is_empty():
        raise InputError(
            f"{table.name}: no patient can be tested. Rows excluded: {included.reasons}. The "
            f"model's inputs are {', '.join(facts.inputs)}: check their mapping in study.toml."
        )
    performance = evaluate(model, frame, table)
    share = site_share(table, performance.visits, performance.scores)
    return TriageResult(
        model=model,
        table=table,
        cohort=included,
        patients=frame.height,
        arms={"Tested": frame.height},
        is_validation=True,
        auroc=performance.metrics.auroc,
        threshold=facts.threshold,
        performance=performance,
        shift=case_mix.shift(model, frame),
        share=share.with_(risk=risk_share(performance.visits)),
        monitoring=monitor(model, table, included, performance.visits),
    )


def _without_outcomes(
    model: Model, table: Table, cohort: Cohort, monitoring: Monitoring
) -> MonitoringResult:
    """Nobody is excluded for a gap in their record, since gaps are what is being watched."""
    watched = watched_visits(cohort)
    excluded = cohort.excluded.join(watched, on="row", how="anti", maintain_order="left")
    flow = {reason: rows for reason, rows in cohort.flow.items() if reason not in GAPS}
    return MonitoringResult(
        model=model,
        table=table,
        cohort=replace(cohort, included=watched, excluded=excluded, flow=flow),
        patients=watched.height,
        arms={"Followed": watched.height},
        is_validation=True,
        auroc=None,
        threshold=TriageFacts.of(model.facts).threshold,
        monitoring=monitoring,
    )


def train(
    table: Table, training: pl.DataFrame, *, for_later_years: bool
) -> tuple[Model, RiskModel]:
    """The whole model, with its rules, from those rows of the table's cohort."""
    settings, inputs = table.settings, inputs_of(table)
    seed = settings.seed
    some = sample(training, Training(**settings.training).max_rows, seed)
    # JAX is slow to import, and only the paper's method needs it.
    if settings.method == "paper":
        from resus.studies.triage.paper import fit_network

        risk = fit_network(training, inputs, seed)
    else:
        from resus.studies.triage.recommended.risk import fit_recommended

        risk = fit_recommended(some, inputs, seed, for_later_years=for_later_years)
    logistic = fit_plain_logistic(some, inputs, seed)
    return assemble(table, training, some, risk, logistic), risk


def _refitted(table: Table, training: pl.DataFrame) -> Model:
    return train(table, training, for_later_years=False)[0]


def _refuse_a_lopsided_split(training: pl.DataFrame, test: pl.DataFrame, divided: Split) -> None:
    for name, frame, least in (("training", training, MIN_TRAINING_EVENTS), ("test", test, 1)):
        events = int(frame[OUTCOME].sum())
        if min(events, frame.height - events) < least:
            raise InputError(
                f"study.toml, split: testing on {divided.description} leaves the {name} set with "
                f"{events:,} events and {frame.height - events:,} non-events, and it needs at "
                f'least {least} of each. Test on others, or set by = "random".'
            )


def _parameters(inputs: Sequence[Input], complaints: int) -> int:
    """As a regression would count them: two for a curve, and one for each level after the first."""
    by_kind = {"number": 2, "yes_no": 1, "text": max(complaints, 1)}
    return sum(by_kind.get(i.column.kind, len(i.column.levels) - 1) for i in inputs)
