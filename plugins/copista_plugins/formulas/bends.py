"""Moves that bend a quantity: brackets, a floor or a cap, the least or greatest of two, and a term under a subtotal."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.linear import Linearised, Move
from copista_plugins.formulas.nodes import Curve, Extreme, Function, Gate, Node, Sum, add, constant, multiply, weighted
from copista_plugins.formulas.terms import gate, quantities
from copista_plugins.formulas.trees import cloned, evaluated, replaced, scaled, walk

_NEW_KNOTS = np.array([0.02, 0.06, *np.linspace(0.1, 0.9, 9), 0.94, 0.98])  # quantiles
_MORE_KNOTS = np.array([0.003, 0.01, *np.linspace(0.02, 0.98, 41), 0.99, 0.997])
_MOST_TERMS = 14  # of a sum whose terms are tried in pairs


def _best_knot(linear: Linearised, gradient: Array, values: Array, quantiles: Array) -> tuple[float, float, float]:
    """The knot whose hinge explains the most, what it explains, and the hinge's coefficient."""
    knots = np.quantile(values[gradient != 0], quantiles)
    hinges = np.maximum(values - knots[:, None], 0) * gradient
    explained = linear.explained_by_each(hinges)
    best = int(explained.argmax())
    return float(knots[best]), float(explained[best]), float(hinges[best] @ linear.residuals)


def new_knots(linear: Linearised) -> Iterator[Move]:
    """One more knot in a curve, or a first one in a quantity."""
    fit = linear.fit
    curved = {node.children[0] for node in fit.tape.nodes if isinstance(node, Curve | Gate)}
    logarithms = [node for node in fit.tape.nodes if isinstance(node, Function) and node.name == "log"]
    sums = [node for node in fit.tape.nodes if isinstance(node, Sum) and len(node.children) == 2]
    for node in dict.fromkeys([*fit.tape.nodes]):
        gradient = linear.gradients[node]
        if not gradient.any():
            continue
        if isinstance(node, Curve):
            knot, share, _ = _best_knot(linear, gradient, fit.values[node.children[0]], _MORE_KNOTS)
            finer = Curve.of(node.children[0], node.constants[0], [*node.rises, 0], [*node.knots, knot])
            yield Move("another knot", share, 2, partial(replaced, fit.root, {node: finer}))
        elif node not in curved and node in (*quantities(fit), *logarithms, *sums):
            knot, share, rise = _best_knot(linear, gradient, fit.values[node], _NEW_KNOTS)
            limited = Extreme(children=[node, constant(knot)], is_greatest=rise > 0)
            if node not in sums or node in quantities(fit):
                yield Move("curve", share, 3, partial(replaced, fit.root, {node: Curve.of(node, 1, [0], [knot])}))
            if node not in logarithms:
                yield Move("limit", share, 2, partial(replaced, fit.root, {node: limited}))


def joint_effects(linear: Linearised) -> Iterator[Move]:
    """Moves for the terms of a sum that act together. The products of pairs of terms show which those are."""
    fit = linear.fit
    subtotals = {node.children[0] for node in fit.tape.nodes if isinstance(node, Gate)}
    for node in fit.tape.nodes:
        gradient = linear.gradients[node]
        if not isinstance(node, Sum) or node in subtotals or not gradient.any():
            continue
        terms = [term for term in node.children if np.ptp(fit.values[term][gradient != 0]) > 0]
        if not 2 <= len(terms) <= _MOST_TERMS:
            continue
        values = np.array([fit.values[term] for term in terms])
        spreads = values[:, gradient != 0].std(axis=1)
        scores = (values - values[:, gradient != 0].mean(axis=1, keepdims=True)) / spreads[:, None]
        first, second = np.array(list(combinations_with_replacement(range(len(terms)), 2))).T
        products = np.zeros((len(terms), len(terms)))
        products[first, second] = linear.regression(scores[first] * scores[second] * gradient)[1]
        strengths, directions = np.linalg.eigh(products + products.T)
        for at in (0, -1):
            direction = directions[:, at]
            knot, share, _ = _best_knot(linear, gradient, direction @ scores, _NEW_KNOTS[2:-2])
            build = partial(_forked, fit, node, terms, direction / spreads, knot, is_greatest=strengths[at] > 0)
            yield Move("fork", share, sum(len(one.constants) for one in walk(node)) / 2, build)
        for term in terms if len(terms) > 2 else ():
            yield from _subtotal(linear, term, [other for other in terms if other is not term], gradient)


def _subtotal(linear: Linearised, term: Node, others: list[Node], gradient: Array) -> Iterator[Move]:
    """One term counts in another way where the sum of some others is high. They are chosen one at a time."""
    values = linear.fit.values
    vectors = np.array([gradient, gradient * (values[term] - values[term].mean())])

    def judged(chosen: list[Node]) -> tuple[float, float]:
        subtotal = np.sum([values[one] for one in chosen], axis=0)
        knots = np.quantile(subtotal, _NEW_KNOTS[1:-1])
        sides = (subtotal > knots[:, None]) * 1.0
        shares = sum(linear.explained_by_each((sides - sides.mean(axis=1, keepdims=True)) * one) for one in vectors)
        return float(np.max(shares)), float(knots[np.argmax(shares)])

    chosen, share, knot = list[Node](), 0.0, 0.0
    while rest := [other for other in others if other not in chosen]:
        (better, at), best = max(((judged([*chosen, other]), other) for other in rest), key=lambda pair: pair[0])
        if better <= 1.03 * share:
            break
        chosen, share, knot = [*chosen, best], better, at
    if len(chosen) > 1:
        yield Move("subtotal", share, 3, partial(_gated, linear.fit, term, add(*chosen), knot))


def _forked(fit: Fit, node: Sum, terms: Sequence[Node], weights: Array, knot: float, is_greatest: bool) -> Node:
    """The least or greatest of two versions of a sum, which cross where the weighted terms, centred, are at `knot`."""
    centre = knot + sum(weight * fit.values[term].mean() for term, weight in zip(terms, weights, strict=True))
    size = (
        0.3 / np.abs(weights * [fit.values[term].std() for term in terms]).max() * fit.values[node].std() / len(terms)
    )
    branches = []
    for sign in (size, -size):
        factors = dict(zip(terms, 1 + sign * weights, strict=True))
        parts = [scaled(cloned(term), factors.get(term, 1.0), ()) for term in node.children]
        branches.append(add(constant(-sign * centre), *parts))
    return replaced(fit.root, {node: Extreme(children=branches, is_greatest=is_greatest)})


def _gated(fit: Fit, term: Node, subtotal: Node, threshold: float) -> Node:
    condition = gate(subtotal, threshold, evaluated(subtotal, fit.sample).std())
    return replaced(
        fit.root, {term: add(multiply(term, add(constant(1), weighted(0, condition))), weighted(0, condition))}
    )
