"""Tables and choices as rows, each with its conditions and its value."""

from collections import Counter
from collections.abc import Iterator

import attrs

from copista import Space
from copista.programs import ByBand, ByLevel, Cell, Expression, If, Number, Program, Step
from copista_plugins.tabulating.cells import Cells

Choice = If | ByLevel | ByBand


def with_named_choices(program: Program, space: Space) -> Program:
    """The program in which a table or an `If` is a step, an output or a value of another, and its key a quantity."""
    as_values = Counter(id(value) for node in program.nodes for value in _values_of(node))
    as_values.update(id(value) for output in program.outputs for value in output.values)
    uses = Counter(id(operand) for node in program.nodes for operand in node.operands)
    uses.update(id(value) for output in program.outputs for value in output.values)
    originals = iter(program.nodes)

    def change(node: Expression) -> Expression:
        own = id(next(originals))
        if isinstance(node, ByLevel | ByBand) and not isinstance(node.key, Cell | Step):
            node = attrs.evolve(node, key=Step("amount", node.key))
        if not isinstance(node, Choice) or as_values[own] == uses[own]:
            return node
        key = getattr(node, "key", None)
        name = (
            space.names[key.column] if isinstance(key, Cell) else key.name if isinstance(key, Step) else "conditional"
        )
        return Step(f"{name} points", node)

    return program.rewritten(change)


def rows_of(node: Expression, space: Space) -> Iterator[tuple[tuple[Expression, ...], Expression]]:
    """The first row whose conditions all hold gives the value. Those for missing values may be out of reach."""
    if isinstance(node, If):
        branches = [
            *(((test,), value) for test, value in zip(node.conditions, node.values, strict=True)),
            ((), node.otherwise),
        ]
    elif isinstance(node, ByLevel | ByBand):
        values = list(dict.fromkeys(_values_of(node)))
        numbered = attrs.evolve(
            node.with_operands(lambda one: Number(values.index(one) if one in values else 0)), key=node.key
        )
        cells = Cells.of(node.key, space, [numbered])
        chosen = cells.evaluated([numbered])
        branches = [((cells.condition(mask),), values[int(chosen[mask.argmax(), 0])]) for mask in cells.lines(chosen)]
    else:
        yield (), node
        return
    for conditions, value in branches:
        yield from ((conditions + more, inner) for more, inner in rows_of(value, space))


def _values_of(node: Expression) -> tuple[Expression, ...]:
    match node:
        case Step(_, value):
            return (value,)
        case If(_, values, last) | ByLevel(_, _, values, last) | ByBand(_, _, values, last):
            return *values, last
    return ()
