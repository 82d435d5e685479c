"""Find thresholds exactly, by asking the original about rows that differ in one column."""

import math
from collections.abc import Sequence

import numpy as np

from copista import Space
from copista.plugin import Ordered
from copista_plugins.boxes.thresholds import Guess
from copista_plugins.boxes.trees import scaled
from copista_plugins.probing import AnswerLog, Edge, Probe, are_same, bisected, is_answered, simplest, with_value


def opened(log: AnswerLog, guesses: Sequence[Guess]) -> list[Edge]:
    """Ask about the row of each guess at both ends of its range. The two scores may be the same, or NaN."""
    ends = [with_value(np.array([one.row] * 2), one.column, np.array([one.low, one.high])) for one in guesses]
    pairs = log.space.snap(np.concatenate(ends))
    each = zip(guesses, np.split(pairs, len(guesses)), np.split(log.ask(pairs), len(guesses)), strict=True)
    return [Edge(pair, guess.column, answers) for guess, pair, answers in each]


def narrowed(edge: Edge, space: Space, resolution: float) -> Probe[Edge | None]:
    """Halve an edge until it is about `resolution` standard deviations wide. None if it holds no threshold.

    Real rows often lie exactly on a threshold, and such a value has few digits. So round values are asked about: one
    that is much rounder than its neighbours at once, and at last the roundest that is left.
    """
    column, feature, is_last = space.columns[edge.column], scaled(space, edge.column), False
    assert isinstance(column, Ordered)

    def next_question(low: float, high: float) -> float | None:
        nonlocal is_last
        if is_last:
            return None
        width, step = high - low, column.line.step
        is_last = width <= 2 * resolution * column.scale
        value = round(low + width / 2, -2 - math.floor(math.log10(width)))
        if not low < value < high:
            margin = width / (1e3 if is_last else 3)
            value = simplest(low + margin, high - margin)
        value = round(value / step) * step if step else value
        # The copy compares in float32, which must tell the value from both ends.
        below, middle, above = ((np.array([low, value, high]) - feature.shift) / feature.scale).astype("f4")
        return value if below < middle < above else None

    if not is_answered(edge.answers).all() or are_same(*edge.answers):
        return None
    return (yield from bisected(edge, next_question))
