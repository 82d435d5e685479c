"""The default reference: the space's own columns, with guessed correlations."""

from functools import cached_property

import attrs
import numpy as np
from scipy.special import ndtr

from copista import Space
from copista.plugin import Array, Distribution, Evidence, Points, Reference
from copista_plugins.references.links import GUESSES, links

_REACH, _TABLE_SIZE = 4.5, 2048  # the table of `rough_points` spans these normal scores either way, in so many steps


@attrs.frozen
class Correlated(Reference):
    """A Gaussian copula whose correlations are guessed anew for each point: each column may follow an earlier one."""

    def build(self, evidence: Evidence) -> Distribution:
        """Guess the correlations from the columns' order and shapes."""
        return Copula(evidence.space, *links(evidence.space, evidence.rng))


@attrs.frozen(eq=False)
class Copula(Distribution):
    """Its points are made from normal scores, one for each cell."""

    space: Space
    _parents: Array
    _strengths: Array

    @property
    def description(self) -> str:
        """Where its points come from, in words."""
        return "from the space's own distributions, with guessed correlations"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        """Independent points."""
        return self.points(self.normal_scores(size, rng))

    def normal_scores(self, size: int, rng: np.random.Generator) -> Array:
        """A standard normal number for each cell of `size` points."""
        scores, rows = rng.standard_normal((len(self._parents), size), np.float32), np.arange(size)
        guesses = rng.integers(GUESSES, size=scores.shape, dtype=np.uint8)
        for own, guess, parents, strengths in zip(scores, guesses, self._parents, self._strengths, strict=True):
            strength = strengths.take(guess)
            own[:] = strength * scores.take((parents * size).take(guess) + rows) + np.sqrt(1 - strength**2) * own
        return scores.T

    def points(self, scores: Array) -> Points:
        """The points that have these normal scores."""
        return self.space.quantile(ndtr(scores.astype(float)))

    def rough_points(self, scores: Array) -> Points:
        """Nearly `points`, but several times as fast: each cell is looked up in a table."""
        entries = np.clip((scores.T + _REACH) * (_TABLE_SIZE / 2 / _REACH), 0, _TABLE_SIZE - 1).astype(np.intp)
        entries += _TABLE_SIZE * np.arange(len(entries))[:, None]
        return np.asarray(self._table.take(entries).T)

    @cached_property
    def _table(self) -> Array:
        middles = (np.arange(_TABLE_SIZE) + 0.5) * (2 * _REACH / _TABLE_SIZE) - _REACH
        return self.points(np.tile(middles[:, None], len(self.space.columns))).T.ravel()
