"""Why a copy gave a row its label."""

from typing import Any

import attrs

from copista.features import printable, quoted
from copista_plugins.readable.text.words import table


@attrs.frozen
class Reason:
    """What one column had to do with it."""

    column: str
    value: str
    """The row's value, as text."""
    condition: str
    """What the value satisfies, such as "30 < age <= 45"."""
    points: float | None = None
    """What it adds to the total; None in a tree."""


@attrs.frozen(repr=False)
class Explanation:
    """The copy's reasons, which need not be the original's. Print it to read them."""

    label: Any
    reasons: tuple[Reason, ...]
    """A tree's path from its root, or the points of each column."""
    _conclusion: str = ""
    _runner_up: tuple[Any, tuple[float, ...]] | None = None
    """Among several classes, the label with the second total, and its points for each reason."""

    def __repr__(self) -> str:
        rows = [
            [f"  {printable(reason.column)} is {reason.value}", reason.condition]
            + ([] if reason.points is None else [f"{reason.points:+.6g}"])
            for reason in self.reasons
        ]
        if not rows:
            return f"{quoted(self.label)}, as for every row."
        if self._runner_up:
            rival, points = self._runner_up
            rows = [[*row, f"{theirs:+.6g}"] for row, theirs in zip(rows, points, strict=True)]
            rows.insert(0, ["", "", quoted(self.label), quoted(rival)])
        return "\n".join([f"{quoted(self.label)}, because:", *table(rows, 2), self._conclusion]).rstrip()
