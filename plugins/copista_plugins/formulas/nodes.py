"""The grammar of the search: formulas whose constants can be fitted.

Unlike a node of `copista.programs`, each of these knows its derivatives. `lowering.py` turns the one into the other.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import expit

from copista.plugin import Array
from copista.programs import Expression
from copista_plugins.formulas.grids import WHOLE, Grid, Input
from copista_plugins.formulas.sample import Sample

TINY = 1e-12  # the least argument of a logarithm or a power, while constants are still wrong
_MOST_EXPONENT = 60.0


def _floats(values: Any) -> Array:
    return np.array(values, dtype=float, ndmin=1)


def _as_children(nodes: Iterable["Node"]) -> tuple["Node", ...]:
    return tuple(nodes)


@attrs.frozen(eq=False, kw_only=True)
class Node(ABC):
    """A number for each row. A node that has several parents is a shared quantity, and is computed once."""

    children: tuple["Node", ...] = attrs.field(default=(), converter=_as_children)
    constants: Array = attrs.field(default=(), converter=_floats)

    @abstractmethod
    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        """Its value in each row, given its constants and the values of its children."""

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        """The derivative of its value by that of each child."""
        return ()

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        """The derivative of its value by each of its constants, as the rows of a matrix."""
        raise NotImplementedError

    def but(self, **changes: Any) -> Self:
        return attrs.evolve(self, **changes)


@attrs.frozen(eq=False, kw_only=True)
class Table(Node):
    """A constant for each cell of a grid."""

    grid: Grid = WHOLE

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray(constants[sample.cells(self.grid)])

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        return sample.indicators(self.grid)


@attrs.frozen(eq=False, kw_only=True)
class Column(Node):
    """A numeric input. If it can be missing, its one constant takes the place of a missing value, in all its uses."""

    input: Input

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        values = sample.in_units(self.input)
        return np.where(np.isnan(values), constants[0], values) if len(constants) else values

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        return np.isnan(sample.values(self.input))[None]


@attrs.frozen(eq=False, kw_only=True)
class Settled(Node):
    """A part that is finished and rounded. The search no longer changes it."""

    expression: Expression
    source: Node
    """The part before it is rounded."""

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return sample.computed(self.expression)


@attrs.frozen(eq=False, kw_only=True)
class Sum(Node):
    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return reduce(np.add, inputs)

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [None] * len(inputs)


@attrs.frozen(eq=False, kw_only=True)
class Product(Node):
    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return reduce(np.multiply, inputs)

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [reduce(np.multiply, [*inputs[:at], *inputs[at + 1 :]]) for at in range(len(inputs))]


@attrs.frozen(eq=False, kw_only=True)
class Extreme(Node):
    """The greatest or the least of its children."""

    is_greatest: bool

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return reduce(np.maximum if self.is_greatest else np.minimum, inputs)

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        chosen = np.argmax(np.equal(inputs, value), axis=0)
        return [chosen == at for at in range(len(inputs))]


@attrs.frozen(eq=False, kw_only=True)
class Switch(Node):
    """A child for each cell of a grid."""

    grid: Grid

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray(np.array(inputs)[sample.cells(self.grid), np.arange(len(sample))])

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return list(sample.indicators(self.grid))


@attrs.frozen(eq=False, kw_only=True)
class Curve(Node):
    """Joined straight lines in its child. The constants are the first slope, its rise at each knot, and the knots."""

    @classmethod
    def of(cls, child: Node, slope: float, rises: Any = (), knots: Any = ()) -> Self:
        return cls(children=[child], constants=[slope, *rises, *knots])

    @property
    def count(self) -> int:
        """How many knots it has."""
        return len(self.constants) // 2

    @property
    def rises(self) -> Array:
        return self.constants[1 : self.count + 1]

    @property
    def knots(self) -> Array:
        return self.constants[self.count + 1 :]

    def _excesses(self, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray(np.maximum(inputs[0] - constants[self.count + 1 :, None], 0))

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray(constants[0] * inputs[0] + constants[1 : self.count + 1] @ self._excesses(constants, inputs))

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [constants[0] + constants[1 : self.count + 1] @ (inputs[0] > constants[self.count + 1 :, None])]

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        excesses = self._excesses(constants, inputs)
        return np.vstack([inputs[0], excesses, -constants[1 : self.count + 1, None] * (excesses > 0)])


@attrs.frozen(eq=False, kw_only=True)
class Power(Node):
    """Its positive child, raised to its one constant."""

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return _exp(constants[0] * _log(inputs[0]))

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [constants[0] * value * (inputs[0] > TINY) / np.maximum(inputs[0], TINY)]

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        return (value * _log(inputs[0]))[None]


@attrs.frozen(eq=False, kw_only=True)
class Gate(Node):
    """1 where its child is above a threshold, and else 0. The constants are the threshold and the log of a width.

    Within about that width it passes smoothly from 0 to 1, so that it can be fitted. The fit narrows it.
    """

    def _distance(self, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray((inputs[0] - constants[0]) * _exp(-constants[1]))

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return np.asarray(expit(self._distance(constants, inputs)))

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [value * (1 - value) * _exp(-constants[1])]

    def by_constants(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Any:
        slope = value * (1 - value)
        return -np.array([slope * _exp(-constants[1]), slope * self._distance(constants, inputs)])


def _exp(values: Any) -> Array:
    return np.asarray(np.exp(np.minimum(values, _MOST_EXPONENT)))


def _log(values: Array) -> Array:
    return np.asarray(np.log(np.maximum(values, TINY)))


FUNCTIONS: Mapping[str, tuple[Callable[[Array], Array], Callable[[Array, Array], Array]]] = {
    "log": (_log, lambda inner, value: (inner > TINY) / np.maximum(inner, TINY)),
    "exp": (_exp, lambda inner, value: value),
    "logistic": (expit, lambda inner, value: value * (1 - value)),
    "hazard": (lambda inner: -np.expm1(-_exp(inner)), lambda inner, value: _exp(inner) * (1 - value)),
}
"""Each function, and its derivative given its argument and its value. "hazard" is the risk in a survival model."""


@attrs.frozen(eq=False, kw_only=True)
class Function(Node):
    """One of `FUNCTIONS`, of its child."""

    name: str

    def value(self, sample: Sample, constants: Array, inputs: Sequence[Array]) -> Array:
        return FUNCTIONS[self.name][0](inputs[0])

    def by_children(self, sample: Sample, constants: Array, inputs: Sequence[Array], value: Array) -> Sequence[Any]:
        return [FUNCTIONS[self.name][1](inputs[0], value)]


def constant(value: float) -> Table:
    return Table(constants=[value])


def is_constant(node: Node) -> bool:
    return isinstance(node, Table) and not node.grid.axes


def filled(grid: Grid, value: float) -> Table:
    """A table with the same value in every cell."""
    return Table(grid=grid, constants=np.full(grid.count, value))


def add(*terms: Node) -> Node:
    return Sum(children=terms) if len(terms) > 1 else terms[0]


def multiply(*factors: Node) -> Node:
    return Product(children=factors) if len(factors) > 1 else factors[0]


def weighted(weight: float, node: Node) -> Node:
    return multiply(constant(weight), node)


def apply(name: str, node: Node) -> Node:
    return Function(name=name, children=[node])
