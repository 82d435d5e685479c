"""Points on the boundary of a class that lies further out than any pool of draws reaches.

Both ways draw some of a point's cells again from the reference, so the points stay as likely as the class allows.
"""

import numpy as np

from copista.plugin import Points, Round, Scored

_VARIATIONS = 6  # made for each point that is chosen
_STEPS, _REDRAWN = 12, 0.15


def from_inside(round: Round, copy: Scored, size: int) -> Points:
    """Variations on the known points of every class but the commonest: those that the copy is least sure of."""
    counts = np.bincount(labels := round.seen.labels)
    chances = (labels != counts.argmax()) / counts[labels]
    parents = round.seen.points[round.rng.choice(len(labels), _VARIATIONS * size, p=chances / chances.sum())]
    redrawn = round.rng.random(parents.shape) < round.rng.uniform(0.2, 0.8, (len(parents), 1))
    points = np.where(redrawn, round.reference.draw(len(parents), round.rng), parents)
    return points[np.argsort(np.where(round.is_known(points), np.inf, copy.margins(points)), kind="stable")[:size]]


def from_outside(round: Round, copy: Scored, points: Points) -> Points:
    """Each point keeps the changes that take it nearer to a boundary. These can find a new part of a class."""
    points, margins = points.copy(), copy.margins(points)
    donors = round.reference.draw(2 * len(points), round.rng)
    for _ in range(_STEPS):
        redrawn = round.rng.random(points.shape) < max(_REDRAWN, 1 / points.shape[1])
        moved = np.where(redrawn, donors[round.rng.integers(len(donors), size=len(points))], points)
        nearer = (after := copy.margins(moved)) < margins
        points[nearer], margins[nearer] = moved[nearer], after[nearer]
    return points
