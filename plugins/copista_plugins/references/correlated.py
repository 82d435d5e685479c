import attrs
import numpy as np
from scipy.special import ndtr

from copista import Space
from copista.plugin import Distribution, Evidence, Points, Reference


@attrs.frozen
class Correlated(Reference):
    def build(self, evidence: Evidence) -> Distribution:
        return _Copula(evidence.space)


@attrs.frozen
class _Copula(Distribution):
    space: Space

    @property
    def description(self) -> str:
        return "from the space's own distributions, with guessed correlations"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        shape = (size, len(self.space.columns))
        shared = rng.random((size, 1))
        common = rng.choice([-1.0, 1.0], shape) * rng.standard_normal((size, 1))
        return self.space.quantile(ndtr(np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.standard_normal(shape)))
