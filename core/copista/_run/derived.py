"""Give a hypothesis the derived columns that the user declared, as if they were columns of the space."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import InputError
from copista._contracts.hypothesis import Task
from copista._contracts.reference import Distribution
from copista._forms.derived import Derived, Expression, evaluate
from copista._forms.encoder import Encoder
from copista._forms.fitted import Copy, Fitted, Plain
from copista._forms.programmed import Programmed
from copista._program import expression as language
from copista._run.views import converting_copy
from copista._space.column import Shape
from copista._space.space import Space

_DRAWS = 4_000
_TAIL = 0.005  # left out of a derived column's range at each end, since a ratio's extremes say little


@attrs.frozen(repr=False)
class _ExtendedSpace(Space):
    """Its last columns are derived. Whatever draws or moves its points computes those columns again."""

    encoder: Encoder = attrs.field(kw_only=True)

    def snap(self, points: Points) -> Points:
        return self._recomputed(super().snap(points))

    def quantile(self, unit: Array, shape: Shape = "described") -> Points:
        return self._recomputed(super().quantile(unit, shape))

    def _recomputed(self, points: Points) -> Points:
        return self.encoder.extended(points[:, : -len(self.encoder.derived)])


@attrs.frozen(eq=False)
class DerivedColumns:
    encoder: Encoder
    """It has the derived columns, and no block."""
    space: Space
    """The space's own columns, and then the derived ones."""

    @classmethod
    def of(cls, space: Space, reference: Distribution) -> Self:
        """Each column's range and quantiles are estimated on draws from the reference."""
        draws = reference.draw(_DRAWS, np.random.default_rng(0))
        derived, columns = [], []
        for name, expression in space._derived_expressions().items():
            quantiles = _quantiles(name, evaluate(expression, draws))
            derived.append(Derived(name, expression, quantiles[0], quantiles[-1]))
            columns.append(attrs.evolve(derived[-1].column(space.columns), quantiles=quantiles))  # type: ignore[call-arg]
        encoder = Encoder((), tuple(derived))
        return cls(encoder, _ExtendedSpace((*space.columns, *columns), encoder=encoder))

    def extended_task(self, task: Task) -> Task:
        return task.converted(self.space, self.encoder.extended)

    def computing(self, copy: Copy) -> Copy:
        """A copy that was fitted to extended points, as one that computes the derived columns for itself."""
        if isinstance(copy, Programmed):
            return attrs.evolve(copy, program=copy.program.rewritten(self._computed))
        if not isinstance(copy, Fitted):
            return converting_copy(copy, self.encoder.extended, finish=self._finished)
        # A hypothesis may have derived further columns of its own, even from the declared ones.
        own = [attrs.evolve(one, expression=self._inlined(one.expression)) for one in copy.encoder.derived]
        return attrs.evolve(copy, encoder=Encoder(copy.encoder.blocks, (*self.encoder.derived, *own)))

    def _finished(self, copy: Copy) -> Copy:
        return self.computing(copy) if isinstance(copy, Plain) else converting_copy(copy, self.encoder.extended)

    def _computed(self, node: language.Expression) -> language.Expression:
        own = len(self.space.columns) - len(self._steps)
        return self._steps[node.column - own] if isinstance(node, language.Cell) and node.column >= own else node

    @cached_property
    def _steps(self) -> list[language.Step]:
        return [one.lowered() for one in self.encoder.derived]

    def _inlined(self, expression: Expression) -> Expression:
        operator, *operands = expression
        if operator == "column":
            declared = operands[0] - len(self.space.columns) + len(self.encoder.derived)
            return self.encoder.derived[declared].expression if declared >= 0 else expression
        return expression if operator == "number" else (operator, *map(self._inlined, operands))


def _quantiles(name: str, values: Array) -> tuple[float, ...]:
    if np.isnan(values).all():
        raise InputError(f"space.derived.{name}: has no value at any point. Does it divide by a column that is 0?")
    return tuple(np.nanquantile(values, np.linspace(_TAIL, 1 - _TAIL, 21)).tolist())
