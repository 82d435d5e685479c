"""Where cells run: in this process, in others, or on a Dask cluster."""

import importlib.util
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any

import attrs

from copista import InputError

_IDLE_SECONDS = 60  # after which a process that has lost its parent ends


@attrs.frozen
class Workers:
    """Takes tasks, and gives futures."""

    submit: Callable[..., Future[Any]]
    width: int
    """The most tasks to have under way."""


@contextmanager
def workers_for(count: int, address: str | None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at `address`, or else `count` processes, where 1 is this one."""
    if address:
        with _dask_client(address) as client:
            client.wait_for_workers(1)
            # Two for each thread, so that none idles while a result travels.
            yield Workers(client.get_executor(pure=False).submit, 2 * sum(client.nthreads().values()))
    elif count == 1:
        yield Workers(_at_once, 1)
    else:
        processes = _Processes()
        try:
            yield Workers(processes.submit, count)
        finally:
            processes.close()


def _dask_client(address: str) -> Any:
    if not importlib.util.find_spec("distributed"):
        raise InputError('a Dask cluster needs an extra. Install it with: pip install "copista[dask]"')
    from distributed import Client

    try:
        return Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"executor: cannot reach a Dask scheduler at {address}: {error}") from error


def _at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


class _Processes:
    """A pool of one for each task under way, so that a cell which kills its process takes no other with it."""

    def __init__(self) -> None:
        self._latest: dict[Any, Future[Any]] = {}

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        free = (pool for pool, last in self._latest.items() if last.done() and not _broke(last))
        pool = next(free, None) or ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
        self._latest[pool] = pool.submit(function, *arguments)
        return self._latest[pool]

    def close(self) -> None:
        for pool in self._latest:
            pool.shutdown(kill_workers=True)


def _broke(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)
