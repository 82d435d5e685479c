"""A reference whose columns are independent."""

from typing import Literal

import attrs
import numpy as np

from copista import Space
from copista.plugin import Distribution, Evidence, Points, Reference, setting

_Shape = Literal["described", "uniform", "normal"]


@attrs.frozen
class Independent(Reference):
    """Draws each column by itself."""

    shape: _Shape = setting("described", help="each column's distribution")

    def build(self, evidence: Evidence) -> Distribution:
        """It needs only the space."""
        return _Columns(evidence.space, self.shape)


@attrs.frozen
class _Columns(Distribution):
    space: Space
    shape: _Shape

    @property
    def description(self) -> str:
        return f"with independent columns, each from its {self.shape} distribution"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.space.draw(size, rng, self.shape)
