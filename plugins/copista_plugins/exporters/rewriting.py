"""Rewrite a program so that it is easy to print: fewer kinds of node, little nesting, and nothing computed twice."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import reduce

import numpy as np

from copista import InputError
from copista.forms import Rules, Trees
from copista.plugin import Export
from copista.programs import (
    Apply,
    ByBand,
    ByLevel,
    Call,
    Cell,
    Expansion,
    Expression,
    If,
    Number,
    Part,
    Program,
    Round,
    Step,
    call,
    evaluate,
    joined,
    nodes_of,
)
from copista_plugins.tabulating import as_cards

_MOST_NESTED = 8  # SQLite's parser has a stack of 100
_LARGEST_EXPONENT, _SMALLEST_EXPONENT = 709.78, -600.0  # PostgreSQL stops at an overflow, and at an underflow too
_MOST_SPLITS = 1_000
_ATOMS = (Number, Cell, Step, Part, Apply)


def tabulated(export: Export, keep: Callable[[Apply], bool]) -> Program:
    """`model.program` with tables for its cards, and scalar nodes for its rules and for the forms not to `keep`."""
    model = export.model
    cards = as_cards(model.program, model.space, model.labels)
    return Expansion.of_program(cards, lambda apply: not isinstance(apply.form, Rules) and keep(apply))


def simplified(program: Program, kinds: Collection[type] = (Round,)) -> Program:
    """Without `argmax`, `logistic`, the nodes of these kinds, and functions of constants alone."""

    def change(node: Expression) -> Expression:
        is_function = isinstance(node, Call | Round) and not node.is_condition
        if is_function and all(isinstance(operand, Number) for operand in node.operands):
            return Number(evaluate(node, np.empty((1, 0)))[0])
        return node.simplified() if isinstance(node, Call) or type(node) in kinds else node

    return program.rewritten(change)


def guarded(program: Program, can_be_missing: Callable[[Cell], bool]) -> Program:
    """For a format that stops at a result that is not finite, and whose `min` and `max` skip missing values."""
    doubtful: dict[int, Expression] = {}

    def change(node: Expression) -> Expression:
        missing = [operand for operand in node.operands if id(operand) in doubtful]
        match node:
            case Call("log", (value,)):
                result = _only_if(call(">", value, 0), node)
            case Call("exp", (Call("max", (_, Number(float(least)))) as value,)) if least > -_LARGEST_EXPONENT:
                result = _only_if(call("<=", value, _LARGEST_EXPONENT), node)
            case Call("exp", (value,)):
                bounded = call("exp", call("max", value, _SMALLEST_EXPONENT))
                result = _only_if(call("<=", value, _LARGEST_EXPONENT), bounded)
            case Call("power", (base, exponent)):
                is_whole = call("and", call("<", base, 0), call("==", exponent, call("floor", exponent)))
                is_zero = call("and", call("==", base, 0), call(">=", exponent, 0))
                result = _only_if(call("or", call(">", base, 0), is_zero, is_whole), node)
            case Call("min" | "max") if missing:
                result = If([joined("or", [call("missing", one) for one in missing])], [None], node)
            case _:
                result = node
        if result is not node or _gives_missing(node, can_be_missing, doubtful):
            doubtful[id(result)] = result
        return result

    return program.rewritten(change)


def chained(program: Program) -> Program:
    """With each tree as "if ... else if ...". The smaller side of a split nests, so n leaves nest log2(n) deep."""
    sizes: dict[int, tuple[If, int]] = {}

    def size(node: Expression) -> int:
        return sizes[id(node)][1] if id(node) in sizes else 1

    def change(node: Expression) -> Expression:
        if not isinstance(node, If):
            return node
        conditions, values, otherwise = node.conditions, node.values, node.otherwise
        total = sum(map(size, values)) + size(otherwise)
        if len(values) == 1 and size(values[0]) > size(otherwise):
            conditions, values, otherwise = (call("not", conditions[0]),), (otherwise,), values[0]
        if isinstance(otherwise, If):
            conditions, values = conditions + otherwise.conditions, values + otherwise.values
            otherwise = otherwise.otherwise
        chain = node if otherwise is node.otherwise else If(conditions, values, otherwise)
        sizes[id(chain)] = chain, total
        return chain

    return program.rewritten(change)


def with_steps(program: Program) -> Program:
    """With a step for each number that is used twice or nested deeply, for each key, and for each input of a form."""
    uses = Counter(id(operand) for node in program.nodes for operand in node.operands)
    uses.update(id(value) for output in program.outputs for value in output.values)
    for node in program.nodes:
        uses.update(map(id, node.inputs if isinstance(node, Apply) else [getattr(node, "key", None)]))
    originals, depths = iter(program.nodes), dict[int, tuple[Expression, int]]()

    def change(node: Expression) -> Expression:
        is_shared = uses[id(next(originals))] > 1
        if isinstance(node, _ATOMS):
            return node
        below = (depths[id(one)][1] - _is_branch(node, one) for one in node.operands if id(one) in depths)
        depth = reduce(max, below, 0) + 1
        if not node.is_condition and (is_shared or depth > _MOST_NESTED):
            return Step("value", node)
        depths[id(node)] = node, depth
        return node

    return program.rewritten(change)


def may_be_missing(node: Expression, can_be_missing: Callable[[Cell], bool]) -> bool:
    """Whether the number is missing for some row, as far as its nodes show."""
    doubtful: set[int] = set()
    for one in nodes_of([node]):
        has_gaps = isinstance(one, Call) and one.function in ("log", "exp", "power")
        if has_gaps or _gives_missing(one, can_be_missing, doubtful):
            doubtful.add(id(one))
    return id(node) in doubtful


def _is_branch(node: Expression, operand: Expression) -> bool:
    """A printer keeps the nesting of a tree within its format's limit by itself."""
    return isinstance(node, If) and isinstance(operand, If)


def _only_if(condition: Expression, value: Expression) -> Expression:
    return If([condition], [value], None)


def _gives_missing(node: Expression, can_be_missing: Callable[[Cell], bool], doubtful: Collection[int]) -> bool:
    match node:
        case Number(value):
            return value is None
        case Cell():
            return can_be_missing(node)
        case Call("/", (_, divisor)) if not (isinstance(divisor, Number) and divisor.value):
            return True
        case ByBand() if id(node.key) not in doubtful:
            return any(id(value) in doubtful for value in node.values)
        case ByBand() | ByLevel():
            return any(id(value) in doubtful for value in node.operands[1:])
    return not node.is_condition and any(id(operand) in doubtful for operand in node.operands)


def short_program(export: Export, holder: str) -> Program:
    """The program in scalar nodes alone, for a format that people read. One that is too long for that is refused."""
    forms = [node.form for node in export.model.program.nodes if isinstance(node, Apply)]
    splits = sum(int(np.sum(form.left >= 0)) for form in forms if isinstance(form, Trees))
    if splits > _MOST_SPLITS:
        raise InputError(
            f"{holder} holds up to {_MOST_SPLITS:,} splits, and this copy's trees have {splits:,}. Export to another "
            'format, or copy again with the hypothesis "rules", "scorecard" or "small-tree".'
        )
    return simplified(export.program(tabulated(export, lambda apply: False)), kinds=())
