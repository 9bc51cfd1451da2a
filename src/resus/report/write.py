"""A report's files: the page, `summary.json`, and the Word file, tables and figures."""

import json
from pathlib import Path

from resus import atomic
from resus.evaluate.results import Result
from resus.report.compose import Document, Report
from resus.report.figures import write_figures
from resus.report.page import render
from resus.report.spreadsheet import as_csv
from resus.report.word import write_word
from resus.tables import config
from resus.tables.write import csv_text

_POLICIES = {"full": "individual advice", "protocol": "the protocol"}


def write_document(report: Document, folder: Path, settings: str = "") -> None:
    simulated, mark, record = report.summary["simulated"], _mark(report), _record(report)
    images = write_figures(folder / "figures", list(report.figures.values()), simulated)
    write_word(report, folder / "report.docx", folder / "figures", mark, record)
    texts = {
        "report.html": render(
            "report.html", report=report, images=images, mark=mark, record=record, settings=settings
        ),
        "summary.json": json.dumps(report.summary, indent=1, allow_nan=False),
        **{f"tables/{name}.csv": as_csv(grid, simulated) for name, grid in report.grids.items()},
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")


def write_report(report: Report, folder: Path) -> None:
    result = report.result
    settings = config.dumps(result.table.settings)
    write_document(report, folder, settings)
    (folder / "study.toml").write_text(settings, encoding="utf-8")
    if report.names_rows:
        listed = {
            "excluded.csv": result.cohort.excluded.select("row", "reason"),
            # Not the cell itself, which may hold a name that strayed from another column.
            "faults.csv": result.all_faults.select("row", "column", "problem"),
        }
        for name, rows in listed.items():
            atomic.write_private(folder, name, csv_text(rows).encode())


def _mark(report: Document) -> str:
    """What every printed page says, since a page may be passed on alone."""
    if report.summary["simulated"]:
        return "Simulated data: not for patient care"
    if isinstance(report, Report) and isinstance(report.result, Result):
        uses = {policy: report.result.model.use(policy) for policy in report.result.model.policies}
        if len(set(uses.values())) > 1:
            return ". ".join(f"Use of {_POLICIES[policy]}: {use}" for policy, use in uses.items())
    if "use" in report.summary:
        return f"Use of this model: {report.summary['use']}"
    return "For research and audit: this report approves nothing for patient care"


def _record(report: Document) -> dict[str, str]:
    summary = report.summary
    record = {"Model": f"`{summary['model_id']}`"} if "model_id" in summary else {}
    record["Versions"] = ", ".join(map(" ".join, summary["versions"].items()))
    if not isinstance(report, Report):
        again = "`resus pool SUMMARY... --out again`, with these sites' summaries"
        return {**record, "To repeat it": again}
    folder = ", where RUN is the model's folder" if " RUN " in report.again else ""
    return {
        "Data": report.result.table.name,
        "SHA-256 of the data": f"`{summary['data_sha256']}`",
        "Seed": str(summary["seed"]),
        **record,
        "To repeat it": f"`{report.again}`{folder}",
    }
