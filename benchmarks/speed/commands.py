"""Rows for the other commands. Each is timed cold on the command line, and as one call in Python
once its module has been imported."""

from functools import partial
from itertools import islice

from benchmarks.speed import service
from benchmarks.speed.fits import PAPER_PATIENTS
from benchmarks.speed.table import Line, figure, seconds, under

# A small and a large registry, in patients.
SIZES = {"triage": (20_000, 1_000_000), "ohca": (10_000, 200_000), "tbi": (1_000, 15_000)}
# With these, a registry has a million rows or a little over.
MILLION_ROWS = {"triage": 1_000_000, "ohca": 1_000_000, "tbi": 37_000}
# A network scores no faster for having trained less.
SHORT_PAPER = {
    "triage": {},
    "ohca": {"seeds": 1, "steps": 2000, "fqe_steps": 2000},
    "tbi": {"epochs": 2},
}
TO_COMPARE = {
    "triage": '[scores.local]\nsource = "true_risk"\n',
    "ohca": "[[rules.stay]]\nstay_min = 15\n",
    "tbi": "[[rules.cool]]\ntemp_high_c = 37.5\n",
}
OPEN_DATA = (
    ("mimic", "mimic-iv-demo", "tbi"),
    ("mimic-ed", "mimic-iv-ed-demo", "triage"),
    ("physionet2012", "physionet-2012", "tbi"),
    ("nemsis", "nemsis", "ohca"),
)


def both_ways(bench, work, command, *arguments, **options):
    flags = [
        part
        for name, value in options.items()
        for part in ([f"--{name}"] if value is True else [f"--{name}", value])
    ]
    spread = [one for given in arguments for one in (given if isinstance(given, list) else [given])]
    cold = bench.resus(command, *spread, *flags)
    function = "import_" if command == "import" else command
    call = bench.timed(
        "ours", "call", one_core=False, function=function, positional=arguments, named=options
    )
    ours = f"{seconds(cold.seconds)}, {figure(cold.peak_gb)} GB"
    return Line(f"`{command}`, {work}", ours, f"in Python: {seconds(call['seconds'])}")


def start(bench):
    yield under("`resus --help`", bench.resus("--help", repeats=5).seconds, 0.3, "s")


def predict(bench):
    out, one = bench.folder / "scored.csv", bench.folder / "one.csv"
    for study, (small, _) in SIZES.items():
        many = bench.registry(study, bench.patients(study, MILLION_ROWS[study]), seed=1)
        with many.open() as lines:
            one.write_text("".join(islice(lines, 2)))
            rows = 1 + sum(1 for _ in lines)
        for method, training in (("recommended", {}), ("paper", SHORT_PAPER[study])):
            run = bench.fitted(study, bench.patients(study, small), method, **training)
            cost = bench.resus("predict", run, one, "--out", out, "--force", repeats=5)
            yield under(f"`predict`, {study}, {method}, one row", cost.seconds, 1, "s")
            cost = bench.resus("predict", run, many, "--out", out, "--force")
            yield under(f"`predict`, {study}, {method}, {rows:,} rows", cost.seconds, 20, "s")


def rehearse_tbi(bench):
    """It is long enough that the start of the command line is lost in it."""
    patients = bench.patients("tbi", PAPER_PATIENTS["tbi"])
    cost = bench.resus(
        "rehearse", bench.fitted("tbi", patients), bench.registry("tbi", patients),
        *["--replicates", 2] * (bench.scale < 1), "--out", bench.folder / "rehearsed", "--force",
    )  # fmt: skip
    work = f"`rehearse`, tbi, {patients:,} patients"
    yield Line(work, f"{seconds(cost.seconds)}, {figure(cost.peak_gb)} GB")


def study_commands(bench, study):
    out, config = bench.folder / "out", bench.folder / "compare.toml"
    config.write_text(TO_COMPARE[study])
    for patients in sorted({bench.patients(study, size) for size in SIZES[study]}):
        timed = partial(both_ways, bench, f"{study}, {patients:,} patients")
        data, new = (bench.registry(study, patients, seed) for seed in (0, 1))
        run = bench.run_folder(study, patients)
        yield timed("simulate", study, patients=patients, out=out.with_suffix(".csv"), force=True)
        yield timed("init", study, data, out=out.with_suffix(".toml"), force=True)
        yield timed("check", study, data)
        yield timed("describe", study, data, out=out / "described", force=True)
        yield timed("fit", study, data, out=run, force=True)
        compared = out / f"compared-{study}-{patients}"
        yield timed("compare", study, data, config=config, out=compared, force=True)
        yield timed("validate", run, new, out=out / "validated", force=True)
        yield timed("predict", run, new, out=out.with_suffix(".csv"), force=True)
    yield both_ways(bench, study, "export", run, out=out / "exported", force=True)
    if study == "triage":
        yield both_ways(bench, study, "threshold", run, risk=0.05, out=out / "moved", force=True)


def pool(bench):
    config, patients = bench.folder / "compare.toml", bench.patients("ohca", SIZES["ohca"][0])
    config.write_text(TO_COMPARE["ohca"])
    sites = [bench.folder / f"site-{seed}" for seed in range(3)]
    for seed, site in enumerate(sites):
        data = bench.registry("ohca", patients, seed)
        bench.resus("compare", "ohca", data, "--config", config, "--out", site, "--force")
    yield both_ways(bench, "ohca, 3 sites", "pool", sites, out=bench.folder / "pooled", force=True)


def imports(bench):
    if bench.open_data is None:
        yield Line("`import` of the open data", "not run: give --data")
        return
    for source, folder, study in OPEN_DATA:
        path, out = bench.open_data.resolve() / folder, bench.folder / "imported.parquet"
        yield both_ways(bench, folder, "import", source, path, study=study, out=out, force=True)


def serve(bench):
    for study, (small, _) in SIZES.items():
        patients, log = bench.patients(study, small), bench.folder / f"{study}-audit.sqlite"
        log.unlink(missing_ok=True)
        run, data = bench.fitted(study, patients), bench.registry(study, patients)
        yield from service.requests(bench, study, run, data, log)
        work, out = f"{study}, those requests", bench.folder / "audited.csv"
        yield both_ways(bench, work, "audit", log, study=study, out=out, force=True)


ROWS = {
    "help": start,
    "predict": predict,
    **{f"commands-{study}": partial(study_commands, study=study) for study in SIZES},
    "tbi-rehearse": rehearse_tbi,
    "pool": pool,
    "imports": imports,
    "serve": serve,
}
