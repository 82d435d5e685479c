"""Queries that fan out over threads, processes and a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

import copista

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module")
def pipeline(loans):
    return loans.fitted()


@pytest.fixture
def logged(pipeline, tmp_path):
    """An original that notes each process in which it is unpickled, and that can kill the one it is in, once."""
    log = tmp_path / "unpickled"

    class Logged:  # a local class, so that it travels whole
        doomed = False

        def __getstate__(self):
            return {"doomed": self.doomed}

        def __setstate__(self, state):
            self.doomed, self.batches = state["doomed"], 0
            with log.open("a") as stream:
                print(os.getpid(), file=stream)

        def predict(self, frame):
            self.batches += 1
            if self.doomed and self.batches == 5 and not log.with_name("killed").exists():
                log.with_name("killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.02)
            return pipeline.predict(frame)

        def processes(self):
            return log.read_text().split()

    return Logged()


@pytest.fixture
def assert_same(copy_loans, pipeline, loans):
    def check(result):
        alone, rows = copy_loans(pipeline), loans.history()[0]
        assert np.array_equal(result.model.predict_proba(rows), alone.model.predict_proba(rows))
        assert (result.queries, result.fidelity) == (alone.queries, alone.fidelity)

    return check


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, SPAWN) as executor:
        yield executor


@pytest.mark.parametrize("workers", [1, 5])
def test_the_copy_does_not_depend_on_the_workers_or_the_order_of_their_answers(
    workers, pipeline, copy_loans, assert_same
):
    threads = set()

    def dawdling(frame):
        threads.add(threading.get_ident())
        time.sleep(frame["age"].iloc[0] / 3_000)
        return pipeline.predict(frame)

    with ThreadPoolExecutor(workers) as executor:
        assert_same(copy_loans(dawdling, executor=executor, batch_size=100))
    assert len(threads - {threading.get_ident()}) == workers


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_each_process_gets_the_original_once(where, request, logged, pipeline, assert_copies, assert_same):
    assert_same(assert_copies(logged, pipeline.predict, executor=request.getfixturevalue(where), batch_size=50))
    assert len(logged.processes()) == len(set(logged.processes()) - {str(os.getpid())}) <= 2


def test_a_worker_that_cannot_see_this_disk_is_sent_the_original(processes, logged, copy_loans, assert_same):
    class Elsewhere(ProcessPoolExecutor):
        def submit(self, function, path, *args):
            return processes.submit(function, Path("/absent") / path.name, *args)

    assert_same(copy_loans(logged, executor=Elsewhere(2), batch_size=100))
    assert len(logged.processes()) == len(set(logged.processes()))


def test_a_dask_worker_killed_midway_changes_nothing(cluster, logged, copy_loans, assert_same, tmp_path):
    logged.doomed = True
    assert_same(copy_loans(logged, executor=cluster, batch_size=50))
    assert (tmp_path / "killed").exists()


def test_a_pool_that_breaks_stops_the_run_and_it_resumes(logged, copy_loans, assert_same, pipeline, tmp_path):
    logged.doomed = True
    with ProcessPoolExecutor(1, SPAWN) as executor, pytest.raises(copista.OracleError, match="a worker failed"):
        copy_loans(logged, executor=executor, batch_size=50, folder=tmp_path / "run")
    assert_same(copy_loans(pipeline, folder=tmp_path / "run"))


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_a_failure_in_a_worker_reads_as_it_would_here(where, request, copy_loans):
    with pytest.raises(copista.OracleError, match="the original raised KeyError on a batch of 8 rows: 'salary'"):
        copy_loans(lambda frame: frame["salary"], executor=request.getfixturevalue(where))


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_a_secret_in_a_workers_error_is_blanked(where, request, copy_loans, endpoint):
    key = f"w0rk{where[::-1]}"
    server = endpoint(lambda _: {"error": f"{key} has expired"})
    oracle = {"name": "http", "url": f"{server.url}?key={key}"}
    with pytest.raises(copista.OracleError, match=r"\*\*\* has expired") as caught:
        copy_loans(oracle, executor=request.getfixturevalue(where))
    assert key not in str(caught.getrepr(style="native"))


def test_what_cannot_fan_out_is_refused(processes, copy_loans):
    lock = threading.Lock()
    with pytest.raises(copista.InputError, match="cannot be sent to another process"):
        copy_loans(lambda frame: lock, executor=processes)
    with pytest.raises(copista.InputError, match="executor: must be"):
        copy_loans(len, executor=4)
