"""Calls on a Dask cluster. This module is imported only when a run names one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import cloudpickle
import pandas as pd
from distributed import Client, WorkerPlugin, get_worker

from copista import InputError
from copista.plugin import Oracle, Workers
from copista_plugins.executors.pools import packed


class _Holder(WorkerPlugin):
    """The scheduler gives one to each worker, those that join later included."""

    def __init__(self, parcel: bytes) -> None:
        self._parcel = parcel

    def setup(self, worker: Any) -> None:
        self._opened: Oracle | None = None
        self._opening, self._closing = threading.Lock(), ExitStack()

    def teardown(self, worker: Any) -> None:
        self._closing.close()

    def opened(self) -> Oracle:
        # In a task and not in `setup`, so that a slow load does not stall the worker, and a failure reaches the user.
        with self._opening:
            if self._opened is None:
                self._opened = self._closing.enter_context(cloudpickle.loads(self._parcel).opened())
            return self._opened


def _ask_held(name: str, frame: pd.DataFrame) -> Any:
    holder = get_worker().plugins[name]
    assert isinstance(holder, _Holder)
    return Workers.ask(holder.opened(), frame)


@contextmanager
def cluster_workers(oracle: Oracle, address: str) -> Iterator[Workers]:
    parcel = packed(oracle)
    try:
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"executor: cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        client.wait_for_workers(1)
        name = f"copista-{client.id}"
        client.register_plugin(_Holder(parcel), name)
        try:
            # Two for each thread, so that none idles while an answer travels.
            width = 2 * sum(client.nthreads().values())
            yield Workers(partial(client.get_executor(pure=False).submit, _ask_held, name), width)
        finally:
            client.unregister_worker_plugin(name)
