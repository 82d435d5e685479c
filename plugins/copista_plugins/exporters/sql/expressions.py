"""Expressions as SQL. A condition is true for the rows that meet it, and false or NULL for the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from copista.programs import ByLevel, Call, Cell, Expression, If, In, Number, Output, Part, Step
from copista_plugins.exporters.printer import Printer
from copista_plugins.exporters.results import SEPARATOR
from copista_plugins.exporters.sql.dialects import Dialect, grouped, identifier
from copista_plugins.exporters.values import Input, spelled, typed_labels

_MOST_NESTED = 6  # SQLite's parser has a stack of 100, of which each CASE takes 6
_MOST_IN_A_LINE = 40  # operands, before they are put in groups
_YEAR_9999 = 2.5e11  # in seconds since 1970
_COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}


class Expressions(Printer):
    """A column has its own name, and holds its levels as they are."""

    operators: ClassVar[Mapping[str, str]] = {
        **_COMPARISONS,
        "+": "+",
        "-": "-",
        "*": "*",
        "/": "/",
        "and": "AND",
        "or": "OR",
    }
    functions: ClassVar[Mapping[str, str]] = {
        "power": "power({all})",
        "floor": "floor({0})",
        "exp": "exp({0})",
        "log": "ln({0})",
    }

    def __init__(self, dialect: Dialect, inputs: Sequence[Input], steps: Mapping[Step, str]) -> None:
        self.dialect, self._inputs, self._steps = dialect, inputs, steps
        self._conditions: dict[int, tuple[Expression, str]] = {}

    def written(self, node: Expression) -> str:
        if node.is_condition and not isinstance(node, Step):  # an ensemble repeats each of its tests many times
            if id(node) not in self._conditions:
                self._conditions[id(node)] = node, self._condition(node)
            return self._conditions[id(node)][1]
        match node:
            case Cell(column) if levels := self._inputs[column].levels:
                return self.written(ByLevel(node, range(len(levels)), range(len(levels))))
            case Part(_, index):
                return f"copista_score_{index}"
            case ByLevel():
                return self.dialect.as_double.format(self._table(node, self.written))
            case Call("/", (dividend, divisor)) if not (isinstance(divisor, Number) and divisor.value):
                return f"{self.operand(dividend, '/')} / NULLIF({self.written(divisor)}, 0)"
            case Call("min" | "max" as function, arguments):
                name = self.dialect.least if function == "min" else self.dialect.greatest
                return grouped([self.written(argument) for argument in arguments], ", ", name)
        return super().written(node)

    def result(self, output: Output) -> str:
        """The label itself, the number, or the members of a set as one text."""
        if output.type == "number":
            return self.written(output.values[0])
        if output.type == "label":
            return self._label(output.values[0], [self.dialect.literal(label) for label in typed_labels(output.labels)])
        pairs = zip(output.values, output.labels, strict=True)
        parts = [self._label(value, ["''", self.dialect.literal(SEPARATOR + spelled(label))]) for value, label in pairs]
        return f"substr({self.between(' || ', parts)}, {len(SEPARATOR) + 1})" if parts else "''"

    def between(self, operator: str, operands: Sequence[str]) -> str:
        return operator.join(operands) if len(operands) <= _MOST_IN_A_LINE else grouped(operands, "\n     " + operator)

    def number(self, value: float | None) -> str:
        return "CAST(NULL AS DOUBLE PRECISION)" if value is None else self.dialect.number(value)

    def name(self, node: Cell | Step) -> str:
        return identifier(self._inputs[node.column].name if isinstance(node, Cell) else self._steps[node])

    def choice(self, node: If) -> str:
        return self.dialect.as_double.format(self._case(node, self.written))

    def _label(self, code: Expression, labels: Sequence[str]) -> str:
        match code:
            case Number(value):
                return "NULL" if value is None else labels[int(value)]
            case If():
                return self._case(code, lambda inner: self._label(inner, labels))
            case ByLevel():
                return self._table(code, lambda inner: self._label(inner, labels))
        whens = "".join(f" WHEN {at} THEN {label}" for at, label in enumerate(labels))
        return f"CASE {self.written(code)}{whens} END"

    def _case(self, node: If, leaf: Callable[[Expression], str], depth: int = 1) -> str:
        def branches(node: Expression, given: tuple[Expression, ...]) -> Iterator[tuple[tuple[Expression, ...], str]]:
            if not isinstance(node, If):
                yield given, "NULL" if node == Number(None) else leaf(node)
                return
            for condition, value in zip(node.conditions, node.values, strict=True):
                if isinstance(value, If) and depth < _MOST_NESTED:
                    yield (*given, condition), self._case(value, leaf, depth + 1)
                else:  # joined by AND, in place of a further CASE
                    yield from branches(value, (*given, condition))
            yield from branches(node.otherwise, given)

        def when(conditions: tuple[Expression, ...]) -> str:
            return self.written(conditions[0] if len(conditions) == 1 else Call("and", conditions))

        *whens, (_, otherwise) = branches(node, ())
        indent = " " if len(whens) == 1 and "\n" not in whens[0][1] else "\n" + "  " * (depth + 1)
        body = "".join(f"{indent}WHEN {when(conditions)} THEN {then}" for conditions, then in whens)
        return f"CASE{body}{indent}ELSE {otherwise} END"

    def _table(self, node: ByLevel, leaf: Callable[[Expression], str]) -> str:
        pairs = zip(self._keys(node.key, node.levels), node.values, strict=True)
        whens = "".join(f" WHEN {key} THEN {leaf(value)}" for key, value in pairs)
        otherwise = "" if node.otherwise == Number(None) else f" ELSE {leaf(node.otherwise)}"
        return f"CASE {self._raw(node.key)}{whens}{otherwise} END"

    def _condition(self, node: Expression) -> str:
        match node:
            case In(key, members):
                keys = self._keys(key, members)
                return f"{self._raw(key)} " + (f"= {keys[0]}" if len(keys) == 1 else f"IN ({', '.join(keys)})")
            case Call("missing", (key,)):
                return f"{self._raw(key)} IS NULL"
            case Call("not", (Call("missing", (key,)),)):
                return f"{self._raw(key)} IS NOT NULL"
            case Call("not", (condition,)):
                return f"({self.written(condition)}) IS NOT TRUE"
            case Call(function, (key, Number(float(value)))) if function in _COMPARISONS:
                text = f"{self.operand(key, function)} {_COMPARISONS[function]} {self.dialect.threshold(value)}"
                is_date = isinstance(key, Cell) and self._inputs[key.column].kind == "date"
                if is_date and value.is_integer() and abs(value) < _YEAR_9999:
                    text += f" /* {np.datetime_as_string(np.datetime64(int(value), 's'), unit='auto')} */"
                return text
        return super().written(node)

    def _raw(self, key: Expression) -> str:
        return self.name(key) if isinstance(key, Cell) else self.operand(key, "*", is_right=True)

    def _keys(self, key: Expression, values: Sequence[float]) -> list[str]:
        levels = self._inputs[key.column].levels if isinstance(key, Cell) else ()
        keys: list[Any] = [levels[int(code)] for code in values] if levels else list(values)
        # A list takes one type for all its numbers, and a decimal type may be too narrow for some of them.
        are_whole = all(not isinstance(one, str) and one.is_integer() for one in keys)
        return [self.dialect.threshold(one) if are_whole else self.dialect.literal(one) for one in keys]
