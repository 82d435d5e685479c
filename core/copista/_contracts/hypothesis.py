"""The interface of a hypothesis, and the task that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Labelled
from copista._contracts.facts import Facts
from copista._contracts.reference import Distribution
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Copy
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
    """The columns of the points. Derived columns that the user declared are among them, as real columns."""
    reference: Distribution
    rows: Points
    """The user's real rows, perhaps none. A copy must not store them."""
    objective: str
    learn_from: str = "labels"
    """With "scores", fit a `Regressor` to `data.original_scores`. There may then be only one class."""
    cutoffs: Cutoffs = attrs.field(factory=Cutoffs)
    """With scores: the rule that turns them into class codes, which the `Regressor` takes as its own."""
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
    facts: Facts = attrs.field(factory=Facts)
    """What the loop has found out about the original. A hypothesis is free to ignore it."""
    threads: int
    rng: np.random.Generator
    state: dict[Any, Any]
    """The hypothesis's own, kept from round to round."""

    @property
    def classes(self) -> int:
        """How many classes the original has given."""
        return len(self.labels)

    def error(self, copy: Copy, data: Labelled) -> float:
        """The share of the labels in `data` that the copy misses, by the run's objective; NaN if there is no point."""
        if not len(data):
            return float("nan")
        weights = class_weights(data.labels) if self.objective == "balanced" else None
        return float(np.average(copy.predict(data.points) != data.labels, weights=weights))

    def converted(self, space: Space, convert: Callable[[Points], Points]) -> Self:
        """The same task in a space with other columns, into which `convert` takes an array of points."""
        return attrs.evolve(
            self,
            data=attrs.evolve(self.data, points=convert(self.data.points)),
            validation=attrs.evolve(self.validation, points=convert(self.validation.points)),
            space=space,
            reference=_Converted(self.reference, convert),
            rows=convert(self.rows),
        )


@attrs.frozen
class _Converted(Distribution):
    inner: Distribution
    convert: Callable[[Points], Points]

    @property
    def description(self) -> str:
        return self.inner.description

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.convert(self.inner.draw(size, rng))


def class_weights(labels: Labels) -> Array:
    """Weights with a mean of 1, under which every class counts alike."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])


class CopyHypothesis(ABC):
    """Fits one family of copies."""

    @property
    def forms(self) -> Collection[str]:
        """The kinds of form that its finished copies take. With none, they can be neither saved nor exported."""
        return ()

    @property
    def offers(self) -> Collection[str]:
        """What it can do.

        "scores": its copies are `Scored`. "anchor": a fit heeds `task.anchor`. "original scores": it can be fitted to
        the original's scores, in a run with `learn_from="scores"`.
        """
        return ("scores",) if self.forms else ()

    def faults(self, space: Space) -> Iterable[str]:
        """Called before the first query, with the columns that the copy reads. Each fault is "setting: its cause"."""
        return ()

    @abstractmethod
    def fit(self, task: Task) -> Copy:
        """Called for each round and capacity. On labels, `task.data` has at least two classes."""

    def capacities(self, task: Task) -> Sequence[float]:
        """The values that `task.capacity` can take, simplest first."""
        return ()
