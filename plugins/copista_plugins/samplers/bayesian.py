"""Sample where a Gaussian process is least sure of the label."""

import attrs
import numpy as np

from copista.forms import Encoder
from copista.plugin import Array, Points, Round, Sampler, setting
from copista_plugins.samplers.pool import lowest, warm_up

_MOST_POINTS = 20_000
_NOISE = 0.1


@attrs.frozen
class Bayesian(Sampler):
    """Inspired by the Bayesian sampler that the paper cites.

    A Gaussian process is fitted to the labels, and the points are those whose best two classes are the fewest
    posterior deviations apart. Random Fourier features stand in for its kernel, so the cost is linear in the points.
    """

    features: int = setting(384, help="random features that approximate the kernel", least=8, most=8192)
    length: float = setting(0.8, help="the kernel's length scale, as a share of the points' spread", above=0)
    pool: int = setting(8, help="draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        """The process is fitted afresh in each round."""
        if not warm_up(round):
            return round.reference.draw(round.remaining, round.rng)
        rng, encoder = round.rng, Encoder.standardised(round.space, round.seen)
        known = round.seen[rng.permutation(len(round.seen))[:_MOST_POINTS]]
        spread = np.sqrt(encoder.encode(known.points).var(axis=0).sum())
        waves = (rng.standard_normal((encoder.width, self.features)) / (self.length * spread)).astype(np.float32)
        phases = rng.uniform(0, 2 * np.pi, self.features).astype(np.float32)

        def basis(points: Points) -> Array:
            return np.asarray(np.cos(encoder.encode(points) @ waves + phases))

        design = basis(known.points).astype(float)
        covariance = np.linalg.inv(design.T @ design / _NOISE + np.eye(self.features) * self.features / 2)
        targets = known.labels[:, None] == np.arange(round.seen.labels.max() + 1)
        mean, root = covariance @ design.T @ targets / _NOISE, np.linalg.cholesky(covariance).astype(np.float32)

        def deviations_apart(points: Points) -> Array:
            apart = []
            for block in map(basis, np.array_split(points, len(points) // 4096 + 1)):
                best = np.sort(block @ mean, axis=1)
                apart.append((best[:, -1] - best[:, -2]) / np.linalg.norm(block @ root, axis=1))
            return np.concatenate(apart)

        return lowest(round, deviations_apart, round.remaining, self.pool)
