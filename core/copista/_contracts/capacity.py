"""The interface of a capacity controller, and the search that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs

from copista._base.errors import CopistaError
from copista._contracts.hypothesis import CopyHypothesis, Task
from copista._forms.fitted import Copy
from copista._forms.regressor import Regressor
from copista._registry.plugins import name_of


@attrs.frozen(eq=False)
class Candidate:
    """A fitted copy, with the task that it was fitted for. Its errors are computed when they are first read."""

    copy: Copy
    task: Task = attrs.field(repr=False)

    @property
    def capacity(self) -> float | None:
        """The capacity at which it was fitted; None for the unconstrained copy."""
        return self.task.capacity

    @cached_property
    def error(self) -> float:
        """Its error on the training points."""
        return self.task.error(self.copy, self.task.data)

    @cached_property
    def validation_error(self) -> float:
        """Its error on the validation points; NaN if there are none."""
        return self.task.error(self.copy, self.task.validation)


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
        """The capacities that the hypothesis offers, simplest first."""
        return tuple(self._hypothesis.capacities(self._task))

    def fit(self, capacity: float | None = None) -> Candidate:
        """The copy at this capacity; with None, the unconstrained one."""
        if capacity not in self._tried:
            task = attrs.evolve(self._task, capacity=capacity, previous=self._latest.get(capacity))
            copy = self._hypothesis.fit(task)
            check_copy(copy, task, f'the hypothesis "{name_of(self._hypothesis)}" returned')
            self._latest[capacity], self._tried[capacity] = copy, Candidate(copy, task)
        return self._tried[capacity]


def check_copy(copy: object, task: Task, subject: str) -> None:
    """Refuse what a plugin handed over unless it is the kind of copy that the task asks for."""
    kind = Regressor if task.learn_from == "scores" else Copy
    if not isinstance(copy, kind):
        raise CopistaError(f"{subject} a {type(copy).__name__}, which is not a {kind.__name__}")


class CapacityController(ABC):
    """Chooses how complex the copy is (the paper's equation 9)."""

    @abstractmethod
    def select(self, search: Search) -> Candidate:
        """Called for each fit of a loop. Return one of the candidates from `search.fit`."""
