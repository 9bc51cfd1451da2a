"""Leave-one-site-out validation: how the method does at a site that it has never seen."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from resus import parallel
from resus.arrays import Bools, Floats
from resus.errors import InputError
from resus.evaluate import groups
from resus.evaluate.pooling.risks import pooled_risk
from resus.evaluate.pooling.shares import RiskShare
from resus.model.model import Model
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.performance import ScoredVisits
from resus.studies.triage.result import LeftOutSites
from resus.studies.triage.workload import risk_and_alert
from resus.tables.split import patient_index

# More sites than this share their refits, each of which leaves out several.
MOST_REFITS = 20


def leave_each_out(
    frame: pl.DataFrame, train: Callable[[pl.DataFrame], Model], fewest_events: int
) -> LeftOutSites:
    """Internal-external cross-validation (Royston, Parmar and Sylvester 2004).

    A site's patients are scored by a model, threshold included, that learned from none of their
    visits, at any site. Visits with no site are only learned from.
    """
    levels = groups.largest(frame, "site", frame.height)
    sites = {name: groups.holds(frame, rule) for name, rule in levels.items()}
    if len(sites) < 2:
        raise InputError(
            f"--leave-one-site-out needs two or more sites, and these data have {len(sites)}. Map "
            "the column site, or leave the option out."
        )
    by_size = sorted(sites, key=lambda name: -sites[name].sum())
    batches = [by_size[first::MOST_REFITS] for first in range(min(len(sites), MOST_REFITS))]
    outcome, patient = frame[OUTCOME].to_numpy(), patient_index(frame)
    divisions, too_large = [], []
    for batch in batches:
        tested = np.any([sites[name] for name in batch], axis=0)
        learned = ~np.isin(patient, patient[tested])
        if np.bincount(outcome[learned], minlength=2).min() >= fewest_events:
            divisions.append((learned, tested))
        else:
            too_large += batch
    if not divisions:
        raise InputError(
            f"--leave-one-site-out: without any one site, under {fewest_events} events or "
            "non-events are left to learn from. Leave the option out."
        )
    risk, alert = np.full(frame.height, np.nan), np.zeros(frame.height, np.bool_)
    scored = parallel.each(partial(_scored, frame, train), divisions, "Leaving out each site")
    for (_, tested), (its_risk, its_alert) in zip(divisions, scored, strict=True):
        risk[tested], alert[tested] = its_risk, its_alert
    sites = {name: rows for name, rows in sites.items() if name not in too_large}
    repeats = patient if patient.max() + 1 < frame.height else None
    visits = ScoredVisits(
        frame, outcome, risk, alert, None if repeats is None else "patient", repeats
    )
    shares = {
        name: RiskShare.of(risk[rows], outcome[rows], visits.clusters_of(rows), is_risk=True)
        for name, rows in sites.items()
    }
    return LeftOutSites(visits, sites, pooled_risk(shares), len(divisions), tuple(too_large))


def _scored(
    frame: pl.DataFrame, train: Callable[[pl.DataFrame], Model], division: tuple[Bools, Bools]
) -> tuple[Floats, Bools]:
    learned, tested = division
    return risk_and_alert(train(frame.filter(learned)), frame.filter(tested))
