"""The leg in progress. It is resumed by running it again from its start, against what the journal has of it."""

from collections import deque
from collections.abc import Sequence

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._folder.journal import Judged, Paid, Past
from copista._folder.records import Appender, Record


class DivergedError(Exception):
    """The leg, run again, asks for other points than it did."""


class Leg:
    """With no arguments, that of a run which has no folder."""

    def __init__(self, earlier: Sequence[Past] = (), own: Past | None = None, appender: Appender | None = None) -> None:
        self._own, self._appender = own or Past({}), appender
        self._clock = deque(self._own.clock)
        self._last = max(self._own.queries, default=0)
        self.number = len(earlier)
        self.query = 0
        """How many queries the leg has begun."""
        self.inherited = [paid for leg in earlier for paid in leg.paid]
        self.judged = next((leg.judged for leg in reversed(earlier) if leg.judged), None)
        """The points that last judged an earlier leg."""

    def recall(self, points: Points, purpose: str) -> list[Paid]:
        """Begin a query, and give the parts of it that were paid for before."""
        self.query += 1
        calls = self._own.queries.get(self.query, [])
        for paid in calls:
            alike = (paid.of, paid.purpose) == (len(points), purpose)
            if not alike or not np.array_equal(paid.points, points[paid.positions], equal_nan=True):
                raise DivergedError
        if self.query < self._last and sum(len(paid.points) for paid in calls) < len(points):
            raise DivergedError
        return calls

    def keep(self, paid: Paid) -> None:
        if self._appender:
            self._write("answers", paid.record())

    def clock(self, seconds: float) -> float:
        """The time that a loop reads: what it read at this point before, or else `seconds`."""
        if self._clock:
            return float(self._clock.popleft()["seconds"])
        self._write("clock", {"seconds": seconds})
        return seconds

    def finish(self, judged: Judged | None) -> None:
        if self.query < self._last:
            raise DivergedError
        if judged and not self._own.judged:
            self._write("judged", attrs.asdict(judged, recurse=False))

    def _write(self, kind: str, record: Record) -> None:
        if self._appender:
            self._appender.append({"kind": kind, "leg": self.number, **record})
