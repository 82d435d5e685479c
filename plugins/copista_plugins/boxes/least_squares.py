"""The weights that fit a list of boxes to the scores."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from scipy.linalg import cho_solve, lapack

from copista.plugin import Array, Points
from copista_plugins.boxes.conditions import Term
from copista_plugins.boxes.masks import Masks, overlaps

DEPENDENT = 1e-6
"""A box is a sum of others if they leave less than this much of it unexplained. The unit is one row."""
_PRECISION = 1e-5  # of a sum of float32 leaves, as a share of the scores' standard deviation
_ROWS_FOR_A_TERM = 3  # a box that a search has chosen uses up about this many degrees of freedom


@attrs.frozen(eq=False)
class Data:
    """Points, and the values that a sum of boxes should take there."""

    masks: Masks
    values: Array
    """A row for each point, and a column for each output."""
    centred: bool
    """Whether only the differences between the outputs count, as under a softmax."""

    @property
    def points(self) -> Points:
        """The points."""
        return self.masks.points

    @property
    def outputs(self) -> int:
        """How many values each point has."""
        return int(self.values.shape[1])

    @property
    def equations(self) -> int:
        """How many independent values there are."""
        return len(self.values) * (self.outputs - self.centred)

    @cached_property
    def mixing(self) -> Array:
        """Row `j` is what a weight of 1 on output `j` adds to each value."""
        return np.eye(self.outputs) - self.centred / self.outputs

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the values, or 1 if they are all the same."""
        return float(np.sqrt(self.values.var(axis=0).mean())) or 1.0

    def design(self, terms: Sequence[Term]) -> "Design":
        """The design matrix of these terms."""
        outputs = np.array([term.output for term in terms], dtype=np.intp)
        return Design(self, self.masks.of([term.box for term in terms]), outputs)


class Design:
    """A design matrix that is never unpacked as a whole: one mask and one output for each term."""

    def __init__(self, data: Data, masks: Array, outputs: Array) -> None:
        self.data, self.masks, self.outputs = data, masks, outputs

    def __getitem__(self, positions: Array | slice) -> "Design":
        return Design(self.data, self.masks[positions], self.outputs[positions])

    def gram(self, other: "Design") -> Array:
        """The inner product of each term with each of the other's."""
        return np.asarray(overlaps(self.masks, other.masks) * self.data.mixing[self.outputs][:, other.outputs])

    def products(self, values: Array) -> Array:
        """The inner product of each term with each of m sets of values (rows, outputs, m)."""
        values = self._centred(values)
        products = np.empty((len(self.masks), values.shape[2]), dtype=values.dtype)
        for output in range(self.data.outputs):
            own = self.outputs == output
            products[own] = self.data.masks.sums(self.masks[own], np.ascontiguousarray(values[:, output]))
        return products

    def values(self, weights: Array) -> Array:
        """The sum of the terms (rows, outputs, m) under each of m sets of weights (terms, m)."""
        owners = [self.outputs == output for output in range(self.data.outputs)]
        sums = [self.data.masks.spread(self.masks[own], weights[own]) for own in owners]
        return self._centred(np.stack(sums, axis=1))

    def _centred(self, values: Array) -> Array:
        return np.asarray(values - values.mean(axis=1, keepdims=True)) if self.data.centred else values


class Fit:
    """The least-squares fit of some terms. Those that are sums of the others are left out.

    An `earlier` fit to the same points saves counting the overlaps of the terms that it shares.
    """

    def __init__(self, data: Data, terms: Sequence[Term], earlier: "Fit | None" = None) -> None:
        terms = list(dict.fromkeys(terms))
        design = data.design(terms)
        gram = _gram(design, terms, earlier)
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=DEPENDENT, lower=1)
        kept = pivots[:rank] - 1
        self.data = data
        self.terms: list[Term] = [terms[position] for position in kept]
        self.design = design[kept]
        self.gram: Array = gram[np.ix_(kept, kept)]
        self.factor: Array = np.tril(factor[:rank, :rank])
        """The Cholesky factor of `gram`."""

    @cached_property
    def weights(self) -> Array:
        """One for each term."""
        return self._solved(self.data.values[:, :, None])[:, 0]

    @cached_property
    def residuals(self) -> Array:
        """What the fit leaves unexplained (rows, outputs)."""
        return np.asarray(self.data.values - self.design.values(self.weights[:, None])[:, :, 0])

    @property
    def fitted(self) -> Array:
        """The sum of the terms at each of its points (rows, outputs)."""
        return np.asarray(self.data.values - self.residuals)

    @cached_property
    def variance(self) -> float:
        """An estimate of the squared error of one value on new rows."""
        freedom = max(self.data.equations - _ROWS_FOR_A_TERM * len(self.terms), self.data.equations / 10)
        return max(float(np.sum(self.residuals**2)) / freedom, (_PRECISION * self.data.spread) ** 2)

    @cached_property
    def inverse(self) -> Array:
        """The inverse of `gram`."""
        lower = lapack.dpotri(self.factor, lower=1)[0]
        return np.asarray(lower + np.tril(lower, -1).T)

    def projected(self, values: Array) -> Array:
        """The part of m sets of values (rows, outputs, m) that the terms can explain."""
        return self.design.values(self._solved(values))

    def at(self, points: Points) -> Array:
        """The fitted values (rows, outputs) at other points."""
        there = Data(Masks(points), np.empty((len(points), self.data.outputs)), self.data.centred)
        return there.design(self.terms).values(self.weights[:, None])[:, :, 0]

    def with_values(self, values: Array) -> "Fit":
        """The same terms, fitted to other values at the same points."""
        return Fit(attrs.evolve(self.data, values=values), self.terms, self)

    def _solved(self, values: Array) -> Array:
        return np.asarray(cho_solve((self.factor, True), self.design.products(values), check_finite=False))


def _gram(design: Design, terms: Sequence[Term], earlier: Fit | None) -> Array:
    gram = np.empty((len(terms), len(terms)))
    positions = {term: position for position, term in enumerate(earlier.terms)} if earlier else {}
    before = np.array([positions.get(term, -1) for term in terms])
    old, new = np.flatnonzero(before >= 0), np.flatnonzero(before < 0)
    if earlier:
        gram[np.ix_(old, old)] = earlier.gram[np.ix_(before[old], before[old])]
    for start in range(0, len(new), 128):  # in blocks, as the matrix is symmetric
        block, others = new[start : start + 128], np.concatenate([old, new[: start + 128]])
        gram[np.ix_(block, others)] = products = design[block].gram(design[others])
        gram[np.ix_(others, block)] = products.T
    return gram
