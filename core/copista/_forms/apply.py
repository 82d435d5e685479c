"""The opaque node of the language: an ensemble, a network or a kernel, which stays as arrays."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._forms.encoder import Block, Encoder
from copista._forms.form import Form
from copista._forms.rules import Rules
from copista._forms.smooth import Linear, Network
from copista._forms.trees import Trees
from copista._program.expression import Expression


@attrs.frozen(eq=False)
class Apply(Expression):
    """A form, applied to the features of some inputs. It has several values, and only a `Part` may read it."""

    kind: ClassVar[str] = "apply"
    inputs: tuple[Expression, ...]
    blocks: tuple[Block, ...]
    """They make the features. A block's `column` is a position in `inputs`."""
    form: Form

    @classmethod
    def of(cls, columns: Sequence[Expression], blocks: Sequence[Block], form: Form) -> Self:
        """From blocks that count among `columns`. The columns that the form does not read are left out."""
        ends = np.cumsum([0, *(block.width for block in blocks)])
        read = np.isin(np.arange(ends[-1]), _features_read(form, int(ends[-1])))
        is_read = [read[ends[at] : ends[at + 1]].any() for at in range(len(blocks))]
        kept = [block for block, keep in zip(blocks, is_read, strict=True) if keep]
        used = list(dict.fromkeys(block.column for block in kept))
        renumbered = tuple(attrs.evolve(block, column=used.index(block.column)) for block in kept)
        narrowed = form if all(is_read) else _narrowed(form, np.repeat(is_read, np.diff(ends)))
        return cls(tuple(columns[at] for at in used), renumbered, narrowed)

    @property
    def encoder(self) -> Encoder:
        """The blocks, as an encoder of the inputs."""
        return Encoder(self.blocks)

    def parts(self) -> tuple["Part", ...]:
        """An expression for each of the form's scores."""
        width = self.form.scores(np.zeros((1, self.encoder.width), dtype=np.float32)).shape[1]
        return tuple(Part(self, index) for index in range(width))

    def _compute(self, points: Points, *values: Any) -> Any:
        inputs: Array = np.empty((len(points), len(values)))
        for position, value in enumerate(values):
            inputs[:, position] = value
        return through(self.encoder, self.form.scores, inputs).astype(float)


@attrs.frozen
class Part(Expression):
    """One of the scores of an applied form."""

    kind: ClassVar[str] = "part"
    apply: Apply
    index: int

    def _compute(self, points: Points, *values: Any) -> Any:
        return values[0][:, self.index]


def through(encoder: Encoder, function: Callable[[Array], Array], points: Points) -> Array:
    """`function` of the points' features, a block at a time."""
    blocks = (encoder.encode(points[at : at + 8192]) for at in range(0, max(len(points), 1), 8192))
    # A network's hidden layer stays in the cache for about a thousand rows.
    parts = (part for block in blocks for part in np.array_split(block, len(block) // 1025 + 1))
    return np.concatenate([function(part) for part in parts])


def _features_read(form: Form, width: int) -> Array:
    match form:
        case Trees():
            return np.asarray(form.feature[form.left >= 0])
        case Rules():
            return form.feature
        case Linear():
            return np.flatnonzero(form.weights.any(axis=1))
        case Network():
            return _features_read(form.layers[0], width)
    return np.arange(width)


def _narrowed(form: Form, kept: Array) -> Form:
    """The form over the kept features alone. It reads none of the others."""
    match form:
        case Trees() | Rules():
            positions = np.maximum(np.cumsum(kept) - 1, 0).astype(form.feature.dtype)
            return attrs.evolve(form, feature=positions.take(form.feature, mode="clip"))
        case Linear():
            return attrs.evolve(form, weights=form.weights[kept])
        case Network():
            return attrs.evolve(form, layers=(_narrowed(form.layers[0], kept), *form.layers[1:]))  # type: ignore[arg-type]
    return form
