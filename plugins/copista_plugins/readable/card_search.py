"""The search for a scorecard's lines."""

import itertools
from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Ordered
from copista_plugins.readable.card import Card, Step

WORTH = 0.02  # of the constant copy's loss: what a full set of lines must save, so that none is there for noise
_ROUNDS = 3


@attrs.frozen(eq=False)
class CardSearch:
    """Stepwise selection: add the best steps until there are too many, move them to their best places, and cut back."""

    card: Card
    space: Space
    directions: Mapping[int, int]
    """For a column, the way in which its points must go."""

    def fit(self, lines: int, worth: float = WORTH) -> None:
        """A full set of lines must save the share `worth` of the constant copy's loss."""
        card = self.card
        card.refit(3)
        price = worth * card.losses(card.scores()).sum() / lines
        for _ in range(_ROUNDS):
            while card.lines < lines + 2 + lines // 4 and (step := self.best_step(price / 4)):
                card.add(step)
                card.refit()
            self.settle()
            while card.steps:
                columns = [step.column for step in card.steps]
                worths = card.worths() / [2 if columns.count(column) == 1 else 1 for column in columns]
                if card.lines <= lines and not self.is_idle(int(worths.argmin()), price):
                    break
                card.drop(int(worths.argmin()))
                card.refit(2)
            self.settle()

    def is_idle(self, at: int, price: float) -> bool:
        """Whether the card is as good without a step. Wald's figure alone says so of any step that fits exactly."""
        card, scores = self.card, self.card.scores()
        without = scores - np.outer(card.weights[at + 1], card.design[at + 1] - card.design[at + 1].mean())
        return bool(card.worths()[at] < price and card.mistakes(without).sum() - card.mistakes(scores).sum() < price)

    def settle(self) -> None:
        """Move each step along its line to where the loss is least."""
        card, scores = self.card, self.card.scores()
        for at, step in enumerate(card.steps):
            if step.cut is None:
                continue
            weights = card.weights[at + 1, :, None].astype(np.float32)
            scores -= weights * card.design[at + 1]
            (gains,) = self.tallied(step.column, (card.losses(scores + weights) - card.losses(scores))[None])
            card.replace(at, self.above(step.column, int(gains[:-2].cumsum().argmax())))
            scores += weights * card.design[at + 1]
        card.refit(2)

    def best_step(self, least: float) -> Step | None:
        """The step that promises most for each line that it adds, if that is above `least`."""
        slopes = np.concatenate([slopes[list(self.card.scoring)] for slopes in self.card.slopes(self.card.scores())])
        used = {step.column for step in self.card.steps}
        offers = [
            (gain / (1 if at in used else 2), step)
            for at in range(len(self.space.columns))
            for gain, step in self.offers(at, slopes)
        ]
        gain, step = max(offers, key=lambda offer: offer[0], default=(0.0, None))
        return step if gain > least else None

    def offers(self, at: int, slopes: Array) -> Iterator[tuple[float, Step]]:
        """The best way to part each line of a column."""
        bins = np.arange(len(self.card.bins.ends[at]) + 1)
        steps, tally = [step for step in self.card.steps if step.column == at], self.tallied(at, slopes, pooled=False)
        lines = np.zeros(len(bins), dtype=np.intp)
        for step in steps:
            lines = np.unique(2 * lines + step.mask, return_inverse=True)[1]
        if not isinstance(self.space.columns[at], Ordered) and at not in self.directions:
            for line in range(lines.max() + 1):
                yield from self.sets(at, tally, bins[lines == line])
            return
        for single in self.apart[at]:
            others = (lines == lines[single]) & (bins != single)
            if others.any():
                pair = np.column_stack([tally[:, single], tally[:, others].sum(axis=1)])
                yield 1.01 * float(_gains(pair)[0]), Step(at, bins == single)  # wins a tie with a cut beside it
                self.pool(at, tally, single)
            else:
                tally[:, single] = 0
        cuts = sorted({-1, len(bins) - 2, *(step.cut for step in steps if step.cut is not None)})
        for start, last in itertools.pairwise(cuts):
            if len(gains := _gains(tally[:, start + 1 : last + 1], self.directions.get(at, 0))):
                yield float(gains.max()), self.above(at, start + 1 + int(gains.argmax()))

    def sets(self, at: int, tally: Array, line: Array) -> Iterator[tuple[float, Step]]:
        """The best way to part one line's levels."""
        first, second = np.split(tally[:, line], 2)
        met = second.sum(axis=0) > 0
        if met.sum() > 1:
            newton_steps = first[:, met] / (second[:, met] + 1)
            order = line[met][
                np.argsort(newton_steps[(newton_steps * first[:, met]).sum(axis=1).argmax()], kind="stable")
            ]
            gains = _gains(tally[:, order])
            # Levels that no point has stay with the larger part.
            lesser = min(np.split(order, [gains.argmax() + 1]), key=lambda part: self.counts[at][part].sum())
            yield float(gains.max()), Step(at, np.isin(np.arange(tally.shape[1]), lesser))

    def above(self, at: int, cut: int) -> Step:
        """The step for the bins above `cut`."""
        mask = np.arange(len(self.counts[at])) > cut
        mask[-1] = mask[self.median(at)]
        return Step(at, mask, cut, self.directions.get(at, 0))

    def tallied(self, at: int, amounts: Array, pooled: bool = True) -> Array:
        """The sums of each row of `amounts` in the column's bins."""
        tally = np.array([np.bincount(self.card.bins.fine[at], row, len(self.counts[at])) for row in amounts])
        if pooled:
            self.pool(at, tally, len(self.counts[at]) - 1)
        return tally

    def pool(self, at: int, tally: Array, single: int) -> None:
        """Until missing has a line of its own, it scores as the median does."""
        if single == tally.shape[1] - 1:
            tally[:, self.median(at)] += tally[:, single]

    def median(self, at: int) -> int:
        """The bin of the column's median."""
        running = self.counts[at][:-1].cumsum()
        return int(np.searchsorted(running, running[-1] / 2))

    @cached_property
    def counts(self) -> list[Array]:
        """For each column, the number of points in each bin."""
        bins = self.card.bins
        return [np.bincount(fine, minlength=len(ends) + 1) for fine, ends in zip(bins.fine, bins.ends, strict=True)]

    @cached_property
    def apart(self) -> list[list[int]]:
        """For each column, the bins of its special values and of missing."""
        found = []
        for column, ends in zip(self.space.columns, self.card.bins.ends, strict=True):
            special = column.line.special if isinstance(column, Ordered) else ()
            found.append([*np.searchsorted(ends, special).tolist(), len(ends)])
        return found


def _gains(tally: Array, direction: int = 0) -> Array:
    """What a Newton step gains by parting the bins after each but the last. `tally` is first, then second slopes."""
    below = tally.cumsum(axis=1)
    first, second = np.split(below[:, :-1], 2)
    first_above, second_above = np.split(below[:, -1:] - below[:, :-1], 2)
    rise = first / (second + 1) - first_above / (second_above + 1)
    gains = rise**2 * second * second_above / (second + second_above + 1e-9) / 2
    return np.asarray(np.where(rise * direction < 0, 0, gains).sum(axis=0))
