"""Judge the guesses at a column's shape by how the copy's scores respond to that column.

An original that was trained on rows shows where they lay. Trees cut a column where it had rows. A linear model or a
network is trained on standardised columns, so a steep slope suggests that the column varied little.
"""

from collections.abc import Mapping

import numpy as np

from copista.forms import Fitted, Kernel, Linear, Network
from copista.plugin import Array, Copy, Points, Scored
from copista_plugins.references.guesses import Guesses, NumberGuesses

_LEAST_COLUMNS = 3  # of numbers, to tell a steep slope from a usual one
_MOST_COLUMNS = 200  # the time grows with their square
_DEGREES = 5  # of the t distribution of the standardised slopes
_CUTS = 4.0  # the number of independent cuts that a column's response is worth, at most
_STRAY = 0.4  # the share of a copy's cuts that say nothing of where the rows lay


def by_responses(guesses: Mapping[int, Guesses], copy: Copy, points: Points) -> dict[int, Array]:
    """The weights of each column's guesses. The responses are measured at these points."""
    weights = {at: one.chances for at, one in guesses.items()}
    numbers = {at: one for at, one in guesses.items() if isinstance(one, NumberGuesses)}
    if not isinstance(copy, Scored) or not _LEAST_COLUMNS <= len(numbers) <= _MOST_COLUMNS:
        return weights
    responses = [_Response(one, at, copy, points) for at, one in numbers.items()]
    if not sum(response.changes.sum() for response in responses) > 0:
        return weights
    is_smooth = isinstance(copy.leader, Fitted) and isinstance(copy.leader.form, Linear | Network | Kernel)
    found = _by_slopes(responses) if is_smooth else _by_cuts(responses)
    return weights | dict(zip(numbers, found, strict=True))


class _Response:
    """How much the scores change, on average, as one column goes from each of some values to the next."""

    def __init__(self, guesses: NumberGuesses, at: int, copy: Scored, points: Points) -> None:
        line = guesses.column.line
        self.guesses = guesses
        inner = np.floor(guesses.edges) if line.step else guesses.edges
        self.values = np.unique(np.clip([line.low, *inner, line.high], line.low, line.high))
        moved = np.tile(points, (len(self.values), 1))
        moved[:, at] = np.repeat(self.values, len(points))
        scores = copy.scores(moved).reshape(len(self.values), len(points), -1)
        self.changes: Array = np.diff(scores, axis=0).std(axis=2).mean(axis=1)


def _by_slopes(responses: list[_Response]) -> Array:
    chances = weights = np.array([response.guesses.chances for response in responses])
    effects = np.array([response.changes.sum() * response.guesses.deviations for response in responses])
    effects += 1e-6 * effects.mean()
    for _ in range(5):
        ratios = effects / (1.3 * np.median(np.sum(weights * effects, axis=1)))
        weights = chances * np.sqrt(ratios) * (1 + ratios**2 / _DEGREES) ** (-(_DEGREES + 1) / 2)
        weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _by_cuts(responses: list[_Response]) -> Array:
    totals, found = np.array([response.changes.sum() for response in responses]), []
    for response, total in zip(responses, totals, strict=True):
        # No cut lies inside a spike, so only the values above the lowest are counted.
        masses = np.diff(response.guesses.below(response.values + response.guesses.column.line.step / 2))
        masses /= masses.sum(axis=1, keepdims=True) + 1e-12
        masses = (1 - _STRAY) * masses + _STRAY * response.guesses.chances @ masses + 0.03 / masses.shape[1]
        cuts = _CUTS * response.changes / (total + totals.mean() / 2)
        weights = response.guesses.chances * np.exp(np.log(masses) @ cuts)
        found.append(weights / weights.sum())
    return np.array(found)
