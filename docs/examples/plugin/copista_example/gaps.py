import attrs
import numpy as np

from copista.plugin import Points, Round, Sampler, setting


@attrs.frozen
class Gaps(Sampler):
    """Draws a pool, and asks about the points that are equally far from two classes: where a gap is to be halved."""

    pool: int = setting(8, help="draws for each point that is chosen", least=1)
    neighbours: int = setting(500, help="the most labelled points of a class to measure from", least=1)

    def sample(self, round: Round) -> Points:
        seen, size = round.seen, round.remaining
        classes = np.unique(seen.labels)
        if len(classes) < 2:  # no boundary yet, so explore
            return round.reference.draw(size, round.rng)
        pool = round.reference.draw(size * self.pool, round.rng)
        pool = pool[~round.is_known(pool)]
        distances = [self.nearest(round, pool, seen.points[seen.labels == label]) for label in classes]
        first, second = np.sort(distances, axis=0)[:2]
        return pool[np.argsort(-first / second, kind="stable")[:size]]

    def nearest(self, round: Round, pool: Points, members: Points) -> np.ndarray:
        """The distance from each point of the pool to the nearest member."""
        nearest = np.full(len(pool), np.inf)
        for member in round.rng.permutation(members)[: self.neighbours]:
            nearest = np.minimum(nearest, round.space.distance(pool, member[None]))
        return nearest
