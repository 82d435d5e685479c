"""The original, when the report has a budget to ask it."""

from typing import Any

import attrs

import copista
from copista.plugin import Array, Points
from copista_plugins.compare.arguments import original_side
from copista_plugins.compare.asking import opened_original
from copista_plugins.report.record import FinishedRun

_RECHECKS = 20


@attrs.define
class BudgetedOriginal:
    """Asks the original, and counts the queries."""

    run: FinishedRun
    original: Any
    budget: int
    batch_size: int | None
    spent: int = 0

    @property
    def remaining(self) -> int:
        """The queries that are left."""
        return self.budget - self.spent

    def has_changed(self) -> bool | None:
        """Whether it now answers some of the run's rows in another way. None if the folder has none to ask about."""
        if not (recorded := self.run.synthetic_judging):
            return None
        again = copista.compare(self.run.folder, self.original, budget=_RECHECKS, seed=0, batch_size=self.batch_size)
        self.spent += min(_RECHECKS, len(recorded.points))
        return again.changed

    def labels(self, points: Points) -> Array:
        """Its label for each point, or its band if it gives a plain number."""
        assert len(points) <= self.remaining
        oracle, wants_scores = original_side(self.original, None).oracle, self.run.model.learned_from == "scores"
        with opened_original(oracle, wants_scores, self.batch_size, self.run.model.outputs) as opened:
            labels = opened.answers(self.run.space.decode(points)).cut_by(self.run.rule).labels
        self.spent += len(points)
        assert labels is not None
        return labels
