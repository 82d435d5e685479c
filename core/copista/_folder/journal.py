"""The journal of a run that has a folder."""

from collections import deque
from collections.abc import Sequence

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._contracts.oracle import Decision
from copista._folder.history import Segment, batch_record, judging_record, taken_together
from copista._folder.records import Appender, Record
from copista._run.journal import AnsweredBatch, Journal, JudgingSet


class DivergedError(Exception):
    """The segment, run again, asks for other points than it did."""


class FolderJournal(Journal):
    """Records one segment. If that was cut short, `resumed` is what the folder has of it, and is replayed first."""

    def __init__(self, earlier: Sequence[Segment], resumed: Segment | None, appender: Appender) -> None:
        self.earlier = taken_together(earlier)
        self._resumed, self._appender = resumed or Segment({}), appender
        self._clock = deque(self._resumed.clock)
        self._last_recorded = max(self._resumed.queries, default=0)
        self._query = 0

    def recall(self, points: Points, purpose: str) -> Sequence[AnsweredBatch]:
        self._query += 1
        batches = self._resumed.queries.get(self._query, [])
        for batch in batches:
            alike = (batch.of, batch.purpose) == (len(points), purpose)
            if not alike or not np.array_equal(batch.points, points[batch.positions], equal_nan=True):
                raise DivergedError
        if self._query < self._last_recorded and sum(len(batch.points) for batch in batches) < len(points):
            raise DivergedError
        return batches

    def record(self, batch: AnsweredBatch) -> None:
        self._write("answers", batch_record(batch, self._query))

    def note_decision(self, decision: Decision) -> None:
        self._write("decision", {"decision": attrs.asdict(decision)})

    def clock(self, seconds: float) -> float:
        if self._clock:
            return self._clock.popleft()
        self._write("clock", {"seconds": seconds})
        return seconds

    def finish(self, judging: JudgingSet | None, real_rows: Array) -> None:
        if self._query < self._last_recorded:
            raise DivergedError
        if judging and not self._resumed.judging:
            self._write("judged", judging_record(judging))
        if self._resumed.real_rows is None:
            self._write("held out", {"fingerprints": real_rows})

    def _write(self, kind: str, record: Record) -> None:
        self._appender.append({"kind": kind, "leg": self.earlier.count, **record})
