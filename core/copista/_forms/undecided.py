"""Make a program give no answer for the rows that the space rules out."""

import attrs

from copista._program.compound import ByLevel, In
from copista._program.expression import Call, Cell, Expression, If, Number, Step, call, joined
from copista._program.program import Output, Program
from copista._space.levels import Leveled
from copista._space.space import Space


def for_raw_rows(program: Program, space: Space, read: list[int], guess: bool) -> Program:
    """The program for rows in which an unlisted level has the code -1. See `Export.program`."""
    levels = {at: range(len(one.values)) for at, one in enumerate(space.columns) if isinstance(one, Leveled)}
    constant = {at for at in levels if space.columns[at].type == "constant"}
    codes = {at: Step(f"{space.names[at]} code", ByLevel(Cell(at), own, own)) for at, own in levels.items()}
    never_missing = {call("missing", Cell(at)) for at in read if not space.columns[at].missing}

    def is_leveled(node: Expression) -> bool:
        return isinstance(node, Cell) and node.column in levels

    def of_constant(node: Expression) -> Expression:
        if not isinstance(node, Cell) or node.column not in constant:
            return node
        missing = space.columns[node.column].missing
        return If([call("missing", node)], [None], 0) if 0 < missing < 1 else Number(None if missing else 0)

    def guessed(node: Expression) -> Expression:
        def code(cell: Expression) -> Expression:
            return codes[cell.column] if isinstance(cell, Cell) and is_leveled(cell) else cell

        if isinstance(node, Call) and node.function == "missing" and is_leveled(cell := node.arguments[0]):
            assert isinstance(cell, Cell)
            return node if cell.column in constant else call("not", In(cell, levels[cell.column]))
        if isinstance(node, In) or not any(map(is_leveled, node.operands)):
            return node
        return (
            attrs.evolve(node.with_operands(code), key=node.key)
            if isinstance(node, ByLevel)
            else node.with_operands(code)
        )

    def decided(node: Expression) -> Expression:
        if isinstance(node, Call) and node.function == "or" and len(node.arguments) == 2:
            first, second = node.arguments
            return (
                first if isinstance(second, Call) and second.function == "missing" and second in never_missing else node
            )
        return node

    faults: list[Expression] = []
    for at in () if guess else (at for at in read if at not in constant):
        missing = call("missing", Cell(at))
        if at in levels:
            allowed = [In(Cell(at), levels[at]), *[missing] * bool(space.columns[at].missing)]
            faults.append(call("not", joined("or", allowed)))
        elif not space.columns[at].missing:
            faults.append(missing)
    ruled_out = [Step("ruled out", joined("or", faults))] if faults else []

    def unless_ruled_out(output: Output) -> Output:
        numbers = [If([value], [1], 0) if value.is_condition else value for value in output.values]
        return attrs.evolve(output, values=[If(ruled_out, [None], one) if ruled_out else one for one in numbers])

    # Adding 0 gives a bare Cell a parent, in which it can be replaced.
    outputs = [attrs.evolve(output, log_scores=()) for output in program.outputs]
    outputs = [attrs.evolve(one, values=[v + 0 if is_leveled(v) else v for v in one.values]) for one in outputs]
    plain = Program(outputs).rewritten(of_constant).rewritten(guessed if guess else decided)
    return Program(map(unless_ruled_out, plain.outputs))
