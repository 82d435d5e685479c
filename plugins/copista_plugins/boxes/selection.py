"""Stepwise selection: which of the proposed boxes to add, which to exchange, and which to drop.

Each step lowers the squared error plus a cost for every box.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set

import numpy as np
from scipy.linalg import solve_triangular

from copista.plugin import Array
from copista_plugins.boxes.conditions import Condition, Term
from copista_plugins.boxes.least_squares import DEPENDENT, Design, Fit
from copista_plugins.boxes.masks import sizes

_BOX_COST, _CONDITION_COST = 2.0, 1.7
_USUAL_LENGTH, _LENGTH_COST = 3, 2.0  # times the square of the number of conditions past the usual
_VALUE_COST, _SET_COST = 0.8, 1.2  # times the logarithm of the number of choices
_ENTRY_SHARE = 0.5  # of its cost, a box must gain to be added: it may then let a dearer one go
_SHORTLIST, _MOST_EXCHANGES_TRIED = 4, 600  # the shortlist is so many times the boxes that may be added
_SKETCHES = 15
_MOST_PARTS = 16  # a box that is the sum of more terms than this is not tried in exchange


class Costs:
    """What a box must explain to be kept. Each condition costs, and costs more if no other box shares its split.

    `choices` is how many distinct values each column has, and `found` holds the thresholds that bisection found.
    Costs are in units of `variance`.
    """

    def __init__(self, terms: Sequence[Term], choices: Array, found: Mapping[int, Set[float]], variance: float) -> None:
        self.variance = variance
        self.uses = Counter(one.split for term in terms for one in term.box)
        self._choices, self.found = choices, found
        self._known: dict[tuple[Condition, bool], float] = {}

    def of(self, terms: Sequence[Term], in_use: bool = False) -> Array:
        """The cost of each term: of adding it or, for those `in_use`, of keeping it."""
        lengths = np.array([len(term.box) for term in terms])
        conditions = np.array([sum(self.of_condition(one, in_use) for one in term.box) for term in terms])
        return np.asarray(_BOX_COST + conditions + _LENGTH_COST * np.maximum(lengths - _USUAL_LENGTH, 0) ** 2)

    def of_condition(self, condition: Condition, in_use: bool = False) -> float:
        """A condition's part in the cost of a box."""
        if (condition, in_use) not in self._known:
            is_shared = self.uses[condition.split] > in_use
            is_found = condition.threshold in self.found.get(condition.column, ())
            novelty = 0 if is_shared or is_found else self.of_a_set(condition.column, len(condition.levels))
            self._known[condition, in_use] = _CONDITION_COST + novelty
        return self._known[condition, in_use]

    def of_a_set(self, column: int, size: int) -> float:
        """The cost of naming so many of a column's values, and at least one."""
        choices = int(self._choices[column])
        ways = math.comb(choices, max(min(size, choices - 1), 1))
        return (_SET_COST if size > 1 else _VALUE_COST) * math.log(ways)


def extended(fit: Fit, proposals: Sequence[Term], costs: Costs, most: int, rng: np.random.Generator) -> Fit:
    """The fit with up to `most` of the proposals added, and others taken in exchange for its own terms."""
    present = set(fit.terms)
    proposals = [term for term in dict.fromkeys(proposals) if term not in present]
    design, prices = fit.data.design(proposals), costs.of(proposals)
    products, lengths = _sketched(fit, design, rng)
    is_new = lengths > 100 * DEPENDENT

    promise = products**2 / np.maximum(lengths, DEPENDENT) / costs.variance / prices
    best = np.flatnonzero(is_new & (promise > _ENTRY_SHARE / 2))
    best = best[np.argsort(-promise[best], kind="stable")[: _SHORTLIST * most]]
    added = best[_forward(fit, design[best], _ENTRY_SHARE * costs.variance * prices[best], most)]

    spanned = rng.permutation(np.flatnonzero(~is_new & (sizes(design.masks) > 0)))[:_MOST_EXCHANGES_TRIED]
    terms = list(fit.terms)
    own_prices = costs.of(terms, in_use=True)
    for position, taken in _exchanges(fit, design[spanned], prices[spanned], own_prices, costs.variance).items():
        terms[position] = proposals[spanned[taken]]
    return Fit(fit.data, terms + [proposals[position] for position in added], fit)


def pruned(fit: Fit, costs: Costs) -> Fit:
    """The fit without the terms that explain less than they cost, dropped one at a time."""
    prices = costs.of(fit.terms, in_use=True) * costs.variance
    weights, variances = fit.weights.copy(), np.diag(fit.inverse).copy()
    updates = np.empty_like(fit.inverse)  # the inverse is now its first value less the outer products of these rows
    can_go, kept = np.array([bool(term.box) for term in fit.terms]), np.ones(len(weights), dtype=bool)
    for step in range(len(weights)):
        excess = np.where(can_go & kept, weights**2 / np.maximum(variances, 1e-12) - prices, np.inf)
        if excess[worst := int(excess.argmin())] >= 0:
            break
        column = fit.inverse[worst] - updates[:step, worst] @ updates[:step]
        weights -= column * weights[worst] / column[worst]
        updates[step] = column / np.sqrt(column[worst])
        variances -= updates[step] ** 2
        kept[worst] = False
    return fit if kept.all() else Fit(fit.data, [fit.terms[position] for position in np.flatnonzero(kept)], fit)


def _sketched(fit: Fit, design: Design, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each proposal's product with the residuals, and about the squared length of its part that the fit lacks.

    That length is the variance of its product with random values from which the fit's own part has been removed.
    """
    noise = rng.standard_normal((*fit.residuals.shape, _SKETCHES))
    values = np.concatenate([fit.residuals[:, :, None], noise - fit.projected(noise)], axis=2)
    products = design.products(values.astype(np.float32)).astype(float)
    return products[:, 0], np.mean(products[:, 1:] ** 2, axis=1)


def _forward(fit: Fit, design: Design, prices: Array, most: int) -> list[int]:
    """Orthogonal least squares: add the proposal that gains most over its price, until none does."""
    if not len(prices):
        return []
    count = len(fit.terms)
    basis = np.empty((count + most, len(prices)))  # each proposal's coordinates in an orthonormal basis of the fit
    basis[:count] = solve_triangular(fit.factor, fit.design.gram(design), lower=True, check_finite=False)
    lengths = sizes(design.masks) * fit.data.mixing[0, 0] - np.sum(basis[:count] ** 2, axis=0)
    products = design.products(fit.residuals[:, :, None])[:, 0]
    chosen: list[int] = []
    for step in range(count, count + most):
        gains = products**2 / np.where(lengths > 100 * DEPENDENT, lengths, np.inf) - prices
        if gains[best := int(gains.argmax())] <= 0:
            break
        chosen.append(best)
        length = np.sqrt(lengths[best])
        basis[step] = (design[best : best + 1].gram(design)[0] - basis[:step, best] @ basis[:step]) / length
        products -= basis[step] * products[best] / length
        lengths -= basis[step] ** 2
    return chosen


def _exchanges(fit: Fit, design: Design, prices: Array, own_prices: Array, variance: float) -> dict[int, int]:
    """For some of the fit's terms, a proposal to put in its place. Each proposal is a sum of the fit's terms.

    An exchange leaves the fitted values as they are. It pays if the new box is cheaper, or if it makes other terms
    needless, as when one box replaces its two halves.
    """
    offers = []
    can_go = np.array([bool(term.box) for term in fit.terms])  # the constant stays
    for proposal, shares in enumerate(design.gram(fit.design) @ fit.inverse):
        parts = np.flatnonzero(np.abs(shares) > 1e-4)
        if not 0 < len(parts) <= _MOST_PARTS:
            continue
        # Row j holds the weights of the parts, and their variances, once the proposal has replaced part j.
        ratios = shares[parts] / shares[parts, None]
        inverse = fit.inverse[parts[:, None], parts]
        own = inverse.diagonal()
        weights = fit.weights[parts] - ratios * fit.weights[parts, None]
        variances = np.maximum(own - 2 * ratios * inverse + ratios**2 * own[:, None], 1e-12)
        savings = np.maximum(own_prices[parts] - weights**2 / variances / variance, 0) @ can_go[parts]
        savings[~can_go[parts]] = -np.inf
        if (saving := savings.max() - prices[proposal]) > 1e-6:
            offers.append((saving, proposal, int(parts[savings.argmax()]), parts))
    exchanges, touched = {}, np.zeros(len(fit.terms), dtype=bool)
    for _, proposal, replaced, parts in sorted(offers, key=lambda offer: -offer[0]):
        if not touched[parts].any():
            exchanges[replaced], touched[parts] = proposal, True
    return exchanges
