"""Every study, by both methods, on simulated registries, beside the known truth."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from resus import studies
from resus.api import demo_triage, outputs
from resus.api.describe import describe
from resus.api.export import CARD, PAGE, export
from resus.api.fit import fit
from resus.api.run import Run
from resus.api.simulate import simulate
from resus.api.validate import validate
from resus.columns import STUDIES
from resus.extras import MissingExtraError
from resus.report.blocks import Grid
from resus.report.cells import Cell
from resus.report.page import render
from resus.tables import config
from resus.tables.settings import Settings

METHODS = ("recommended", "paper")
_DESCRIBED, _SITES = 12_000, 6


def demo(out: str | os.PathLike[str] = "demo", *, force: bool = False) -> Path:
    """Fit every study by both methods on simulated registries, and show each beside its truth.

    Without the `paper` extra, the papers' methods are left out, and the index says so.

    Parameters
    ----------
    out : path
        The folder to write.
    force : bool
        Replace an earlier demo in `out`.

    Returns
    -------
    pathlib.Path
        The index page, which leads to every report.

    Examples
    --------
    >>> import resus
    >>> resus.demo("demo").name  # doctest: +SKIP
    'index.html'
    """
    with outputs.folder(Path(out), "demo", force=force) as folder:
        shown = [
            _run_study(name, part, folder) for name in STUDIES if (part := studies.named(name).demo)
        ]
        page = render("index.html", title="Three studies on simulated registries", studies=shown)
        (folder / "index.html").write_text(page, encoding="utf-8")
    if left_out := {each["name"]: each["left_out"] for each in shown if each["left_out"]}:
        # The longest refusal names every library that the others do.
        remedy = max(left_out.values(), key=len)
        logging.getLogger("resus").warning(
            f"The demo left out the paper's method of {', '.join(left_out)}. {remedy}"
        )
    return Path(out) / "index.html"


def _run_study(name: str, shown: studies.Demo, folder: Path) -> dict[str, Any]:
    study = studies.named(name)
    scenario = shown.scenario or next(iter(study.scenarios))
    about = study.scenarios[scenario]
    data, settings = folder / name / "registry.csv", folder / name / "study.toml"
    simulate(name, data, patients=shown.patients, scenario=scenario)
    chosen = Settings(study=name, training=dict(shown.training))
    settings.write_text(config.dumps(chosen), encoding="utf-8")

    runs, in_use, left_out = [], [], ""
    rows: list[list[Cell | str]] = []
    for method in METHODS:
        try:
            run = fit(name, data, folder / name / method, method=method, config=settings)
        except MissingExtraError as error:
            left_out = str(error)
            continue
        headline = run.summary["finding"][0]
        logging.getLogger("resus").info(f"{name}, {method} method: {headline}")
        pages = f"{name}/{method}-pages"
        export(run, folder / pages)
        links = {
            "Report": f"{name}/{method}/report.html",
            "Point-of-care page": f"{pages}/{PAGE}",
            "Card": f"{pages}/{CARD}",
        }
        if method == METHODS[0]:
            links["Validation on new patients"] = _validation(name, shown, scenario, run, folder)
            in_use = demo_triage.in_use(run, folder) if name == "triage" else []
        runs.append({"method": method, "headline": headline, "links": links})
        beside = shown.beside_truth(run.model, run.summary, scenario)
        rows += [[method, *row] for row in beside]
    note = "Ranges are 95% intervals."
    shortened = ", ".join(f"{key} = {value}" for key, value in shown.training.items())
    if shortened and not left_out:
        note += f" To keep the demo short, the paper's method trains with {shortened}."
    headers = ["Method", "Measure", "Estimated", "True"]
    rehearsal = f"resus rehearse {name}/{METHODS[0]} {name}/{data.name} --out {name}/rehearsal"
    return {
        "name": name,
        "title": study.title,
        "left_out": left_out,
        "about": f"{shown.patients:,} simulated patients. {about}.",
        "runs": runs,
        "in_use": in_use,
        "description": _description(name, shown, scenario, folder),
        "truth": Grid(name, headers, rows, title="Each estimate beside the truth", note=note),
        "rehearse": study.plant and rehearsal,
    }


def _description(name: str, shown: studies.Demo, scenario: str, folder: Path) -> dict[str, Any]:
    """Dates and sites are dealt at random. One site then loses half of those with the outcome."""
    outcome, rng = studies.named(name).outcome, np.random.default_rng(0)
    frame = simulate(name, patients=min(shown.patients, _DESCRIBED), scenario=scenario, seed=2)
    patient = frame["patient_id"].rank("dense").to_numpy()
    crew = frame["crew"].rank("dense").to_numpy() if "crew" in frame else patient
    day, is_lost = (rng.integers(limit, size=patient.max() + 1)[patient] for limit in (1096, 2))
    frame = frame.drop("year", strict=False).with_columns(
        date=np.datetime64("2022-01-01") + day,
        site=pl.format("Site {}", pl.Series(crew % _SITES + 1)),
    )
    lost = (pl.col("site") == "Site 1") & (pl.col(outcome) == 1) & pl.Series(is_lost == 1)
    data = folder / name / "dated.csv"
    frame.filter(~lost).write_csv(data)
    events = {"events": [{"date": "2023-07-01", "label": "A protocol that changes nothing"}]}
    run = describe(name, data, folder / name / "description", events)
    return {
        "finding": run.summary["finding"],
        "outcome": outcome,
        "link": f"{name}/description/report.html",
    }


def _validation(name: str, shown: studies.Demo, scenario: str, run: Run, folder: Path) -> str:
    later = folder / name / "later.csv"
    simulate(name, later, patients=shown.patients // 2, scenario=scenario, seed=1)
    validate(run, later, folder / name / "validation")
    return f"{name}/validation/report.html"
