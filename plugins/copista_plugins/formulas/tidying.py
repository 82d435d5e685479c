"""Rewriting a formula in a plainer way, without changing its value."""

from collections.abc import Callable, Iterable

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.nodes import (
    Column,
    Curve,
    Extreme,
    Function,
    Node,
    Power,
    Product,
    Sum,
    Switch,
    Table,
    add,
    constant,
    is_constant,
    multiply,
    weighted,
)
from copista_plugins.formulas.trees import rebuilt, scaled, scaling_nodes, shared_nodes


def flattened(root: Node) -> Node:
    """The formula with nested sums and products joined, and like parts collected. Parts that do nothing yet stay."""
    return _Tidier(root, drops=False).result


def tidied(root: Node) -> Node:
    """As `flattened`, and also without zero terms, straight knots, and cuts between equal values."""
    return _Tidier(_Tidier(root, drops=True).result, drops=True).result


def _is_zero(node: Node) -> bool:
    return is_constant(node) and node.constants[0] == 0


def _combined(first: Table, second: Table, operation: Callable[[Array, Array], Array]) -> Table:
    grid, left, right = first.grid.crossed(second.grid)
    return Table(grid=grid, constants=operation(first.constants[left], second.constants[right]))


def _as_curve(node: Node) -> Curve | None:
    """A curve, or a constant times something as a curve with no knots."""
    if isinstance(node, Product) and len(node.children) == 2 and is_constant(node.children[0]):
        return Curve.of(node.children[1], node.children[0].constants[0])
    return node if isinstance(node, Curve) else None


def signature(node: Node) -> object:
    """Something that is equal for two nodes which are sure to have the same value."""
    if isinstance(node, Column):
        return node.input
    if isinstance(node, Function):
        return node.name, signature(node.children[0])
    return node


class _Tidier:
    def __init__(self, root: Node, drops: bool) -> None:
        self._drops, self._shared = drops, shared_nodes(root)
        self.result = rebuilt(root, self._changed)

    def _changed(self, old: Node, node: Node) -> Node:
        new = self._plainer(node)
        if old in self._shared:
            self._shared.add(new)
        return new

    def _plainer(self, node: Node) -> Node:
        match node:
            case Sum():
                return self._sum(self._joined(node))
            case Product():
                return self._product(self._joined(node))
            case Extreme():
                return node.but(children=self._joined(node)) if len(node.children) > 1 else node.children[0]
            case Curve():
                return self._curve(node)
            case Table() if self._drops:
                values, groups = np.unique(node.constants, return_inverse=True)
                return node if len(values) == len(groups) else Table(grid=node.grid.merged(groups), constants=values)
            case Power() if self._drops and node.constants[0] in (0, 1):
                return node.children[0] if node.constants[0] else constant(1)
            case Switch() if not node.grid.axes:
                return node.children[0]
        return node

    def _joined(self, node: Node) -> list[Node]:
        """The children, with those of the node's own kind replaced by theirs."""
        joined: list[Node] = []
        for child in node.children:
            is_alike = type(child) is type(node) and child not in self._shared
            if isinstance(child, Extreme) and isinstance(node, Extreme):
                is_alike = is_alike and child.is_greatest == node.is_greatest
            joined += child.children if is_alike else [child]
        return joined

    def _collected(self, nodes: Iterable[Node], operation: Callable[[Array, Array], Array]) -> list[Node]:
        """The nodes with the constant first, and with one table for each single input."""
        tables: dict[frozenset[object], Table] = {}
        others = []
        for node in nodes:
            if isinstance(node, Table) and node not in self._shared and len(node.grid.axes) <= 1:
                key = frozenset(node.grid.inputs)
                tables[key] = _combined(tables[key], node, operation) if key in tables else node
            else:
                others.append(node)
        return [*sorted(tables.values(), key=lambda table: len(table.grid.axes)), *others]

    def _sum(self, terms: list[Node]) -> Node:
        curves: dict[object, Curve] = {}
        others = []
        for term in self._collected(terms, np.add):
            if term in self._shared or (curve := _as_curve(term)) is None:
                others.append(term)
                continue
            key = signature(curve.children[0])
            if earlier := curves.get(key):
                slope = earlier.constants[0] + curve.constants[0]
                curve = Curve.of(
                    curve.children[0], slope, [*earlier.rises, *curve.rises], [*earlier.knots, *curve.knots]
                )
            curves[key] = curve
        terms = [*others, *map(self._curve, curves.values())]
        if self._drops and len(terms) > 1:
            terms = [term for at, term in enumerate(terms) if not (at and _is_zero(term))]
        return add(*terms)

    def _product(self, factors: list[Node]) -> Node:
        first, *rest = self._collected(factors, np.multiply)
        if self._drops and _is_zero(first):
            return first
        if is_constant(first) and first.constants[0] != 0:
            for at, factor in enumerate(rest):
                if scaling_nodes(factor, self._shared):
                    new = scaled(factor, first.constants[0], self._shared)
                    if new.children[1:] != (factor,):
                        return multiply(*rest[:at], new, *rest[at + 1 :])
        return multiply(first, *rest)

    def _curve(self, curve: Curve) -> Node:
        order = [at for at in np.argsort(curve.knots) if curve.rises[at] or not self._drops]
        if not order:
            return self._product(self._joined(weighted(curve.constants[0], curve.children[0])))
        return Curve.of(curve.children[0], curve.constants[0], curve.rises[order], curve.knots[order])
