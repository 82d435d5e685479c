"""Expressions as a workbook's formulas. A missing number is an error value, and a condition is never one."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from copista import InputError
from copista.programs import ByBand, ByLevel, Call, Cell, Expression, If, In, Number, Output, Round, Step, call
from copista_plugins.exporters.excel.tables import Tables
from copista_plugins.exporters.printer import Printer
from copista_plugins.exporters.results import SEPARATOR
from copista_plugins.exporters.rewriting import may_be_missing
from copista_plugins.exporters.values import Input, spelled, typed_labels

ROW = "\0"
"""Stands for the row's number in a formula. No text in a workbook can hold this character."""

_COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}
_MOST_ARGUMENTS = 255
_LONGEST_TEXT = 255
_DAYS_TO_1970 = 25569


class Formulas(Printer):
    """Each column and each step has a letter. A table of constants goes to `tables`, and is looked up there."""

    operators: ClassVar[Mapping[str, str]] = {**_COMPARISONS, "+": "+", "-": "-", "*": "*", "/": "/"}
    functions: ClassVar[Mapping[str, str]] = {
        "min": "MIN({all})",
        "max": "MAX({all})",
        "floor": "INT({0})",
        "exp": "EXP({0})",
        "log": "LN({0})",
        "not": "NOT({0})",
    }

    def __init__(self, inputs: Sequence[Input], letters: Mapping[Any, str], tables: Tables, is_strict: bool) -> None:
        """Unless `is_strict`, a row is taken to be one that the space allows, which makes the formulas shorter."""
        self._inputs, self._letters, self._tables, self._is_strict = inputs, letters, tables, is_strict
        self.title = ""
        """The name of the step that is being written, for its tables."""

    def written(self, node: Expression) -> str:
        match node:
            case Cell(column) if levels := self._inputs[column].levels:
                return self.written(If([In(node, [code]) for code in range(len(levels))], range(len(levels)), None))
            case Cell() if self._may_be_missing(node):
                return f"IF(ISNUMBER({self.name(node)}), {self._number_in(node)}, NA())"
            case Cell():
                return self._number_in(node)
            case In(Cell(column) as key, members) if self._inputs[column].levels:
                return self._is_among(key, members)
            case ByLevel(Cell(column) as key, levels, values) if self._inputs[column].levels:
                if all(isinstance(value, Number) for value in values) and self._can_match(key):
                    return self._by_level(key, node)
                return self.written(If([In(key, [level]) for level in levels], values, node.otherwise))
            case ByBand() if node.cuts and all(isinstance(value, Number) for value in node.values):
                return self._by_band(node)
            case Round(value, step, "half away", slack) if slack and (digits := _digits(step)) is not None:
                return f"ROUND({self.written(value)}, {digits})"
            case Call("and" | "or" as function, arguments):
                return _of_all(function.upper(), [self.written(argument) for argument in arguments])
            case Call("not", (Call("missing", (key,)),)):
                return self._is_present(key)
            case Call("missing", (key,)):
                return f"NOT({self._is_present(key)})"
            case Call("power", (base, Number(float(exponent)))) if exponent:
                return f"POWER({self.written(base)}, {self.number(exponent)})"
            case Call("power", (base, exponent)):  # Excel has no value for 0 to the power of 0
                base_text, exponent_text = self.operand(base, "*"), self.operand(exponent, "*")
                return f"IF({exponent_text} = 0, 1 + 0 * {base_text}, POWER({base_text}, {exponent_text}))"
            case Call(function, sides) if function in _COMPARISONS and any(map(self._may_be_missing, sides)):
                return f"IFERROR({super().written(node)}, FALSE)"
        return super().written(node)

    def result(self, output: Output) -> str:
        """The label itself, the number, or the members of a set as one text."""
        if output.type == "number":
            return self.written(output.values[0])
        if output.type == "label":
            return self._label(output.values[0], [literal(label) for label in typed_labels(output.labels)])
        pairs = zip(output.values, output.labels, strict=True)
        parts = [self._label(value, ['""', literal(SEPARATOR + spelled(label))]) for value, label in pairs]
        return f"MID({' & '.join(parts)}, {len(SEPARATOR) + 1}, 9999)" if parts else '""'

    def operand(self, node: Expression, function: str, is_right: bool = False) -> str:
        return super().operand(node.simplified() if _is_spelled_out(node) else node, function, is_right)

    def number(self, value: float | None) -> str:
        return "NA()" if value is None else literal(value)

    def name(self, node: Cell | Step) -> str:
        return self._letters[node] + ROW

    def choice(self, node: If) -> str:
        return self._nested(node, self.written)

    def _nested(self, node: If, leaf: Callable[[Expression], str]) -> str:
        pairs = zip(node.conditions, node.values, strict=True)
        opened = "".join(f"IF({self.written(condition)}, {leaf(value)}, " for condition, value in pairs)
        return opened + leaf(node.otherwise) + ")" * len(node.values)

    def _label(self, code: Expression, labels: Sequence[str]) -> str:
        match code:
            case Number(value):
                return "NA()" if value is None else labels[int(value)]
            case If():
                return self._nested(code, lambda inner: self._label(inner, labels))
        return f"CHOOSE(1 + {self.operand(code, '+')}, {', '.join(labels)})"

    def _may_be_missing(self, node: Expression) -> bool:
        return may_be_missing(node, lambda cell: self._is_strict or bool(self._inputs[cell.column].column.missing))

    def _number_in(self, cell: Cell) -> str:
        is_date = self._inputs[cell.column].kind == "date"
        return f"ROUND(({self.name(cell)} - {_DAYS_TO_1970}) * 86400, 3)" if is_date else self.name(cell)

    def _is_present(self, key: Expression) -> str:
        if isinstance(key, Cell):
            return f'{self.name(key)} <> ""' if self._inputs[key.column].is_leveled else f"ISNUMBER({self.name(key)})"
        return f"ISNUMBER({self.written(key)})"

    def _levels(self, key: Cell, codes: Sequence[float]) -> list[Any]:
        source = self._inputs[key.column]
        if "" in source.levels:
            raise InputError(f'column "{source.name}" has an empty level, which a workbook cannot tell from no value')
        levels = [source.levels[int(code)] for code in codes]
        return list(map(bool, levels)) if source.kind == "boolean" else levels

    def _is_among(self, key: Cell, codes: Sequence[float]) -> str:
        cell, levels = self.name(key), [literal(level) for level in self._levels(key, codes)]
        if self._inputs[key.column].kind == "text":  # "=" would ignore letter case
            return _of_all("OR", [f"EXACT({cell}, {level})" for level in levels])
        tests = _of_all("OR", [f"{cell} = {level}" for level in levels])
        return f"AND({self._is_present(key)}, {tests})" if self._may_be_missing(key) else tests

    def _can_match(self, key: Cell) -> bool:
        """MATCH ignores letter case, and takes some characters for wildcards."""
        texts = [str(level).casefold() for level in self._inputs[key.column].levels]
        return len(set(texts)) == len(texts) and not any(re.search(r"[*?~]", text) for text in texts)

    def _by_level(self, key: Cell, node: ByLevel) -> str:
        source = self._inputs[key.column]
        lines = list(zip(self._levels(key, node.levels), node.values, strict=True))
        is_whole = len(lines) == len(source.levels) and not self._may_be_missing(key)
        has_other = not is_whole and isinstance(node.otherwise, Number)
        table = self._tables.add(self.title, source.name, lines + [("(any other)", node.otherwise)] * has_other)
        found = f"INDEX({table.values(len(lines))}, MATCH({self.name(key)}, {table.keys(0, len(lines))}, 0))"
        if is_whole:
            return found
        is_listed = self._is_among(key, node.levels)
        return f"IF({is_listed}, {found}, {table.last if has_other else self.written(node.otherwise)})"

    def _by_band(self, node: ByBand) -> str:
        key, count = self.operand(node.key, "<"), len(node.values)
        if self._may_be_missing(node.key) and isinstance(node.key, Cell):
            key = self._number_in(node.key)
        has_other = self._may_be_missing(node.key) and isinstance(node.missing, Number)
        lines = [*zip(("(lowest)", *node.cuts), node.values, strict=True), *[("(missing)", node.missing)] * has_other]
        sides = ["", *("above" if closed else "from" for closed in node.closed)]
        named = self._inputs[node.key.column].name if isinstance(node.key, Cell) else getattr(node.key, "name", "value")
        table = self._tables.add(self.title, named, lines, sides)
        cuts = table.keys(1, count)
        if len(set(node.closed)) == 1:
            passed = f"--({key} {'>' if node.closed[0] else '>='} {cuts})"
        else:
            passed = f'({key} > {cuts}) + ({key} = {cuts}) * ({table.sides(1, count)} = "from")'
        found = f"INDEX({table.values(count)}, 1 + SUMPRODUCT({passed}))"
        if not self._may_be_missing(node.key):
            return found
        is_present = self.written(call("not", call("missing", node.key)))
        return f"IF({is_present}, {found}, {table.last if has_other else self.written(node.missing)})"


def literal(value: Any) -> str:
    """A level, a label or a number, in a formula."""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        return repr(value).removesuffix(".0").upper()
    pieces = [value[at : at + _LONGEST_TEXT].replace('"', '""') for at in range(0, len(value) or 1, _LONGEST_TEXT)]
    return " & ".join(f'"{piece}"' for piece in pieces)


def _of_all(function: str, arguments: Sequence[str]) -> str:
    if len(arguments) > _MOST_ARGUMENTS:
        return _of_all(function, [_of_all(function, arguments[:_MOST_ARGUMENTS]), *arguments[_MOST_ARGUMENTS:]])
    return arguments[0] if len(arguments) == 1 else f"{function}({', '.join(arguments)})"


def _digits(step: float) -> int | None:
    return next((digits for digits in range(-9, 10) if step == 10.0**-digits), None)


def _is_spelled_out(node: Expression) -> bool:
    """Whether it is a rounding that is written with operators, and so may need brackets."""
    is_built_in = isinstance(node, Round) and node.mode == "half away" and node.slack and _digits(node.step) is not None
    return isinstance(node, Round) and not is_built_in
