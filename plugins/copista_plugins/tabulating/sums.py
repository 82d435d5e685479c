"""Totals to which each quantity adds something of its own: a scorecard, or a linear model."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from copista import Space
from copista.forms import Linear, Trees
from copista.plugin import Array, Ordered
from copista.programs import Apply, Call, Expansion, Expression, If, Number, evaluate, joined
from copista_plugins.tabulating.cells import Cells, is_stepwise, quantities_of


def terms_of(total: Expression) -> list[Expression]:
    """The terms of a sum, or the expression itself."""
    if isinstance(total, Call) and total.function == "+":
        return [term for argument in total.arguments for term in terms_of(argument)]
    return [total]


@attrs.frozen(eq=False)
class Term:
    """What one quantity adds to each total."""

    cells: Cells
    values: Array
    """As (cells, totals). With `slopes`, the only range has its value at `origin`."""
    slopes: Array | None = None
    origin: float = 0.0

    def added(self, values: Array) -> Array:
        """For these values of the quantity, as (values, totals)."""
        positions = self.cells.positions(values)
        if self.slopes is None:
            return np.asarray(self.values[positions])
        return np.asarray(self.values[positions] + np.outer(np.where(positions, 0, values - self.origin), self.slopes))


@attrs.frozen(eq=False)
class Sums:
    """Each total is its entry of `base`, plus what the terms add."""

    terms: list[Term]
    base: Array

    @classmethod
    def of(cls, totals: Sequence[Expression], space: Space) -> Self | None:
        """None unless every term reads one quantity, as a table or as a straight line."""
        base, parts = np.zeros(len(totals)), dict[Expression, list[list[Expression]]]()
        for at, total in enumerate(totals):
            for term in terms_of(total):
                if len(read := quantities_of(term)) > 1:
                    return None
                if read:
                    parts.setdefault(read[0], [[] for _ in totals])[at].append(term)
                else:
                    base[at] += evaluate(term, np.empty((1, 0)))[0]
        terms = [_term(key, [joined("+", some or [Number(0)]) for some in own], space) for key, own in parts.items()]
        return None if None in terms else cls([term for term in terms if term], base)

    @classmethod
    def of_form(cls, apply: Apply, space: Space) -> Self | None:
        """The scores of a linear form, or of trees that read one input each. None for any other form."""
        form = apply.form
        if isinstance(form, Trees) and form.link == "softmax":
            inputs = np.array([block.column for block in apply.blocks for _ in range(block.width)], dtype=np.intp)
            nodes = np.flatnonzero(form.left >= 0)
            parents, children = np.tile(nodes, 2), np.concatenate([form.left[nodes], form.right[nodes]])
            inner = form.left[children] >= 0
            if np.any(inputs[form.feature[parents[inner]]] != inputs[form.feature[children[inner]]]):
                return None
        elif not isinstance(form, Linear):
            return None
        return cls.of(Expansion(apply, most_listed=None).scores(), space)

    @property
    def is_card(self) -> bool:
        """Whether no term has a slope."""
        return all(term.slopes is None for term in self.terms)

    @property
    def lines(self) -> Array:
        """The values of all cells, as (cells, totals)."""
        return np.concatenate([self.base[None][:0], *(term.values for term in self.terms)])

    def tables(self, weights: Array) -> list[Expression]:
        """For a card: a table for each quantity, with its totals' values times these weights."""
        weighted = [(term.cells, term.values @ weights + 0.0) for term in self.terms]
        return [cells.table(values) for cells, values in weighted if values.any()]


def _term(quantity: Expression, expressions: list[Expression], space: Space) -> Term | None:
    cells = Cells.of(quantity, space, expressions)
    values = cells.evaluated(expressions)
    if not cells.ends or all(map(is_stepwise, expressions)):
        return Term(cells, values)
    if len(cells.ends) > 1 or not all(map(_is_straight, expressions)):
        return None
    column = cells.column
    low, scale = (column.line.low, column.scale) if isinstance(column, Ordered) else (0.0, 1.0)
    # Counted from a distant zero, a column would need more digits than are shown.
    origin = low if (column and column.type == "date") or abs(low) > 100 * scale else 0.0
    tried = origin + scale * np.array([np.exp(1), np.pi])  # neither is a special value
    first, second = cells.evaluated(expressions, tried)
    slopes = (second - first) / (tried[1] - tried[0])
    values[0] = first - slopes * (tried[0] - origin)
    return Term(cells, values, slopes, origin)


def _is_straight(expression: Expression) -> bool:
    """Whether it is a line, but for special and missing values."""
    match expression:
        case _ if is_stepwise(expression) or quantities_of(expression) == [expression]:
            return True
        case Call("+" | "-", arguments):
            return all(map(_is_straight, arguments))
        case Call("*" | "/", (line, Number())) | Call("*", (Number(), line)):
            return _is_straight(line)
        case If(conditions, values, otherwise):
            return all(map(is_stepwise, (*conditions, *values))) and _is_straight(otherwise)
    return False
