"""Sample by following the copy's gradient to its boundary."""

import attrs
import numpy as np

from copista.plugin import Array, Points, Round, Sampler, Scored, setting

_NUDGE = 0.1


@attrs.frozen
class Jacobian(Sampler):
    """Inspired by the Jacobian sampler that the paper cites.

    Draws from the reference move down the gradient of their class's lead, as far as would close it. The gradient is
    taken by differences, so that trees have one too; for a level, the difference is a change to another draw's.
    """

    needs = ("scores",)
    steps: int = setting(2, help="steps from each draw", least=1)
    reach: float = setting(1.0, help="the longest step, in standard deviations", above=0)

    def sample(self, round: Round) -> Points:
        """Plain draws until there is a copy, and then draws that have been moved."""
        points = round.reference.draw(round.remaining, round.rng)
        if isinstance(round.copy, Scored):
            for _ in range(self.steps):
                points = self._step(round, round.copy, points)
            points = round.space.perturb(points, _NUDGE / 2, round.rng)
        return points

    def _step(self, round: Round, copy: Scored, points: Points) -> Points:
        space, rows = round.space, np.arange(len(points))
        second, best = np.argsort(copy.scores(points), axis=1)[:, -2:].T

        def lead(at: Points) -> Array:
            scores = copy.scores(at)
            return np.asarray(scores[rows, best] - scores[rows, second])

        movable, here = space.on_line(points), lead(points)
        nudged = np.where(movable, points + _NUDGE * space.scales, round.reference.draw(len(points), round.rng))
        slopes, probe = np.empty(points.shape), points.copy()
        for column in range(points.shape[1]):
            probe[:, column] = nudged[:, column]
            slopes[:, column] = lead(probe) - here
            probe[:, column] = points[:, column]
        slopes = np.where(movable, slopes / _NUDGE, np.minimum(slopes, 0))
        steepness = np.linalg.norm(slopes, axis=1) + 1e-12
        moves = -slopes * (np.minimum(here / steepness, self.reach) / steepness)[:, None]
        jumped = np.where(round.rng.random(points.shape) < moves, nudged, points)
        return space.snap(np.where(movable, points + moves * space.scales, jumped))
