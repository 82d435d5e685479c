"""Send rows to the oracle in batches, within its limits. Every attempt passes through here, and is counted."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import CopistaError, OracleError
from copista._contracts.fields import OutputType, as_fields
from copista._contracts.oracle import BusyError, Decision, Manners, RejectedError, TooLargeError
from copista._registry.plugins import implementations
from copista._run.replies import Reply, is_plain_number
from copista._run.workers import Workers

BATCH_SIZE = 10_000
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_WAIT = 0.1, 30.0, 3600.0
_MOST_REJECTED_IN_A_ROW = 500

_Rows: TypeAlias = Callable[[slice], pd.DataFrame]


class CallCounter:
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
    """Calls one opened oracle."""

    _workers: Workers
    _manners: Manners
    _decision: Decision | None
    _batch_size: int
    _skip_rejected: bool = False
    _learns_scores: bool = False
    """If so, a score must be finite, and one number needs no threshold."""
    counter: CallCounter = attrs.field(factory=CallCounter)
    _outputs: Mapping[str, OutputType] | None = None
    rejection: str = attrs.field(default="", init=False)
    """What the original said of the last row that it rejected."""
    _rejected_in_a_row: int = attrs.field(default=0, init=False)
    _not_before: float = attrs.field(default=0.0, init=False)
    _score_columns: int | None = attrs.field(default=None, init=False)

    def __attrs_post_init__(self) -> None:
        for wrap in implementations("copista_sender"):
            self._workers = attrs.evolve(self._workers, submit=wrap(self._workers.submit, self.counter.count))

    def call(self, count: int, rows: _Rows) -> Iterator[tuple[Array, Reply]]:
        """Each reply as it arrives, with the positions of its rows. All of a reply's rows were accepted, or none.

        After a failure the replies that are in flight are still given, as they are paid for.
        """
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
                    future = done.pop()
                    yield from self._receive(future, flying.pop(future), queue, rows)
            except CopistaError as error:
                failure = failure or error
        if failure:
            raise failure

    def _send(self, queue: deque[_Batch], flying: "dict[Future[Any], _Batch]", rows: _Rows) -> None:
        batch, *rest = queue.popleft().split(self._batch_size)
        queue.extendleft(reversed(rest))
        frame = rows(slice(batch.start, batch.stop))
        self.counter.count()
        if self._manners.rate:
            self._pause(1 / self._manners.rate)
        try:
            flying[self._workers.submit(frame)] = batch
        except RuntimeError as error:
            raise OracleError(f"the executor takes no more work: {error}") from error

    def _receive(
        self, future: "Future[Any]", batch: _Batch, queue: deque[_Batch], rows: _Rows
    ) -> Iterator[tuple[Array, Reply]]:
        """The batch's replies. There is none if it has been queued again."""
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
            if error.answer is not None:
                yield from self._answered(error.answer, np.arange(batch.start, batch.stop), rows, str(error))
            elif not self._skip_rejected:
                raise
            elif len(batch) == 1:
                yield np.array([batch.start]), self._rejected(1, str(error))
            else:
                queue.extendleft(reversed(batch.split(half)))
        except CopistaError:
            raise
        except Exception as error:
            raise OracleError(f"a worker failed: {type(error).__name__}: {error}") from error
        else:
            yield from self._answered(answer, np.arange(batch.start, batch.stop), rows)

    def _answered(self, answer: Any, positions: Array, rows: _Rows, cause: str = "") -> Iterator[tuple[Array, Reply]]:
        """The rows that have an answer come first, so that they are kept even if the others stop the run."""
        if self._outputs:
            answer, fault = as_fields(answer, len(positions), self._outputs)
            cause = cause or fault
        reply = Reply.of(answer, len(positions), self._decision, finite=self._learns_scores)
        self._check_columns(reply)
        if reply.accepted.any():
            self._rejected_in_a_row = 0
            yield positions[reply.accepted], reply[reply.accepted]
        if len(absent := positions[~reply.accepted]):
            is_infinite = reply.scores is not None and not np.isnan(reply.scores[~reply.accepted][0]).any()
            wanted = "label" if reply.scores is None else "score"
            given = "an infinite score" if is_infinite else f"NaN or None in place of a {wanted}"
            example = rows(slice(absent[0], absent[0] + 1)).astype(object).iloc[0].to_dict()
            share = f"{len(absent):,} of {len(positions):,} rows"
            cause = cause or f"the original gave {given} for {share}, such as {example!r:.400}"
            if not self._skip_rejected:
                raise RejectedError(f"{cause}. Take such rows out of the space, or set skip_rejected to skip them.")
            yield absent, self._rejected(len(absent), cause, counts=not reply.accepted.any())

    def _check_columns(self, reply: Reply) -> None:
        if reply.scores is None or self._decision is None or not reply.accepted.any():
            return
        if is_plain_number(self._decision, reply.scores) and not self._learns_scores:
            raise OracleError(
                "the original gave one score for each row, which has no argmax: set a threshold, or copy the number "
                'itself with learn_from="scores"'
            )
        columns = reply.scores.shape[1]
        if columns != (self._score_columns or columns):
            raise OracleError(f"the original gave {self._score_columns} scores for each row, and now gives {columns}")
        self._score_columns = columns

    def _rejected(self, rows: int, cause: str, counts: bool = True) -> Reply:
        self.rejection = cause
        self._rejected_in_a_row += rows * counts
        if self._rejected_in_a_row > _MOST_REJECTED_IN_A_ROW:
            raise OracleError(f"the original has rejected {_MOST_REJECTED_IN_A_ROW} rows on end. The last: {cause}")
        return Reply.rejection(rows)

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
