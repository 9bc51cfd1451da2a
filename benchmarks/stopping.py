"""A rehearsal's rate of claims with early stopping, beside a count of 40 verdicts.

    python -m benchmarks.stopping

No registry is analysed. Each replicate's clearance is drawn from a known law, so the true rate is
known. The laws that are not normal show what comes of the assumption's being wrong.
"""

import argparse

import numpy as np
from scipy import stats

from resus.evaluate.estimate import Z_95, Interval
from resus.evaluate.power import CLAIMS, COUNTED, LOOKS, Replicate, claim_rate, is_precise, share

LAWS = {
    "Normal": stats.norm(),
    "Heavy tails (t, 5 d.f.)": stats.t(5),
    "Skewed toward claims": stats.skewnorm(3),
    "Skewed away": stats.skewnorm(-3),
}
RATES = (0.005, 0.025, 0.1, 0.5, 0.8, 0.99)


def with_clearance(clearance):
    gain = Interval(clearance + Z_95, clearance, clearance + 2 * Z_95)
    return Replicate("association" if clearance > 0 else "not_shown", gain, 0.0)


def rehearse(law, rate, rng):
    """The replicates used, their rate, and the rate from counting all of them."""
    done = [with_clearance(c) for c in law.rvs(COUNTED, random_state=rng) - law.isf(rate)]
    used = next((count for count in LOOKS if is_precise(done[:count])), COUNTED)
    return used, claim_rate(done[:used]), share(done, *CLAIMS)


def measure(law, rate, rehearsals, rng):
    """The mean number of replicates, and each way's root mean square error, width and coverage."""
    used, *ways = zip(*(rehearse(law, rate, rng) for _ in range(rehearsals)), strict=True)
    figures = []
    for found in ways:
        value, low, high = np.array([[each.value, each.low, each.high] for each in found]).T
        held = (low <= rate) & (rate <= high)
        figures.append([np.sqrt(np.mean((value - rate) ** 2)), np.mean(high - low), held.mean()])
    return np.mean(used), np.array(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearsals", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    print("Each pair is in per cent: with stopping, and then from a count of 40.\n")
    print("| Law | True rate | Replicates | Error | Width | Coverage |\n" + "|---" * 6 + "|")
    for name, law in LAWS.items():
        for rate in RATES:
            used, figures = measure(law, rate, given.rehearsals, rng)
            pairs = " | ".join(f"{100 * a:.1f}, {100 * b:.1f}" for a, b in figures.T)
            print(f"| {name} | {100 * rate:g} | {used:.0f} | {pairs} |", flush=True)


if __name__ == "__main__":
    main()
