"""The interface of a reference: the distribution that stands in for real traffic."""

from abc import ABC, abstractmethod

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._space.space import Space


@attrs.frozen(eq=False)
class Evidence:
    """What is known about real traffic before the first query."""

    space: Space
    rows: Points
    """Real rows, perhaps none. Those that will judge the copy are not among them."""
    rng: np.random.Generator


class Distribution(ABC):
    """A source of points that stands in for real traffic."""

    @property
    @abstractmethod
    def description(self) -> str:
        """Words that complete "points drawn ...". Every figure that is measured on it shows them."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Points:
        """Valid points, independent of each other: the bound on the fidelity error rests on that."""


class Reference(ABC):
    """Builds the distribution on which a copy is trained and judged."""

    @abstractmethod
    def build(self, evidence: Evidence) -> Distribution:
        """Called once, before the first query."""
