"""A copy that takes the points of a space other than its own: one with more columns, or without the derived ones."""

from collections.abc import Callable
from typing import TypeAlias

import attrs

from copista._base.arrays import Array, Labels, Points
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Copy, Scored
from copista._forms.regressor import Regressor

Conversion: TypeAlias = Callable[[Points], Points]


def converting_copy(copy: Copy, convert: Conversion, finish: Callable[[Copy], Copy] | None = None) -> Copy:
    """A copy of the same kind, which passes its points through `convert` first. `finish` makes its finished form."""
    kind = _Regressor if isinstance(copy, Regressor) else _Scored if isinstance(copy, Scored) else _Copy
    return kind(copy, convert, finish)


@attrs.frozen(eq=False)
class _Copy(Copy):
    inner: Copy
    convert: Conversion
    finish: Callable[[Copy], Copy] | None

    def predict(self, points: Points) -> Labels:
        return self.inner.predict(self.convert(points))

    @property
    def size(self) -> int:
        return self.inner.size

    def finished(self) -> Copy:
        return self.finish(self.inner.finished()) if self.finish else self


class _Scored(_Copy, Scored):
    def scores(self, points: Points) -> Array:
        assert isinstance(self.inner, Scored)
        return self.inner.scores(self.convert(points))

    def margins(self, points: Points) -> Array:
        assert isinstance(self.inner, Scored)
        return self.inner.margins(self.convert(points))


class _Regressor(_Scored, Regressor):
    @property
    def cutoffs(self) -> Cutoffs:  # type: ignore[override]
        assert isinstance(self.inner, Regressor)
        return self.inner.cutoffs

    def original_scores(self, points: Points) -> Array:
        assert isinstance(self.inner, Regressor)
        return self.inner.original_scores(self.convert(points))
