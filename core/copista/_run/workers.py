"""Call an opened oracle in this process: in this thread, or in several."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import attrs
import pandas as pd

from copista._base.errors import CopistaError, OracleError
from copista._contracts.oracle import Oracle, RejectedError


@attrs.frozen
class Workers:
    submit: Callable[[pd.DataFrame], "Future[Any]"]
    width: int
    """The most calls at once."""


@contextmanager
def own_workers(opened: Oracle, concurrency: int | None) -> Iterator[Workers]:
    if not concurrency or concurrency == 1:
        yield Workers(partial(_at_once, opened), 1)
        return
    pool = ThreadPoolExecutor(concurrency, "copista")
    try:
        yield Workers(lambda frame: pool.submit(ask, opened, frame), concurrency)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def ask(opened: Oracle, frame: pd.DataFrame) -> Any:
    rows = len(frame)
    try:
        return opened.predict(frame)
    except CopistaError:
        raise
    except Exception as error:
        # A failing disk or network says nothing about the rows.
        kind = OracleError if isinstance(error, OSError | MemoryError) else RejectedError
        raise kind(
            f"the original raised {type(error).__name__} on a batch of {rows:,} rows: {error}\n"
            "Check that the space has the columns, types and levels that it takes."
        ) from error


def _at_once(opened: Oracle, frame: pd.DataFrame) -> "Future[Any]":
    future: Future[Any] = Future()
    try:
        future.set_result(ask(opened, frame))
    except CopistaError as error:
        future.set_exception(error)
    return future
