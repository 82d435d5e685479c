from functools import cached_property

import attrs
import numpy as np
from scipy.special import ndtr

from copista import Space
from copista.plugin import Array, Distribution, Evidence, Points, Reference

_REACH, _RUNGS = 4.5, 2048


@attrs.frozen
class Correlated(Reference):
    """A Gaussian copula whose correlations are drawn anew for each point.

    A third of the points have independent columns. In the others the columns share one factor, of any strength, and
    mostly rise together, as the columns of real tables do.
    """

    def build(self, evidence: Evidence) -> Distribution:
        return Copula(evidence.space)


@attrs.frozen(slots=False)
class Copula(Distribution):
    """Its points are made from normal scores, one for each cell."""

    space: Space

    @property
    def description(self) -> str:
        return "from the space's own distributions, with guessed correlations"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.points(self.scores(size, rng))

    def scores(self, size: int, rng: np.random.Generator) -> Array:
        shape = (len(self.space.columns), size)
        shared = np.maximum(1.5 * rng.random(size, np.float32) - 0.5, 0)
        falls = rng.integers(256, size=shape, dtype=np.uint8) < rng.integers(128, size=size, dtype=np.uint8)
        scores = rng.standard_normal(shape, np.float32)
        scores *= np.sqrt(1 - shared)
        scores += (1 - 2 * falls.view(np.int8)) * (np.sqrt(shared) * rng.standard_normal(size, np.float32))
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
