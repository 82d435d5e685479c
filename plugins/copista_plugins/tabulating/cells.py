"""The values of one quantity, in the groups that some expressions cannot tell apart."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Column, Leveled
from copista.programs import (
    ByBand,
    ByLevel,
    Call,
    Cell,
    Evaluator,
    Expression,
    If,
    In,
    Number,
    Part,
    Step,
    call,
    joined,
)

_IS_CLOSED = {"<=": True, ">": True, "<": False, ">=": False}


def quantities_of(*expressions: Expression) -> list[Expression]:
    """The columns, steps and opaque scores that the expressions read. What a step itself reads does not count."""
    return list(dict.fromkeys(node for node in _nodes_above(expressions) if isinstance(node, Cell | Step | Part)))


@attrs.frozen
class End:
    """The upper end of a range of numbers."""

    cut: float
    is_closed: bool = True
    """Whether the range includes `cut`."""

    @property
    def last(self) -> float:
        """The greatest value in the range."""
        return self.cut if self.is_closed else math.nextafter(self.cut, -math.inf)


@attrs.frozen(eq=False)
class Cells:
    """In order: the ranges of numbers, the single values (levels, or special values), and missing."""

    quantity: Expression
    column: Column | None
    """The quantity's description, if it is one of the space's columns."""
    ends: tuple[End, ...]
    """Of each range. The last is infinite; a column of levels has none."""
    singles: Array

    @classmethod
    def of(cls, quantity: Expression, space: Space, expressions: Iterable[Expression]) -> Self:
        """The cells into which the expressions divide the quantity, by comparing it with constants."""
        column = space.columns[quantity.column] if isinstance(quantity, Cell) else None
        if isinstance(column, Leveled):
            return cls(quantity, column, (), np.arange(len(column.values), dtype=float))
        ends, singles = [End(math.inf)], set[float]()
        for node in _nodes_above(expressions):
            if _key_of(node) != quantity:
                continue
            match node:
                case ByBand():
                    ends += map(End, node.cuts, node.closed)
                case In(members=values) | ByLevel(levels=values):
                    singles.update(values)
                case Call(function, (_, Number(float(value)))) if function in _IS_CLOSED:
                    ends += [End(value, _IS_CLOSED[function])] if abs(value) < sys.float_info.max else []
                case Call(_, (_, Number(float(value)))):
                    singles.add(value)
        distinct = {end.last: end for end in ends}
        return cls(quantity, column, tuple(distinct[last] for last in sorted(distinct)), np.array(sorted(singles)))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def values(self) -> Array:
        """One value from each cell."""
        lasts = [min(end.last, sys.float_info.max) for end in self.ends]
        for at in range(len(lasts)):
            while lasts[at] in self.singles:  # a range may end at a special value, which must not speak for it
                lasts[at] = math.nextafter(lasts[at], -math.inf)
        return np.concatenate([lasts, self.singles, [np.nan]])

    @property
    def _is_constant(self) -> bool:
        """Of a constant column, a copy reads only whether it is missing."""
        return self.column is not None and self.column.type == "constant"

    def positions(self, values: Array) -> Array:
        """The cell that holds each value."""
        single = len(self.ends) + np.searchsorted(self.singles, values)
        present = np.where(np.isin(values, self.singles), single, self.ranges(values))
        return np.where(np.isnan(values), len(self) - 1, present)

    def ranges(self, values: Array) -> Array:
        """The range in which each value lies, even if it is special."""
        return np.asarray(np.searchsorted([end.last for end in self.ends], values))

    def evaluated(self, expressions: Sequence[Expression], values: Array | None = None) -> Array:
        """A row for each cell, or for each of `values`, with the values of expressions that read only the quantity."""
        on_cell: dict[int, Expression] = {}
        for node in reversed(list(_nodes_above(expressions))):
            is_quantity = isinstance(node, Cell | Step | Part)
            on_cell[id(node)] = Cell(0) if is_quantity else node.with_operands(lambda operand: on_cell[id(operand)])
        evaluator = Evaluator([on_cell[id(expression)] for expression in expressions])
        return evaluator((self.values if values is None else values)[:, None])

    def table(self, values: Array) -> Expression:
        """The expression that gives each cell its value."""
        count, missing = len(self.ends), values[-1]
        if self._is_constant:
            return If([call("missing", self.quantity)], [missing], values[0])
        if not count:
            return ByLevel(self.quantity, self.singles, values[:-1], missing)
        kept = np.flatnonzero(values[: count - 1] != values[1:count])
        cuts, closed = [self.ends[at].cut for at in kept], [self.ends[at].is_closed for at in kept]
        bands = ByBand(self.quantity, cuts, [*values[kept], values[count - 1]], missing, closed)
        apart = np.flatnonzero(values[count:-1] != values[self.ranges(self.singles)])
        return ByLevel(self.quantity, self.singles[apart], values[count + apart], bands) if len(apart) else bands

    def lines(self, values: Array) -> list[Array]:
        """Masks of the cells whose rows of `values` are alike. Ranges of numbers share one only where they touch."""
        group = np.empty(len(self), dtype=np.intp)
        latest: dict[bytes, int] = {}
        for at, row in enumerate(values):
            key = (row + 0.0).tobytes()
            if key not in latest or (at < len(self.ends) and latest[key] != group[at - 1]):
                latest[key] = at
            group[at] = latest[key]
        return [group == first for first in np.unique(group)]

    def condition(self, mask: Array) -> Expression:
        """The condition that the quantity is in one of these cells."""
        key, count, parts = self.quantity, len(self.ends), list[Expression]()
        for first, stop in np.flatnonzero(np.diff(mask[:count], prepend=False, append=False)).reshape(-1, 2):
            low, high = self.ends[first - 1], self.ends[stop - 1]
            sides: list[Expression] = [call(">" if low.is_closed else ">=", key, low.cut)] if first else []
            sides += [call("<=" if high.is_closed else "<", key, high.cut)] if stop < count else []
            ranges = self.ranges(self.singles)
            if len(excepted := self.singles[~mask[count:-1] & (first <= ranges) & (ranges < stop)]):
                sides += [call("!=", key, value) for value in excepted]
            parts.append(joined("and", sides or [call("not", call("missing", key))]))
        if len(listed := self.singles[mask[count:-1]]):
            parts.append(call("not", call("missing", key)) if self._is_constant else In(key, listed))
        return joined("or", parts + [call("missing", key)] * bool(mask[-1]) or [call("<", 1, 0)])


def is_stepwise(expression: Expression) -> bool:
    """Whether it reads quantities only to compare them with constants, or to look them up."""
    return not isinstance(expression, Cell | Step | Part) and not any(
        isinstance(operand, Cell | Step | Part) != (at == 0 and _key_of(node) is not None)
        for node in _nodes_above([expression])
        if not isinstance(node, Step | Part)
        for at, operand in enumerate(node.operands)
    )


def _key_of(node: Expression) -> Expression | None:
    """What a table looks up, or a test compares with a constant."""
    match node:
        case In(key) | ByLevel(key) | ByBand(key) | Call("missing", (key,)):
            return key
        case Call("<" | "<=" | ">" | ">=" | "==" | "!=", (key, Number())):
            return None if isinstance(key, Number) else key
    return None


def _nodes_above(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """The nodes down to the quantities, each before its operands. A shared node comes again for each use."""
    waiting = list(expressions)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Step | Part):
            waiting += node.operands[::-1]
