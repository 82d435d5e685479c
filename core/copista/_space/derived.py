"""Derived columns, such as `ltv = "loan / value"`. The copy computes them, and the original never sees them."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from copista._base.errors import InputError
from copista._base.limits import MOST_COLUMNS
from copista._space.column import Column
from copista._space.dates import DAY, Date
from copista._space.grammar import OPERATORS, Parsed, literal_number, parse
from copista._space.numbers import Ordered

Expression: TypeAlias = tuple[Any, ...]
"""("column", position), ("number", value), or ("+" | "-" | "*" | "/", left, right)."""

_ALLOWED = "A derived column is made of numeric and date columns, numbers, quoted dates, + - * / and parentheses"


def as_pairs(derived: Any) -> tuple[tuple[str, str], ...]:
    """A mapping of names to expressions as a tuple of its items, which can be hashed."""
    if isinstance(derived, tuple) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in derived):
        return derived
    if not isinstance(derived, Mapping):
        raise InputError(f'derived: must map names to text, as {{"ltv": "loan / value"}} does; got {derived!r:.80}')
    if len(derived) > MOST_COLUMNS:
        raise InputError(f"derived: a space has at most {MOST_COLUMNS:,} derived columns; got {len(derived):,}")
    return tuple((str(name), text) for name, text in derived.items())


def expression_of(name: str, derived: Mapping[str, Any], columns: Sequence[Column]) -> Expression:
    """The expression of one derived column, over the cells of a point. Dates count in days, as in a constraint."""
    text = derived[name]
    if any(column.name == name for column in columns):
        raise InputError(f'the space already has a column "{name}". Give the derived column another name.')
    if not isinstance(text, str):
        raise InputError(f'must be text, such as "loan / value"; got {text!r:.80}')
    parsed = parse(text, _ALLOWED)
    used = [parsed.name(node) for node in ast.walk(parsed.tree) if isinstance(node, ast.Name)]
    if nested := [other for other in used if other in derived]:
        raise parsed.fault(f'"{nested[0]}" is itself derived. Write its expression out, in parentheses.')
    expression = _expression(parsed.tree, parsed, columns)
    if not used:
        raise parsed.fault("no column is used, so every row would have the same value.")
    return expression


def _expression(node: ast.expr, parsed: Parsed, columns: Sequence[Column]) -> Expression:
    if (value := literal_number(node)) is not None:
        return ("number", value)
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            inner = _expression(operand, parsed, columns)
            return ("number", 0.0 - inner[1]) if inner[0] == "number" else ("-", ("number", 0.0), inner)
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return (OPERATORS[type(operator)], _expression(left, parsed, columns), _expression(right, parsed, columns))
        case ast.Name():
            position = parsed.position(node, [column.name for column in columns])
            column = columns[position]
            if not isinstance(column, Ordered):
                raise parsed.fault(
                    f'"{column.name}" is {column.type}; only real, integer and date columns can be used.'
                )
            cell = ("column", position)
            return ("/", cell, ("number", DAY)) if isinstance(column, Date) else cell
    raise parsed.fault(f"something is not allowed. {_ALLOWED}, and nothing else.")
