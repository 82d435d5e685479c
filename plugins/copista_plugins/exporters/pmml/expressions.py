"""A program's nodes as PMML's expressions and predicates, and the fields that those need."""

import itertools
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from copista.programs import ByBand, ByLevel, Call, Cell, Expression, If, In, Number, Part, Step, call, nodes_of
from copista_plugins.exporters.pmml.fields import field_type, keys_of
from copista_plugins.exporters.pmml.markup import apply, compound, constant, element, field, predicate, text_element
from copista_plugins.exporters.values import Input, Names

_COMPARISONS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_COMPARISONS |= {"==": "equal", "!=": "notEqual"}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_FUNCTIONS = {"power": "pow", "log": "ln"}
_PLAIN = re.compile(r"[^\s\"\\]+( [^\s\"\\]+)*")  # evaluators differ on other text in an Array or a table
_FALSE = text_element("Constant", False, dataType="boolean")
_MISSING = element("Apply", _FALSE, constant(0), function="if")  # with no third argument, it gives a missing value


class Expressions:
    """Gives names to values as they are asked for, and collects the definitions of the computed ones."""

    def __init__(self, inputs: Sequence[Input], names: Names) -> None:
        self.inputs, self.names = inputs, names
        self.given: dict[Expression, str] = {}
        """The field of each value that a model element computes."""
        self.early: dict[str, str] = {}
        self.late: dict[str, str] = {}
        """The expression of each computed field. The late ones read what a model element has computed."""
        self._fields: dict[Expression, str] = {}

    def field_of(self, node: Expression, name: str = "value") -> str:
        """The name of a field with a number's value or, for a condition, 1 or 0. A column has its own."""
        if isinstance(node, Cell):
            return self.inputs[node.column].name
        if node in self.given:
            return self.given[node]
        if node not in self._fields:
            value, name = (node.value, node.name) if isinstance(node, Step) else (node, name)
            expression = self.written(If([value], [1], 0) if value.is_condition else value)
            is_late = any(isinstance(one, Step | Part) and one in self.given for one in nodes_of([node]))
            self._fields[node] = self.names.free(name)
            (self.late if is_late else self.early)[self._fields[node]] = expression
        return self._fields[node]

    def number_field(self, node: Expression, name: str = "value") -> str:
        """As `field_of`, but a column of levels gives their codes."""
        return self.field_of(node + 0 if self._levels(node) else node, name)

    def written(self, node: Expression) -> str:
        """The expression. A condition is never missing, since some evaluators refuse to test one that is."""
        match node:
            case Number(value):
                return _MISSING if value is None else constant(value)
            case Cell() if levels := self._levels(node):
                return self.written(ByLevel(node, range(levels), range(levels)))
            case Step() if node.is_condition:
                return apply("equal", field(self.field_of(node)), 1)
            case Cell() | Step() | Part():
                return field(self.field_of(node))
            case If(conditions, values, otherwise):
                last = [] if otherwise == Number(None) else [self.written(otherwise)]
                for condition, chosen in zip(conditions[::-1], values[::-1], strict=True):
                    last = [apply("if", self.written(condition), self.written(chosen), *last)]
                return last[0]
            case ByLevel():
                return self._by_level(node)
            case ByBand(key, cuts, values, Number() as missing, closed) if cuts and _are_numbers(values):
                results = [getattr(value, "value", None) for value in values]
                return bands(
                    self.number_field(key), cuts, results, closed, dataType="double", mapMissingTo=missing.value
                )
            case In(key, members):
                return self.written(call("==", ByLevel(key, members, [1] * len(members), 0), 1))
            case Call("missing", (key,)):
                return apply("isMissing", field(self.field_of(key)))
            case Call(function, arguments):
                return self._call(function, arguments)
        return self.written(node.simplified())

    def predicate(self, node: Expression, reads: list[str], holds: bool = True) -> str:
        """The predicate that a condition `holds` or fails. One that is unknown for a row counts as false.

        The fields that it reads are added to `reads`.
        """
        match node:
            case Call("not", (inner,)):
                return self.predicate(inner, reads, not holds)
            case Call("and" | "or" as function, arguments):
                parts = [self.predicate(argument, reads, holds) for argument in arguments]
                return compound(function if holds else {"and": "or", "or": "and"}[function], parts)
            case Call("missing", (key,)):
                reads.append(name := self.field_of(key))
                return predicate(name, "isMissing" if holds else "isNotMissing")
            case Call(function, (key, Number(float(value)))):
                name = self.number_field(key)
                present = predicate(name, _COMPARISONS[function if holds else _OPPOSITES[function]], value)
            case In(key, members):
                name = self.field_of(key)
                present = _among(name, self._keys(key, members), holds)
            case _:
                name = self.field_of(node)
                present = predicate(name, "equal" if holds else "notEqual", 1.0)
        reads.append(name)
        return present if holds else compound("or", [predicate(name, "isMissing"), present])

    def _call(self, function: str, arguments: Sequence[Expression]) -> str:
        def named(node: Expression) -> str:
            return self.written(node) if _are_numbers([node]) else field(self.number_field(node))

        if function in _COMPARISONS:
            result = apply(_COMPARISONS[function], *map(named, arguments))
            for one in arguments:
                result = (
                    result if _are_numbers([one]) else apply("if", apply("isNotMissing", named(one)), result, _FALSE)
                )
            return result
        if function == "/" and not (isinstance(arguments[1], Number) and arguments[1].value):
            is_allowed = self.written(call("!=", arguments[1], 0))
            return apply("if", is_allowed, apply("/", self.written(arguments[0]), named(arguments[1])))
        if function == "floor":  # PMML's own gives an integer, which evaluators hold in 32 bits
            return apply("-", named(arguments[0]), apply("modulo", named(arguments[0]), 1))
        texts = [self.written(argument) for argument in arguments]
        if function in ("+", "*"):
            return reduce(lambda left, right: apply(function, left, right), texts)
        if len(texts) == 1 and function in ("min", "max", "and", "or"):
            return texts[0]
        return apply(_FUNCTIONS.get(function, function), *texts)

    def _by_level(self, node: ByLevel) -> str:
        name, keys = self.field_of(node.key), self._keys(node.key, node.levels)
        otherwise = self.written(node.otherwise)
        if _are_numbers(node.values) and isinstance(node.otherwise, Number) and _are_plain(keys):
            rows = [
                element("row", text_element("level", key), text_element("number", getattr(value, "value", None)))
                for key, value in zip(keys, node.values, strict=True)
            ]
            table = [element("FieldColumnPair", field=name, column="level"), element("InlineTable", *rows)]
            other = {"defaultValue": node.otherwise.value, "mapMissingTo": node.otherwise.value}
            return element("MapValues", *table, outputColumn="number", dataType="double", **other)
        # Each key goes in an attribute, where any text is safe.
        matches = [element("NormDiscrete", field=name, value=key) for key in keys]
        present = otherwise
        if _are_numbers(node.values) and len(keys) > 1:
            products = [apply("*", match, self.written(one)) for match, one in zip(matches, node.values, strict=True)]
            present = apply("if", apply("equal", apply("sum", *matches), 1), apply("sum", *products), otherwise)
        else:
            for match, value in zip(matches[::-1], node.values[::-1], strict=True):
                present = apply("if", apply("equal", match, 1), self.written(value), present)
        return apply("if", apply("isMissing", field(name)), otherwise, present)

    def _levels(self, node: Expression) -> int:
        return len(self.inputs[node.column].levels) if isinstance(node, Cell) else 0

    def _keys(self, key: Expression, codes: Sequence[float]) -> list[Any]:
        return keys_of(self.inputs[key.column], codes) if isinstance(key, Cell) else list(codes)

    def is_categorical(self, node: Expression) -> bool:
        """Whether it is a column whose field is not a number."""
        return isinstance(node, Cell) and field_type(self.inputs[node.column]) != "double"


def bands(name: str, cuts: Sequence[float], results: Sequence[Any], closed: Sequence[bool], **attributes: Any) -> str:
    """The expression for the result of the band in which a field lies."""
    bins = []
    ends = itertools.pairwise([(None, True), *zip(cuts, closed, strict=True), (None, False)])
    for ((low, is_below), (high, is_inside)), result in zip(ends, results, strict=True):
        closure = ("open" if is_below else "closed") + ("Closed" if is_inside else "Open")
        interval = element("Interval", closure=closure, leftMargin=low, rightMargin=high)
        bins.append(element("DiscretizeBin", interval, binValue=result))
    return element("Discretize", *bins, field=name, **attributes)


def _among(name: str, keys: list[Any], holds: bool) -> str:
    if len(keys) > 1 and _are_plain(keys):
        array = text_element("Array", " ".join(f'"{key}"' for key in keys), type="string", n=len(keys))
        return element("SimpleSetPredicate", array, field=name, booleanOperator="isIn" if holds else "isNotIn")
    return compound("or" if holds else "and", [predicate(name, "equal" if holds else "notEqual", key) for key in keys])


def _are_plain(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, str) and _PLAIN.fullmatch(key) for key in keys)


def _are_numbers(nodes: Sequence[Expression]) -> bool:
    return all(isinstance(node, Number) and node.value is not None for node in nodes)
