"""Rows that set one inner loop beside a peer's. A rate is the steady state, taken after a warm-up
call. That call, which holds any compiling, is shown beside it and is not counted in it."""

from benchmarks.speed.table import faster, figure, seconds

TORCH_BATCHES = (256, 512, 1024, 2048, 4096, 8192)


def rate(found):
    return found["done"] / found["seconds"]


def rates(work, unit, ours, peer):
    def words(found):
        return f"{figure(rate(found))} {unit}/s (warm-up {seconds(found['warm_up_s'])})"

    beside = f"{peer['name']}: {words(peer)}"
    return faster(work, words(ours), beside, rate(ours) / rate(peer), 2)


def cql(bench):
    ours = bench.timed("ours", "cql", steps=bench.scaled(200_000, 5_000))
    peer = bench.timed("with_d3rlpy", "cql", peer=True, steps=bench.scaled(5_000, 200))
    yield rates("CQL, 13 inputs, 2 x 128, batch 32, one core", "steps", ours, peer)


def wd3qne(bench):
    ours = bench.timed("ours", "wd3qne", steps=bench.scaled(8_000, 300))
    peer = bench.timed("with_torch", "wd3qne", peer=True, steps=bench.scaled(3_000, 100))
    work = "WD3QNE, 2 x 128 and two heads of 256, batch 256, one core"
    yield rates(work, "steps", ours, peer)


def triage_network(bench):
    peers = []
    for cores, one_core in (("one core", True), ("all cores", False)):
        ours = bench.timed(
            "ours", "classifier", one_core=one_core, rows=bench.scaled(3_000_000, 512_000)
        )
        peer = bench.timed(
            "with_torch", "classifier", peer=True, one_core=one_core,
            rows=bench.scaled(1_000_000, 30_000), batches=TORCH_BATCHES, clock=bench.clock,
        )  # fmt: skip
        # Given all the cores, the peer may still use one, if that is faster.
        peers.append(peer)
        work = f"The triage network, batch 512, {cores}"
        yield rates(work, "rows", ours, max(peers, key=rate))


def bootstrap(bench):
    size = {"patients": bench.scaled(100_000, 20_000)}
    ours = bench.timed("ours", "bootstrap", resamples=10_000, **size)
    peer = bench.timed("with_sklearn", "bootstrap", resamples=bench.scaled(1_000, 50), **size)
    beside = f"{peer['name']}: {seconds(10_000 / rate(peer))}, from {peer['done']:,} resamples"
    work = f"10,000 bootstrap AUROCs of {size['patients']:,} patients, one core"
    yield faster(work, seconds(ours["seconds"]), beside, rate(ours) / rate(peer), 50)


ROWS = {"cql": cql, "wd3qne": wd3qne, "triage-network": triage_network, "bootstrap": bootstrap}
