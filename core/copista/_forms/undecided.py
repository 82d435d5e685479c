"""Make a program fit for rows as they come, with unlisted levels and with values that the space rules out."""

from collections.abc import Callable

import attrs

from copista._program.compound import ByLevel, In
from copista._program.expression import Call, Cell, Expression, If, Number, Step, call, joined
from copista._program.program import Output, Program
from copista._space.levels import Leveled
from copista._space.space import Space


def without_constants(program: Program, space: Space) -> Program:
    """The program that reads of a constant column only whether it is missing, and that only if it sometimes is."""

    def change(node: Expression) -> Expression:
        if not isinstance(node, Cell) or (column := space.columns[node.column]).type != "constant":
            return node
        if 0 < column.missing < 1:
            return If([call("missing", node)], [None], 0)
        return Number(None if column.missing else 0)

    return program.rewritten(change) if any(column.type == "constant" for column in space.columns) else program


def guessing(program: Program, space: Space) -> Program:
    """The program that reads the code -1, of an unlisted level, as missing."""
    levels = _levels(space)
    codes = {at: Step(f"{space.names[at]} code", ByLevel(Cell(at), own, own)) for at, own in levels.items()}

    def code(node: Expression) -> Expression:
        return codes.get(node.column, node) if isinstance(node, Cell) else node

    def change(node: Expression) -> Expression:
        match node:
            case Call("missing", (Cell(column) as cell,)) if column in levels:
                return call("not", In(cell, levels[column]))
            case In() | Cell() | Number():
                return node
            case ByLevel(key):
                return attrs.evolve(node.with_operands(code), key=key)
        return node.with_operands(code)

    return Program(_as_numbers(output, code) for output in program.rewritten(change).outputs)


def deciding(program: Program, space: Space, read: list[int]) -> Program:
    """The program that gives no answer for a row that is ruled out by one of the columns `read`."""
    levels, faults = _levels(space), list[Expression]()
    for at in read:
        missing = [call("missing", Cell(at))]
        if at in levels:
            allowed = [In(Cell(at), levels[at]), *(missing if space.columns[at].missing else [])]
            faults.append(call("not", joined("or", allowed)))
        elif not space.columns[at].missing:
            faults += missing
    ruled_out = [Step("ruled out", joined("or", faults))] if faults else []

    def without_needless_test(node: Expression) -> Expression:
        match node:
            case Call("or", (other, Call("missing", (Cell(column),)))) if not space.columns[column].missing:
                return other
        return node

    def unless_ruled_out(value: Expression) -> Expression:
        return If(ruled_out, [None], value) if ruled_out else value

    return Program(_as_numbers(output, unless_ruled_out) for output in program.rewritten(without_needless_test).outputs)


def _levels(space: Space) -> dict[int, range]:
    listed = {at: one for at, one in enumerate(space.columns) if isinstance(one, Leveled) and one.type != "constant"}
    return {at: range(len(column.values)) for at, column in listed.items()}


def _as_numbers(output: Output, change: Callable[[Expression], Expression]) -> Output:
    numbers = [If([value], [1], 0) if value.is_condition else value for value in output.values]
    return attrs.evolve(output, values=map(change, numbers), log_scores=())
