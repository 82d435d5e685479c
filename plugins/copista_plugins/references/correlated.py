from functools import cached_property

import attrs
import numpy as np
from scipy.special import ndtr

from copista import Space
from copista.plugin import Array, Distribution, Evidence, Points, Reference
from copista_plugins.references.links import GUESSES, links

_REACH, _RUNGS = 4.5, 2048


@attrs.frozen
class Correlated(Reference):
    """A Gaussian copula whose correlations are guessed anew for each point: each column may follow an earlier one."""

    def build(self, evidence: Evidence) -> Distribution:
        return Copula(evidence.space, *links(evidence.space, evidence.rng))


@attrs.frozen(eq=False)
class Copula(Distribution):
    """Its points are made from normal scores, one for each cell."""

    space: Space
    _parents: Array
    _strengths: Array

    @property
    def description(self) -> str:
        return "from the space's own distributions, with guessed correlations"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.points(self.scores(size, rng))

    def scores(self, size: int, rng: np.random.Generator) -> Array:
        scores, rows = rng.standard_normal((len(self._parents), size), np.float32), np.arange(size)
        guesses = rng.integers(GUESSES, size=scores.shape, dtype=np.uint8)
        for own, guess, parents, strengths in zip(scores, guesses, self._parents, self._strengths, strict=True):
            strength = strengths.take(guess)
            own[:] = strength * scores.take((parents * size).take(guess) + rows) + np.sqrt(1 - strength**2) * own
        return scores.T

    def points(self, scores: Array) -> Points:
        return self.space.quantile(ndtr(scores.astype(float)))

    def rough_points(self, scores: Array) -> Points:
        """Nearly `points`, several times sooner."""
        rungs = np.clip((scores.T + _REACH) * (_RUNGS / 2 / _REACH), 0, _RUNGS - 1).astype(np.intp)
        rungs += _RUNGS * np.arange(len(rungs))[:, None]
        return np.asarray(self._ladder.take(rungs).T)

    @cached_property
    def _ladder(self) -> Array:
        middles = (np.arange(_RUNGS) + 0.5) * (2 * _REACH / _RUNGS) - _REACH
        return self.points(np.tile(middles[:, None], len(self.space.columns))).T.ravel()
