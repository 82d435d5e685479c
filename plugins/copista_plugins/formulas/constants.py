"""The original's own constants: the shortest decimals with which a formula still gives every answer."""

from collections.abc import Iterator
from itertools import product

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Effort, Fit, fitted
from copista_plugins.formulas.nodes import Curve, Gate, Node, Power, Product, Sum, Table, is_constant
from copista_plugins.formulas.posterior import Posterior, free_scales
from copista_plugins.formulas.tidying import tidied
from copista_plugins.formulas.trees import rebuilt, replaced, scaled, scaling_count, scaling_nodes, shared_nodes
from copista_plugins.probing import simplest
from copista_plugins.probing.round_numbers import digits

_FREE = 0.05  # nats. A change that costs less is one that the answers cannot tell.
_DEVIATIONS = 4.5  # within which a constant is sure to lie
_ROUND_EXPONENT = 10  # how much likelier an exponent is to be round than another constant
_UNITS = np.outer(0.1 ** np.arange(13), [1, 0.5]).ravel()  # 1, 0.5, 0.1, 0.05 and so on
_ANCHORS = np.array([float(f"{value}e-2") for value in range(100, 1000)])  # every number of three digits, from 1 to 10


def with_round_constants(fit: Fit, effort: Effort) -> Fit:
    """The fit must miss few rows. A constant that has no short decimal keeps as many digits as the answers show."""
    gates = [node for node in fit.tape.nodes if isinstance(node, Gate)]

    def held(old: Node, node: Node) -> Node:
        return _HeldGate(children=node.children, is_open=fit.values[old] > 0.5) if old in gates else node

    rounded = _with_plain_offsets(Fit(rebuilt(fit.root, held), fit.sample))
    for counts_base, turn in product((False, True), range(len(list(_scalable(rounded))))):
        rounded = _with_round_scale(rounded, turn, counts_base)
    rounded = _rounded(rounded, effort)
    while gate := next((node for node in rounded.tape.nodes if isinstance(node, _HeldGate)), None):
        rounded = Fit(replaced(rounded.root, {gate: _sharp(gate, rounded)}), fit.sample)
    return Fit(tidied(rounded.root), fit.sample)


def length(fit: Fit) -> int:
    """How many digits its constants have."""
    return sum(digits(value) for value in fit.tape.constants.tolist() if value)


@attrs.frozen(eq=False, kw_only=True)
class _HeldGate(Node):
    """A gate that stays as it is in each row, while the constants behind it are changed."""

    is_open: Array

    def value(self, *arguments: object) -> Array:
        return self.is_open.astype(float)

    def by_children(self, *arguments: object) -> list[float]:
        return [0.0]


def _sharp(gate: _HeldGate, fit: Fit) -> Gate:
    """The gate that opens as nearly as it can in the same rows. Only rows in which it matters count."""
    (child,) = gate.children
    matters = fit.tape.derivatives(fit.sample, fit.tape.constants, fit.values, np.ones(len(fit.sample)))[0][gate] != 0
    values, is_open = fit.values[child][matters].round(9), gate.is_open[matters]
    distinct, positions = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return Gate(children=[child], constants=[0, -50])
    at = int(np.cumsum(np.bincount(positions, 1.0 - 2 * is_open))[:-1].argmax())
    low, high = distinct[at : at + 2]
    threshold = simplest(low + (high - low) / 1e3, high)
    return Gate(children=[child], constants=[threshold, -50])


def _with_plain_offsets(fit: Fit) -> Fit:
    """Where terms could trade a constant, each table's lowest value becomes 0, and then any other constant that can."""
    posterior, ranks = Posterior(fit), _ranks(fit)
    added = [
        fit.tape.places[child]
        for node in fit.tape.nodes
        if isinstance(node, Sum)
        for child in node.children
        if isinstance(child, Table)
    ]
    for at in sorted({at for place in added for at in range(place.start, place.stop)}, key=ranks.__getitem__):
        surprise, constants = posterior.surprise(np.array([at]), 0.0)
        if surprise < _FREE and Fit(fit.tape.formula(constants), fit.sample).misses <= fit.misses:
            posterior.impose(np.array([at]), 0.0)
    return Fit(fit.tape.formula(posterior.constants), fit.sample)


def _posterior(fit: Fit, holds_scales: bool = True) -> Posterior:
    """With the constants that are 0 kept so."""
    posterior = Posterior(fit, holds_scales)
    for at in np.flatnonzero(fit.tape.constants == 0):
        posterior.impose(np.array([at]), 0.0)
    return posterior


def _scalable(fit: Fit) -> Iterator[tuple[Node, Node, list[Node]]]:
    """Each node that can make up for a change in the scale of a child, with that child and the nodes that scale it."""
    shared = shared_nodes(fit.root)
    for node in fit.tape.nodes:
        parts = [(child, part) for child in node.children if (part := scaling_nodes(child, shared))]
        if isinstance(node, Product):
            # The base takes what is left over, as it has the most freedom.
            base = max(parts, key=lambda pair: not isinstance(pair[0], Table) or is_constant(pair[0]), default=None)
            yield from ((node, *pair) for pair in parts if pair is not base)
        elif isinstance(node, Curve):
            yield from ((node, *pair) for pair in parts)


def _places(fit: Fit, scaling: list[Node]) -> Array:
    return np.concatenate([fit.tape.places[node].start + np.arange(scaling_count(node)) for node in scaling])


def _with_round_scale(fit: Fit, turn: int, counts_base: bool) -> Fit:
    """The same formula, with one part at the scale at which its constants are roundest.

    The base of a product makes up for the change. Once the other factors are round, its own constants count too.
    """
    parts, shared = list(_scalable(fit)), shared_nodes(fit.root)
    parent, child, scaling = parts[turn]
    moved = [one for node, one, _ in parts if node is parent]
    base = next((one for one in parent.children if one not in moved and scaling_nodes(one, shared)), None)
    own = _places(fit, scaling)
    places = _places(fit, [*scaling, *((scaling_nodes(base, shared) or ()) if base and counts_base else ())])
    values, margins = fit.tape.constants[places], _DEVIATIONS * _posterior(fit).deviations[places]
    is_known, is_own = margins < 0.01 * np.abs(values), np.isin(places, own)
    if not (is_known & is_own).any():
        return fit
    factor = _roundest_scale(values[is_known], margins[is_known], is_own[is_known], isinstance(parent, Curve))
    if base is None:
        assert isinstance(parent, Curve)
        constants = [*parent.constants[: parent.count + 1] / factor, *parent.knots * factor]
        curve = parent.but(children=[scaled(child, factor, shared)], constants=constants)
        return Fit(replaced(fit.root, {parent: curve}), fit.sample)
    changes = {child: scaled(child, factor, shared), base: scaled(base, 1 / factor, shared)}
    return Fit(replaced(fit.root, changes), fit.sample)


def _roundest_scale(values: Array, margins: Array, is_own: Array, prefers_one: bool) -> float:
    """Try each scale that gives the best known value three digits or fewer, and see how round the others are.

    The values that are not the part's own are divided by the scale.
    """
    sizes = np.abs(values)
    shares = np.maximum(margins / sizes, 1e-11)
    anchor = int(np.where(is_own, shares, np.inf).argmin())
    tried = (_ANCHORS[:, None] / sizes[anchor]) ** np.where(is_own, 1, -1) * sizes
    slack = tried * (shares + shares[anchor])
    units = 10.0 ** np.floor(np.log10(tried + slack))[:, :, None] * _UNITS
    multiples = np.rint(tried[:, :, None] / units)
    fitting = (np.abs(multiples * units - tried[:, :, None]) <= slack[:, :, None]).argmax(axis=2)[:, :, None]
    multiples, units = (np.take_along_axis(each, fitting, 2)[:, :, 0] for each in (multiples, units))
    rounded, is_one = (multiples * units)[:, is_own], multiples[:, is_own] == 1
    # Of two scales that are as round, the one that keeps the values near a power of ten is likelier.
    centres, lengths = np.log10(tried[:, is_own]).mean(axis=1), np.log10(np.maximum(multiples, 1)).sum(axis=1)
    costs = lengths - 1.5 * is_one.any(axis=1) + 2 * np.abs(centres - np.rint(centres))
    best = int(costs.argmin())
    scale = float(np.average(rounded[best] / sizes[is_own], weights=shares[is_own] ** -2))
    ones = rounded[best][is_one[best]]
    power = np.log10(ones.min()) if prefers_one and len(ones) else np.rint(centres[best])
    return float(scale / 10.0 ** np.rint(power))


def _rounded(fit: Fit, effort: Effort) -> Fit:
    """Fix one constant after another, the one that is most clearly round first. The others move to suit it."""
    tape, sample = fit.tape, fit.sample
    posterior, tolerance = _posterior(fit, holds_scales=False), sample.ending.tolerance
    margins = _DEVIATIONS * np.maximum(_posterior(fit).deviations, posterior.least_deviations)
    margins += 1e-12 * np.abs(tape.constants)
    for scaling in (*(part for _, _, part in _scalable(fit)), *free_scales(fit.root, tape.nodes)):
        places = _places(fit, scaling)
        at = places[
            np.argmin(margins[places] / (np.abs(tape.constants[places]) + 1e-300) + (tape.constants[places] == 0))
        ]
        if posterior.deviations[at] > 100 * margins[at]:  # the scale is still free, and this constant settles it
            posterior.impose(
                np.array([at]), simplest(tape.constants[at] - margins[at], tape.constants[at] + margins[at])
            )
    # Rows that share a constant may share their rounding error too, so one row's margin is also tried.
    jacobian = np.abs(tape.derivatives(sample, tape.constants, fit.values, 1.0 * ~sample.is_limited)[1])
    widest = tolerance / np.maximum(jacobian.max(axis=1), 1e-300)
    counted, ranks = ~fit.is_missed, _ranks(fit)
    odds = np.ones(len(ranks))
    odds[[place.start for node, place in tape.places.items() if isinstance(node, Power)]] = _ROUND_EXPONENT

    def excess(constants: Array) -> float:
        effort.note(tape, sample, 0.2)
        errors = np.abs(sample.residuals(tape.values(sample, constants)[fit.root]))[counted]
        return float(np.nan_to_num(errors / tolerance - 1 - 1e-6, nan=1e9).clip(0).sum())

    current, waiting = excess(posterior.constants), np.flatnonzero(np.isnan(posterior.fixed)).tolist()
    while waiting:
        constants, deviations = posterior.constants, posterior.deviations
        margins = np.maximum(_DEVIATIONS * deviations, 1e-12 * np.abs(constants))
        options = {at: list(_options(constants[at], margins[at], widest[at])) for at in waiting}
        at = min(waiting, key=lambda at: (_chance(options[at][0], max(margins[at], widest[at])) / odds[at], ranks[at]))
        waiting.remove(at)
        for value in options[at]:
            if (trial := excess(posterior.surprise(np.array([at]), value)[1])) <= 1.5 * current + 0.3:
                posterior.impose(np.array([at]), value)
                current = trial
                break
    is_fixed = ~np.isnan(posterior.fixed)
    rounded = Fit(tape.formula(posterior.constants), sample)
    return rounded if is_fixed.all() else fitted(rounded.root, sample, effort, held=is_fixed)


def _options(value: float, margin: float, widest: float) -> Iterator[float]:
    """Round values near an estimate, the roundest first."""
    reaches = (max(margin, 1.05 * widest), margin, margin / 4, margin / 30, abs(value) / 20, abs(value) / 300)
    near = {simplest(value - reach, value + reach) for reach in reaches if reach <= reaches[0] and np.isfinite(reach)}
    yield from sorted(near or {value}, key=lambda one: (digits(one) if one else 0, abs(one - value)))


def _chance(value: float, margin: float) -> float:
    """How likely so round a number is to lie within the margin by chance. A constant that is free comes first."""
    if not value:
        return 0.0
    return float(margin / 10.0 ** (np.floor(np.log10(abs(value))) - digits(value) + 1))


def _ranks(fit: Fit) -> Array:
    """Of constants that are free to be 0, a table's lowest or that for "no" is first, and a lone constant last."""
    ranks = np.full(len(fit.tape.constants), 2.0)
    for node, place in fit.tape.places.items():
        if isinstance(node, Table) and not is_constant(node):
            values = np.abs(node.constants) if (node.constants < 0).all() else node.constants
            if [axis.input.levels for axis in node.grid.axes] == [2]:
                values = np.arange(len(values)) != node.grid.cells[0]
            ranks[place] = np.argsort(np.argsort(values)) / len(values)
    return ranks
