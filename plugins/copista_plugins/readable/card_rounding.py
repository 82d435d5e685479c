"""From a fitted card to the one that is printed: round thresholds, round points, and a small tree for each column."""

import math
from collections import defaultdict

import numpy as np

from copista.forms import Fitted
from copista.plugin import Array
from copista_plugins.readable.build import Branch, Builder, Fork
from copista_plugins.readable.card import Card, LabelCard, ScoreCard, Step
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.thresholds import Thresholds

_DECIMALS = 14  # drops the noise of adding decimal points, so that equal lines are merged
_MOST_POINTS = 100  # of one step
_ROUNDING_COST = 1.01  # the factor by which rounder points may raise the loss of a card of scores


def whole_points(card: LabelCard) -> Array:
    """The card's weights, as whole multiples of a power of two, so that every runtime adds them exactly.

    After rounding, each is moved a little while that mends mistakes, which is not quite what the log loss asked for.
    """
    wanted = np.abs(card.weights[1:]).max(initial=0.1) / _MOST_POINTS
    point, shares = min(2.0 ** math.ceil(math.log2(wanted)), 1.0), card.design.mean(axis=1)
    whole = np.rint(card.weights / point)
    whole[0] = np.rint(shares @ card.weights / point - shares[1:] @ whole[1:])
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
    return np.asarray(whole * point)


def decimal_points(card: ScoreCard) -> Array:
    """The card's weights on the original's scale, with the fewest decimals that cost next to nothing."""
    allowed = _ROUNDING_COST * card.losses(card.scores()).mean() + 1e-10
    exact, shares = card.weights * card.deviation, card.design.mean(axis=1)
    exact[0] += card.mean
    for decimals in range(max(-math.floor(math.log10(card.deviation)), 0) + 7):
        points = exact.round(decimals)
        points[0] = (shares @ exact - shares[1:] @ points[1:]).round(decimals)
        scores = (points.T @ card.design - card.mean[:, None]) / card.deviation
        if card.losses(scores).mean() <= allowed:
            break
    return points


class RoundedCard:
    """Moves a card's steps to round thresholds, and builds the copy."""

    def __init__(self, card: Card, thresholds: Thresholds) -> None:
        self.card, self.thresholds = card, thresholds
        self.cuts: dict[Step, float] = {}
        """The threshold of each step that has one."""
        for at, step in enumerate(card.steps, 1):
            if step.cut is not None and not card.bins.leveled[step.column]:
                values, weights = card.bins.data.points[:, step.column], card.weights[at, :, None]
                below = card.scores() - weights * card.design[at]
                gains = card.mistakes(below + weights) - card.mistakes(below)
                end = float(card.bins.ends[step.column][step.cut])
                self.cuts[step] = thresholds.rounded(step.column, end, values, gains, values)
                card.design[at] = np.where(np.isnan(values), step.mask[-1], values > self.cuts[step])

    def fitted(self, points: Array) -> Fitted:
        """With these final weights. The columns that matter most come first, and the least that one can give is 0."""
        card, weights = self.card, defaultdict[int, dict[Step, Array]](dict)
        added: defaultdict[int, Array] = defaultdict(lambda: np.zeros((points.shape[1], len(card.bins.data))))
        for step, weight, holds in zip(card.steps, points[1:], card.design[1:], strict=True):
            if weight.any():
                weights[step.column][step] = weight
                added[step.column] += np.outer(weight, holds)
        trees, base = [], points[0]
        for at in sorted(weights, key=lambda at: -added[at].var(axis=1).sum()):
            lines = (self._sets if card.bins.leveled[at] else self._ranges)(at, weights[at])
            least = np.min([scores for _, scores in lines], axis=0)
            trees.append(_chain([(condition, (scores - least).round(_DECIMALS)) for condition, scores in lines]))
            base = base + least
        return Builder(card.bins.space, len(base)).trees(trees or [0 * base], base, "softmax")

    def _sets(self, at: int, weights: dict[Step, Array]) -> list[tuple[Condition, Array]]:
        scores, line = np.unique(_by_bin(weights), axis=0, return_inverse=True)
        return [(Condition.among(at, line == k), scores[k]) for k in range(len(scores))]

    def _ranges(self, at: int, weights: dict[Step, Array]) -> list[tuple[Condition, Array]]:
        by_bin, rises = _by_bin(weights), [step for step in weights if step.cut is not None]
        apart = {int(step.mask.argmax()) for step in weights if step.cut is None}
        values = [*self.card.bins.ends[at].tolist(), None]
        lines = [(Condition.equal_to(at, values[single]), by_bin[single]) for single in sorted(apart)]
        missing_above = max((self.cuts[step] for step in rises if step.mask[-1]), default=-math.inf)
        for end in [*sorted({self.cuts[step] for step in rises}), math.inf]:
            scores = sum((weights[step] for step in rises if self.cuts[step] < end), 0 * by_bin[0])
            lines.append((self.thresholds.at_most(at, end, missing_above < end), scores))
        return lines


def _by_bin(weights: dict[Step, Array]) -> Array:
    return np.asarray(np.sum([np.outer(step.mask, weight) for step, weight in weights.items()], axis=0) + 0.0)


def _chain(lines: list[tuple[Condition, Array]]) -> Branch:
    """A row gets the scores of the first line whose condition holds. The last line takes the rest."""
    tree: Branch = lines[-1][1]
    for condition, scores in lines[-2::-1]:
        tree = Fork(condition, scores, tree)
    return tree
