import attrs
import numpy as np

from copista import InputError, Space
from copista.plugin import Distribution, Evidence, Points, Reference


@attrs.frozen
class NearRows(Reference):
    def build(self, evidence: Evidence) -> Distribution:
        if not len(evidence.rows):
            raise InputError('reference: "near-rows" needs rows')
        return _Blends(evidence.space, evidence.rows)


@attrs.frozen(eq=False)
class _Blends(Distribution):
    space: Space
    rows: Points

    @property
    def description(self) -> str:
        return f"near {len(self.rows):,} real rows"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        first, second = self.rows[rng.integers(len(self.rows), size=(2, size))]
        swapped = np.where(rng.random(first.shape) < rng.random((size, 1)) / 2, second, first)
        return self.space.perturb(swapped, rng.random(size) / 2, rng)
