"""Guesses at how a column's values are spread, where its description does not say."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Column, Leveled, Ordered
from copista_plugins.references import shapes

_PROBABILITIES = np.linspace(0, 1, 401)
_BINS = 12
_LEVEL_GUESSES = 96
_EVENNESS = (0.4, 2.0)  # the range of the Dirichlet parameter from which the frequencies of levels are drawn


class Guesses(ABC):
    """Several distributions for one column."""

    @property
    @abstractmethod
    def chances(self) -> Array:
        """The probability of each guess, before anything is known of the original."""

    @property
    @abstractmethod
    def masses(self) -> Array:
        """A row for each guess: its share of each of a few bins of the column's values."""

    @abstractmethod
    def bins(self, values: Array) -> Array:
        """The bin of each value."""

    @abstractmethod
    def mixed(self, weights: Array) -> Column:
        """The column, described by the mixture of the guesses that has these weights."""


def guesses(space: Space, rng: np.random.Generator) -> dict[int, Guesses]:
    """By position, for each column that has only a range or a list of levels."""
    found: dict[int, Guesses] = {}
    for at, column in enumerate(space.columns):
        if isinstance(column, Ordered) and is_bare(column):
            found[at] = NumberGuesses(column)
        elif isinstance(column, Leveled) and is_bare(column):
            found[at] = _LevelGuesses(column, _frequencies(len(column.values), rng))
    return found


def is_bare(column: Column) -> bool:
    """Whether the description of a number or of some levels says nothing of which values are common."""
    if isinstance(column, Ordered):
        line = column.line
        return column.type != "date" and line.low < line.high and (line.mean, line.std, line.quantiles) == (None,) * 3
    is_unweighted = getattr(column, "weights", None) is None
    return isinstance(column, Leveled) and is_unweighted and len(column.values) > 1 and not np.ptp(column.shares)


@attrs.frozen(eq=False)
class NumberGuesses(Guesses):
    """One guess for each of the shapes."""

    column: Ordered

    @property
    def chances(self) -> Array:
        """They depend on the kind of range."""
        return shapes.chances(self.column)

    @cached_property
    def edges(self) -> Array:
        """The values between the bins. Before any evidence, the bins are about equally likely."""
        places = np.searchsorted(self.chances @ shapes.shapes(), np.arange(1, _BINS) / _BINS)
        values = self._values[np.maximum(places, 2)]
        return np.unique(np.floor(values) + 0.5 if self.column.line.step else values)

    @cached_property
    def masses(self) -> Array:
        """Those of the bins between the `edges`."""
        return np.diff(self.below(self.edges), prepend=0, append=1)

    @cached_property
    def deviations(self) -> Array:
        """Each guess's standard deviation, as a share of the range."""
        line, masses = self.column.line, np.diff(shapes.shapes())
        middles = self._values[1:] / 2 + self._values[:-1] / 2
        middles = np.clip(np.rint(middles) if line.step else middles, line.low, line.high) / (line.high - line.low)
        return np.asarray(np.sqrt(np.sum(masses * (middles - (masses @ middles)[:, None]) ** 2, axis=1)))

    def below(self, values: Array) -> Array:
        """A row for each guess: the share of the column that is no greater than each of these values."""
        return np.array([np.interp(values, self._values[1:], shape[1:]) for shape in shapes.shapes()])

    def bins(self, values: Array) -> Array:
        """Those between the `edges`."""
        return np.searchsorted(self.edges, values)

    def mixed(self, weights: Array) -> Column:
        """The column with quantiles."""
        quantiles = np.interp(_PROBABILITIES, weights @ shapes.shapes(), self._values)
        changes: dict[str, Any] = {"quantiles": tuple(np.maximum.accumulate(quantiles).tolist())}
        return attrs.evolve(self.column, **changes)

    @cached_property
    def _values(self) -> Array:
        """Those at the places of the shapes' grid. The first and the last whole number get half a step more room."""
        line = self.column.line
        return np.asarray((line.low - line.step / 2) * (1 - shapes.GRID) + (line.high + line.step / 2) * shapes.GRID)


@attrs.frozen(eq=False)
class _LevelGuesses(Guesses):
    column: Leveled
    frequencies: Array

    @property
    def chances(self) -> Array:
        return np.full(_LEVEL_GUESSES, 1 / _LEVEL_GUESSES)

    @property
    def masses(self) -> Array:
        return self.frequencies

    def bins(self, values: Array) -> Array:
        return values.astype(np.intp)

    def mixed(self, weights: Array) -> Column:
        shares = (weights @ self.frequencies).tolist()
        changes = {"mean": min(shares[1], 1.0)} if self.column.type == "boolean" else {"weights": tuple(shares)}
        return attrs.evolve(self.column, **changes)


def _frequencies(levels: int, rng: np.random.Generator) -> Array:
    """A row for each guess. In each some levels are much commoner than others, but on average none is."""
    sizes = rng.gamma(rng.uniform(*_EVENNESS, (_LEVEL_GUESSES, 1)), size=(_LEVEL_GUESSES, levels)) + 1e-3
    for _ in range(5):
        sizes /= sizes.sum(axis=0)
        sizes /= sizes.sum(axis=1, keepdims=True)
    return sizes
