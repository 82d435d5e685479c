"""The fitter that every run has at its centre: one hypothesis under one capacity controller."""

from typing import Any

import attrs

from copista._contracts.capacity import Candidate, CapacityController, Search
from copista._contracts.fitter import Fitter
from copista._contracts.hypothesis import CopyHypothesis, Task, class_weights
from copista._run.derived import DerivedColumns
from copista._space.space import Space


class HypothesisFitter(Fitter):
    """Fits a hypothesis under a capacity controller, with the objective's weights and the space's derived columns."""

    def __init__(self, hypothesis: CopyHypothesis, capacity: CapacityController, space: Space) -> None:
        self._hypothesis, self._capacity, self._space = hypothesis, capacity, space
        self._tried: list[Candidate] = []

    @property
    def space(self) -> Space:
        """The run's whole space."""
        return self._space

    def fit(self, task: Task) -> Candidate:
        """The candidate that the controller selects. The task may have fewer columns than the run."""
        memory = task.state
        task = attrs.evolve(task, state=memory.setdefault("hypothesis", {}))
        if task.objective == "balanced":
            task = attrs.evolve(task, data=attrs.evolve(task.data, weights=class_weights(task.data.labels)))
        if not task.space.derived:
            return self._selected(task, memory)
        if "derived" not in memory:
            memory["derived"] = DerivedColumns.of(task.space, task.reference)
        derived: DerivedColumns = memory["derived"]
        chosen = self._selected(derived.extended_task(task), memory)
        return Candidate(derived.computing(chosen.copy), attrs.evolve(task, capacity=chosen.capacity))

    def _selected(self, task: Task, memory: dict[Any, Any]) -> Candidate:
        earlier_copies = memory.setdefault(("copies", task.classes), {})
        search = Search(memory.setdefault("capacity", {}), self._hypothesis, task, earlier_copies)
        candidate = self._capacity.select(search)
        self._tried = list(search._tried.values())
        return candidate
