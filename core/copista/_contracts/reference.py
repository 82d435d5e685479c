"""The interface of a reference: the distribution that stands in for real traffic."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._forms.fitted import Copy
from copista._space.space import Space


@attrs.frozen(eq=False)
class Evidence:
    """What is known about real traffic before the first query."""

    space: Space
    rows: Points
    """Real rows, perhaps none. Those that will judge the copy are not among them."""
    rng: np.random.Generator


@attrs.frozen(kw_only=True, eq=False)
class Feedback:
    """What a run has learned so far that may tell where the traffic lies."""

    copy: Copy
    """It stands in for the original, at no cost in queries."""
    classes: int
    """How many class codes there are. There are at least two."""
    labels: tuple[Any, ...] = ()
    """The label for each class code. A plain number has none."""
    real_shares: Callable[[Array], Array] | None = None
    """With `shares`: given each class's share of some points, its share in real life.

    The first are needed because the classes that the user left out divide the rest in proportion to them.
    """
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

    def revised(self, feedback: Feedback) -> "Distribution":
        """What the traffic is likely to be, now that there is a copy. By default the distribution stays as it is.

        It is called on the distribution that was built, a few times as the copy improves. The run's later queries are
        drawn from what it returns.
        """
        return self


class Reference(ABC):
    """Builds the distribution on which a copy is trained and judged."""

    @abstractmethod
    def build(self, evidence: Evidence) -> Distribution:
        """Called once, before the first query."""
