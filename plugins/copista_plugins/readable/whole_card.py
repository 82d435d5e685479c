"""From a fitted card to the one that is printed: round thresholds, whole points, and a small tree for each column."""

import math
from collections import defaultdict

import numpy as np

from copista import Space
from copista.forms import Fitted
from copista.plugin import Array, Ordered, Points
from copista_plugins.readable.build import Branch, Builder, Fork
from copista_plugins.readable.card import Card, Step
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.thresholds import rounded

_MOST_POINTS = 100  # of one step


class WholeCard:
    def __init__(self, card: Card, space: Space, points: Points) -> None:
        self.card, self.space = card, space
        self.thresholds = self.round_thresholds(points)
        # A power of two, so that every runtime adds the scores exactly.
        wanted = np.abs(card.weights[1:]).max(initial=0.1) / _MOST_POINTS
        self.point = min(2.0 ** math.ceil(math.log2(wanted)), 1.0)
        self.round_points()

    def fitted(self) -> Fitted:
        """The columns that matter most come first, and the least that a column can give is 0."""
        card, weights = self.card, defaultdict[int, dict[Step, Array]](dict)
        sway: defaultdict[int, Array] = defaultdict(lambda: np.zeros(card.truth.shape))
        for step, weight, holds in zip(card.steps, card.weights[1:], card.design[1:], strict=True):
            if weight.any():
                weights[step.column][step] = weight * self.point
                sway[step.column] += np.outer(weight, holds)
        trees, base = [], card.weights[0] * self.point
        for at in sorted(weights, key=lambda at: -sway[at].var(axis=1).sum()):
            lines = (self.ranges if isinstance(self.space.columns[at], Ordered) else self.sets)(at, weights[at])
            least = np.min([scores for _, scores in lines], axis=0)
            trees.append(_chain([(condition, scores - least) for condition, scores in lines]))
            base = base + least
        return Builder(self.space, len(base)).trees(trees or [0 * base], base, "softmax")

    def round_thresholds(self, points: Points) -> dict[Step, float]:
        card, thresholds = self.card, {}
        for at, step in enumerate(card.steps, 1):
            if step.cut is not None and isinstance(column := self.space.columns[step.column], Ordered):
                values, weights = points[:, step.column], card.weights[at, :, None]
                below = card.scores() - weights * card.design[at]
                gains = card.mistakes(below + weights) - card.mistakes(below)
                thresholds[step] = rounded(column, float(card.bins.ends[step.column][step.cut]), values, gains, values)
                card.design[at] = np.where(np.isnan(values), step.mask[-1], values > thresholds[step])
        return thresholds

    def round_points(self) -> None:
        """Then move each by a little while that mends mistakes, which is not quite what the log loss asked for."""
        card, shares = self.card, self.card.design.mean(axis=1)
        whole = np.rint(card.weights / self.point)
        whole[0] = np.rint(shares @ card.weights / self.point - shares[1:] @ whole[1:])
        if len(card.scoring) == 1:
            whole[0, card.scoring[0]] += 0.5  # so that no total is a tie
        card.weights, directions = whole, [0, *(step.direction for step in card.steps)]
        scores = card.scores()
        least = card.mistakes(scores).sum()
        for move in (4, -4, 2, -2, 1, -1) * (3 if len(card.scoring) == 1 else 1):
            for at, code in np.ndindex(whole.shape):
                if code in card.scoring and (whole[at, code] + move) * directions[at] >= 0:
                    offset, before = round(move * shares[at]) if at else 0, scores[code].copy()
                    scores[code] += move * card.design[at] - offset
                    if (loss := card.mistakes(scores).sum()) < least:
                        least = loss
                        whole[at, code] += move
                        whole[0, code] -= offset
                    else:
                        scores[code] = before

    def sets(self, at: int, weights: dict[Step, Array]) -> list[tuple[Condition, Array]]:
        scores, line = np.unique(_by_bin(weights), axis=0, return_inverse=True)
        return [(Condition.among(at, line == k), scores[k]) for k in range(len(scores))]

    def ranges(self, at: int, weights: dict[Step, Array]) -> list[tuple[Condition, Array]]:
        by_bin, rises = _by_bin(weights), [step for step in weights if step.cut is not None]
        apart = {int(step.mask.argmax()) for step in weights if step.cut is None}
        values = [*self.card.bins.ends[at].tolist(), None]
        lines = [(Condition.equal_to(at, values[single]), by_bin[single]) for single in sorted(apart)]
        missing_above = max((self.thresholds[step] for step in rises if step.mask[-1]), default=-math.inf)
        for end in [*sorted({self.thresholds[step] for step in rises}), math.inf]:
            scores = sum((weights[step] for step in rises if self.thresholds[step] < end), 0 * by_bin[0])
            lines.append((Condition(at, "<=", end, missing_above < end), scores))
        return lines


def _by_bin(weights: dict[Step, Array]) -> Array:
    return np.asarray(np.sum([np.outer(step.mask, weight) for step, weight in weights.items()], axis=0) + 0.0)


def _chain(lines: list[tuple[Condition, Array]]) -> Branch:
    """A row gets the scores of the first line whose condition holds. The last line takes the rest."""
    tree: Branch = lines[-1][1]
    for condition, scores in lines[-2::-1]:
        tree = Fork(condition, scores, tree)
    return tree
