"""The lines of a table of points."""

from collections.abc import Iterator

import attrs
import numpy as np

from copista.features import printable
from copista.plugin import Array
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.value_sets import ValueSets
from copista_plugins.readable.text.words import DAY, cell
from copista_plugins.tabulating import Sums


@attrs.frozen(eq=False)
class Line:
    """One line of a table of points."""

    column: int
    sets: ValueSets
    mask: Array
    scores: Array
    """One for each of the copy's outputs."""
    origin: float | None = None
    """Where there is one, the scores are for each `unit` by which the value lies above it."""

    @property
    def unit(self) -> float:
        """A day for a date, and otherwise 1."""
        return DAY if self.sets.cells.column and self.sets.cells.column.type == "date" else 1.0

    @property
    def is_possible(self) -> bool:
        """False for the line of missing values, in a column that has none."""
        return bool(self.mask[:-1].any() or self.sets.can_be_missing)

    def condition(self, value: float = 0.0) -> str:
        """The words of the line, for a row that has this value."""
        if self.origin is None:
            return self.sets.condition(self.mask, value)
        each = f"each {'unit' if self.unit == 1 else 'day'} of {self.sets.name}"
        return f"{each} from {cell(self.sets.cells.column, self.origin)}" if self.origin or self.unit > 1 else each

    def holds(self, values: Array) -> Array:
        """Which of the column's values the line applies to."""
        return np.asarray(self.mask[self.sets.cells.positions(values)])

    def added(self, values: Array) -> Array:
        """What it adds to the outputs for each value, as (values, outputs)."""
        times = 1.0 if self.origin is None else (values - self.origin) / self.unit
        return np.outer(np.where(self.holds(values), times, 0), self.scores)


def lines_of(sums: Sums, subject: Subject) -> tuple[list[Line], Array]:
    """The lines, and the scores to which they are added."""
    base = sum((term.values[0] for term in sums.terms if term.slopes is not None), sums.base)
    return list(_lines(sums, subject)), base


def _lines(sums: Sums, subject: Subject) -> Iterator[Line]:
    for term in sums.terms:
        quantity = term.cells.quantity
        at, sets = (
            subject.quantities.index(quantity),
            ValueSets.of(printable(subject.wording.name(quantity)), term.cells),
        )
        values, each = term.values[term.cells.positions(sets.cells.values)], np.eye(len(sets.cells), dtype=bool)
        if term.slopes is None:
            yield from (Line(at, sets, mask, values[mask.argmax()]) for mask in sets.cells.lines(values))
        else:
            line = Line(at, sets, each[0], term.slopes, term.origin)
            yield attrs.evolve(line, scores=term.slopes * line.unit)
            yield from (Line(at, sets, mask, own - values[0]) for mask, own in zip(each[1:], values[1:], strict=True))
