import os
import runpy
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

import copista

LOANS = Path(__file__).with_name("loans.py")
QUICK = {"seed": 0, "loop": "single-pass", "hypothesis": "tree", "reference": "independent", "threads": 1}


@pytest.fixture(scope="session")
def loans():
    return SimpleNamespace(**runpy.run_path(str(LOANS)), script=LOANS)


@pytest.fixture
def copy_loans(loans):
    return lambda oracle, **settings: copista.copy(oracle, loans.COLUMNS, **{"budget": 2_000, **QUICK, **settings})


@pytest.fixture
def assert_copies(copy_loans, loans, tmp_path):
    """Copy through an oracle. Every answer must be what the original gives directly, and the copy must be good."""

    def check(oracle, directly, **settings):
        result = copy_loans(oracle, folder=tmp_path / "run", **settings)
        table = copista.read_answers(tmp_path / "run")
        assert len(table) > 0.8 * result.queries
        assert table[["income", "job"]].isna().any().all()
        assert set(table["label"]) == {"approve", "decline", "refer"}
        assert np.array_equal(table["label"], directly(table[list(loans.COLUMNS)]))
        assert result.fidelity.error < 0.1
        return result

    return check


@pytest.fixture(scope="session")
def environment():
    """The programs of an environment that .ci/servers has made."""

    def programs(variable):
        if variable not in os.environ:
            pytest.skip(f"{variable} is not set: source .ci/servers")
        return Path(os.environ[variable]) / "bin"

    return programs


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def serving():
    """Run a real server in its own environment, from when `ready` answers."""

    @contextmanager
    def serve(args, ready, folder, **variables):
        path = f"{Path(args[0]).parent}{os.pathsep}{os.environ['PATH']}"
        # The environments are installed without bytecode, so each process keeps what it compiles for the next.
        variables = {**os.environ, "PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "", **variables}
        with (log := folder / "server.log").open("w") as stream:
            server = subprocess.Popen(args, cwd=folder, env=variables, stdout=stream, stderr=stream, process_group=0)
        try:
            deadline = time.monotonic() + 180
            while not is_up(ready):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serve


def is_up(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False
