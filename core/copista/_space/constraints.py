"""Rules between columns, such as `debt <= value`. A rule is parsed into a tree, which is walked here and never run."""

import ast
import datetime
import operator
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import InputError, suggestion
from copista._space.column import Column
from copista._space.dates import DAY, Date, _seconds
from copista._space.levels import Leveled, spelling

_LONGEST = 400
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]*)`""")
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
_GRAMMAR = "A rule has columns, numbers, quoted levels, + - * /, comparisons, in [...], and, or, not"
# As in SQL's CHECK, a comparison with a missing value is neither true nor false, and only false breaks a rule.
_UNKNOWN = 0.5


def holds(rule: str, columns: Sequence[Column], points: Points) -> Array:
    """Which points keep the rule. A fault in it is raised whatever the points, so also with none."""
    tree, quoted = _parsed(rule)
    with np.errstate(all="ignore"):
        return np.broadcast_to(_Walk(rule, quoted, columns, points).truth(tree) > 0, len(points))


@lru_cache(maxsize=1024)
def _parsed(rule: str) -> tuple[ast.expr, dict[str, str]]:
    """The tree, and the column for each name that stands in for one in backticks."""
    quoted: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        quoted[name := f"__quoted_{len(quoted)}"] = match[1]
        return f" {name} "

    if len(rule) > _LONGEST:
        raise InputError(f"a rule has at most {_LONGEST} characters: split this one")
    try:
        return ast.parse(_QUOTED.sub(stand_in, rule).strip(), mode="eval").body, quoted
    except (SyntaxError, ValueError) as error:
        raise InputError(f'cannot read "{rule}". {_GRAMMAR}; an odd column name goes in `backticks`.') from error


@attrs.frozen
class _Walk:
    rule: str
    quoted: dict[str, str]
    columns: Sequence[Column]
    points: Points

    def truth(self, node: ast.expr) -> Any:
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
        raise self.fault(f"it must compare things, as debt <= value does. {_GRAMMAR}.")

    def compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Any:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple) and right.elts:
            found = reduce(np.maximum, (self.compare(ast.Eq(), left, item) for item in right.elts))
            return found if isinstance(op, ast.In) else 1 - found
        if type(op) not in _COMPARISONS:
            raise self.fault(f"{_GRAMMAR}, and nothing else.")
        if isinstance(op, ast.Eq | ast.NotEq) and (self.has_text(left) or self.has_text(right)):
            ids: dict[str, int] = {}
            one, other = (self.level(node, ids) for node in sorted((left, right), key=self.has_text, reverse=True))
        else:
            one, other = self.number(left), self.number(right)
        return np.where(np.isnan(one) | np.isnan(other), _UNKNOWN, _COMPARISONS[type(op)](one, other))

    def number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as value) if abs(value) < 1e308:
                return float(value)
            case ast.Constant(str() as text):
                try:
                    return _seconds(datetime.datetime.fromisoformat(text)) / DAY
                except ValueError:
                    cause = f'"{text}" is neither a level of the column beside it nor a date such as "2024-01-31".'
                    raise self.fault(cause) from None
            case ast.UnaryOp(ast.USub(), operand):
                return -self.number(operand)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.Name():
                column, cells = self.column(node)
                if self.has_text(node):
                    raise self.fault(f'the levels of "{column.name}" are text, which only ==, != and in can compare.')
                if isinstance(column, Leveled):
                    return _looked_up(column.values, cells)
                return cells / DAY if isinstance(column, Date) else cells
        raise self.fault(f"{_GRAMMAR}, and nothing else.")

    def level(self, node: ast.expr, ids: dict[str, int]) -> Any:
        """A number for each level, the same on both sides of a comparison. A column comes before a literal."""
        if isinstance(node, ast.Name) and isinstance(column := self.column(node)[0], Leveled):
            return _looked_up([ids.setdefault(spelling(v), len(ids)) for v in column.values], self.column(node)[1])
        if not isinstance(node, ast.Constant):
            raise self.fault("a column of levels can be compared only with a level, or with another such column.")
        if (text := spelling(node.value)) not in ids:
            raise self.fault(f'the column has no level "{text}".{suggestion(text, ids)}')
        return float(ids[text])

    def has_text(self, node: ast.expr) -> bool:
        column = self.column(node)[0] if isinstance(node, ast.Name) else None
        return isinstance(column, Leveled) and any(isinstance(value, str) for value in column.values)

    def column(self, node: ast.Name) -> tuple[Column, Array]:
        name, names = self.quoted.get(node.id, node.id), [column.name for column in self.columns]
        if name not in names:
            raise self.fault(f'there is no column "{name}".{suggestion(name, names)}')
        return self.columns[names.index(name)], self.points[:, names.index(name)]

    def fault(self, cause: str) -> InputError:
        return InputError(f'in "{self.rule}", {cause}')


def _looked_up(values: Sequence[Any], codes: Array) -> Array:
    return np.array([*values, np.nan], dtype=float)[np.nan_to_num(codes, nan=-1).astype(np.intp)]
