"""Expressions in FEEL. A missing number is null, and a condition is true, or else false or null."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from copista.programs import ByLevel, Call, Cell, Expression, If, In, Number, Round, Step, call
from copista_plugins.exporters.printer import Printer
from copista_plugins.exporters.values import Input

COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "="}


class Feel(Printer):
    """A column holds its levels as they are. `read` collects the columns and the steps that have been written."""

    operators: ClassVar[Mapping[str, str]] = {**COMPARISONS, **{one: one for one in ("+", "-", "*", "/", "and", "or")}}
    functions: ClassVar[Mapping[str, str]] = {
        "min": "min({all})",
        "max": "max({all})",
        "floor": "floor({0})",
        "exp": "exp({0})",
        "log": "log({0})",
        "power": "(({0}) ** ({1}))",
        "not": "(({0}) != true)",
    }

    def __init__(self, inputs: Sequence[Input], names: Mapping[Any, str]) -> None:
        self.inputs, self._names = inputs, names
        self.read: dict[Cell | Step, None] = {}

    def written(self, node: Expression) -> str:
        match node:
            case Cell(column) if levels := self.inputs[column].levels:
                return self.written(ByLevel(node, range(len(levels)), range(len(levels))))
            case ByLevel(key, levels, values, otherwise):
                return self.written(If([In(key, [level]) for level in levels], values, otherwise))
            case In(key, members):
                listed = self.keys(key, members)
                return f"({self.key(key)} " + (f"= {listed[0]})" if len(listed) == 1 else f"in ({', '.join(listed)}))")
            case Call("not", (Call("missing", (key,)),)):
                return f"({self.key(key)} != null)"
            case Call("missing", (key,)):
                return f"({self.key(key)} = null)"
            case Call("!=", (left, right)):
                return f"({self.written(call('or', call('<', left, right), call('>', left, right)))})"
            case Call("==", (left, right)) if not (isinstance(right, Number) and right.value is not None):
                return self.written(call("==", left - right, 0))  # null = null is true
        return super().written(node)

    def operand(self, node: Expression, function: str, is_right: bool = False) -> str:
        return super().operand(node.simplified() if isinstance(node, Round) else node, function, is_right)

    def key(self, node: Expression) -> str:
        """What a table looks up: a column as it is, or a number."""
        return self.name(node) if isinstance(node, Cell) else self.operand(node, "==")

    def keys(self, key: Expression, values: Sequence[float]) -> list[str]:
        """The values that `key` gives for these level codes or numbers."""
        source = self.inputs[key.column] if isinstance(key, Cell) else None
        if source is None or not source.levels:
            return [literal(value) for value in values]
        levels = [source.levels[int(code)] for code in values]
        return [literal(bool(level) if source.kind == "boolean" else level) for level in levels]

    def number(self, value: float | None) -> str:
        return literal(value)

    def name(self, node: Cell | Step) -> str:
        self.read[node] = None
        return self._names[node]

    def choice(self, node: If) -> str:
        pairs = zip(node.conditions, node.values, strict=True)
        branches = "".join(f"if {self.written(test)} then {self.written(value)} else " for test, value in pairs)
        return f"({branches}{self.written(node.otherwise)})"


def literal(value: Any) -> str:
    """FEEL has no exponents in its numbers."""
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
