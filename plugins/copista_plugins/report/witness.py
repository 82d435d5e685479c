"""The original, when the report may ask it."""

from typing import Any

import attrs

import copista
from copista.plugin import Array, Points
from copista_plugins.report.record import Record

_RECHECKS = 20


@attrs.define
class Witness:
    record: Record
    original: Any
    budget: int
    batch_size: int | None
    spent: int = 0

    @property
    def remaining(self) -> int:
        return self.budget - self.spent

    def has_changed(self) -> bool | None:
        """Whether it now answers some of the run's rows in another way. None if there is none to ask."""
        if not self.record.has_judging_points:
            return None
        again = copista.compare(self.record.folder, self.original, budget=_RECHECKS, seed=0, batch_size=self.batch_size)
        self.spent += again.fidelity.size
        return again.changed

    def labels(self, points: Points) -> Array:
        assert len(points) <= self.remaining
        space, labels = self.record.space, self.record.predict(points)
        differences = copista.compare(
            self.original, labels, space, rows=space.decode(points), seed=0, batch_size=self.batch_size
        ).differences
        self.spent += len(points)
        labels[differences.index] = differences.iloc[:, -2].to_numpy()
        return labels
