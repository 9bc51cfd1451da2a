"""Rows that time a whole command at full size, on all the cores, from a cold start."""

import json
import re
import sys
from functools import partial

from benchmarks.speed.table import Line, faster, figure, longer, seconds, under
from benchmarks.speed.training import rate

PAPER_PATIENTS = {"triage": 8_981_181, "ohca": 73_905, "tbi": 2_745}
SEEDS, STEPS = 30, 40_000


def paper_training(bench, study):
    """The defaults, unless this is a smoke run."""
    if bench.scale == 1 or study == "triage":
        return {}
    if study == "tbi":
        return {"epochs": bench.scaled(30), "trees": bench.scaled(100, 5)}
    steps = bench.scaled(STEPS, 100)
    seeds, trees = bench.scaled(SEEDS, 2), bench.scaled(100, 5)
    return {"seeds": seeds, "steps": steps, "fqe_steps": steps, "trees": trees}


def ohca_paper(bench):
    patients, training = bench.patients("ohca", 73_905), paper_training(bench, "ohca")
    cost = bench.fit("ohca", patients, "paper", **training)
    summary = (bench.run_folder("ohca", patients, "paper") / "summary.json").read_text()
    ours = f"{seconds(cost.seconds)}, {json.loads(summary)['gradient_steps']:,} steps"
    timed = bench.scaled(5_000, 200)
    peers = [bench.timed("with_d3rlpy", name, peer=True, steps=timed) for name in ("cql", "fqe")]
    seeds, steps = training.get("seeds", SEEDS), training.get("steps", STEPS)
    peer_s = sum(seeds * steps / rate(peer) for peer in peers)
    beside = (
        f"{peers[0]['name']} on one core, {seeds} seeds of {steps:,} CQL and FQE steps each: "
        f"{seconds(peer_s)}, from {timed:,} of each"
    )
    work = f"`fit ohca --method paper`, {patients:,} patients"
    yield faster(work, ours, beside, peer_s / cost.seconds, 25)


def growth(bench, study, method):
    size = PAPER_PATIENTS[study]
    small = bench.patients(study, size / 10 if study == "triage" else size)
    large = size if study == "triage" and bench.scale == 1 else 10 * small
    training = paper_training(bench, study) if method == "paper" else {}
    tenth, whole = (bench.fit(study, n, method, **training) for n in (small, large))
    work = f"`fit {study} --method {method}`, {large:,} patients"
    yield longer(work, whole.seconds, f"{small:,} patients", tenth.seconds, 12)
    if study == "triage":
        yield under("The same, time", whole.seconds, 600, "s")
        yield under("The same, peak memory", whole.peak_gb, 6, "GB")
    else:
        beside = f"{small:,} patients: {figure(tenth.peak_gb)} GB"
        yield Line("The same, peak memory", f"{figure(whole.peak_gb)} GB", beside)


def import_mimic(bench):
    def measured(rows):
        """Seconds for gzip, and the name, seconds and peak GB of each import."""
        script = ["-m", "benchmarks.mimic_import", "--rows", rows, "--keep", bench.folder]
        output = bench.run([sys.executable, *script]).output
        lines = re.findall(r"^(.{24}) *([\d.]+) s *([\d.]+) s of CPU(?: *(\d+) MB)?", output, re.M)
        (_, gzip_s, _), *imports = (
            (name.strip(), float(wall if bench.clock == "wall" else cpu), int(mb or 0) / 1e3)
            for name, wall, cpu, mb in lines
        )
        return gzip_s, imports

    rows = bench.scaled(40_000_000, 1_000_000)
    (gzip_s, imports), (_, smaller) = measured(rows), measured(rows // 4)
    for (name, taken_s, peak_gb), (_, _, smaller_gb) in zip(imports, smaller, strict=True):
        work = f"`import mimic`, {rows:,} chart rows, {name.removeprefix('import, ')}"
        yield longer(work, taken_s, "`gzip -dc`", gzip_s, 1.5)
        beside = f"a quarter of the rows: {figure(smaller_gb)} GB"
        yield Line(
            "The same, peak memory", f"{figure(peak_gb)} GB", beside, peak_gb / smaller_gb,
            "under 4 GB", peak_gb < 4,
        )  # fmt: skip


def demo(bench):
    if bench.scale < 1:
        yield Line("`resus demo`", "not run: it has no smaller size")
        return
    cost = bench.resus("demo", "--out", bench.folder / "demo", "--force")
    yield under("`resus demo`", cost.seconds, 180, "s")


ROWS = {
    "ohca-paper": ohca_paper,
    **{
        f"grow-{study}-{method}": partial(growth, study=study, method=method)
        for study in PAPER_PATIENTS
        for method in ("recommended", "paper")
    },
    "import-mimic": import_mimic,
    "demo": demo,
}
