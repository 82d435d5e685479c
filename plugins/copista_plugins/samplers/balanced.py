"""Give every class about the same number of points."""

from collections.abc import Collection

import attrs
import numpy as np

from copista.plugin import Array, Points, Round, Sampler, setting
from copista_plugins.samplers.plain import FromReference

_PASSES = 12


@attrs.frozen
class Balanced(Sampler):
    """Explore, then draw near the points of each class that has less than its share.

    Each class has a radius, which narrows when its neighbours turn out to be of another class and widens when they
    do not. A class that exploring never meets cannot be worked around, so with one class the whole round explores.
    """

    base: Sampler = setting(FromReference(), help="the sampler that explores")
    explore: float = setting(0.3, help="share of each round spent on exploring", above=0, most=1)

    @property
    def needs(self) -> Collection[str]:
        """What the exploring sampler needs."""
        return self.base.needs

    def sample(self, round: Round) -> Points:
        """Explore, and then fill up the classes in several passes."""
        parts = round.split([self.explore, *[(1 - self.explore) / _PASSES] * _PASSES])
        next(parts).spend(self.base)
        for part in parts:
            counts = np.bincount(part.seen.labels)
            if len(counts) < 2:
                part.spend(self.base)
            elif part.remaining:
                _fill(part, counts, round.state.setdefault("radii", {}))
        return np.empty((0, len(round.space.columns)))


def _fill(round: Round, counts: Array, radii: dict[int, float]) -> None:
    seen = round.seen
    lacking = np.maximum((len(seen) + round.remaining) / len(counts) - counts, 0)
    sizes = round.rng.multinomial(round.remaining, lacking / lacking.sum())
    for label in np.flatnonzero(sizes).tolist():
        seeds = seen.points[round.rng.choice(np.flatnonzero(seen.labels == label), sizes[label])]
        radius = radii.get(label, 0.3)
        answers = round.query(round.space.perturb(seeds, radius, round.rng))
        radii[label] = float(np.clip(radius * np.exp(2 * (np.mean(answers.labels == label) - 0.7)), 1e-3, 1))
