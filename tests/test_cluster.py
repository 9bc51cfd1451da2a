"""A real scheduler and two worker processes, all on loopback."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

import cloudpickle
import numpy as np
import psutil
import pytest
from distributed import LocalCluster, WorkerPlugin
from threadpoolctl import threadpool_info

import resus
from resus import cluster, extras, parallel
from resus.errors import InputError
from resus.model import store

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # With no dashboard the scheduler still has an HTTP port, by default on every interface.
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "worker_dashboard_address": None,
}
SMALL = {
    "triage": (4000, {"resamples": 100}),
    "ohca": (
        6000,
        {"folds": 2, "repeats": 2, "seeds": 3, "steps": 100, "fqe_steps": 100, "trees": 3},
    ),
    "tbi": (300, {}),
}


@pytest.fixture(scope="module")
def dask():
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **LOOPBACK) as started:
        pids = [worker.pid for worker in started.workers.values()]
        sockets = [one for pid in pids for one in psutil.Process(pid).net_connections()]
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
        assert started.scheduler.http_server.address == "127.0.0.1"
        yield started


def test_work_goes_to_both_workers_on_one_thread_each_and_returns_in_order(dask):
    weights = np.arange(5.0)

    def work(number):
        time.sleep(0.05)
        inner = parallel.each(lambda _: threading.get_ident(), range(3), "Inner")
        threads = {library["num_threads"] for library in threadpool_info()}
        return weights * number, os.getpid(), set(inner) == {threading.get_ident()}, threads

    with parallel.on_cluster(dask.scheduler_address):
        parallel.each(work, range(2), "Importing")
        values, pids, in_turn, threads = zip(*parallel.each(work, range(12), "Outer"), strict=True)
    assert np.array_equal(values, np.outer(range(12), weights))
    assert set(pids) == {worker.pid for worker in dask.workers.values()}
    assert all(in_turn) and all(counts == {1} for counts in threads)
    assert parallel.each(lambda _: os.getpid(), [0], "Local again") == [os.getpid()]


def test_an_error_in_the_work_arrives_as_itself(dask):
    def work(number):
        raise InputError(f"Row {number}.", "Another.")

    with pytest.raises(InputError) as error, parallel.on_cluster(dask.scheduler_address):
        parallel.each(work, [7], "Failing")
    assert error.value.problems == ("Row 7.", "Another.")


@pytest.fixture
def fit(tmp_path, monkeypatch):
    # Drawing takes most of so small a fit's time, and never happens on a worker.
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)

    def small(study, method, address=None):
        patients, training = SMALL[study]
        data, out = resus.simulate(study, patients=patients), tmp_path / str(bool(address))
        config = {"training": training}
        return resus.fit(study, data, out, method=method, config=config, cluster=address)

    return small


def assert_same(here, there):
    assert there.summary == here.summary
    assert store.identity(store.load(there.path)) == store.identity(store.load(here.path))


@pytest.mark.parametrize("study", SMALL)
def test_a_fit_equals_the_local_one(dask, fit, study):
    assert_same(fit(study, "recommended"), fit(study, "recommended", dask.scheduler_address))


def test_a_rehearsal_equals_the_local_one(dask, fit, tmp_path):
    run, data = fit("tbi", "recommended").path, resus.simulate("tbi", patients=SMALL["tbi"][0])
    here, there = (
        resus.rehearse(run, data, tmp_path / name, replicates=2, cluster=address)
        for name, address in (("here", None), ("there", dask.scheduler_address))
    )
    assert there.summary == here.summary


class KillsItsWorkerOnce(WorkerPlugin):
    """As a piece of work starts, once that file has been made."""

    def __init__(self, fuse):
        self.fuse = fuse

    def transition(self, key, start, finish, **_):
        if finish == "executing":
            with suppress(FileNotFoundError):
                self.fuse.unlink()
                os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_killed_among_the_seeds_of_a_fit_changes_nothing(dask, fit, tmp_path, monkeypatch):
    here, fuse, each = fit("ohca", "paper"), tmp_path / "fuse", parallel.each
    before = {worker.pid for worker in dask.workers.values()}

    def lighting_the_fuse(work, items, label):
        if "CQL" in label:
            fuse.touch()
        return each(work, items, label)

    monkeypatch.setattr(parallel, "each", lighting_the_fuse)
    # The workers cannot import this file, so the plugin goes to them whole.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with dask.get_client() as client:
        client.register_plugin(KillsItsWorkerOnce(fuse))
    there = fit("ohca", "paper", dask.scheduler_address)
    assert len(before & {worker.pid for worker in dask.workers.values()}) == 1
    assert_same(here, there)


def test_workers_with_another_release_are_refused(dask, monkeypatch):
    monkeypatch.setattr(extras, "releases", lambda _: {"numpy": "2.1"})
    with (
        pytest.raises(InputError, match=r"numpy is [\d.]+ there and 2\.1 here"),
        parallel.on_cluster(dask.scheduler_address),
    ):
        pass


def test_a_scheduler_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "FIRST_WORKER_S", 0.1)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="has no workers"),
        parallel.on_cluster(empty.scheduler_address),
    ):
        pass


def test_an_unreachable_scheduler_is_refused_before_the_data_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    with pytest.raises(InputError, match="no Dask scheduler could be reached"):
        resus.fit("triage", tmp_path / "absent.csv", tmp_path / "run", cluster=address)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1"])
def test_an_address_needs_a_port(address, monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("It tried to connect."))
    with pytest.raises(InputError, match="no port"), parallel.on_cluster(address):
        pass


def test_a_missing_extra_is_named(dask, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(InputError, match=r"dask\[distributed\]"),
        parallel.on_cluster(dask.scheduler_address),
    ):
        pass
