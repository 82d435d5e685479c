"""Find the condition on whose two sides the answers follow two different sums."""

from collections.abc import Iterator

import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.conditions import Among, Condition, Side, Vocabulary
from copista_plugins.structure.regression import Regression

_FITTED = 4  # conditions, of those that promise the most
_LEAST_SHARE = 0.05  # of the answers, in a segment
_REASSIGNMENTS = 2


def best_segment(vocabulary: Vocabulary, points: Points, table: Array, ranks: Labels) -> tuple[Condition | None, float]:
    """The condition, and the loss of a regression on each of its sides. `table` has the features of the points."""
    classes = int(ranks.max()) + 1
    residuals, curvatures = Regression.fitted(table, ranks, classes).derivatives(table, ranks)
    # How much the weights would gain by differing in some rows is judged from the gradient there (a score test).
    design = np.column_stack([table, np.ones(len(table))])
    root = np.linalg.cholesky(design.T @ (design * curvatures[:, None]) + np.eye(design.shape[1]))
    gradients = (design * residuals[:, None]) @ np.linalg.inv(root).T

    def promise(condition: Condition) -> float:
        inside = condition.holds(points)
        share = curvatures[inside].sum() / curvatures.sum()
        is_large = _LEAST_SHARE < inside.mean() < 1 - _LEAST_SHARE
        return float(np.square(inside @ gradients).sum() / (share * (1 - share))) if is_large else 0.0

    def loss_of(condition: Condition) -> float:
        sides = [(table[rows], ranks[rows]) for rows in (condition.holds(points), ~condition.holds(points))]
        return float(sum(Regression.fitted(*side, classes).losses(*side).sum() for side in sides))

    promising = sorted(_candidates(vocabulary, points, gradients), key=promise, reverse=True)[:_FITTED]
    losses = {condition: loss_of(condition) for condition in promising if promise(condition)}
    if (best := min(losses, key=losses.__getitem__, default=None)) is None:
        return None, np.inf
    if isinstance(best, Among) and best.quantity.columns[0] in vocabulary.leveled:
        for _ in range(_REASSIGNMENTS):
            best = _reassigned(best, vocabulary, points, table, ranks)
    return best, losses[best] if best in losses else loss_of(best)


def _reassigned(condition: Among, vocabulary: Vocabulary, points: Points, table: Array, ranks: Labels) -> Among:
    """Each level goes to the side whose weights suit its rows best. Both sides are fitted without half of the rows."""
    inside, (position,) = condition.holds(points), condition.quantity.columns
    is_fitted, losses = np.arange(len(points)) % 2 == 0, np.zeros((2, len(points)))
    for half in (is_fitted, ~is_fitted):
        for own, side in zip(losses, (inside, ~inside), strict=True):
            regression = Regression.fitted(table[side & half], ranks[side & half], int(ranks.max()) + 1)
            own[~half] = np.minimum(regression.losses(table[~half], ranks[~half]), 3)
    rows = {
        value: Among(condition.quantity, frozenset([value])).holds(points) for value in vocabulary.singles(position)
    }
    values = frozenset(value for value, own in rows.items() if losses[0, own].sum() < losses[1, own].sum())
    return Among(condition.quantity, values) if 0 < len(values) < len(rows) else condition


def _candidates(vocabulary: Vocabulary, points: Points, gradients: Array) -> Iterator[Condition]:
    """Each condition on a number, and the sets of levels whose gradients point the same way."""
    yield from (
        one for one in vocabulary.number_conditions() if (one.below if isinstance(one, Side) else not one.negated)
    )
    for position in vocabulary.leveled:
        quantity, values = vocabulary.columns[position], vocabulary.singles(position)
        members = np.array([Among(quantity, frozenset([value])).holds(points) for value in values], dtype=float)
        sums = members @ gradients
        order = np.argsort(sums @ np.linalg.svd(sums, full_matrices=False)[2][0] / (members.sum(axis=1) + 5))
        yield from (Among(quantity, frozenset(values[at] for at in order[:count])) for count in range(1, len(values)))
