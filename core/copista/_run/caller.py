"""Send rows to the oracle in batches, and keep to its manners. Every attempt passes through here, and is counted."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import CopistaError, OracleError
from copista._contracts.oracle import BusyError, Decision, Manners, Oracle, RejectedError, TooLargeError
from copista._run.replies import Reply
from copista._run.workers import Workers, own_workers

BATCH_SIZE = 10_000
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_WAIT = 0.1, 30.0, 3600.0
_MOST_REJECTED_IN_A_ROW = 500


class Meter:
    """Counts attempts, and stops at the limit."""

    def __init__(self, most: int | None = None, calls: int = 0, note: Callable[[], None] = lambda: None) -> None:
        self._most, self._note = most, note
        self.calls = calls

    def count(self) -> None:
        if self._most is not None and self.calls >= self._most:
            raise OracleError(
                f"max_calls: {self.calls:,} calls have been made, and the limit is {self._most:,}. "
                "A run with a folder keeps its answers, and goes on when the limit is raised."
            )
        self._note()
        self.calls += 1


@attrs.frozen
class _Batch:
    start: int
    stop: int
    failures: int = 0

    def __len__(self) -> int:
        return self.stop - self.start

    def split(self, size: int) -> list["_Batch"]:
        starts = range(self.start, self.stop, size)
        return [_Batch(start, min(start + size, self.stop), self.failures) for start in starts]


@attrs.define
class Caller:
    _workers: Workers
    _manners: Manners
    _decision: Decision | None
    _batch_size: int
    _skip_rejected: bool = False
    _meter: Meter = attrs.field(factory=Meter)
    rejection: str = attrs.field(default="", init=False)
    """What the original said of the last row that it rejected."""
    _rejected_in_a_row: int = attrs.field(default=0, init=False)
    _not_before: float = attrs.field(default=0.0, init=False)

    def call(self, count: int, rows: Callable[[slice], pd.DataFrame]) -> Iterator[tuple[slice, Reply]]:
        """Each batch's reply, as it arrives. After a failure those in flight are still given, as they are paid for."""
        queue = deque(_Batch(0, count).split(self._batch_size))
        flying: dict[Future[Any], _Batch] = {}
        failure: CopistaError | None = None
        while flying or (queue and not failure):
            can_send = bool(queue) and not failure and len(flying) < self._workers.width
            pause = self._not_before - time.monotonic()
            try:
                if can_send and pause <= 0:
                    self._send(queue, flying, rows)
                elif not flying:
                    time.sleep(pause)
                elif done := wait(flying, pause if can_send else None, FIRST_COMPLETED).done:
                    batch = flying.pop(future := done.pop())
                    if reply := self._receive(future, batch, queue):
                        yield slice(batch.start, batch.stop), reply
            except CopistaError as error:
                failure = failure or error
        if failure:
            raise failure

    def _send(
        self, queue: deque[_Batch], flying: "dict[Future[Any], _Batch]", rows: Callable[[slice], pd.DataFrame]
    ) -> None:
        batch, *rest = queue.popleft().split(self._batch_size)
        queue.extendleft(reversed(rest))
        frame = rows(slice(batch.start, batch.stop))
        self._meter.count()
        if self._manners.rate:
            self._pause(1 / self._manners.rate)
        try:
            flying[self._workers.submit(frame)] = batch
        except RuntimeError as error:
            raise OracleError(f"the executor takes no more work: {error}") from error

    def _receive(self, future: "Future[Any]", batch: _Batch, queue: deque[_Batch]) -> Reply | None:
        """The batch's reply, or None if it has been queued again."""
        half = (len(batch) + 1) // 2
        try:
            answer = future.result()
        except BusyError as error:
            self._back_off(error, batch.failures)
            queue.appendleft(attrs.evolve(batch, failures=batch.failures + 1))
        except TooLargeError:
            if len(batch) == 1:
                raise
            self._batch_size = min(self._batch_size, half)
            queue.appendleft(batch)
        except RejectedError as error:
            if not self._skip_rejected:
                raise
            if len(batch) == 1:
                return self._rejected(error)
            queue.extendleft(reversed(batch.split(half)))
        except CopistaError:
            raise
        except Exception as error:
            raise OracleError(f"a worker failed: {type(error).__name__}: {error}") from error
        else:
            self._rejected_in_a_row = 0
            return Reply.of(answer, len(batch), self._decision)
        return None

    def _rejected(self, error: RejectedError) -> Reply:
        self.rejection = str(error)
        self._rejected_in_a_row += 1
        if self._rejected_in_a_row > _MOST_REJECTED_IN_A_ROW:
            raise OracleError(f"the original has rejected {_MOST_REJECTED_IN_A_ROW} rows on end. The last: {error}")
        return Reply.rejection()

    def _back_off(self, error: BusyError, failures: int) -> None:
        if failures >= self._manners.retries:
            raise OracleError(f"gave up after {failures + 1} attempts: {error}") from error
        if error.seconds is not None and error.seconds > _LONGEST_WAIT:
            raise OracleError(f"the original asks for a pause of {error.seconds / 3600:.1f} hours: {error}") from error
        growing = min(_FIRST_PAUSE * 2 ** min(failures, 20), _LONGEST_PAUSE) * random.uniform(0.5, 1)
        self._pause(growing if error.seconds is None else error.seconds)

    def _pause(self, seconds: float) -> None:
        """Hold back every batch: an original that is too busy for one is too busy for the next."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)


def batch_size_for(manners: Manners, asked: int | None, default: int = BATCH_SIZE) -> int:
    size = asked or manners.batch_size or default
    return min(size, manners.most_rows or size)


def label_rows(oracle: Oracle, frame: pd.DataFrame, batch_size: int | None = None) -> Array:
    """An opened oracle's checked labels for a frame, outside any run."""
    labels = np.empty(len(frame), dtype=object)
    with own_workers(oracle, oracle.manners.concurrency) as workers:
        caller = Caller(workers, oracle.manners, oracle.decision, batch_size_for(oracle.manners, batch_size))
        for span, reply in caller.call(len(frame), lambda span: frame.iloc[span]):
            labels[span] = reply.decided(oracle.decision).values()
    return labels
