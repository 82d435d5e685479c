"""The fields of a document: the columns, the values computed from them, and the tests of both."""

import math
import re
from collections.abc import Iterable
from typing import Any

from copista import Model
from copista.plugin import Array, Leveled
from copista_plugins.exporters.arithmetic import Arithmetic
from copista_plugins.exporters.conditions import Comparison, Condition, Membership
from copista_plugins.exporters.features import FIRST_KEY, MISSING, OTHER, Number, Table, by_feature, steps
from copista_plugins.exporters.pmml.markup import (
    FALSE,
    apply,
    compound,
    constant,
    element,
    field,
    predicate,
    text_element,
)
from copista_plugins.exporters.values import Input, inputs, spelled, unused

_OPERATORS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_LARGEST = 1.7976931348623157e308
_PLAIN = re.compile(r"[^\s\"\\]+( [^\s\"\\]+)*")  # evaluators differ on other text in an Array or a table


class Fields:
    """Gives names to values as a model asks for them, and collects the definitions of the computed ones."""

    def __init__(self, model: Model) -> None:
        self.inputs, self.steps = inputs(model), steps(model)
        self.features = by_feature(self.steps)
        self._taken = set(model.space.names)
        self._computed: dict[str, str] = {}
        self._names: dict[Input, str] = {}

    def free(self, name: str) -> str:
        """A name that no other field has."""
        name = unused(name, self._taken)
        self._taken.add(name)
        return name

    def computed(self, name: str, expression: str) -> str:
        """The name of a field with this numeric expression. The field is added if there is none yet."""
        if expression not in self._computed:
            self._computed[expression] = self.free(name)
        return self._computed[expression]

    def column(self, source: Input) -> str:
        """The name of a column's field."""
        if source.expression is not None and source not in self._names:
            self._names[source] = self.computed(source.name, self._arithmetic(f"{source.name} step").written(source))
        return self._names.get(source, source.name)

    def feature(self, feature: int) -> str:
        """The name of a feature's field, in its column's own units."""
        step, at = self.features[feature]
        if isinstance(step, Table):
            return self.looked_up(step, step.rows[:, at])
        name, block = self.column(step.source), step.block
        if block.keep_missing and not block.blank:
            return name
        # The block turns these values into 0, as it does its shift.
        value = field(name)
        if block.blank:
            value = apply("if", apply("isIn", value, *block.blank), block.shift, value)
        if not block.keep_missing:
            value = apply("if", apply("isMissing", field(name)), block.shift, value)
        return self.computed(f"{name} filled", value)

    def scaled(self, step: Number) -> str:
        """The name of the field that has a number's feature, shifted and scaled."""
        filled = field(self.feature(step.start))
        return self.computed(
            f"{step.source.name} scaled", apply("/", apply("-", filled, step.block.shift), step.block.scale)
        )

    def looked_up(self, step: Table, results: Array) -> str:
        """The name of the field that has one of `results`, which has a number for each row of the table."""
        name, numbers = self.column(step.source), results.astype(float).tolist()
        listed = zip(keys_of(step.source, step.keys), numbers[FIRST_KEY:], strict=True)
        pairs = [(key, number) for key, number in listed if number != numbers[OTHER]]
        if step.source.kind == "text" and len(pairs) > 1 and all(_PLAIN.fullmatch(key) for key, _ in pairs):
            value = _mapped(name, pairs, numbers[OTHER], numbers[MISSING])
        else:
            value = apply(
                "if", apply("isMissing", field(name)), numbers[MISSING], _matched(name, pairs, numbers[OTHER])
            )
        return self.computed(f"{name} value", value)

    def test(self, condition: Condition) -> tuple[str, str]:
        """The name of the field that a condition reads, and the condition as a predicate."""
        if isinstance(condition, Comparison):
            name = self.feature(condition.feature)
            present = compared(name, condition)
        else:
            name = self.column(condition.source)
            present = _among(name, condition)
        if not condition.or_missing:
            return name, present
        return name, compound("or", [predicate(name, "isMissing"), *[present] * (present != FALSE)])

    def at_least_one(self, names: list[str]) -> list[str]:
        """PMML wants every model to list a field, even a model that reads none."""
        return names or [self.inputs[0].name]

    def data_fields(self) -> list[str]:
        """The declaration of each column."""
        return [_data_field(source) for source in self.inputs]

    def transformations(self) -> list[str]:
        """The element that defines the computed fields, if there are any."""
        return local_transformations((name, expression) for expression, name in self._computed.items())

    def _arithmetic(self, step_name: str) -> Arithmetic:
        """An "if" with no third argument gives a missing value. Some evaluators refuse to compare one."""

        def named(value: str) -> str:
            return field(self.computed(step_name, value)) if value.startswith("<Apply") else value

        def operation(operator: str, left: str, right: str) -> str:
            if operator != "/":
                return apply(operator, left, right)
            right = named(right)
            quotient = apply("if", apply("notEqual", right, 0), apply("/", left, right))
            return apply("if", apply("isNotMissing", right), quotient)

        def finite(value: str) -> str:
            value = named(value)
            if_finite = apply("if", apply("lessOrEqual", apply("abs", value), _LARGEST), value)
            return apply("if", apply("isNotMissing", value), if_finite)

        return Arithmetic(column=lambda source: field(source.name), number=constant, operation=operation, finite=finite)


def local_transformations(definitions: Iterable[tuple[str, str]]) -> list[str]:
    """The element for these names and numeric expressions, if there are any."""
    derived = [
        element("DerivedField", expression, name=name, optype="continuous", dataType="double")
        for name, expression in definitions
    ]
    return [element("LocalTransformations", *derived)] if derived else []


def field_type(source: Input) -> str:
    """A boolean that can be missing is the text "true" or "false": pypmml reads a frame's missing boolean as false."""
    if source.kind == "boolean":
        return "string" if source.column.missing else "boolean"
    return "string" if source.kind == "text" else "double"


def keys_of(source: Input, keys: Iterable[Any]) -> tuple[Any, ...]:
    """Some of a column's values, in the type of its field."""
    if source.kind != "boolean":
        return source.typed(tuple(keys))
    flags = map(bool, keys)
    return tuple(map(spelled, flags) if field_type(source) == "string" else flags)


def compared(name: str, comparison: Comparison) -> str:
    """The predicate for a comparison of a value that is present."""
    if math.isinf(comparison.number):
        is_always = (comparison.number > 0) == comparison.operator.startswith("<")
        return predicate(name, "isNotMissing") if is_always else FALSE
    return predicate(name, _OPERATORS[comparison.operator], comparison.number)


def _among(name: str, membership: Membership) -> str:
    source, keys, negated = membership.source, keys_of(membership.source, membership.keys), membership.negated
    if negated and not keys:
        return predicate(name, "isNotMissing")
    if len(keys) > 1 and source.kind == "text" and all(_PLAIN.fullmatch(key) for key in keys):
        array = text_element("Array", " ".join(f'"{key}"' for key in keys), type="string", n=len(keys))
        return element("SimpleSetPredicate", array, field=name, booleanOperator="isNotIn" if negated else "isIn")
    each = [predicate(name, "notEqual" if negated else "equal", key) for key in keys]
    return compound("and" if negated else "or", each)


def _data_field(source: Input) -> str:
    column, data_type = source.column, field_type(source)
    if data_type == "double":  # numeric levels too: pypmml misreads tests of a categorical number
        return element("DataField", name=source.name, optype="continuous", dataType=data_type)
    assert isinstance(column, Leveled)
    levels = () if column.type == "constant" else keys_of(source, column.values)
    values = [element("Value", value=level) for level in levels]
    return element("DataField", *values, name=source.name, optype="categorical", dataType=data_type)


def _mapped(name: str, pairs: list[tuple[Any, float]], other: float, missing: float) -> str:
    rows = [element("row", text_element("level", key), text_element("number", number)) for key, number in pairs]
    return element(
        "MapValues",
        element("FieldColumnPair", field=name, column="level"),
        element("InlineTable", *rows),
        outputColumn="number",
        dataType="double",
        defaultValue=other,
        mapMissingTo=missing,
    )


def _matched(name: str, pairs: list[tuple[Any, float]], other: float) -> str:
    """The same for a value that is present, with each key in an attribute, where any text is safe."""
    if not pairs:
        return constant(other)
    matches = [element("NormDiscrete", field=name, value=key) for key, _ in pairs]
    if len(pairs) == 1:
        return apply("if", apply("equal", matches[0], 1), pairs[0][1], other)
    products = [apply("*", match, number) for match, (_, number) in zip(matches, pairs, strict=True)]
    return apply("if", apply("equal", apply("sum", *matches), 1), apply("sum", *products), other)
