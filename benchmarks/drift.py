"""How often a steady year gives a signal of drift, and how often a fault is dated to its month.

    python -m benchmarks.drift [--years 60] [--volumes 600 6000] [--nhamcs visits-2015-2018.csv]

A pool of visits is read and scored once, as it is and with each fault. Each year is drawn from it.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import resus
from resus.model.compute import compute
from resus.studies.triage import monitoring
from resus.studies.triage.cohort import OUTCOME
from resus.studies.triage.performance import ScoredVisits
from resus.tables.load import load
from resus.tables.settings import Settings

# Each fault, and the column whose signal must date it.
FAULTS = {
    "lost feed": ("spo2", pl.lit(None, pl.Float64)),
    "Fahrenheit": ("temp_c", (pl.col("temp_c") * 1.8 + 32).round(1)),
    "kPa": ("sbp_mmhg", (pl.col("sbp_mmhg") / 7.5).round(1)),
}
_WINTER = "fever|cough|breath|dyspnea|throat|congestion|flu"
_SUMMER = "injur|accident|lacerat|fall|bite|fracture"


class Pool:
    def __init__(self, model, visits):
        """The clean visits come first, and then a copy of them with each fault."""
        copies = [visits, *(visits.with_columns(new.alias(name)) for name, new in FAULTS.values())]
        self.model, self.size = model, visits.height
        every = pl.concat(copies, how="vertical_relaxed")
        self.table = load(every, model.columns, Settings(), each_alone=True)
        self.frame = monitoring.with_answers(model, self.table, self.table.frame)
        self.risk = compute(model.policies["full"].advice["risk"], self.frame)[:, 0]
        complaint, self.age = visits["complaint"].str.to_lowercase(), visits["age"].to_numpy()
        kinds = [complaint.str.contains(w).fill_null(False).to_numpy() for w in (_WINTER, _SUMMER)]
        self.seasonal = kinds[0] - 0.5 * kinds[1]
        self.has_a_gap = visits["spo2"].is_null().to_numpy() | visits["temp_c"].is_null().to_numpy()

    def weights(self, month, rng):
        """Chest infections are 3 times as common in January as in July, and injuries 0.6 times.
        At random, a month's log odds of a gap move by 0.3, and its mean age by about 1 year."""
        tilt = 0.55 * np.cos(month * np.pi / 6) * self.seasonal
        tilt += rng.normal(0, 0.3) * self.has_a_gap + rng.normal(0, 0.0025) * self.age
        return np.exp(tilt) / np.exp(tilt).sum()

    def signals(self, volume, is_seasonal, rng, fault=None, onset=None):
        month = np.sort(rng.integers(12, size=volume))
        rows = np.concatenate(
            [
                rng.choice(self.size, count, p=self.weights(m, rng) if is_seasonal else None)
                for m, count in enumerate(np.bincount(month, minlength=12))
            ]
        )
        dates = (np.datetime64("2024-01") + month).astype("M8[D]") + rng.integers(28, size=volume)
        if fault:
            rows += (dates >= onset) * self.size * (1 + list(FAULTS).index(fault))
        frame = self.frame[rows].with_columns(date=dates)
        alert = np.zeros(volume, bool)
        tested = ScoredVisits(frame, frame[OUTCOME].to_numpy(), self.risk[rows], alert, None, None)
        found = monitoring.by_month(self.model, self.table, frame, tested)
        return [(found.months.labels[s.episode.first], s.measure) for s in found.signals]

    def is_dated(self, volume, fault, rng):
        """The fault begins on a random day, up to the 20th, of a month from February on."""
        month = np.datetime64("2024-01") + rng.integers(1, 12)
        found = self.signals(volume, True, rng, fault, month.astype("M8[D]") + rng.integers(20))
        name = FAULTS[fault][0]
        periods = [period for period, one in found if one.column and one.column.name == name]
        return periods[:1] == [str(month)]


def simulated():
    run = resus.fit("triage", resus.simulate("triage", patients=10_000))
    later = resus.simulate("triage", patients=30_000, seed=1).filter(dead_on_arrival=0)
    return Pool(run.model, later)


def real(nhamcs):
    """The visits of 2018, for a model of the years before."""
    run = resus.fit("triage", nhamcs, config=Path(__file__).parents[1] / "examples/nhamcs.toml")
    tested = run.result.performance.visits.frame
    return Pool(run.model, tested.select(sorted(run.result.table.present - {"patient_id"})))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=60)
    parser.add_argument("--volumes", type=int, nargs="+", default=[600, 6000, 60_000])
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--nhamcs", type=Path, help="Its visits, in place of simulated ones")
    given = parser.parse_args()
    pool, rng = (
        real(given.nhamcs) if given.nhamcs else simulated(),
        np.random.default_rng(given.seed),
    )
    steady, faulty = range(given.years), range(given.years // 5)
    print(f"| Visits a year | Steady | Seasonal | {' | '.join(FAULTS)} |")
    for volume in given.volumes:
        trials = [
            *([bool(pool.signals(volume, seasons, rng)) for _ in steady] for seasons in (0, 1)),
            *([pool.is_dated(volume, fault, rng) for _ in faulty] for fault in FAULTS),
        ]
        cells = " | ".join(f"{sum(found)} of {len(found)}" for found in trials)
        print(f"| {volume:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
