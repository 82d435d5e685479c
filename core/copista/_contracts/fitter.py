"""The fitter, which turns a loop's request for a fit into a copy. A plugin can wrap it with `copista_fitter`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from copista._contracts.capacity import Candidate
from copista._contracts.hypothesis import Task
from copista._contracts.metric import Evaluation
from copista._forms.fitted import Copy
from copista._space.space import Space


class Fitter(ABC):
    """The run's own fitter fits the hypothesis under the capacity controller. One is made for each run."""

    @property
    @abstractmethod
    def space(self) -> Space:
        """The columns that the finished copy reads: those of the run's space, or some of them."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """What a saved copy and a folder should record of it, as values that JSON can hold."""
        return {}

    @abstractmethod
    def fit(self, task: Task) -> Candidate:
        """Called for each `run.fit`. What is remembered between fits is in `task.state`, so an empty one starts afresh.

        The copy of a final fit reads the columns of `space`.
        """

    def guide(self, candidate: Candidate) -> Copy:
        """The copy that samplers get after the fit that gave this candidate. It reads every column of the run."""
        return candidate.copy

    def findings(self, evaluation: Evaluation) -> Mapping[str, Any]:
        """Called once, after judging, for `result.findings`. Each is an attrs object; the summary prints its `str`."""
        return {}
