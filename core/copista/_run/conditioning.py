"""Build a run's reference, and hold it to the space's constraints by drawing and rejecting."""

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._base.errors import CopistaError, InputError
from copista._contracts.reference import Distribution, Evidence, Feedback, Reference
from copista._run.generators import Generators
from copista._space.space import Space

_TRIAL, _LEAST_KEPT = 20_000, 20
_CELLS = 2**22


def build_reference(
    reference: Reference, space: Space, generators: Generators, rows: Points | None = None
) -> Distribution:
    """The distribution that a run with this reference draws from. All its points keep the space's constraints."""
    rows = np.empty((0, len(space.columns))) if rows is None else rows
    whole = reference.build(Evidence(space, rows, generators("reference")))
    return _conditioned(whole, space, generators("constraints"))


def kept_inside(reference: Distribution, space: Space, rng: np.random.Generator) -> Distribution:
    """The reference, held to a space that allows only one region."""
    if not (kept := int(space.allows(space.snap(reference.draw(_TRIAL, rng))).sum())):
        raise CopistaError(f"run.within was given a region that holds none of {_TRIAL:,} draws from the reference")
    return _Conditioned(reference, space, kept / _TRIAL)


@attrs.frozen
class IndependentColumns(Reference):
    """Draws each column by itself. It serves where no installed plugin offers a default reference."""

    def build(self, evidence: Evidence) -> Distribution:
        return _SpaceDraws(evidence.space)


@attrs.frozen
class _SpaceDraws(Distribution):
    space: Space

    @property
    def description(self) -> str:
        return "from the space, with independent columns"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.space.draw(size, rng)


def _conditioned(reference: Distribution, space: Space, rng: np.random.Generator) -> Distribution:
    if not space.constraints:
        return reference
    trial = space.snap(reference.draw(_TRIAL, rng))
    if (kept := int(space.allows(trial).sum())) < _LEAST_KEPT:
        rarest = min(space.constraints, key=lambda rule: attrs.evolve(space, constraints=(rule,)).allows(trial).sum())
        raise InputError(
            f'space.constraints: only {kept} of {_TRIAL:,} points keep them, and fewest keep "{rarest}". Narrow the '
            "ranges, or give real rows. A column that is computed from others is better computed inside the original."
        )
    return _Conditioned(reference, space, kept / _TRIAL)


@attrs.frozen
class _Conditioned(Distribution):
    whole: Distribution
    space: Space
    share: float

    @property
    def description(self) -> str:
        return f"{self.whole.description}, and kept where the constraints hold"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        kept, lacking = [np.empty((0, len(self.space.columns)))], size
        while lacking:
            ample = min(int(1.1 * lacking / self.share) + 10, max(_CELLS // len(self.space.columns), size))
            points = self.space.snap(self.whole.draw(ample, rng))
            # Shuffled first, as a reference may give its points in groups.
            kept.append(points[rng.permutation(np.flatnonzero(self.space.allows(points)))[:lacking]])
            lacking -= len(kept[-1])
        return np.concatenate(kept)

    def revised(self, feedback: Feedback) -> Distribution:
        if (whole := self.whole.revised(feedback)) is self.whole:
            return self
        kept = int(self.space.allows(self.space.snap(whole.draw(_TRIAL, feedback.rng))).sum())
        return _Conditioned(whole, self.space, kept / _TRIAL) if kept >= _LEAST_KEPT else self
