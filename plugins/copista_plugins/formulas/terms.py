"""Moves that add a term or a factor at some node of a formula."""

from collections.abc import Callable, Iterator
from functools import partial

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.grids import Grid, Input
from copista_plugins.formulas.linear import Linearised, Move
from copista_plugins.formulas.nodes import (
    Column,
    Curve,
    Extreme,
    Function,
    Gate,
    Node,
    Power,
    Product,
    Sum,
    Switch,
    add,
    apply,
    constant,
    filled,
    is_constant,
    multiply,
    weighted,
)
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.trees import replaced, shared_nodes, walk

_KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_GATE_QUANTILES = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)
_MOST_QUANTITIES = 4  # inner quantities that are tried as conditions
_KEPT = 25


@attrs.frozen(eq=False)
class Site:
    """A node to which something can be added, or by which something can be multiplied."""

    node: Node
    is_factor: bool
    gradient: Array

    def with_table(self, root: Node, grid: Grid) -> Node:
        table = filled(grid, float(self.is_factor))
        return replaced(root, {self.node: (multiply if self.is_factor else add)(self.node, table)})


def sites_of(linear: Linearised) -> list[Site]:
    """The sites of a formula, without most of those that would give the same formulas as another."""
    fit = linear.fit
    parents = {child: node for node in fit.tape.nodes for child in node.children}
    sites, shared = [], shared_nodes(fit.root)
    for node in fit.tape.nodes:
        parent, gradient = parents.get(node), linear.gradients[node]
        if isinstance(node, Gate) or (isinstance(parent, Gate) and node not in shared):
            continue
        is_plain_factor = isinstance(parent, Product) and isinstance(node, Column | Function | Power | Curve | Gate)
        if not isinstance(parent, Sum) and not is_plain_factor:
            sites.append(Site(node, False, gradient))
        is_weighted = isinstance(node, Product) and is_constant(node.children[0])
        is_argument = isinstance(node, Column) and isinstance(parent, Function | Power)
        if not (
            isinstance(parent, Product) or is_constant(node) or is_argument or (is_weighted and len(node.children) > 2)
        ):
            sites.append(Site(node, True, gradient * fit.values[node]))
    return [site for site in sites if site.gradient.any()]


@attrs.frozen(eq=False)
class Feature:
    """Something that can be attached at a site."""

    kind: str
    vectors: Array
    """Its derivatives by its new constants."""
    constants: float
    term: Callable[[], Node]
    """Gives it as a term that is 0 as yet."""
    factor: Callable[[], Node] | None = None
    """Gives it as a factor that is 1 as yet, if it has a better form than 1 plus the term."""
    source: Node | None = None
    """The part of the formula that it reads."""

    def attached(self, root: Node, site: Site) -> Node:
        if not site.is_factor:
            return replaced(root, {site.node: add(site.node, self.term())})
        factor = self.factor() if self.factor else add(constant(1), self.term())
        return replaced(root, {site.node: multiply(site.node, factor)})


def new_terms(linear: Linearised, sites: list[Site], survey: Survey) -> Iterator[Move]:
    """The best of all the features at all the sites."""
    fit = linear.fit
    features = [Feature("constant", np.ones((1, len(fit.sample))), 1, partial(constant, 0), partial(constant, 1))]
    for grid in survey.grids.values():
        vectors = fit.sample.indicators(grid)
        features.append(Feature("table", vectors, grid.count, partial(filled, grid, 0), partial(filled, grid, 1)))
    read = {node.input for node in fit.tape.nodes if isinstance(node, Column)}
    for input in survey.inputs:
        if not input.levels and not np.isnan(fit.sample.values(input)).all():
            features += _numeric_features(fit, input, is_sloped=input in survey.sloped or input in read)
    features += _gates(fit)
    explained = linear.explained_by_blocks(
        np.array([site.gradient for site in sites]), [one.vectors for one in features]
    )
    moves = []
    for at, feature in enumerate(features):
        inside = set(walk(feature.source)[:-1]) if feature.source else set()
        for site, share in zip(sites, explained[:, at], strict=True):
            if site.node not in inside and share > 1e-3:
                moves.append(
                    Move(
                        feature.kind,
                        share,
                        feature.constants + site.is_factor / 4,
                        partial(feature.attached, fit.root, site),
                    )
                )
    yield from sorted(moves, key=lambda move: -move.promise(len(fit.sample)))[:_KEPT]


def column_node(input: Input, sample: Sample, root: Node | None = None) -> Column:
    """A node that reads the input. A missing value is filled as elsewhere in the formula, or else with the median."""
    for node in walk(root) if root else ():
        if isinstance(node, Column) and node.input == input:
            return node.but()
    present = sample.in_units(input)[~np.isnan(sample.values(input))]
    usual = np.median(present) if len(present) else input.low
    return Column(input=input, constants=[usual] * input.has_missing)


def _numeric_features(fit: Fit, input: Input, is_sloped: bool) -> Iterator[Feature]:
    column = column_node(input, fit.sample, fit.root)
    values = column.value(fit.sample, column.constants, ())
    yield Feature("line", values[None], 1, lambda: weighted(0, column))
    if not is_sloped:
        return
    for knot in np.unique(np.quantile(values, _KNOT_QUANTILES)):
        yield Feature("knot", np.maximum(values - knot, 0)[None], 2.5, partial(Curve.of, column, 0, [0], [knot]))
    if input.low >= 0:
        yield Feature("square", values[None] ** 2, 2, lambda: weighted(0, Power(children=[column], constants=[2])))
    if input.low > 0 and values.min() > 0:
        logarithm = apply("log", column)
        yield Feature(
            "log",
            np.log(values)[None],
            1.5,
            lambda: weighted(0, logarithm),
            lambda: Power(children=[column], constants=[0]),
        )
        yield Feature("times log", np.log(values)[None], 1.6, lambda: weighted(0, logarithm))
        yield Feature("inverse", 1 / values[None], 2, lambda: weighted(0, Power(children=[column], constants=[-1])))
    elif input.low == 0 and values.min() >= 0:
        yield Feature("log", np.log1p(values)[None], 2.5, lambda: weighted(0, apply("log", add(constant(1), column))))


def quantities(fit: Fit) -> list[Node]:
    """The nodes that combine several inputs, the outermost first."""
    combining = [node for node in fit.tape.nodes if isinstance(node, Sum | Product | Extreme | Switch)]
    return [node for node in reversed(combining) if sum(not is_constant(child) for child in node.children) > 1]


def gate(node: Node, threshold: float, spread: float) -> Gate:
    """A gate that is wide enough for its threshold to be fitted."""
    return Gate(children=[node], constants=[threshold, np.log(spread / 4 + 1e-150)])


def _gates(fit: Fit) -> Iterator[Feature]:
    for node in quantities(fit)[:_MOST_QUANTITIES]:
        values = fit.values[node]
        spread = float(np.subtract(*np.quantile(values, [0.6, 0.4])))
        for threshold in np.unique(np.quantile(values, _GATE_QUANTILES)):
            term = partial(weighted, 0, gate(node, threshold, spread))
            yield Feature("gate", (values > threshold)[None], 5, term, source=node)
