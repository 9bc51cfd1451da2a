"""The whole `fit triage` on NHAMCS, beside CatBoost and the explainable boosting machine.

Each peer has its default settings, by which CatBoost uses all the cores and EBM all but one. It
gets the visits that resus trained and tested on, with the same inputs as resus cleaned them, and
the complaint as a category. A peer's time is only that of fitting and predicting. The time of resus
runs from a cold start to the report.
"""

import json

from benchmarks.speed.bench import ROOT
from benchmarks.speed.table import Line, faster, seconds

# Each function of `loops/with_boosters.py`, and how many times as fast resus should be.
GOALS = {"catboost": 4, "ebm": 15}


def triage_peers(bench):
    work = "`fit triage`, NHAMCS"
    if bench.open_data is None or bench.scale < 1:
        yield Line(work, "not run: it needs --data, and has no smaller size")
        return
    data = bench.open_data.resolve() / "nhamcs/visits-2015-2018.csv"
    config, out = ROOT / "examples/nhamcs.toml", bench.folder / "nhamcs"
    ours = bench.resus(
        "fit", "triage", data, "--config", config, "--out", out, "--force", repeats=3
    )
    auroc = json.loads((out / "summary.json").read_text())["auroc"]["value"]
    visits = bench.folder / "nhamcs.parquet"
    bench.timed("triage_visits", "write", one_core=False, data=data, config=config, out=visits)
    call = {"function": "fit", "positional": ["triage", data], "named": {"config": config}}
    in_python = bench.timed("ours", "call", one_core=False, **call)
    yield Line("`resus.fit`, NHAMCS, with no files written", seconds(in_python["seconds"]))
    for name, goal in GOALS.items():
        peer = bench.timed("with_boosters", name, peer=True, one_core=False, visits=visits)
        beside = f"{peer['name']}: {seconds(peer['seconds'])}"
        yield faster(work, seconds(ours.seconds), beside, peer["seconds"] / ours.seconds, goal)
        yield Line(
            "The same, AUROC in the last year", f"{auroc:.3f}",
            f"{peer['name']}: {peer['auroc']:.3f}", goal="higher", met=auroc > peer["auroc"],
        )  # fmt: skip


ROWS = {"triage-peers": triage_peers}
