"""The interfaces that plugins implement.

A component is a frozen attrs class that holds its settings and nothing else. What it must remember between rounds
goes in the `state` of the context that it is given.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from copista._base.arrays import Points
from copista._contracts.exporter import Exporter
from copista._contracts.oracle import Oracle

if TYPE_CHECKING:
    from copista._contracts.score import Score
    from copista._forms.fitted import Copy
    from copista._run.evaluation import Evaluation
    from copista._run.fitting import Candidate, Search, Task
    from copista._run.rows import Evidence
    from copista._run.run import Run
    from copista._run.sampling import Round
    from copista._space.space import Space


class Distribution(ABC):
    """Stands in for real traffic."""

    @property
    @abstractmethod
    def description(self) -> str:
        """Completes "points drawn ...", in every figure that is measured on it."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Points:
        """Valid points, independent of each other: the bound on the fidelity error rests on that."""


class Reference(ABC):
    """Builds the distribution on which a copy is trained and judged."""

    @abstractmethod
    def build(self, evidence: "Evidence") -> Distribution:
        """Called once, before the first query."""


class Sampler(ABC):
    """Chooses points."""

    @property
    def needs(self) -> Collection[str]:
        """What the hypothesis must offer, such as "scores"; or "real rows". Checked before the first query."""
        return ()

    @abstractmethod
    def sample(self, round: "Round") -> Points:
        """Called once a round. Return up to `round.remaining` points, which are then snapped and labelled."""


class CopyHypothesis(ABC):
    """Fits one family of copies."""

    @property
    def forms(self) -> Collection[str]:
        """The kinds of form that its finished copies take. With none, they can be neither saved nor exported."""
        return ()

    @property
    def offers(self) -> Collection[str]:
        """What its copies can do: "scores" if they are `Scored`, "anchor" if a fit heeds `task.anchor`."""
        return ("scores",) if self.forms else ()

    def faults(self, space: "Space") -> Iterable[str]:
        """Called before the first query, with the columns that the copy reads. Each fault is "setting: its cause"."""
        return ()

    @abstractmethod
    def fit(self, task: "Task") -> "Copy":
        """Called for each round and capacity, with at least two classes in `task.data`."""

    def capacities(self, task: "Task") -> Sequence[float]:
        """The values that `task.capacity` can take, simplest first."""
        return ()


class CapacityController(ABC):
    """Chooses how complex the copy is (eq. 9)."""

    @abstractmethod
    def select(self, search: "Search") -> "Candidate":
        """Called for each fit of a loop. Return one of the candidates from `search.fit`."""


class Metric(ABC):
    """Scores the finished copy."""

    @property
    def needs(self) -> Collection[str]:
        """What the run must have: "real rows", "true labels". Checked before the first query."""
        return ()

    @abstractmethod
    def score(self, evaluation: "Evaluation") -> "Score":
        """Called once, after the last query."""


class Loop(ABC):
    """Schedules the two steps: choosing points, and fitting the copy."""

    defaults: ClassVar[Mapping[str, str]] = {}
    """The sampler or hypothesis to use, by kind, where the user names none."""

    @property
    def needs(self) -> Collection[str]:
        """What the hypothesis must offer. Checked before the first query."""
        return ()

    @abstractmethod
    def step(self, run: "Run") -> "Candidate | None":
        """Called until it returns None or has called `run.stop`. The last candidate becomes the copy."""


KINDS: dict[str, type] = {
    "oracle": Oracle,
    "reference": Reference,
    "sampler": Sampler,
    "hypothesis": CopyHypothesis,
    "capacity": CapacityController,
    "metric": Metric,
    "loop": Loop,
    "exporter": Exporter,
}
