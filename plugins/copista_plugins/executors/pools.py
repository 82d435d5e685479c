"""Call the oracle in an executor's threads or processes."""

import os
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from copista import InputError
from copista.plugin import Oracle, Workers


@contextmanager
def pool_workers(oracle: Oracle, executor: Executor) -> Iterator[Workers]:
    # The interface has no word for its width. The standard library's executors and loky's have this one.
    width = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
    if isinstance(executor, ThreadPoolExecutor):
        with oracle.opened() as opened:
            yield Workers(lambda frame: executor.submit(Workers.ask, opened, frame), width)
    else:
        with _shipping(executor, packed(oracle)) as submit:
            yield Workers(submit, width)


def packed(oracle: Oracle) -> bytes:
    try:
        return bytes(cloudpickle.dumps(oracle))
    except Exception as error:
        raise InputError(
            f"executor: the original cannot be sent to another process ({error}). "
            'Give it as a file or as "module:attribute", which each worker then opens for itself.'
        ) from error


class _AbsentError(Exception):
    """A worker on another machine has yet to be sent the original."""


@contextmanager
def _shipping(executor: Executor, parcel: bytes) -> Iterator[Callable[[pd.DataFrame], "Future[Any]"]]:
    """An executor cannot address a worker. So each reads the original from a file or, if it has none, asks for it."""

    def submit(frame: pd.DataFrame) -> "Future[Any]":
        outcome: Future[Any] = Future()

        def settle(future: "Future[Any]") -> None:
            try:
                try:
                    outcome.set_result(future.result())
                except _AbsentError:
                    executor.submit(_ask_shipped, path, frame, parcel).add_done_callback(settle)
            except Exception as error:
                outcome.set_exception(error)

        executor.submit(_ask_shipped, path, frame).add_done_callback(settle)
        return outcome

    with tempfile.TemporaryDirectory(prefix="copista-") as folder:
        path = Path(folder) / secrets.token_hex(16)
        path.write_bytes(parcel)
        yield submit


# In a worker's process. An executor does not say when a run is over, so an original is closed when the next comes.
_open: dict[Path, Oracle] = {}
_closing = ExitStack()
_opening = threading.Lock()


def _ask_shipped(path: Path, frame: pd.DataFrame, parcel: bytes | None = None) -> Any:
    with _opening:
        if path not in _open:
            if parcel is None and not path.exists():
                raise _AbsentError
            _open.clear()
            _closing.close()
            _open[path] = _closing.enter_context(cloudpickle.loads(parcel or path.read_bytes()).opened())
        opened = _open[path]
    return Workers.ask(opened, frame)
