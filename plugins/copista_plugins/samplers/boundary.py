"""Sample along the original's boundary, which bisection finds."""

import attrs
import numpy as np

from copista.plugin import Answers, Labels, Points, Round, Sampler, setting
from copista_plugins.samplers.pairs import opposed


@attrs.frozen
class Boundary(Sampler):
    """Inspired by the boundary sampler that the paper cites.

    Bisect between points of two labels. Then walk: scatter two points around each crossing, and where their labels
    differ, bisect between them for the next crossing.
    """

    # Much deeper, and float32 would make twins with two labels.
    depth: int = setting(4, help="halvings for each crossing", least=1, most=16)
    stride: float = setting(0.5, help="length of a step along the boundary, in standard deviations", above=0)
    steps: int = setting(2, help="steps in each walk", least=0)
    explore: float = setting(0.15, help="share of each round drawn plainly, to start walks from", above=0, most=1)

    def sample(self, round: Round) -> Points:
        """Start walks until the round is spent, or the boundary has no new point."""
        round.query(round.reference.draw(int(np.ceil(round.remaining * self.explore)), round.rng))
        while (before := round.remaining) and round.seen.labels.any():
            walks = max(before // (self.depth + self.steps * (self.depth + 2)), 1)
            seen = round.seen
            start, end = opposed(seen.labels, walks, round.rng)
            crossings = self._bisect(round, seen.points[start], seen.points[end], seen.labels[start])
            for _ in range(self.steps):
                crossings = self._step(round, crossings)
            if before - round.remaining < walks:  # a discrete boundary has run out of new points
                break
        return round.reference.draw(round.remaining, round.rng)

    def _bisect(self, round: Round, start: Points, end: Points, start_labels: Labels) -> Points:
        for _ in range(self.depth):
            middle = round.query(round.space.midpoint(start, end, round.rng))
            same = middle.labels == start_labels[middle.index]
            start[middle.index[same]], end[middle.index[~same]] = middle.points[same], middle.points[~same]
        return round.space.midpoint(start, end, round.rng)

    def _step(self, round: Round, crossings: Points) -> Points:
        def scattered() -> Answers:
            return round.query(round.space.perturb(crossings, self.stride, round.rng))

        one, other = scattered(), scattered()
        walks, first, second = np.intersect1d(one.index, other.index, return_indices=True)
        across = one.labels[first] != other.labels[second]
        first, second = first[across], second[across]
        crossings[walks[across]] = self._bisect(round, one.points[first], other.points[second], one.labels[first])
        return crossings
