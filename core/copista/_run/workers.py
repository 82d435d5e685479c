"""Where an oracle is called: in this thread, in several, or wherever a plugin reaches."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import attrs
import pandas as pd

from copista._base.errors import CopistaError, InputError, OracleError
from copista._contracts.oracle import Oracle, RejectedError
from copista._registry.plugins import registry


@attrs.frozen
class Workers:
    """What calls the original for a run. A plugin supplies them with `copista_workers`."""

    submit: Callable[[pd.DataFrame], "Future[Any]"]
    """Given a batch, it starts `Workers.ask` on some worker."""
    width: int
    """The most calls at once."""

    @staticmethod
    def ask(opened: Oracle, frame: pd.DataFrame) -> Any:
        """The oracle's answer. Its errors become copista's, so that they are told from the failure of a worker."""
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


@contextmanager
def workers_for(oracle: Oracle, executor: Any) -> Iterator[Workers]:
    """For an oracle that is not yet open."""
    if executor is None:
        with oracle.opened() as opened, own_workers(opened, oracle.manners.concurrency) as workers:
            yield workers
    else:
        with supplied_workers(oracle, executor) as workers:
            yield attrs.evolve(workers, width=oracle.manners.concurrency or workers.width)


def supplied_workers(oracle: Oracle, executor: Any) -> AbstractContextManager[Workers]:
    supply = registry().manager.hook.copista_workers
    workers: AbstractContextManager[Workers] | None = supply(oracle=oracle, executor=executor)
    if workers is None:
        raise InputError(f"must be an executor, or an address, that an installed plugin takes; got {executor!r:.80}")
    return workers


@contextmanager
def own_workers(opened: Oracle, concurrency: int | None) -> Iterator[Workers]:
    if not concurrency or concurrency == 1:
        yield Workers(partial(_at_once, opened), 1)
        return
    pool = ThreadPoolExecutor(concurrency, "copista")
    try:
        yield Workers(lambda frame: pool.submit(Workers.ask, opened, frame), concurrency)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _at_once(opened: Oracle, frame: pd.DataFrame) -> "Future[Any]":
    future: Future[Any] = Future()
    try:
        future.set_result(Workers.ask(opened, frame))
    except CopistaError as error:
        future.set_exception(error)
    return future
