"""Choose the best of many draws from the reference."""

from collections.abc import Callable

import numpy as np

from copista.plugin import Array, Points, Round

_CELLS = 2**22


def lowest(round: Round, measure: Callable[[Points], Array], size: int, pool: int) -> Points:
    """The `size` unlabelled points with the lowest measure, among `pool` times as many draws."""
    kept, values = np.empty((0, len(round.space.columns))), np.empty(0)
    total, step = size * pool, max(_CELLS // len(round.space.columns), size)
    for start in range(0, total, step):
        points = round.reference.draw(min(step, total - start), round.rng)
        points = points[~round.is_known(points)]
        if len(points):
            kept, values = np.concatenate([kept, points]), np.concatenate([values, measure(points)])
            best = np.argsort(values, kind="stable")[:size]
            kept, values = kept[best], values[best]
    return kept


def warm_up(round: Round) -> bool:
    """Draw plainly until a third of the round's size has been labelled. Says whether two classes are known."""
    if (lacking := round.size // 3 - len(round.seen)) > 0:
        round.query(round.reference.draw(lacking, round.rng))
    return bool(round.seen.labels.any())
