"""The one stopwatch, for resus and its peers."""

import time


def once(work):
    """`work()` returns how much it did."""
    wall, cpu = time.perf_counter(), time.process_time()
    done = work()
    return {"done": done, "wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def steady(work, amount, warm_up=50):
    """`work(amount)`, after a short call that compiles whatever needs it."""
    first = once(lambda: work(warm_up))
    return {**once(lambda: work(amount)), "warm_up_s": first["wall"]}
