"""A derived column's expression, written in any format."""

from collections.abc import Callable
from typing import Any

import attrs

from copista_plugins.exporters.values import Input


@attrs.frozen(kw_only=True)
class Arithmetic:
    """How one format writes each part of an expression."""

    column: Callable[[Input], str]
    number: Callable[[float], str]
    operation: Callable[[str, str, str], str]
    """Given one of + - * / and two operands. A division by zero must not fail: it gives infinity, or missing."""
    finite: Callable[[str], str]
    """The value if it is finite, and otherwise missing."""

    def written(self, source: Input) -> str:
        """The value of any column, whether it is derived or not."""
        return self.column(source) if source.expression is None else self._checked(source.expression)

    def _checked(self, expression: tuple[Any, ...]) -> str:
        written = self._unchecked(expression)
        return written if expression[0] in ("column", "number") else self.finite(written)

    def _unchecked(self, expression: tuple[Any, ...]) -> str:
        operator, *operands = expression
        if operator == "column":
            return self.column(operands[0])
        if operator == "number":
            return self.number(operands[0])
        # An infinite step makes the whole result infinite or NaN, unless it is a divisor. So only those are checked.
        left, right = operands
        divisor_or_term = self._checked(right) if operator == "/" else self._unchecked(right)
        return self.operation(operator, self._unchecked(left), divisor_or_term)
