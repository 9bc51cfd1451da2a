"""Every study, by both methods, on simulated registries, beside the known truth."""

import logging
import os
from pathlib import Path
from typing import Any

from resus import atomic, studies
from resus.api.export import CARD, PAGE, export
from resus.api.fit import fit
from resus.api.simulate import simulate
from resus.columns import STUDIES
from resus.model import store
from resus.report.blocks import Grid
from resus.report.cells import Cell
from resus.report.page import render
from resus.tables import config
from resus.tables.settings import Settings

METHODS = ("recommended", "paper")


def demo(out: str | os.PathLike[str] = "demo", *, force: bool = False) -> Path:
    """Returns the index page, which leads to every report."""
    with atomic.new_folder(Path(out), force=force, holds=("index.html", *STUDIES)) as folder:
        shown = [_run_study(name, folder) for name in STUDIES]
        page = render("index.html", title="Three studies, two methods each", studies=shown)
        (folder / "index.html").write_text(page, encoding="utf-8")
    return Path(out) / "index.html"


def _run_study(name: str, folder: Path) -> dict[str, Any]:
    study = studies.named(name)
    scenario, about = next(iter(study.scenarios.items()))
    data, settings = folder / name / "registry.csv", folder / name / "study.toml"
    simulate(name, data, patients=study.demo_patients, scenario=scenario)
    chosen = Settings(study=name, training=dict(study.demo_training))
    settings.write_text(config.dumps(chosen), encoding="utf-8")

    runs = []
    rows: list[list[Cell | str]] = []
    for method in METHODS:
        run = fit(name, data, folder / name / method, method=method, config=settings)
        headline = run.summary["finding"][0]
        logging.getLogger("resus").info(f"{name}, {method} method: {headline}")
        pages = f"{name}/{method}-pages"
        export(run.path, folder / pages)
        links = {
            "Report": f"{name}/{method}/report.html",
            "Point-of-care page": f"{pages}/{PAGE}",
            "Card": f"{pages}/{CARD}",
        }
        runs.append({"method": method, "headline": headline, "links": links})
        beside = study.beside_truth(store.load(run.path), run.summary, scenario)
        rows += [[method, *row] for row in beside]
    shortened = ", ".join(f"{key} = {value}" for key, value in study.demo_training.items())
    truth = Grid(
        name, "Each estimate beside the truth", ["Method", "Measure", "Estimated", "True"], rows,
        f"To keep the demo short, it trains with {shortened}." if shortened else "",
    )  # fmt: skip
    about = f"{study.demo_patients:,} simulated patients. {about}."
    return {"title": study.title, "about": about, "runs": runs, "truth": truth}
