"""The nodes that say in one word what plain nodes can also say: sets, tables and rounding."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._program.expression import Call, Cell, Evaluator, Expression, If, as_expression, as_expressions, call


def _floats(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(map(float, values))


def _booleans(values: Iterable[bool]) -> tuple[bool, ...]:
    return tuple(map(bool, values))


def _chosen(positions: Any, values: tuple[Any, ...]) -> Any:
    """For each point, the value at its position."""
    if not any(map(np.ndim, values)):
        return np.array(values)[positions]
    positions, *table = np.broadcast_arrays(positions, *values)
    return np.array(table)[positions, np.arange(len(positions))]


@attrs.frozen(cache_hash=True)
class In(Expression):
    """Whether the key is one of `members`: level codes, or special values. A missing key is none of them."""

    kind: ClassVar[str] = "in"
    key: Expression
    members: tuple[float, ...] = attrs.field(converter=_floats, validator=attrs.validators.min_len(1))

    @property
    def is_condition(self) -> bool:
        return True

    def simplified(self) -> Expression:
        return Call("or", [call("==", self.key, member) for member in self.members])

    def _compute(self, points: Points, *values: Any) -> Any:
        return np.isin(values[0], self.members)


@attrs.frozen(cache_hash=True)
class ByLevel(Expression):
    """A table with a value for each of `levels`, which are level codes or other exact values of the key.

    The values are expressions, so a table by two columns is a table of tables.
    """

    kind: ClassVar[str] = "by level"
    key: Expression
    levels: tuple[float, ...] = attrs.field(converter=_floats)
    values: tuple[Expression, ...] = attrs.field(converter=as_expressions)
    otherwise: Expression = attrs.field(default=None, converter=as_expression)
    """The value for any other key, and for a missing one."""

    def __attrs_post_init__(self) -> None:
        if not 0 < len(self.values) == len(self.levels) == len(set(self.levels)):
            raise ValueError("a table needs one value for each level, and at least one")

    def simplified(self) -> Expression:
        return If([call("==", self.key, level) for level in self.levels], self.values, self.otherwise)

    def _compute(self, points: Points, *values: Any) -> Any:
        order = np.argsort(self.levels)
        nearest = order[np.minimum(np.searchsorted(self.levels, values[0], sorter=order), len(order) - 1)]
        return _chosen(np.where(np.array(self.levels)[nearest] == values[0], nearest, len(order)), values[1:])


@attrs.frozen(cache_hash=True)
class ByBand(Expression):
    """A table with a value for each band of the key: below the first of the rising `cuts`, and from each cut on."""

    kind: ClassVar[str] = "by band"
    key: Expression
    cuts: tuple[float, ...] = attrs.field(converter=_floats)
    values: tuple[Expression, ...] = attrs.field(converter=as_expressions)
    missing: Expression = attrs.field(default=None, converter=as_expression)
    """The value for a missing key."""
    closed: tuple[bool, ...] = attrs.field(
        default=attrs.Factory(lambda self: [False] * len(self.cuts), takes_self=True), converter=_booleans
    )
    """For each cut, whether a key that equals it is in the band below. By default it is in the band above."""

    def __attrs_post_init__(self) -> None:
        if not len(self.values) - 1 == len(self.cuts) == len(self.closed) or np.any(np.diff(self._starts) <= 0):
            raise ValueError("a table needs rising cuts, and one more value than it has cuts")

    @property
    def _starts(self) -> Any:
        return np.where(self.closed, np.nextafter(self.cuts, np.inf), self.cuts)

    def simplified(self) -> Expression:
        below = [
            call("<=" if closed else "<", self.key, cut) for cut, closed in zip(self.cuts, self.closed, strict=True)
        ]
        return If([call("missing", self.key), *below], [self.missing, *self.values[:-1]], self.values[-1])

    def _compute(self, points: Points, *values: Any) -> Any:
        bands = np.searchsorted(self._starts, values[0], side="right")
        return _chosen(np.where(np.isnan(values[0]), len(self.values), bands), values[1:])


@attrs.frozen(slots=False)
class Round(Expression):
    """The value as a multiple of `step`. `simplified` is its definition, so that every format rounds alike."""

    kind: ClassVar[str] = "round"
    value: Expression
    step: float = attrs.field(default=1.0, converter=float, validator=attrs.validators.gt(0))
    mode: Literal["half up", "half even", "half away", "down", "up"] = "half up"
    """The first three round to the nearest multiple. "half away" sends a half away from zero, as Excel does."""
    slack: float = 0.0
    """A value within this many steps of a boundary counts as on it. About 1e-9 imitates decimal arithmetic."""

    def simplified(self) -> Expression:
        # 35 / 100 is the float64 that "0.35" stands for, and 35 * 0.01 is not.
        if self.step < 1:
            return self._whole(self.value * (1 / self.step)) / (1 / self.step)
        return self._whole(self.value) if self.step == 1 else self._whole(self.value / self.step) * self.step

    def _whole(self, steps: Expression) -> Expression:
        def floor(value: Expression, offset: float) -> Expression:
            return call("floor", value + (offset + self.slack) if offset or self.slack else value)

        negated, nearest = call("-", 0, steps), floor(steps, 0.5)
        match self.mode:
            case "down":
                return floor(steps, 0)
            case "up":
                return call("-", 0, floor(negated, 0))
            case "half up":
                return nearest
            case "half away":
                return If([call("<", steps, 0)], [call("-", 0, floor(negated, 0.5))], nearest)
            case "half even":
                is_half = call(">=", nearest - steps, 0.5 - self.slack)
                return If([is_half], [call("floor", nearest / 2) * 2], nearest)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator([attrs.evolve(self, value=Cell(0)).simplified()])

    def _compute(self, points: Points, *values: Any) -> Any:
        return self._evaluator(np.broadcast_to(values[0], len(points))[:, None])[:, 0]
