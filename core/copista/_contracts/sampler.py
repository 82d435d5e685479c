"""The interface of a sampler, and the round that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaError
from copista._base.labelled import Answers, Labelled
from copista._contracts.reference import Distribution
from copista._forms.fitted import Copy
from copista._registry.plugins import name_of
from copista._space.space import Space

_MOST_TRIES = 50


class Sampler(ABC):
    """Chooses the points that the original is asked about."""

    @property
    def needs(self) -> Collection[str]:
        """What the hypothesis must offer, such as "scores"; or "real rows". Checked before the first query."""
        return ()

    @abstractmethod
    def sample(self, round: "Round") -> Points:
        """Called once a round. Return up to `round.remaining` points, which are then snapped and labelled."""


class Queries(Protocol):
    """What a round needs of the run's ledger."""

    @property
    def spent(self) -> int: ...

    @property
    def remaining(self) -> int: ...

    @property
    def training(self) -> Labelled: ...

    def query(self, points: Points, *, most: int | None = None) -> Answers: ...

    def is_known(self, points: Points) -> Array: ...


@attrs.frozen(kw_only=True, eq=False)
class Round:
    """One round of sampling."""

    size: int
    """How many new points the round may pay for, those of `query` included."""
    space: Space
    reference: Distribution
    rows: Points
    """The user's real rows, perhaps none."""
    copy: Copy | None
    """The latest copy. There is none before the first fit, nor while the original has given one class."""
    objective: str
    learn_from: str = "labels"
    """With "scores", `seen` and the answers to `query` have `original_scores`, and `copy` is a `Regressor`."""
    threads: int
    rng: np.random.Generator
    state: dict[Any, Any]
    """The sampler's own, kept from round to round."""
    _ledger: Queries
    _start: int = attrs.field(init=False, default=attrs.Factory(lambda self: self._ledger.spent, takes_self=True))

    @property
    def remaining(self) -> int:
        """What is left of `size`."""
        return max(min(self.size - (self._ledger.spent - self._start), self._ledger.remaining), 0)

    @property
    def seen(self) -> Labelled:
        """The training points so far, this round's queries included."""
        return self._ledger.training

    def query(self, points: Points) -> Answers:
        """Label points now. They join the training set, and known points are free.

        Left out are those past `remaining`, those that break a constraint, and those that the original rejects.
        """
        return self._ledger.query(checked_points(points, self.space, "query was given"), most=self.remaining)

    def is_known(self, points: Points) -> Array:
        """Which of these valid points have been labelled, and so would teach nothing."""
        return self._ledger.is_known(points)

    def split(self, weights: Sequence[float]) -> Iterator["Round"]:
        """Parts of what remains, each with its own state. Finish with one part before you take the next."""
        for at, (weight, rng) in enumerate(zip(weights, self.rng.spawn(len(weights)), strict=True)):
            size = round(self.remaining * weight / sum(weights[at:])) if weight else 0
            yield attrs.evolve(self, size=size, rng=rng, state=self.state.setdefault(("part", at), {}))

    def spend(self, sampler: Sampler) -> None:
        """Let a sampler choose this round's points, and label them."""
        if self.remaining:
            points = self._allowed(sampler) if self.space.constraints else self._sampled(sampler)
            self._ledger.query(points, most=self.remaining)

    def _sampled(self, sampler: Sampler) -> Points:
        return checked_points(sampler.sample(self), self.space, f'the sampler "{name_of(sampler)}" returned')

    def _allowed(self, sampler: Sampler) -> Points:
        """The sampler is asked again for the points that break a constraint. At last the reference stands in."""
        kept: list[Points] = []
        for _ in range(_MOST_TRIES):
            points = self.space.snap(self._sampled(sampler))
            kept.append(points[self.space.allows(points)])
            if (len(kept[0]) == len(points) and len(kept) == 1) or sum(map(len, kept)) >= self.remaining:
                return np.concatenate(kept)
        return np.concatenate([*kept, self.reference.draw(self.remaining - sum(map(len, kept)), self.rng)])


def checked_points(points: Any, space: Space, subject: str) -> Points:
    """What a plugin handed over, as float64 points. `subject` begins the error's sentence."""
    columns = len(space.columns)
    if not isinstance(points, np.ndarray) or points.shape[1:] != (columns,) or points.dtype.kind not in "biuf":
        got = f"shape {points.shape} of {points.dtype}" if isinstance(points, np.ndarray) else type(points).__name__
        raise CopistaError(f"{subject} {got}; points are an array of numbers with shape (n, {columns})")
    return points.astype(float, copy=False)
