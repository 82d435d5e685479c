"""A fitted formula as an expression of `copista.programs`, with a name for each table and each quantity in between."""

from collections.abc import Sequence

import numpy as np

from copista import Space
from copista.plugin import Array
from copista.programs import ByBand, ByLevel, Cell, Expression, If, In, Number, Step, call, joined
from copista_plugins.formulas import nodes
from copista_plugins.formulas.grids import Axis, Grid, Input
from copista_plugins.formulas.nodes import Node
from copista_plugins.formulas.trees import shared_nodes, walk
from copista_plugins.probing import roundness

MOST_EXACT_KNOTS = 24
"""A curve with more is unlikely to be the original's own. It only follows a part that has no short form."""


def decimal(value: float) -> float:
    """Without the error in the last digits that arithmetic on short decimals leaves."""
    return float(f"{value:.13g}")


class Lowering:
    """`expressions` has that of each node."""

    def __init__(self, root: Node, space: Space) -> None:
        self._space, self._shared = space, shared_nodes(root)
        self._parents = {child: node for node in walk(root) for child in node.children}
        self._steps: dict[Expression, Step] = {}
        self.expressions: dict[Node, Expression] = {}
        for node in walk(root):
            self.expressions[node] = self._named(node, self._lowered(node))

    def name_of(self, input: Input) -> str:
        names = self._space.names
        return names[input.position] if input.divisor is None else f"{names[input.position]} / {names[input.divisor]}"

    def read(self, input: Input) -> Expression:
        """The input's value."""
        value = Cell(input.position)
        return value if input.divisor is None else self._step(self.name_of(input), value / Cell(input.divisor))

    def _number(self, column: nodes.Column) -> Expression:
        """The input as the formula calculates with it: in whole units, and with a number in place of a missing one."""
        name, units = self.name_of(column.input), column.input.units
        value = self._step(f"{name} rounded", units) if units else self.read(column.input)
        if len(column.constants):
            return self._step(f"{name} filled in", If([call("missing", value)], column.constants.tolist(), value))
        return value

    def _step(self, name: str, value: Expression) -> Step:
        """The same step for every use of a value."""
        return self._steps.setdefault(value, Step(name, value))

    def condition(self, axis: Axis, slots: Array) -> Expression:
        """That the input is in one of these slots, given as a mask."""
        key, present = self.read(axis.input), slots[: axis.size - axis.input.has_missing]
        parts: list[Expression] = []
        if axis.input.levels and present.any():
            parts.append(In(key, np.flatnonzero(present)))
        elif present.all():
            parts.append(call("not", call("missing", key)))
        for first, stop in np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2):
            if not axis.input.levels and not present.all():
                sides = [_compared(key, axis, first - 1, ">")] if first else []
                sides += [_compared(key, axis, stop - 1, "<")] if stop < len(present) else []
                parts.append(joined("and", sides))
        return joined("or", parts + [call("missing", key)] * bool(axis.input.has_missing and slots[-1]))

    def _lowered(self, node: Node) -> Expression:
        children = [self.expressions[child] for child in node.children]
        match node:
            case nodes.Table():
                return self._table(node.grid, [Number(value) for value in node.constants])
            case nodes.Switch():
                return self._table(node.grid, children)
            case nodes.Column():
                return self._number(node)
            case nodes.Settled():
                return node.expression
            case nodes.Sum():
                return joined("+", [one for one in children if one != Number(0)] or [Number(0)])
            case nodes.Product():
                return joined("*", [one for one in children if one != Number(1)] or [Number(1)])
            case nodes.Extreme():
                return call("max" if node.is_greatest else "min", *children)
            case nodes.Curve():
                return _brackets(node, children[0])
            case nodes.Power():
                return call("power", children[0], node.constants[0])
            case nodes.Gate():
                return If([call(">=", children[0], node.constants[0])], [1], 0)
            case nodes.Function(name="hazard"):
                return call("-", 1, call("exp", call("-", 0, call("exp", children[0]))))
        assert isinstance(node, nodes.Function)
        return call(node.name, children[0])

    def _named(self, node: Node, value: Expression) -> Expression:
        parent = self._parents.get(node)
        if isinstance(value, Number | Cell | Step) or parent is None:
            return value
        read = {one.input for one in walk(node) if isinstance(one, nodes.Column)}
        read |= {
            input for one in walk(node) if isinstance(one, nodes.Table | nodes.Switch) for input in one.grid.inputs
        }
        subject = " and ".join(sorted(map(self.name_of, read))) + " " if len(read) <= 2 else ""
        role = {nodes.Product: "factor", nodes.Extreme: "limit", nodes.Switch: "case"}.get(type(parent), "term")
        if isinstance(node, nodes.Curve):
            note = "a curve that only follows the original here" if node.count > MOST_EXACT_KNOTS else ""
            return Step(f"{subject}{role}" if subject else "bracketed amount", value, note)
        if isinstance(node, nodes.Table | nodes.Switch):
            names = " and ".join(self.name_of(axis.input) for axis in node.grid.axes)
            return Step(f"{names} {role}", value)
        is_key = isinstance(parent, nodes.Curve | nodes.Gate) or node in self._shared
        if is_key or (not subject and not isinstance(parent, nodes.Sum | nodes.Product)) or len(node.children) > 3:
            kind = {nodes.Sum: "subtotal", nodes.Product: "product"}.get(type(node), "amount")
            return Step(f"{subject}{kind}", value)
        return value

    def _table(self, grid: Grid, values: Sequence[Expression]) -> Expression:
        """A condition on several inputs is written as such, and any other grid as a table of tables."""
        for cell in range(grid.count) if grid.count == 2 and len(grid.axes) > 1 else ():
            inside = grid.cells == cell
            masks = [np.moveaxis(inside, at, 0).reshape(axis.size, -1).any(axis=1) for at, axis in enumerate(grid.axes)]
            if inside[np.ix_(*masks)].all():
                conditions = list(map(self.condition, grid.axes, masks))
                return If([joined("and", conditions)], [values[cell]], values[1 - cell])
        if not grid.axes:
            return values[int(grid.cells)]
        axis, rest = grid.axes[0], grid.axes[1:]
        rows = [Grid(rest, np.asarray(cells)) for cells in grid.cells]
        inner = [self._table(row.merged(np.arange(grid.count)), values) for row in rows]
        key, missing = self.read(axis.input), inner.pop() if axis.input.has_missing else None
        if axis.input.levels:
            return ByLevel(key, range(len(inner)), inner, missing)
        cuts, closed = zip(*(_cut(axis, at) for at in range(len(axis.cuts))), strict=True) if axis.cuts else ((), ())
        return ByBand(key, cuts, inner, missing, closed)


def _cut(axis: Axis, at: int) -> tuple[float, bool]:
    """A band's lower end as a person would write it, and whether that number itself is in the band below."""
    first = axis.cuts[at]
    last = first - axis.input.step if axis.input.step else float(np.nextafter(first, -np.inf))
    is_rounder = roundness(last) > roundness(first) if axis.input.step else len(repr(last)) < len(repr(first))
    return (last, True) if is_rounder and abs(first) > 10 * axis.input.step else (first, False)


def _compared(key: Expression, axis: Axis, at: int, side: str) -> Expression:
    cut, is_closed = _cut(axis, at)
    return call(side + "=" * (is_closed == (side == "<")), key, cut)


def _brackets(curve: nodes.Curve, key: Expression) -> Expression:
    """As a tax table has it: in each bracket, an amount plus a rate on the excess over the bracket's start."""
    if not curve.count:
        return call("*", curve.constants[0], key)
    # Fitting and rounding can move one knot onto another, or past it.
    distinct, places = np.unique(curve.knots, return_inverse=True)
    changes = np.bincount(places, curve.constants[1 : curve.count + 1])
    knots, rates = distinct.tolist(), [decimal(rate) for rate in np.cumsum([curve.constants[0], *changes])]
    rates = [rate if abs(rate) > 1e-12 * max(map(abs, rates)) else 0.0 for rate in rates]
    lines: list[Expression] = [call("*", rates[0], key) if rates[0] else Number(0)]
    amount = rates[0] * knots[0]
    for start, end, rate in zip(knots, [*knots[1:], knots[-1]], rates[1:], strict=True):
        excess = key - start if start > 0 else key + -start if start else key
        terms: list[Expression] = [Number(decimal(amount))] if amount or not rate else []
        lines.append(joined("+", terms + [call("*", rate, excess)] * bool(rate)))
        amount += rate * (end - start)
    return ByBand(key, knots, lines)
