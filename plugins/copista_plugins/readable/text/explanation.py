"""Why a copy gave a row its label."""

from typing import Any

import attrs

from copista.features import printable, quoted
from copista_plugins.readable.text.words import table


@attrs.frozen
class Reason:
    """What one column had to do with the label."""

    column: str
    value: str
    """The row's value, as text."""
    condition: str
    """What the value satisfies, such as "30 < age <= 45"."""
    points: float | None = None
    """What it adds to the total of a scorecard or a linear copy; None for other copies."""
    contribution: float | None = None
    """How far it pushed the row towards its label, from the `baseline`; None in one tree or a rule list."""


@attrs.frozen
class StepValue:
    """One line of a row's calculation."""

    name: str
    value: str
    origin: str
    """The step's formula, or the line of its table that holds for the row."""


@attrs.frozen(repr=False)
class Explanation:
    """The copy's reasons, which need not be the original's. Print it to read them."""

    label: Any
    """What `model.predict` gives for the row."""
    reasons: tuple[Reason, ...]
    """A tree's path from its root, the conditions of the rule that decided, or columns by falling `contribution`."""
    _conclusion: str = ""
    _runner_up: tuple[Any, tuple[float, ...]] | None = None
    """Among several classes, the label with the second total, and its points for each reason."""
    baseline: str = ""
    """A sentence that says what the contributions are measured from; empty if the reasons have none."""
    steps: tuple[StepValue, ...] = ()
    """For a copy that is a calculation, its steps in order. They are printed in place of the reasons."""

    def __repr__(self) -> str:
        if self.steps:
            rows = [[f"  {printable(step.name)}", step.value, step.origin] for step in self.steps]
            return "\n".join([f"{quoted(self.label)}, because:", *table(rows, 3)])
        if not self.reasons:
            return f"{quoted(self.label)}, {self._conclusion or 'as for every row.'}"
        figures = self._figures()
        is_ranking = list(figures) == ["contribution"]  # whose conditions only repeat the values
        rows = [
            [f"  {printable(reason.column)} is {reason.value}", *([] if is_ranking else [reason.condition])]
            for reason in self.reasons
        ]
        words = len(rows[0])
        for at, row in enumerate(rows):
            row += [texts[at] for texts in figures.values()]
        heading = [[""] * words + list(figures)] if figures else []
        lines = [f"{quoted(self.label)}, because:", *table([*heading, *rows], words), self._conclusion, self.baseline]
        return "\n".join(line for line in lines if line)

    def _figures(self) -> dict[str, list[str]]:
        """The columns of numbers, by their headings."""
        figures = {}
        if self.reasons[0].points is not None:
            heading = quoted(self.label) if self._runner_up else "points"
            figures[heading] = [f"{reason.points:+.6g}" for reason in self.reasons]
        if self._runner_up:
            figures[quoted(self._runner_up[0])] = [f"{points:+.6g}" for points in self._runner_up[1]]
        if self.reasons[0].contribution is not None:
            figures["contribution"] = [f"{reason.contribution:+.4g}" for reason in self.reasons]
        return figures
