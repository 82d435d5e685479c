"""The interface of a loop, and the run that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.labelled import Answers, Labelled
from copista._contracts.capacity import Candidate
from copista._contracts.exporter import Exporter
from copista._contracts.facts import Facts
from copista._contracts.fields import Fields
from copista._contracts.reference import Distribution
from copista._contracts.sampler import Sampler
from copista._forms.cutoffs import Cutoffs
from copista._forms.derived import Expression
from copista._forms.fitted import Copy
from copista._space.space import Space


@attrs.frozen(kw_only=True)
class Step:
    """One entry of a run's history."""

    queries: int
    points: int
    """How many labelled points the copy was fitted to."""
    validation_error: float
    """NaN where there were no validation points. It steered the run, so it flatters the copy a little."""
    seconds: float


class Run(ABC):
    """A run in progress. A loop spends its budget with `sample`, `query` and `hold_out`, and calls `fit`."""

    space: Space
    reference: Distribution
    derived: Mapping[str, Expression]
    """The expression of each derived column that the user declared, as `copista.forms.Derived` takes it."""
    rows: Points
    """The user's real rows, perhaps none. A copy must not store them."""
    objective: str
    learn_from: str
    """Either "labels" or "scores"."""
    outputs: Mapping[str, str]
    """The type of each output, if the user gave `outputs`. Only a loop that `needs` "outputs" gets such a run."""
    exclude: tuple[str, ...]
    """The columns that the finished copy must not read."""
    target: Exporter | None
    """The exporter that the copy is meant for, if the user named one."""
    forms: Collection[str] | None
    """The kinds of form that `target` can hold."""
    threads: int
    rng: np.random.Generator
    state: dict[Any, Any]
    """The loop's own, kept from step to step."""
    facts: Facts
    """What has been found out about the original. Hypotheses get it as `task.facts`."""
    notes: list[str]
    """Sentences that the loop wants in the summary."""
    history: list[Step]
    """One entry for each step so far."""

    @property
    @abstractmethod
    def remaining(self) -> int:
        """The queries that the loop may still spend. Those that will judge the copy are set aside already."""

    @property
    @abstractmethod
    def seen(self) -> Labelled:
        """The training points, in the order in which they were labelled."""

    @property
    @abstractmethod
    def validation(self) -> Labelled:
        """The draws that `hold_out` has labelled."""

    @property
    @abstractmethod
    def labels(self) -> tuple[Any, ...]:
        """The original's label for each class code so far."""

    @property
    @abstractmethod
    def cutoffs(self) -> Cutoffs:
        """In a run that learns from scores: the rule that turns them into the class codes so far."""

    @property
    @abstractmethod
    def copy(self) -> Copy | None:
        """The latest copy, once the original has given two classes. It reads every column, even under `exclude`."""

    @abstractmethod
    def is_past(self, seconds: float) -> bool:
        """Whether the run has lasted this long. A loop that reads any other clock cannot be resumed exactly."""

    @abstractmethod
    def sample(self, size: int, sampler: Sampler | None = None) -> int:
        """Add up to `size` training points, chosen by the run's sampler or by another. Returns how many were new."""

    @abstractmethod
    def query(self, points: Points) -> Answers:
        """Label points of the loop's own choosing. They are snapped, and join the training set. Known points are free.

        Left out are those past `remaining`, those that break a constraint, and those that the original rejects. Each
        call may be a round trip to a server, so ask about many points at once.
        """

    @abstractmethod
    def is_known(self, points: Points) -> Array:
        """Which of these valid points have been labelled."""

    @abstractmethod
    def hold_out(self, size: int) -> None:
        """Add `size` draws from the reference to the validation points."""

    @abstractmethod
    def fit(self, *, final: bool = True, only: Array | None = None, anchor: float = 0.0) -> Candidate:
        """Fit the hypothesis under the capacity controller, to `seen` or to the positions `only` of it.

        A fit that is not `final` only guides the next round. `anchor` pulls the copy towards the last one.
        """

    @abstractmethod
    def candidate(self, copy: Copy) -> Candidate:
        """Hand in a copy that the loop made itself. It becomes `run.copy`, and `step` may return the candidate.

        Under `exclude` such a copy is never kept, since it reads every column: the run ends with a fit of its own.
        """

    @abstractmethod
    def stop(self, reason: str) -> None:
        """Make this step the last. The result gives the reason: "budget", "time", "target", "plateau" or your own."""

    @abstractmethod
    def within(self, region: Callable[[Points], Array] | None = None, queries: int | None = None) -> "Run":
        """A run of its own on the points for which `region` is true, which may spend up to `queries` of this budget.

        Its `space.allows` is false outside the region, its reference draws inside it, and it sees only the answers
        there. It has its own class codes, state and history. Its answers, facts and notes are this run's too.
        """

    @abstractmethod
    def of_output(self, read: Callable[[Fields], Any], learn_from: Literal["labels", "scores"]) -> "Run":
        """In a run with `outputs`: a run of its own, as from `within`, in which the answer is what `read` gives.

        That is a label, or with "scores" a number. Where it is None, the point counts as rejected.
        """

    @abstractmethod
    def complete(self, loop: "Loop") -> Candidate:
        """Step a loop until it stops, and return its last candidate. Call it on a run that `within` has made."""


class Loop(ABC):
    """Schedules the two steps of the method: choosing points, and fitting the copy."""

    defaults: ClassVar[Mapping[str, str]] = {}
    """The sampler or hypothesis to use, by kind, where the user names none."""

    @property
    def needs(self) -> Collection[str]:
        """What the hypothesis must offer. Checked before the first query."""
        return ()

    @abstractmethod
    def step(self, run: Run) -> Candidate | None:
        """Called until it returns None or has called `run.stop`. The last candidate becomes the copy."""
