"""Removing the parts of a formula that the answers do not need."""

from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import CONSTANT_COST, Effort, Fit, fitted, loss_of
from copista_plugins.formulas.grids import Grid
from copista_plugins.formulas.nodes import (
    Curve,
    Extreme,
    Function,
    Gate,
    Node,
    Power,
    Product,
    Sum,
    Switch,
    Table,
    add,
    constant,
    filled,
    is_constant,
    multiply,
    weighted,
)
from copista_plugins.formulas.posterior import Posterior
from copista_plugins.formulas.tidying import tidied
from copista_plugins.formulas.trees import replaced

_MOST_REFITS = 3  # for simplifications that only a new fit can judge


@attrs.frozen(eq=False)
class _Simplification:
    """Some constants become equal, to each other or to a value."""

    places: Array
    value: float | None
    saving: float
    """In constants."""


def pruned(fit: Fit, effort: Effort, *, merges_cells: bool) -> Fit:
    """The fit without what does not pay for itself. Cells of a table are best merged only once the fit is close."""
    fit = Fit(tidied(_without_idle_branches(fit)), fit.sample)
    posterior, tape, weights = Posterior(fit), fit.tape, fit.noise.weights
    effort.note(tape, fit.sample, 3)
    weights = np.where(weights > 0, weights, np.median(weights[weights > 0]) if weights.any() else 1.0)
    loss, doubtful, is_changed = loss_of(weights, fit.residuals), [], False
    candidates = [(posterior.surprise(one.places, one.value)[0], one) for one in _simplifications(fit, merges_cells)]
    for first, one in sorted(candidates, key=lambda pair: pair[0] / pair[1].saving - pair[1].saving):
        limit = CONSTANT_COST * one.saving
        if first > limit or (one.value is None and posterior.are_tied(one.places)):
            continue
        surprise, constants = posterior.surprise(one.places, one.value)
        if surprise > limit:
            continue
        effort.note(tape, fit.sample, 0.2)
        new_loss = loss_of(weights, fit.sample.residuals(tape.values(fit.sample, constants)[fit.root]))
        if new_loss < loss + limit:
            posterior.impose(one.places, one.value)
            loss, is_changed = new_loss, True
        elif len(one.places) != 2 or one.saving > 1:
            doubtful.append(constants)
    roots = [tape.formula(constants) for constants in [posterior.constants] * is_changed + doubtful[:_MOST_REFITS]]
    for root in roots:
        if (simpler := fitted(tidied(root), fit.sample, effort, steps=8)).cost < fit.cost:
            return simpler
    return fit


def _simplifications(fit: Fit, merges_cells: bool) -> Iterator[_Simplification]:
    parents = {child: node for node in fit.tape.nodes for child in node.children}
    for node, place in fit.tape.places.items():
        places, parent = np.arange(place.start, place.stop), parents.get(node)
        if isinstance(node, Curve):
            yield from (_Simplification(places[[at + 1]], 0.0, 2) for at in range(node.count))
        elif isinstance(node, Power):
            yield from (_Simplification(places, value, 1.5) for value in (0.0, 1.0))
        elif isinstance(node, Table):
            if isinstance(parent, Product) and (is_constant(node) or len(parent.children) == 2):
                yield _Simplification(places, 0.0, len(places) + 1)
            if is_constant(node):
                if isinstance(parent, Sum) and merges_cells and isinstance(parents.get(parent), Product):
                    yield _Simplification(places, 0.0, 1)
                continue
            yield _Simplification(places, None, len(places) - 0.5)
            if merges_cells and len(places) > 2:
                pairs = {*pairwise(np.argsort(node.constants)), *_neighbouring_cells(node)}
                yield from (_Simplification(places[list(pair)], None, 1) for pair in sorted(pairs))


def _neighbouring_cells(table: Table) -> Iterator[tuple[int, int]]:
    for at, axis in enumerate(table.grid.axes):
        slices = np.moveaxis(table.grid.cells, at, 0).reshape(axis.size, -1)
        if not axis.input.levels:
            yield from (
                (one, other) for one, other in zip(slices[:-1].flat, slices[1:].flat, strict=True) if one != other
            )


def _without_idle_branches(fit: Fit) -> Node:
    """The formula without any term of a least or a greatest that is never the one chosen."""
    for node in fit.tape.nodes:
        if isinstance(node, Extreme):
            chosen = np.unique(np.argmax([fit.values[child] == fit.values[node] for child in node.children], axis=0))
            if len(chosen) < len(node.children):
                return replaced(fit.root, {node: node.but(children=[node.children[at] for at in chosen])})
    return fit.root


def smaller_formulas(fit: Fit) -> Iterator[Node]:
    """The formula without one of its terms, branches, curves or gates. Each needs a new fit."""
    for node in fit.tape.nodes:
        if isinstance(node, Sum | Extreme):
            for child in node.children:
                rest = [other for other in node.children if other is not child]
                if isinstance(node, Extreme):
                    yield replaced(fit.root, {node: node.but(children=rest)})
                elif child.children:
                    yield replaced(fit.root, {child: Table(constants=[np.median(fit.values[child])])})
        elif isinstance(node, Curve) and node.count:
            slope = np.polyfit(fit.values[node.children[0]], fit.values[node], 1)[0]
            yield replaced(fit.root, {node: Curve.of(node.children[0], slope)})
        elif isinstance(node, Function) and isinstance(inner := node.children[0], Sum) and np.ptp(fit.values[inner]):
            slope, intercept = np.polyfit(fit.values[inner], fit.values[node], 1)
            yield replaced(fit.root, {node: add(constant(intercept), weighted(slope, inner))})
        elif isinstance(node, Switch):
            yield from (replaced(fit.root, {node: child}) for child in node.children if child.children)
        elif isinstance(node, Product) and len(node.children) > 2:
            for child in (child for child in node.children if not is_constant(child)):
                yield replaced(fit.root, {child: Table(constants=[np.median(fit.values[child])])})
        elif isinstance(node, Gate):
            yield replaced(fit.root, {node: Table(constants=[fit.values[node].mean()])})


def without_joint_tables(fit: Fit) -> Iterator[Node]:
    """The formula with its tables by several inputs taken apart: all of them, and then each. It must be grown again."""
    parents = {child: node for node in fit.tape.nodes for child in node.children}
    changes: dict[Node, Node] = {}
    for node in fit.tape.nodes:
        if isinstance(node, Table) and len(node.grid.axes) > 1 and node.grid.count > 2:
            is_factor = isinstance(parents.get(node), Product)
            parts = [filled(Grid.of(axis), float(is_factor)) for axis in node.grid.axes]
            changes[node] = (multiply if is_factor else add)(constant(np.median(fit.values[node])), *parts)
    if len(changes) > 1:
        yield replaced(fit.root, changes)
    yield from (replaced(fit.root, {node: parts}) for node, parts in changes.items())
