"""What a metric is given."""

from collections.abc import Sequence
from typing import Any

import attrs

from copista._base.arrays import Array, Labels, Points
from copista._contracts.score import Fidelity
from copista._forms.fitted import Copy
from copista._space.space import Space


@attrs.frozen(kw_only=True, eq=False)
class Compared:
    """The two's class codes, on points that had no part in making the copy."""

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

    def fidelity(self) -> Fidelity:
        return Fidelity.between(self.original, self.copy, self.classes, self.measured_on, self.exact)


@attrs.frozen(kw_only=True, eq=False)
class Evaluation:
    space: Space
    copy: Copy
    synthetic: Compared
    """Fresh draws from the reference. For a copy made from a log alone, held-out rows of the log."""
    real: Compared | None
    """The test rows if there are any, or else the held-out part of `rows` if they were enough."""
