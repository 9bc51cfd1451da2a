"""Rows for the recommended cardiac-arrest study, each beside another command in the same run."""

import random

from benchmarks.speed.table import Line, longer

FIVE_RULES = """
[rules]
both = [{ when = { shockable = true, age = { below = 70 } }, leave_by_min = 7 }, { stay_min = 20 }]
ecpr = [{ when = { shockable = true, age = { below = 70 } }, leave_by_min = 10 }]
stay = [{ stay_min = 15 }]
window = [{ stay_min = 9, leave_by_min = 17 }]
late = [{ leave_by_min = 40 }]
"""
NO_EARLIER = Line("Beside 0.2.0", "not run: give --earlier")


def fit(bench):
    if bench.earlier is None:
        yield NO_EARLIER
        return
    for size in (73_905, 20_000, 5_000):
        patients = bench.patients("ohca", size)
        now, then = bench.fit("ohca", patients, "recommended"), fit_earlier(bench, patients)
        yield longer(f"`fit ohca`, {patients:,} patients", now.seconds, "0.2.0", then.seconds, 2)


def fit_earlier(bench, patients):
    data, out = bench.registry("ohca", patients), bench.run_folder("ohca", patients, "earlier")
    return bench.run([bench.earlier, "fit", "ohca", data, "--out", out, "--force"])


def rehearse(bench):
    """Each release has its default number of replicates, unless this is a smoke run."""
    if bench.earlier is None:
        yield NO_EARLIER
        return
    patients = bench.patients("ohca", 73_905)
    given = [bench.registry("ohca", patients), "--force", *["--replicates", 2] * (bench.scale < 1)]
    now = bench.resus(
        "rehearse", bench.fitted("ohca", patients), *given, "--out", bench.folder / "rehearsed"
    )
    fit_earlier(bench, patients)
    run, out = bench.run_folder("ohca", patients, "earlier"), bench.folder / "rehearsed-earlier"
    then = bench.run([bench.earlier, "rehearse", run, *given, "--out", out])
    yield longer(f"`rehearse ohca`, {patients:,} patients", now.seconds, "0.2.0", then.seconds, 0.2)


def predictors(bench):
    patients = bench.patients("ohca", 73_905)
    few, many = (fit_with_own(bench, patients, count).seconds for count in (10, 100))
    yield longer(f"`fit ohca`, {patients:,} patients, 100 own predictors", many, "10", few, 3)


def fit_with_own(bench, patients, count):
    """Half of the added predictors are numbers and half are yes or no. All are noise."""
    data, config = bench.folder / "wide.csv", bench.folder / "wide.toml"
    kinds = {f"own_{i}": "yes_no" if i % 2 else "number" for i in range(count)}
    config.write_text("".join(f'[predictors.{n}]\nkind = "{k}"\n' for n, k in kinds.items()))
    rng = random.Random(0)
    draw = {"number": lambda: f"{rng.gauss(50, 10):.1f}", "yes_no": lambda: rng.choice("001")}
    with bench.registry("ohca", patients).open() as narrow, data.open("w") as wide:
        print(next(narrow).rstrip(), *kinds, sep=",", file=wide)
        for line in narrow:
            print(",".join([line.rstrip(), *(draw[kind]() for kind in kinds.values())]), file=wide)
    out = bench.folder / "wide"
    return bench.resus("fit", "ohca", data, "--config", config, "--out", out, "--force")


def compare(bench):
    patients, config = bench.patients("ohca", 73_905), bench.folder / "rules.toml"
    config.write_text(FIVE_RULES)
    data, out = bench.registry("ohca", patients), bench.folder / "compared"
    fit_s = bench.fit("ohca", patients, "recommended").seconds
    five = bench.resus("compare", "ohca", data, "--config", config, "--out", out, "--force")
    work = f"`compare ohca`, five rules, {patients:,} patients"
    yield longer(work, five.seconds, "`fit`", fit_s, 1)
    edited = bench.timed("ours", "compare_again", one_core=False, registry=data, config=config)
    yield longer("`run.compare`, one edited rule", edited["seconds"], "`fit`", fit_s, 0.05)


ROWS = {
    "ohca-fit": fit,
    "ohca-rehearse": rehearse,
    "ohca-predictors": predictors,
    "ohca-compare": compare,
}
