"""Search for classes that the reference seldom or never shows."""

import numpy as np
from scipy.special import ndtr

from copista.plugin import Points, Round

_FEW = 100  # points of a class
_FEW_SHARE = 0.02


def search_for_classes(round: Round) -> None:
    """Spend part of the round: on extreme points while there is one class, then around classes with few points."""
    if not round.seen.labels.any():
        round.query(_extreme_points(round, round.remaining * 2 // 3))
    counts = np.bincount(round.seen.labels)
    scarce = np.flatnonzero(counts < min(_FEW, _FEW_SHARE * len(round.seen)))
    if len(scarce):
        seeds = np.flatnonzero(np.isin(round.seen.labels, scarce))
        chances = 1 / counts[round.seen.labels[seeds]]
        size = min(round.remaining // 4, 3 * _FEW * len(scarce))
        starts = round.seen.points[round.rng.choice(seeds, size, p=chances / chances.sum())]
        # Towards the traffic, where it matters whether the class reaches.
        ends = round.reference.draw(size, round.rng)
        round.query(round.space.between(starts, ends, 0.7 * round.rng.random(size), round.rng))


def _extreme_points(round: Round, size: int) -> Points:
    """Draws from the tails of the columns, and from their whole ranges."""
    space, rng, half = round.space, round.rng, size // 2
    scores = rng.standard_normal((half, len(space.columns))) * rng.uniform(1.2, 2.5, (half, 1))
    near, far = round.reference.draw(size - half, rng), space.draw(size - half, rng, "uniform")
    mixed = np.where(rng.random(near.shape) < rng.random((len(near), 1)), far, near)
    return np.concatenate([space.quantile(ndtr(scores)), mixed])
