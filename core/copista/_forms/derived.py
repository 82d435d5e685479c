"""Columns that a copy computes from others, such as a ratio. The original never sees them."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import attrs

from copista._base.arrays import Array, Points
from copista._program import expression as language
from copista._space.column import Column
from copista._space.numbers import Ordered, Real

Expression: TypeAlias = tuple[Any, ...]
"""("column", position), ("number", value), or one of + - * / followed by two expressions."""

_SELDOM = 0.01  # the share of missing values that a derived column is said to have, if it can have any


@attrs.frozen
class Derived:
    """One derived column. It is computed in float64.

    It is missing where an input is missing, and where any step has no finite result, as when dividing by zero.
    """

    kind: ClassVar[str] = "derived"
    name: str
    expression: Expression
    low: float
    high: float
    """With `low`, the range in which its values usually lie. Values outside it are used as they are."""

    def values(self, points: Points) -> Array:
        """Its value at each point, with NaN for missing."""
        return evaluate(self.expression, points)

    def lowered(self) -> language.Step:
        """The same as a step of a program."""
        return language.Step(self.name, _lowered(self.expression))

    def column(self, inputs: Sequence[Column]) -> Column:
        """Its description as a real column, given the columns from which it is computed."""
        missing = _SELDOM if _can_be_missing(self.expression, inputs) else 0.0
        return Real(name=self.name, min=self.low, max=self.high, missing=missing)


def evaluate(expression: Expression, points: Points) -> Array:
    return language.evaluate(_lowered(expression), points)


def _lowered(expression: Expression) -> language.Expression:
    operator, *operands = expression
    if operator == "column":
        return language.Cell(operands[0])
    if operator == "number":
        return language.Number(operands[0])
    return language.Call(operator, map(_lowered, operands))


def _can_be_missing(expression: Expression, inputs: Sequence[Column]) -> bool:
    operator, *operands = expression
    if operator == "column":
        return bool(inputs[operands[0]].missing)
    if operator == "number":
        return False
    divides_by_zero = operator == "/" and _can_be_zero(operands[1], inputs)
    return divides_by_zero or any(_can_be_missing(operand, inputs) for operand in operands)


def _can_be_zero(expression: Expression, inputs: Sequence[Column]) -> bool:
    if expression[0] == "number":
        return not expression[1]
    if expression[0] == "column" and isinstance(column := inputs[expression[1]], Ordered):
        return column.line.low <= 0 <= column.line.high or 0 in column.line.special
    return True
