"""Walking a formula, rebuilding it, and computing it with its derivatives."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.grids import Input
from copista_plugins.formulas.nodes import Column, Curve, Extreme, Node, Product, Settled, Sum, Switch, Table, weighted
from copista_plugins.formulas.sample import Sample


def walk(root: Node) -> list[Node]:
    """Every node once, with each after its children."""
    found: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in found:
            for child in node.children:
                visit(child)
            found[node] = None

    visit(root)
    return list(found)


def shared_nodes(root: Node) -> set[Node]:
    """The nodes that are used more than once."""
    uses = Counter(child for node in walk(root) for child in node.children)
    return {node for node, count in uses.items() if count > 1}


def rebuilt(root: Node, change: Callable[[Node, Node], Node]) -> Node:
    """The formula with each node changed. `change` gets the node, and a twin whose children are changed already."""
    new: dict[Node, Node] = {}
    for node in walk(root):
        children = tuple(new[child] for child in node.children)
        new[node] = change(node, node if children == node.children else node.but(children=children))
    return new[root]


def replaced(root: Node, changes: Mapping[Node, Node]) -> Node:
    return rebuilt(root, lambda node, twin: changes.get(node, twin))


def unrounded(root: Node) -> Node:
    """The formula with each settled part as it is before rounding, so that its tables can be seen."""
    return rebuilt(root, lambda _, node: unrounded(node.source) if isinstance(node, Settled) else node)


def cloned(root: Node) -> Node:
    """The same formula with constants of its own."""
    return rebuilt(root, lambda node, twin: twin.but())


def scaling_nodes(node: Node, shared: Collection[Node]) -> list[Node] | None:
    """Tables and curves whose scaling scales the node and nothing else, or None if it has none."""
    if node in shared:
        return None
    if isinstance(node, Table | Curve):
        return [node]
    parts = [scaling_nodes(child, shared) for child in node.children]
    if isinstance(node, Product):
        return next(filter(None, parts), None)
    if isinstance(node, Sum | Extreme | Switch) and all(parts):
        return [one for part in parts for one in part or ()]
    return None


def scaling_count(node: Node) -> int:
    """How many of the first constants of a table or a curve scale it."""
    return node.count + 1 if isinstance(node, Curve) else len(node.constants)


def scaled(node: Node, factor: float, shared: Collection[Node]) -> Node:
    """The node times a factor, which goes into its constants if it can. Shared nodes stay as they are."""
    nodes = scaling_nodes(node, shared)
    if nodes is None or (factor < 0 and any(isinstance(one, Extreme) for one in walk(node))):
        return weighted(factor, node)

    def change(old: Node, twin: Node) -> Node:
        if old not in nodes:
            return twin
        return twin.but(
            constants=old.constants * np.where(np.arange(len(old.constants)) < scaling_count(old), factor, 1)
        )

    return rebuilt(node, change)


class Tape:
    """A formula laid out for fitting, with all its constants in one vector."""

    def __init__(self, root: Node) -> None:
        self.root, self.nodes = root, walk(root)
        self.places: dict[Node, slice] = {}
        """Where each node's constants are in the vector."""
        fills: dict[Input, slice] = {}
        constants: list[float] = []
        for node in self.nodes:
            place = slice(len(constants), len(constants) + len(node.constants))
            self.places[node] = fills.setdefault(node.input, place) if isinstance(node, Column) else place
            if self.places[node] is place:
                constants.extend(node.constants)
        self.constants = np.array(constants)

    def formula(self, constants: Array) -> Node:
        """The formula with these constants."""
        return rebuilt(self.root, lambda node, twin: twin.but(constants=constants[self.places[node]]))

    def values(self, sample: Sample, constants: Array | None = None) -> dict[Node, Array]:
        """The value of every node in each row."""
        constants = self.constants if constants is None else constants
        values: dict[Node, Array] = {}
        for node in self.nodes:
            values[node] = node.value(sample, constants[self.places[node]], [values[child] for child in node.children])
        return values

    def derivatives(
        self, sample: Sample, constants: Array, values: Mapping[Node, Array], weights: Array
    ) -> tuple[dict[Node, Array], Array]:
        """The derivatives of the weighted result by the value of each node, and by each constant as a matrix's rows."""
        by_nodes = {self.root: weights}
        by_constants = np.zeros((len(constants), len(sample)))
        for node in reversed(self.nodes):
            place, outer = self.places[node], by_nodes[node]
            arguments = (sample, constants[place], [values[child] for child in node.children], values[node])
            if len(node.constants):
                by_constants[place] += node.by_constants(*arguments) * outer
            for child, inner in zip(node.children, node.by_children(*arguments), strict=True):
                through = outer if inner is None else outer * inner
                by_nodes[child] = by_nodes[child] + through if child in by_nodes else through
        return by_nodes, by_constants


def evaluated(root: Node, sample: Sample) -> Array:
    return Tape(root).values(sample)[root]
