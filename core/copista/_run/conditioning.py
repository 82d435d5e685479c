"""Hold a reference to a space's constraints, by drawing and rejecting, so that its draws stay independent."""

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._base.errors import InputError
from copista._contracts.interfaces import Distribution
from copista._space.space import Space

_TRIAL, _LEAST_KEPT = 20_000, 20
_CELLS = 2**22


def conditioned(reference: Distribution, space: Space, rng: np.random.Generator) -> Distribution:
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
