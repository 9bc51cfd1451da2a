"""Each command is one call to the function of the same name."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import resus

app = Typer(
    help=resus.__doc__,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # The pretty kind can print local variables, and those hold patients.
    pretty_exceptions_enable=False,
)
say = logging.getLogger("resus").info
# Spelt out, since importing the declarations would double the time of `--help`.
_STUDIES = "triage, ohca or tbi."

Study = Annotated[str, Argument(metavar="STUDY", help=_STUDIES)]
Data = Annotated[Path, Argument(metavar="DATA", help="CSV, Excel, Parquet, SAS, Stata or SPSS.")]
Run = Annotated[Path, Argument(metavar="RUN", help="A folder that `fit` or `compare` wrote.")]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write.")]
OutFile = Annotated[Path, Option("--out", metavar="FILE", help="A .csv or .parquet file.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A study.toml.")]
Method = Annotated[str | None, Option(help="recommended (the default) or paper.")]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler. Patient data go to it and its workers."),
]
ReviewBy = Annotated[
    str | None, Option(metavar="YYYY-MM-DD", help="No advice is given after this day.")
]
Rule = Annotated[str | None, Option(metavar="NAME", help="Which, if RUN compares several rules.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier result at --out.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"resus {resus.__version__}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(out: OutFolder = Path("demo"), force: Force = False) -> None:
    """Run every study, by both methods, on simulated registries."""
    say(f"Open {resus.demo(out, force=force)}")


@app.command()
def simulate(
    study: Study,
    out: OutFile,
    patients: Annotated[int | None, Option(help="Default: the study's usual size.")] = None,
    scenario: Annotated[str | None, Option(help="A wrong name lists them all.")] = None,
    seed: int = 0,
    force: Force = False,
) -> None:
    """Write a made-up registry whose truth is known."""
    frame = resus.simulate(study, out, patients=patients, scenario=scenario, seed=seed, force=force)
    say(f"Wrote {frame.height:,} simulated rows to {out}")


@app.command("import")
def import_(
    source: Annotated[
        str,
        Argument(metavar="SOURCE", help="mimic, mimic-ed, physionet2012, clif, long or nemsis."),
    ],
    path: Annotated[Path, Argument(metavar="PATH", help="The download, as it came.")],
    study: Annotated[str, Option(help=_STUDIES)],
    out: OutFile,
    all_diagnoses: Annotated[
        bool, Option("--all-diagnoses", help="mimic, clif, long: not only brain injury.")
    ] = False,
    carevue_only: Annotated[
        bool, Option("--carevue-only", help="mimic: only the stays that MIMIC-IV lacks.")
    ] = False,
    intubated_gcs: Annotated[
        str, Option(help="mimic, clif, long: `sum`, with a verbal score of 1, or `15`.")
    ] = "sum",
    device_temperatures: Annotated[
        bool, Option(help="mimic: count readings from cooling devices and catheters.")
    ] = True,
    alive_after_discharge: Annotated[
        bool,
        Option(
            "--alive-after-discharge",
            help="mimic, clif, long: study death in hospital, where later deaths are not recorded.",
        ),
    ] = False,
    map_file: Annotated[
        Path | None, Option("--map", metavar="FILE", help="long, clif: the map of items and units.")
    ] = None,
    all_reports: Annotated[
        bool, Option("--all-reports", help="nemsis: keep transfers and routine transport too.")
    ] = False,
    subset: Annotated[str | None, Option(help="physionet2012: only set a, b or c.")] = None,
    mimic_iv: Annotated[Path | None, Option(help="mimic-ed: the MIMIC-IV folder.")] = None,
    force: Force = False,
) -> None:
    """Turn a public data format into a study's columns."""
    frame = resus.import_(
        source,
        path,
        study,
        out,
        all_diagnoses=all_diagnoses,
        carevue_only=carevue_only,
        intubated_gcs=intubated_gcs,
        device_temperatures=device_temperatures,
        alive_after_discharge=alive_after_discharge,
        map_file=map_file,
        all_reports=all_reports,
        subset=subset,
        mimic_iv=mimic_iv,
        force=force,
    )
    say(f"Wrote {frame.height:,} rows to {out}")


@app.command()
def init(
    study: Study,
    data: Data,
    out: Annotated[Path, Option(metavar="FILE")] = Path("study.toml"),
    encoding: Annotated[str | None, Option(help="Of a text file, if it is not found.")] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook that has several.")] = None,
    force: Force = False,
) -> None:
    """Draft a study.toml from your columns and codes."""
    say(resus.init(study, data, out, encoding=encoding, sheet=sheet, force=force))


@app.command()
def check(study: Study, data: Data, config: Config = None, method: Method = None) -> None:
    """List every fault and exclusion, without fitting."""
    checked = resus.check(study, data, config=config, method=method)
    if not checked.ok:
        raise resus.InputError(str(checked))
    print(checked)


@app.command()
def fit(
    study: Study,
    data: Data,
    out: OutFolder,
    method: Method = None,
    config: Config = None,
    seed: Annotated[int | None, Option(help="Default: study.toml's, or 0.")] = None,
    ablations: Annotated[
        bool, Option("--ablations", help="ohca, paper method: add its two ablations.")
    ] = False,
    leave_one_site_out: Annotated[
        bool,
        Option("--leave-one-site-out", help="triage: also test each site on a refit without it."),
    ] = False,
    cluster: Cluster = None,
    force: Force = False,
) -> None:
    """Fit and evaluate a model, and write its report."""
    say(
        resus.fit(
            study, data, out, method=method, config=config, seed=seed, ablations=ablations,
            leave_one_site_out=leave_one_site_out, cluster=cluster, force=force,
        )
    )  # fmt: skip


@app.command()
def describe(
    study: Study, data: Data, out: OutFolder, config: Config = None, force: Force = False
) -> None:
    """Report on the registry itself: outcomes, completeness, trends and sites."""
    say(resus.describe(study, data, out, config=config, force=force))


@app.command()
def compare(
    study: Study,
    data: Data,
    out: OutFolder,
    config: Annotated[Path, Option(metavar="FILE", help="A study.toml with rules or scores.")],
    seed: Annotated[int | None, Option(help="Default: study.toml's, or 0.")] = None,
    force: Force = False,
) -> None:
    """Evaluate your own rules or scores, and write their report."""
    say(resus.compare(study, data, out, config=config, seed=seed, force=force))


@app.command()
def pool(
    summaries: Annotated[
        list[Path],
        Argument(metavar="SUMMARY...", help="Each site's summary.json, or the folder that has it."),
    ],
    out: OutFolder,
    force: Force = False,
) -> None:
    """Combine several sites' comparisons or validations."""
    say(resus.pool(summaries, out, force=force))


@app.command()
def validate(
    run: Run,
    data: Data,
    out: OutFolder,
    config: Config = None,
    recalibrate: Annotated[
        bool, Option("--recalibrate", help="triage: also write DIR/recalibrated, a new run.")
    ] = False,
    against: Annotated[
        Path | None, Option(metavar="RUN", help="triage: another model, to compare with this one.")
    ] = None,
    force: Force = False,
) -> None:
    """Test the frozen model on new patients."""
    say(
        resus.validate(
            run, data, out, config=config, recalibrate=recalibrate, against=against, force=force
        )
    )


@app.command()
def threshold(
    run: Run,
    out: OutFolder,
    alert_rate: Annotated[
        float | None, Option(help="The share of patients to alert for, rules included.")
    ] = None,
    sensitivity: Annotated[
        float | None, Option(help="The share of critical patients to find by their risk.")
    ] = None,
    risk: Annotated[float | None, Option(help="The threshold itself, from 0 to 1.")] = None,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Count alerts here. Default: in training.")
    ] = None,
    config: Config = None,
    force: Force = False,
) -> None:
    """Change the risk from which a triage model alerts, with no refit."""
    model = resus.threshold(
        run, out, alert_rate=alert_rate, sensitivity=sensitivity, risk=risk, data=data,
        config=config, force=force,
    )  # fmt: skip
    say(f"{model.facts.evidence.finding[1]}\nGive {out} to predict, serve and export.")


@app.command()
def rehearse(
    run: Run,
    data: Data,
    out: OutFolder,
    gain: Annotated[
        float | None,
        Option(metavar="POINTS", help="Of survival, to plant. Default: 2 for ohca, 3 for tbi."),
    ] = None,
    confounding: Annotated[
        float,
        Option(metavar="RATIO", help="The odds ratio of an unrecorded sign, to plant."),
    ] = 1,
    replicates: Annotated[
        int | None,
        Option(help="Analyses with no effect, and again with one. By default 16 to 40, as needed."),
    ] = None,
    config: Config = None,
    seed: Annotated[int | None, Option(help="Default: the run's.")] = None,
    cluster: Cluster = None,
    force: Annotated[
        bool, Option("--force", help="Replace an earlier result, or another's progress, at --out.")
    ] = False,
) -> None:
    """Measure false claims and power on your own patients. Repeat it to resume."""
    say(
        resus.rehearse(
            run, data, out, config=config, seed=seed, gain=gain, replicates=replicates,
            confounding=confounding, cluster=cluster, force=force,
        )
    )  # fmt: skip


@app.command()
def predict(
    run: Run,
    data: Data,
    out: OutFile,
    config: Config = None,
    policy: Annotated[str, Option(help="full, or for ohca the short protocol.")] = "full",
    rule: Rule = None,
    force: Force = False,
) -> None:
    """Score patients: one row out for each row in."""
    scored = resus.predict(run, data, out, config=config, policy=policy, rule=rule, force=force)
    counts = scored["status"].value_counts().sort("status").iter_rows()
    say(f"Wrote {out}: {', '.join(f'{rows:,} {status}' for status, rows in counts)}")


@app.command()
def serve(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="At most one for each study.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(help="Any but loopback needs authentication.")] = "127.0.0.1",
    config: Annotated[
        Path | None, Option(metavar="FILE", help="TOML: CDS clients, TLS and local FHIR codes.")
    ] = None,
    token_file: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the bearer token. Default: $RESUS_TOKEN.")
    ] = None,
    audit: Annotated[
        Path | None, Option(metavar="FILE", help="Keep every answer in this SQLite file.")
    ] = None,
    review_by: ReviewBy = None,
) -> None:
    """Answer over HTTP: JSON, FHIR and CDS Hooks."""
    resus.serve(
        runs, host=host, port=port, config=config, token_file=token_file, audit=audit,
        review_by=review_by,
    )  # fmt: skip


@app.command()
def audit(
    log: Annotated[Path, Argument(metavar="LOG", help="The file of `resus serve --audit`.")],
    study: Annotated[str, Option(help=_STUDIES)],
    out: OutFile,
    repeats: Annotated[
        bool, Option("--repeats", help="Every answer, not one for each visit or window.")
    ] = False,
    request: Annotated[
        str | None, Option(metavar="ID", help="Only the answer with this request_id.")
    ] = None,
    force: Force = False,
) -> None:
    """Export the audit log as a table for `validate`."""
    rows = resus.audit(log, study, out, repeats=repeats, request=request, force=force)
    say(f"Wrote {rows.height:,} rows to {out}")


@app.command()
def export(
    run: Run,
    out: OutFolder,
    rule: Rule = None,
    force: Force = False,
    review_by: ReviewBy = None,
) -> None:
    """Write the offline page and the printable card."""
    page = resus.export(run, out, rule=rule, force=force, review_by=review_by)
    say(f"Open {page} on the device, and print {page.with_name('card.html')}")
