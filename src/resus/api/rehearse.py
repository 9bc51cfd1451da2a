"""How often this registry would give a false claim, and how often it would find a real gain."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from resus import columns, notices, parallel, progress, studies
from resus.api import events, exclusions, inputs, outputs
from resus.api.computed import ComputedRun, log_what_was_left_out
from resus.api.resume import Progress, Task
from resus.api.run import Run, RunLike
from resus.api.saved import files_read, fitted_model_of, read_for
from resus.errors import InputError
from resus.evaluate.estimate import to_two_figures
from resus.evaluate.power import (
    COUNTED,
    LOOKS,
    RehearsalResult,
    Replicate,
    is_precise,
    patients_needed,
)
from resus.model import store
from resus.model.model import Model
from resus.report.appendix import versions
from resus.report.compose import compose
from resus.report.policy.rehearsal import findings
from resus.studies.planting import Planted
from resus.tables.config import Config
from resus.tables.load import Data, load
from resus.tables.settings import Settings, parse
from resus.tables.table import Table

FEWEST_REPLICATES, MOST_REPLICATES = 2, 10_000
LEAST_GAIN_POINTS, MOST_GAIN_POINTS = 0.1, 30
MOST_CONFOUNDING = 20
# The second size gets one replicate for every this many at the first, or two if it is under half
# as large and so quick. It is used only for a mean that varies little between replicates.
_SECOND_SIZE_EVERY = 10


def rehearse(
    run: RunLike,
    data: Data,
    out: str | os.PathLike[str] | None = None,
    config: Config | None = None,
    seed: int | None = None,
    *,
    gain: float | None = None,
    confounding: float = 1,
    replicates: int | None = None,
    cluster: str | None = None,
    force: bool = False,
) -> Run:
    """Repeat a policy's analysis on made-up outcomes, with no effect and with a known one.

    Parameters
    ----------
    run : Run or path
        A recommended fit of `ohca` or `tbi`.
    data : path, or a Polars or pandas frame
    out : path, optional
        A folder for the report. With it, the same call resumes after an interruption.
    config : path or dict, optional
    seed : int, optional
    gain : float, optional
        The points of survival to plant.
    confounding : float
        Plants a sign that no column holds, and that sways both care and survival by this odds
        ratio. At 1 there is none.
    replicates : int, optional
        The number of analyses in each of the two worlds. By default each has 16 to 40, and stops
        once its rate of claims is as precise as a count of 40 verdicts.
    cluster : str, optional
        A Dask scheduler's address. Patient data are then sent to it and its workers.
    force : bool
        Replace an earlier rehearsal in `out`.

    Returns
    -------
    Run
        Its `summary` has `false_claim_rate`, `power` and `patients_needed`.

    Examples
    --------
    >>> import resus
    >>> stays = resus.simulate("tbi", patients=400)
    >>> resus.rehearse(resus.fit("tbi", stays), stays, replicates=2).summary["replicates"]
    2
    """
    model = fitted_model_of(run, "rehearse")
    study = studies.named(model.study)
    if study.plant is None:
        raise InputError(
            f"This is a {model.study} run, which claims no gain, so there is nothing to rehearse. "
            "To test it on new patients, use `resus validate`."
        )
    _check_call(model, run, out, gain, confounding, replicates)
    seed = parse(
        Settings, {"seed": model.settings["seed"] if seed is None else seed}, "The call"
    ).seed

    read = files_read(run, model, data, config)
    keep = inputs.settings_in(out, config)
    with (
        outputs.folder_if(out, "rehearse", force=force, inputs=read, kept=keep) as folder,
        parallel.on_cluster(cluster),
        parallel.repeatable(),
        notices.collected() as given,
    ):
        table = exclusions.flagged(_read(model, data, config))
        table = replace(table, settings=table.settings.model_copy(update={"seed": seed}))
        included = study.cohort(table)
        events.refuse_too_few(study, included, table.name)
        if included.bias:
            raise InputError(f"{table.name}: no gain could be estimated, since {included.bias}.")
        with progress.stage("Planting the effect"):
            planted = study.plant(model, table, gain and gain / 100, confounding)
        depends_on = {
            "the run": store.identity(model),
            # Of the table as read, since a config or a joined file changes that too.
            "the data or their mapping": table.frame.hash_rows().implode().hash().item(),
            "--gain": planted.gain,
            "--confounding": confounding,
            "--replicates": replicates,
            "--seed": seed,
            "software versions": versions(),
        }
        kept = Progress.beside(out, depends_on, force=force)
        # Hidden confounding is planted to learn how often a claim is confirmed, which is a count.
        looks = LOOKS if replicates is None and confounding == 1 else (replicates or COUNTED,)
        without_effect, with_effect = _replicates(planted, kept, looks, seed)
        result = RehearsalResult(
            model=model,
            table=table,
            cohort=included,
            patients=planted.patients,
            arms={},
            notices=tuple(given),
            planted_gain=planted.gain,
            confounding=confounding,
            can_confirm=planted.can_confirm,
            without_effect=without_effect,
            with_effect=with_effect,
            patients_needed=patients_needed(with_effect, planted.fewest_patients),
        )
        command = (
            f"rehearse --gain {100 * planted.gain:g} --confounding {confounding:g} "
            f"{f'--replicates {replicates} ' if replicates else ''}--seed {seed} RUN"
        )
        report = compose(f"{study.title}: rehearsal", result, findings(result), command)
        rehearsed = ComputedRun.of(report, read).written_to(folder, out)
    kept.discard()
    log_what_was_left_out(result)
    return rehearsed


def one_replicate(planted: Planted, seed: int, task: Task) -> Replicate:
    """Its random draws depend on the task alone, so neither the order nor the machine matters."""
    return planted.replicate(task.has_effect, task.patients, np.random.default_rng([seed, *task]))


def _replicates(
    planted: Planted, kept: Progress, looks: Sequence[int], seed: int
) -> tuple[list[Replicate], dict[int, list[Replicate]]]:
    """Those with no effect, and those with one by the size of their registry. Each world stops at
    the first of those numbers of replicates at which it is precise enough."""
    work, own = partial(one_replicate, planted, seed), planted.patients
    done: dict[bool, list[Replicate]] = {False: [], True: []}
    for count in looks:
        going_on = [has_effect for has_effect, so_far in done.items() if not is_precise(so_far)]
        tasks = [Task(has_effect, own, n) for has_effect in going_on for n in range(count)]
        found = kept.run(work, tasks, f"Rehearsing, up to {count} times in each world")
        done |= {world: found[n * count : (n + 1) * count] for n, world in enumerate(going_on)}
    by_size = {own: done[True]}

    # More patients also teach better advice, so the size needed is tried, and not only projected.
    guess = patients_needed(by_size, planted.fewest_patients).value
    size = int(to_two_figures(min(guess, max(own, planted.most_patients))))
    if not 0.8 < size / own < 1.25:
        count = max(FEWEST_REPLICATES, looks[-1] // _SECOND_SIZE_EVERY * (1 + (size < own / 2)))
        tasks = [Task(True, size, n) for n in range(count)]
        by_size[size] = kept.run(work, tasks, f"Rehearsing with {size:,} patients")
    return done[False], by_size


def _read(model: Model, data: Data, config: Config | None) -> Table:
    table = read_for(model, data, model.columns, config, scoring=False)
    own = Settings(**model.settings)
    if config is None and own.select and table.sha256 == model.facts.evidence.data_sha256:
        # New patients are read without the run's [select], but these are the run's own.
        return load(data, columns.of(model.study), own)
    return table


def _check_call(
    model: Model,
    run: RunLike,
    out: str | os.PathLike[str] | None,
    gain: float | None,
    confounding: float,
    replicates: int | None,
) -> None:
    problems = []
    if model.method == "paper":
        problems.append(
            "The run was fitted by the paper's method, which trains its networks for minutes, and "
            "a rehearsal needs dozens of fits. Fit the same data without `--method paper`, and "
            "rehearse that run."
        )
    if out and any(
        part.resolve().is_relative_to(Path(out).resolve()) for part in inputs.of_run(run)
    ):
        problems.append(f"{out} holds the run being rehearsed. Choose another --out.")
    if gain is not None and not LEAST_GAIN_POINTS <= gain <= MOST_GAIN_POINTS:
        problems.append(
            f"--gain is {gain:g}. Give points of survival, from {LEAST_GAIN_POINTS} to "
            f"{MOST_GAIN_POINTS}: a rise from 9% to 11% is --gain 2."
        )
    if not 1 <= confounding <= MOST_CONFOUNDING:
        problems.append(
            f"--confounding is {confounding:g}. Give an odds ratio from 1, for none, to "
            f"{MOST_CONFOUNDING}: a sign that triples the odds is --confounding 3."
        )
    if replicates is not None and not FEWEST_REPLICATES <= replicates <= MOST_REPLICATES:
        problems.append(
            f"--replicates is {replicates}. Give {FEWEST_REPLICATES} to {MOST_REPLICATES:,}."
        )
    if problems:
        raise InputError(*problems)
