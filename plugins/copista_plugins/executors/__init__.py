"""Call the original in a `concurrent.futures` executor, or on a Dask cluster."""

import importlib.util
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import Any

from copista import InputError
from copista.plugin import Oracle, Workers, hookimpl


@hookimpl
def copista_workers(oracle: Oracle, executor: Any) -> AbstractContextManager[Workers] | None:
    if isinstance(executor, Executor):
        from copista_plugins.executors.pools import pool_workers

        return pool_workers(oracle, executor)
    if not isinstance(executor, str):
        return None
    if not importlib.util.find_spec("distributed"):
        raise InputError('a Dask cluster needs an extra. Install it with: pip install "copista[dask]"')
    from copista_plugins.executors.cluster import cluster_workers

    return cluster_workers(oracle, executor)
