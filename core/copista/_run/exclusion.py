"""Keep excluded columns from the hypothesis, while the original and the samplers have them all."""

from collections.abc import Collection
from functools import cached_property

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._contracts.interfaces import Distribution
from copista._forms.fitted import Copy, Scored
from copista._run.fitting import Task
from copista._space.space import Space


@attrs.frozen
class View:
    """The columns of `whole` that the copy reads."""

    whole: Space
    excluded: Collection[str]

    @cached_property
    def kept(self) -> list[int]:
        return [at for at, name in enumerate(self.whole.names) if name not in self.excluded]

    @cached_property
    def hidden(self) -> list[int]:
        return [at for at, name in enumerate(self.whole.names) if name in self.excluded]

    @cached_property
    def space(self) -> Space:
        return Space(tuple(self.whole.columns[at] for at in self.kept)) if self.excluded else self.whole

    def points(self, points: Points) -> Points:
        return points[:, self.kept] if self.excluded else points

    def task(self, whole: Task) -> Task:
        """The task, with no trace of the excluded columns."""
        return attrs.evolve(
            whole,
            data=attrs.evolve(whole.data, points=self.points(whole.data.points)),
            validation=attrs.evolve(whole.validation, points=self.points(whole.validation.points)),
            space=self.space,
            reference=_Narrowed(whole.reference, self),
            rows=self.points(whole.rows),
        )

    def widened(self, copy: Copy) -> Copy:
        """The copy, taking points of the whole space."""
        if not self.excluded:
            return copy
        return _WidenedScored(copy, self) if isinstance(copy, Scored) else _Widened(copy, self)


@attrs.frozen
class _Narrowed(Distribution):
    whole: Distribution
    view: View

    @property
    def description(self) -> str:
        return self.whole.description

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.view.points(self.whole.draw(size, rng))


@attrs.frozen
class _Widened(Copy):
    inner: Copy
    view: View

    def predict(self, points: Points) -> Labels:
        return self.inner.predict(self.view.points(points))

    @property
    def size(self) -> int:
        return self.inner.size


class _WidenedScored(_Widened, Scored):
    def scores(self, points: Points) -> Array:
        assert isinstance(self.inner, Scored)
        return self.inner.scores(self.view.points(points))
