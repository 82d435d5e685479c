"""The interface of a metric, and the evaluation that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import attrs

from copista._base.arrays import Array, Labels, Points
from copista._contracts.score import Fidelity, Score
from copista._forms.fitted import Copy
from copista._space.space import Space


@attrs.frozen(kw_only=True, eq=False)
class Compared:
    """The original's and the copy's class codes, on points that had no part in making the copy."""

    points: Points
    original: Labels
    copy: Labels
    classes: Sequence[Any]
    """The label for each code."""
    measured_on: str
    exact: bool = False
    """Whether the points are every possible row. The copy was then fitted to them."""
    truth: Array | None = None
    """The true labels themselves, where the user gave them."""
    original_scores: Array | None = None
    """In a run that learns from scores: the original's, with a row for each point."""
    copy_scores: Array | None = None
    """The copy's estimates of those."""

    fields: Array | None = None
    """With `outputs`: the original's `Fields`. There are then no classes, and `copy` is 1 where any output differs."""

    def fidelity(self) -> Fidelity:
        """How often the two labels differ, overall and by class."""
        return Fidelity.between(self.original, self.copy, self.classes, self.measured_on, self.exact)


@attrs.frozen(kw_only=True, eq=False)
class Evaluation:
    """The finished copy, and how it compared with the original."""

    space: Space
    copy: Copy
    synthetic: Compared
    """Fresh draws from the reference. For a copy made from a log alone, held-out rows of the log."""
    real: Compared | None
    """The test rows if there are any, or else the held-out part of `rows` if they were enough."""


class Metric(ABC):
    """Computes a figure for the finished copy."""

    @property
    def needs(self) -> Collection[str]:
        """What the run must have: "real rows", "true labels". Checked before the first query."""
        return ()

    @abstractmethod
    def score(self, evaluation: Evaluation) -> Score:
        """Called once, after the last query."""
