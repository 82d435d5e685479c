"""What a hypothesis and a capacity controller are given."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._base.errors import CopistaError
from copista._base.labelled import Labelled
from copista._contracts.interfaces import CopyHypothesis, Distribution
from copista._forms.fitted import Copy
from copista._registry.plugins import name_of
from copista._space.space import Space


@attrs.frozen(kw_only=True, eq=False)
class Task:
    """One fit. Hand an altered one to another hypothesis with `attrs.evolve`."""

    data: Labelled
    validation: Labelled
    """Draws from the reference, perhaps none, for choosing among copies. The reported figure comes from others."""
    labels: tuple[Any, ...]
    """The original's label for each class code. `data` has them all."""
    space: Space
    reference: Distribution
    rows: Points
    """The user's real rows, perhaps none. A copy must not store them."""
    objective: str
    capacity: float | None = None
    """One of the hypothesis's capacities, or None for as much as its settings allow."""
    previous: Copy | None = None
    """This hypothesis's last copy at this capacity and with these classes, to go on from."""
    anchor: float = 0.0
    """How strongly to keep the parameters near those of `previous`."""
    final: bool = True
    """Whether the copy is to be kept. One that only guides the next round may be rougher."""
    budget: int
    """How many labelled points the run expects to have in the end."""
    forms: Collection[str] | None = None
    """The kinds of form that the run's export target can hold; None if it has no target."""
    threads: int
    rng: np.random.Generator
    state: dict[Any, Any]
    """The hypothesis's own, kept from round to round."""

    @property
    def classes(self) -> int:
        return len(self.labels)

    def error(self, copy: Copy, data: Labelled) -> float:
        """The copy's disagreement with `data`, by the run's objective; NaN if there is no point."""
        if not len(data):
            return float("nan")
        weights = class_weights(data.labels) if self.objective == "balanced" else None
        return float(np.average(copy.predict(data.points) != data.labels, weights=weights))


def class_weights(labels: Labels) -> Array:
    """Weights with a mean of 1, under which every class counts alike."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])


@attrs.frozen(eq=False)
class Candidate:
    """A fitted copy. Its errors are computed when they are first read."""

    copy: Copy
    _task: Task = attrs.field(repr=False)

    @property
    def capacity(self) -> float | None:
        return self._task.capacity

    @cached_property
    def error(self) -> float:
        """On the training points."""
        return self._task.error(self.copy, self._task.data)

    @cached_property
    def validation_error(self) -> float:
        """On the validation points; NaN if there are none."""
        return self._task.error(self.copy, self._task.validation)


@attrs.frozen(eq=False)
class Search:
    """One hypothesis on one training set, at any capacity."""

    state: dict[Any, Any]
    """The controller's own, kept from round to round."""
    _hypothesis: CopyHypothesis
    _task: Task
    _latest: dict[float | None, Copy]
    _tried: dict[float | None, Candidate] = attrs.field(factory=dict, init=False)

    @property
    def final(self) -> bool:
        """Whether the chosen copy is to be kept, or only guides the next round."""
        return self._task.final

    @cached_property
    def capacities(self) -> Sequence[float]:
        """The hypothesis's ladder, simplest first."""
        return tuple(self._hypothesis.capacities(self._task))

    def fit(self, capacity: float | None = None) -> Candidate:
        """The copy at this capacity; with None, the unconstrained one."""
        if capacity not in self._tried:
            task = attrs.evolve(self._task, capacity=capacity, previous=self._latest.get(capacity))
            copy = self._hypothesis.fit(task)
            if not isinstance(copy, Copy):
                name = name_of(self._hypothesis)
                raise CopistaError(f'the hypothesis "{name}" returned a {type(copy).__name__}, which is not a Copy')
            self._latest[capacity], self._tried[capacity] = copy, Candidate(copy, task)
        return self._tried[capacity]
