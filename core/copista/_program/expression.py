"""What every node of the language can do, and the evaluator."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points

_LARGEST_EXPONENT = 700.0  # within this, `exp` neither overflows nor underflows in any format


class Expression(ABC):
    """A number or a condition, computed from a point. `+ - * /` between expressions and numbers make a `Call`."""

    kind: ClassVar[str]

    @property
    def operands(self) -> tuple["Expression", ...]:
        """The expressions from which it is computed."""
        fields = (getattr(self, field.name) for field in attrs.fields(type(self)))  # type: ignore[arg-type]
        items = (item for field in fields for item in (field if isinstance(field, tuple) else [field]))
        return tuple(item for item in items if isinstance(item, Expression))

    @property
    def is_condition(self) -> bool:
        """Whether it is true or false. Otherwise it is a number, or missing."""
        return False

    def simplified(self) -> "Expression":
        """The same value from plainer nodes, for a format that lacks this one. A plain node gives itself."""
        return self

    def with_operands(self, change: Callable[["Expression"], "Expression"]) -> Self:
        """The same node, with each operand passed through `change`."""

        def changed(field: Any) -> Any:
            if isinstance(field, tuple):
                return tuple(map(changed, field))
            return change(field) if isinstance(field, Expression) else field

        fields = attrs.asdict(self, recurse=False)  # type: ignore[arg-type]
        return type(self)(**{name: changed(field) for name, field in fields.items()})

    @abstractmethod
    def _compute(self, points: Points, *values: Any) -> Any:
        """Its value, given those of its operands. Each is an array with an entry for each point, or one scalar."""

    def __add__(self, other: "Expression | float") -> "Call":
        return call("+", self, other)

    def __sub__(self, other: "Expression | float") -> "Call":
        return call("-", self, other)

    def __mul__(self, other: "Expression | float") -> "Call":
        return call("*", self, other)

    def __truediv__(self, other: "Expression | float") -> "Call":
        return call("/", self, other)


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@attrs.frozen
class Number(Expression):
    """A constant. None is a missing value."""

    kind: ClassVar[str] = "number"
    value: float | None = attrs.field(converter=_finite)

    @property
    def operands(self) -> tuple[Expression, ...]:
        return ()

    def _compute(self, points: Points, *values: Any) -> Any:
        return np.float64(np.nan if self.value is None else self.value)


@attrs.frozen
class Cell(Expression):
    """The point's value in the column at this position: a number, a level's code, or a date in seconds since 1970."""

    kind: ClassVar[str] = "cell"
    column: int = attrs.field(converter=int)

    def _compute(self, points: Points, *values: Any) -> Any:
        return points[:, self.column]


def as_expression(value: Expression | float | None) -> Expression:
    return value if isinstance(value, Expression) else Number(value)


def as_expressions(values: Iterable[Expression | float | None]) -> tuple[Expression, ...]:
    return tuple(map(as_expression, values))


def _argmax(*values: Any) -> Any:
    table = np.array(np.broadcast_arrays(*values))
    return np.where(np.isnan(table).any(axis=0), np.nan, table.argmax(axis=0))


def _from_the_left(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: reduce(function, values)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": _from_the_left(np.add),
    "*": _from_the_left(np.multiply),
    "min": _from_the_left(np.minimum),
    "max": _from_the_left(np.maximum),
    "argmax": _argmax,
    "-": np.subtract,
    "/": np.divide,
    "power": lambda base, exponent: np.where(np.isnan(base + exponent), np.nan, np.power(base, exponent)),
    "floor": np.floor,
    "exp": np.exp,
    "log": np.log,
    "logistic": lambda value: 1 / (np.exp(np.clip(-value, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)) + 1),
}
_TESTS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),
    "missing": np.isnan,
}
_LOGIC: dict[str, Callable[..., Any]] = {
    "and": _from_the_left(np.logical_and),
    "or": _from_the_left(np.logical_or),
    "not": np.logical_not,
}
_FUNCTIONS = _ARITHMETIC | _TESTS | _LOGIC
_OF_ONE = ("floor", "exp", "log", "logistic", "missing", "not")
_OF_ANY_NUMBER = ("+", "*", "min", "max", "argmax", "and", "or")


@attrs.frozen(cache_hash=True)
class Call(Expression):
    """A function of its arguments. `call` is a shorter way to make one."""

    kind: ClassVar[str] = "call"
    function: str
    arguments: tuple[Expression, ...] = attrs.field(converter=as_expressions)

    def __attrs_post_init__(self) -> None:
        name, count = self.function, len(self.arguments)
        if name not in _FUNCTIONS:
            raise ValueError(f'the language has no function "{name}"')
        if not count or (name not in _OF_ANY_NUMBER and count != (1 if name in _OF_ONE else 2)):
            raise ValueError(f'"{name}" cannot take {count} arguments')
        if any(argument.is_condition != (name in _LOGIC) for argument in self.arguments):
            raise ValueError(f'"{name}" takes {"conditions" if name in _LOGIC else "numbers"}')

    @property
    def operands(self) -> tuple[Expression, ...]:
        return self.arguments

    @property
    def is_condition(self) -> bool:
        return self.function not in _ARITHMETIC

    def simplified(self) -> Expression:
        if self.function == "logistic":
            exponent = call("max", call("min", call("-", 0, self.arguments[0]), _LARGEST_EXPONENT), -_LARGEST_EXPONENT)
            return call("/", 1, call("exp", exponent) + 1)
        if self.function != "argmax":
            return self
        highest = Call("max", self.arguments)
        return If([call("==", one, highest) for one in self.arguments], range(len(self.arguments)), None)

    def _compute(self, points: Points, *values: Any) -> Any:
        result = _FUNCTIONS[self.function](*values)
        return result if self.is_condition else np.where(np.isinf(result), np.nan, result)


def call(function: str, *arguments: Expression | float | None) -> Call:
    """A `Call`, such as `call("<", Cell(0), 18)`."""
    return Call(function, arguments)


@attrs.frozen(cache_hash=True)
class If(Expression):
    """The value that goes with the first of the conditions that holds, or else `otherwise`."""

    kind: ClassVar[str] = "if"
    conditions: tuple[Expression, ...] = attrs.field(converter=as_expressions)
    values: tuple[Expression, ...] = attrs.field(converter=as_expressions)
    otherwise: Expression = attrs.field(converter=as_expression)

    def __attrs_post_init__(self) -> None:
        if not self.conditions or len(self.conditions) != len(self.values):
            raise ValueError("an If needs a value for each condition, and at least one")
        if any(one.is_condition != (at < len(self.conditions)) for at, one in enumerate(self.operands)):
            raise ValueError("an If chooses among numbers, by conditions")

    @property
    def operands(self) -> tuple[Expression, ...]:
        return *self.conditions, *self.values, self.otherwise

    def _compute(self, points: Points, *values: Any) -> Any:
        count, result = len(self.conditions), values[-1]
        for at in reversed(range(count)):
            result = np.where(values[at], values[count + at], result)
        return result


@attrs.frozen(eq=False)
class Step(Expression):
    """An expression with a name. It is computed once, however often it is used, and is printed on its own."""

    kind: ClassVar[str] = "step"
    name: str
    value: Expression = attrs.field(converter=as_expression)
    note: str = ""
    """Words for the reader of a description, such as that this step is only approximate."""

    @property
    def is_condition(self) -> bool:
        return self.value.is_condition

    def _compute(self, points: Points, *values: Any) -> Any:
        return values[0]


def nodes_of(expressions: Iterable[Expression]) -> list[Expression]:
    """Every node of the expressions, once, with each after its operands."""
    ordered, seen = [], set()
    pending = [(expression, False) for expression in expressions][::-1]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            ordered.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            pending += [(node, True), *((operand, False) for operand in reversed(node.operands))]
    return ordered


def rewritten(expressions: Sequence[Expression], change: Callable[[Expression], Expression]) -> list[Expression]:
    """The expressions with every node passed through `change`, which is given it with its operands changed already."""
    changed: dict[int, Expression] = {}
    for node in nodes_of(expressions):
        is_same = all(changed[id(operand)] is operand for operand in node.operands)
        changed[id(node)] = change(node if is_same else node.with_operands(lambda operand: changed[id(operand)]))
    return [changed[id(expression)] for expression in expressions]


def joined(function: str, arguments: Sequence[Expression]) -> Expression:
    """A `Call` of a function such as "and" or "+", or else its only argument."""
    return arguments[0] if len(arguments) == 1 else Call(function, arguments)


class Evaluator:
    """Computes some expressions. Keep one to compute them many times."""

    def __init__(self, expressions: Sequence[Expression]) -> None:
        nodes = nodes_of(expressions)
        position = {id(node): at for at, node in enumerate(nodes)}
        self._plan = [(node, [position[id(operand)] for operand in node.operands]) for node in nodes]
        self._results = [position[id(expression)] for expression in expressions]

    def __call__(self, points: Points) -> Array:
        """A float64 column for each expression. Missing is NaN, true is 1 and false is 0."""
        results = np.empty((len(points), len(self._results)))
        rows = max(2**22 // max(len(self._plan), 256), 256)  # so that the values of all nodes take about 32 MB
        for start in range(0, len(points), rows):
            block = points[start : start + rows]
            values: list[Any] = []
            with np.errstate(all="ignore"):
                for node, operands in self._plan:
                    values.append(node._compute(block, *[values[at] for at in operands]))
            for column, at in enumerate(self._results):
                results[start : start + rows, column] = values[at]
        return results


def evaluate(expression: Expression, points: Points) -> Array:
    """The expression's value at each point: booleans for a condition, and otherwise float64 with NaN for missing."""
    values = Evaluator([expression])(points)[:, 0]
    return values > 0 if expression.is_condition else values
