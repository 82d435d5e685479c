"""Constraints: rules between columns, such as `debt <= value`."""

import ast
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import suggestion
from copista._space.column import Column
from copista._space.dates import DAY, Date
from copista._space.grammar import Parsed, literal_number, parse
from copista._space.levels import Leveled, canonical_text, level_positions

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_ALLOWED = "A rule has columns, numbers, quoted levels, + - * /, comparisons, in [...], and, or, not"
# As in SQL's CHECK, a comparison with a missing value is neither true nor false, and only false breaks a rule.
_UNKNOWN = 0.5


def holds(rule: str, columns: Sequence[Column], points: Points) -> Array:
    """Which points keep the rule. A fault in the rule is raised even when there are no points."""
    parsed = parse(rule, _ALLOWED)
    with np.errstate(all="ignore"):
        truth = _Evaluator(parsed, columns, points).truth(parsed.tree)
    return np.broadcast_to(truth > 0, len(points))


@attrs.frozen
class _Evaluator:
    """Evaluates the nodes of one rule on all the points at once."""

    rule: Parsed
    columns: Sequence[Column]
    points: Points

    def truth(self, node: ast.expr) -> Any:
        """For each point 1 (true), 0 (false) or a half (unknown), so that "and" is a minimum and "or" a maximum."""
        match node:
            case ast.BoolOp(op, values):
                return reduce(np.minimum if isinstance(op, ast.And) else np.maximum, map(self.truth, values))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self.truth(operand)
            case ast.Compare(left, ops, others):
                pairs = zip(ops, pairwise([left, *others]), strict=True)
                return reduce(np.minimum, (self.compare(op, *pair) for op, pair in pairs))
            case ast.Name() if self.column(node)[0].type == "boolean":
                return np.nan_to_num(self.number(node), nan=_UNKNOWN)
        raise self.rule.fault(f"it must compare things, as debt <= value does. {_ALLOWED}.")

    def compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Any:
        """The truth of one comparison."""
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple) and right.elts:
            found = reduce(np.maximum, (self.compare(ast.Eq(), left, item) for item in right.elts))
            return found if isinstance(op, ast.In) else 1 - found
        if type(op) not in _COMPARISONS:
            raise self.rule.fault(f"a comparison is not allowed. {_ALLOWED}, and nothing else.")
        if isinstance(op, ast.Eq | ast.NotEq) and (self.has_text(left) or self.has_text(right)):
            ids: dict[str, int] = {}
            column_first = sorted((left, right), key=self.has_text, reverse=True)
            one, other = (self.level(node, ids) for node in column_first)
        else:
            one, other = self.number(left), self.number(right)
        return np.where(np.isnan(one) | np.isnan(other), _UNKNOWN, _COMPARISONS[type(op)](one, other))

    def number(self, node: ast.expr) -> Any:
        """The value of an arithmetic expression. Dates count in days."""
        if (value := literal_number(node)) is not None:
            return value
        match node:
            case ast.Constant(str() as text):
                cause = f'"{text}" is neither a level of the column beside it nor a date such as "2024-01-31".'
                raise self.rule.fault(cause)
            case ast.UnaryOp(ast.USub(), operand):
                return -self.number(operand)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.Name():
                column, cells = self.column(node)
                if self.has_text(node):
                    cause = f'the levels of "{column.name}" are text, which only ==, != and in can compare.'
                    raise self.rule.fault(cause)
                if isinstance(column, Leveled):
                    return _looked_up(column.values, cells)
                return cells / DAY if isinstance(column, Date) else cells
        raise self.rule.fault(f"something is not allowed. {_ALLOWED}, and nothing else.")

    def level(self, node: ast.expr, ids: dict[str, int]) -> Any:
        """A number for each level. `ids` keeps the numbers the same on both sides of a comparison."""
        if isinstance(node, ast.Name):
            column, codes = self.column(node)
            if isinstance(column, Leveled):
                return _looked_up([ids.setdefault(canonical_text(value), len(ids)) for value in column.values], codes)
        if not isinstance(node, ast.Constant):
            cause = "a column of levels can be compared only with a level, or with another such column."
            raise self.rule.fault(cause)
        if (text := canonical_text(node.value)) not in ids:
            raise self.rule.fault(f'the column has no level "{text}".{suggestion(text, ids)}')
        return float(ids[text])

    def has_text(self, node: ast.expr) -> bool:
        """Whether the node is a column with text among its levels."""
        column = self.column(node)[0] if isinstance(node, ast.Name) else None
        return isinstance(column, Leveled) and any(isinstance(value, str) for value in column.values)

    def column(self, node: ast.Name) -> tuple[Column, Array]:
        """The column that a name stands for, and its cells."""
        position = self.rule.position(node, [column.name for column in self.columns])
        return self.columns[position], self.points[:, position]


def _looked_up(values: Sequence[Any], codes: Array) -> Array:
    return np.array([*values, np.nan], dtype=float)[level_positions(codes)]
