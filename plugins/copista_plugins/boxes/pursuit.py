"""The search for the boxes. It alternates between asking the original and improving a fit."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Ordered
from copista_plugins.boxes import bisection
from copista_plugins.boxes.conditions import Term
from copista_plugins.boxes.least_squares import Fit
from copista_plugins.boxes.measurements import Measurements
from copista_plugins.boxes.selection import Costs, extended, pruned
from copista_plugins.boxes.splits import splits
from copista_plugins.boxes.thresholds import Guess, moved, placed
from copista_plugins.boxes.variants import variants
from copista_plugins.probing import AnswerLog, Edge, is_answered

_MOST_TERMS = 2_500
_ADDED_SHARE, _LEAST_ADDED, _MOST_ADDED = 0.4, 60, 400  # the room for new terms in one pass
_DROPPED_SHARE, _SEEN_SHARE = 0.45, 0.35  # of the terms and of the proposals, when a fit is regrown
_MOST_EXTRA_PASSES = 3
_GAIN, _SMALL_GAIN = 0.5, 0.95  # the most of the squared error that a pass may leave, to earn another
_SMALL_FIT = 2e6  # values times terms
_LEAST_STRENGTH = 30  # of a guess that is worth a bisection
_SURE_STRENGTH = 1e6  # of one in a nearly exact fit, which is worth another bisection if the last one failed
_QUERIES_FOR_A_THRESHOLD = 16
_SHARP = 1e-8  # standard deviations: finer than a float32


class Pursuit:
    """A fit of boxes to the `measurements`, and the thresholds that bisection has found."""

    def __init__(self, measurements: Measurements, space: Space, rng: np.random.Generator) -> None:
        self.measurements, self._space, self._rng = measurements, space, rng
        self.fit = measurements.first_fit()
        self.brackets: list[Edge] = []
        """One for each found threshold, which is its low end."""
        self._sharp = 0  # how many of the brackets have been narrowed to the utmost
        self._tried: set[tuple[int, float]] = set()
        self._choices = self._count_choices()

    def refit(self, terms: Sequence[Term] | None = None) -> None:
        """Take in the measurements that were added."""
        self.fit = self.measurements.refitted(self.fit, terms or self.fit.terms, self.brackets)
        self._choices = self._count_choices()

    def improve(self, passes: int) -> None:
        """Move thresholds, add the best boxes and drop the worst, in so many passes. No query is spent.

        A few more follow for as long as each halves the squared error, or lowers it a little if the fit is small.
        """
        for done in range(1, passes + _MOST_EXTRA_PASSES + 1):
            fit = self.measurements.reweighted(self.fit)
            self.fit = self._improved(fit, _room(fit))
            is_small = len(fit.terms) * fit.data.values.size < _SMALL_FIT
            if done >= passes and self.fit.variance > (_SMALL_GAIN if is_small else _GAIN) * fit.variance:
                break
        self.fit = self.measurements.reweighted(self.measurements.rescaled(self.fit))

    def averaged(self, count: int) -> dict[Term, float]:
        """The weights of the mean of this fit and `count` others, each made by dropping and regrowing many terms.

        Where the rows do not settle which boxes are the true ones, the mean is closer to the original than any one fit.
        """
        fits = [self.fit]
        for _ in range(count):
            fit = fits[-1]
            kept = [term for term in fit.terms if not term.box or self._rng.random() > _DROPPED_SHARE]
            fit = Fit(fit.data, kept, fit)
            for _ in range(2):
                fit = self._improved(fit, max(len(self.fit.terms) - len(fit.terms), _LEAST_ADDED), regrowing=True)
            fits.append(fit)
        weights: defaultdict[Term, float] = defaultdict(float)
        for fit in fits:
            for term, weight in zip(fit.terms, fit.weights.tolist(), strict=True):
                weights[term] += weight / len(fits)
        return weights

    def bisect(self, log: AnswerLog, queries: int, resolution: float) -> None:
        """Find the thresholds at which the fit jumps by much more than its error, with about so many queries at most.

        The others are left where the rows put them: a query is of more use elsewhere while the error is large.
        """
        guesses = self._guesses()[: queries // _QUERIES_FOR_A_THRESHOLD]
        if not guesses:
            return
        wide = bisection.opened(log, guesses)
        narrow = log.run(bisection.narrowed(edge, self._space, resolution) for edge in wide)
        for guess, first, last in zip(guesses, wide, narrow, strict=True):
            if is_answered(first.answers).all():
                self._tried.add((guess.column, guess.threshold))
            # The rows on the way are left out, as they would count the same answer many times.
            kept = last or first
            self.measurements.add(kept.pair, kept.answers)
            if last and not any(_overlap(last, other) for other in self.brackets):
                self.brackets.append(last)

    def sharpen(self, log: AnswerLog, queries: int) -> None:
        """Narrow the brackets to the precision of a float32, since real rows can lie exactly on a threshold."""
        start = self._sharp
        self._sharp = min(start + queries // _QUERIES_FOR_A_THRESHOLD, len(self.brackets))
        narrow = log.run(bisection.narrowed(edge, self._space, _SHARP) for edge in self.brackets[start : self._sharp])
        moves = {}
        for at, bracket in enumerate(narrow, start):
            if bracket:
                moves[bracket.column, self.brackets[at].low] = bracket.low
                self.brackets[at] = bracket
        if moves:
            self.refit(moved(self.fit.terms, moves))

    @property
    def found(self) -> dict[int, set[float]]:
        """The thresholds that bisection has found, by column."""
        found: dict[int, set[float]] = {}
        for bracket in self.brackets:
            found.setdefault(bracket.column, set()).add(bracket.low)
        return found

    def _improved(self, fit: Fit, most: int, regrowing: bool = False) -> Fit:
        """One pass. If `regrowing`, it sees a random part of the proposals, and keeps the variance of `self.fit`."""
        found, rng = self.found, self._rng
        variance = self.fit.variance if regrowing else None
        placement = placed(fit, found)
        fit = Fit(fit.data, placement.terms, fit)
        costs = Costs(fit.terms, self._choices, found, variance or fit.variance)
        proposed = [*placement.proposals, *variants(fit, self._space, rng), *splits(fit, self._space, costs, rng)]
        if regrowing:
            proposed = [term for term in proposed if rng.random() < _SEEN_SHARE]
        fit = extended(fit, proposed, costs, most, rng)
        return pruned(fit, Costs(fit.terms, self._choices, found, variance or fit.variance))

    def _guesses(self) -> list[Guess]:
        """Those worth a bisection, strongest first. Each range is cut to lie between the found thresholds."""
        guesses = []
        for guess in placed(self.fit, self.found).guesses:
            column = self._space.columns[guess.column]
            assert isinstance(column, Ordered)
            own = [bracket for bracket in self.brackets if bracket.column == guess.column]
            low = max([guess.low, *(bracket.high for bracket in own if bracket.low < guess.threshold)])
            high = min([guess.high, *(bracket.low for bracket in own if bracket.low > guess.threshold)])
            is_due = (guess.column, guess.threshold) not in self._tried or guess.strength > _SURE_STRENGTH
            if high - low > column.line.step and is_due and guess.strength > _LEAST_STRENGTH:
                guesses.append(attrs.evolve(guess, low=low, high=high))
        return sorted(guesses, key=lambda guess: -guess.strength)

    def _count_choices(self) -> Array:
        return np.array([len(np.unique(values)) for values in self.fit.data.points.T])


def _room(fit: Fit) -> int:
    """How many terms one pass may add. A fit that is as large as its rows allow may still try a few."""
    largest = min(fit.data.equations // 4, 2 * len(fit.data.points) // 5, _MOST_TERMS)
    wanted = int(np.clip(_ADDED_SHARE * len(fit.terms), _LEAST_ADDED, _MOST_ADDED))
    return min(wanted, max(largest - len(fit.terms), 10))


def _overlap(one: Edge, other: Edge) -> bool:
    return one.column == other.column and one.low < other.high and other.low < one.high
