"""A reference for columns that have only a range or a list of levels: a mixture of the populations that fit them."""

from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Distribution, Evidence, Feedback, Reference
from copista_plugins.references.correlated import Copula, Correlated
from copista_plugins.references.guesses import Guesses, NumberGuesses, guesses
from copista_plugins.references.label_shares import by_shares
from copista_plugins.references.links import GUESSES, links
from copista_plugins.references.responses import by_responses
from copista_plugins.references.shapes import LONG_TAILED, kind_of_range

_LOADING = 0.7  # on the factor that long-tailed columns share
_FOR_CONSTRAINTS, _LEAST_ALLOWED = 2_000, 0.02
_FOR_RESPONSES, _LEAST_FOR_RESPONSES = 600, 4  # points, divided among the columns


@attrs.frozen
class Plausible(Reference):
    """As `correlated`, but a column with only a range may be skewed, have a spike at its bottom, or a long tail.

    As the run goes on, it favours the shapes that agree with the original's behaviour, and with `shares`.
    """

    def build(self, evidence: Evidence) -> Distribution:
        """Guess at the shapes of the columns, and at their correlations."""
        space, rng = evidence.space, evidence.rng
        populations = Populations.of(space, rng)
        if space.constraints and space.allows(populations.draw(_FOR_CONSTRAINTS, rng)).mean() < _LEAST_ALLOWED:
            return Correlated().build(evidence)  # the constraints say that the guesses are wrong
        return populations


@attrs.frozen(eq=False)
class Populations(Copula):
    """Each of its points comes from another population. A population has one of the guesses for each bare column."""

    _guesses: Mapping[int, Guesses]
    _weights: Mapping[int, Array]

    @classmethod
    def of(cls, space: Space, rng: np.random.Generator) -> Self:
        """Before anything is known of the original."""
        found = guesses(space, rng)
        weights = {at: one.chances for at, one in found.items()}
        return cls(_mixed(space, found, weights), *links(space, rng), found, weights)

    @property
    def description(self) -> str:
        """Where its points come from, in words."""
        return "from the space, with guessed shapes and correlations" if self._guesses else super().description

    def normal_scores(self, size: int, rng: np.random.Generator) -> Array:
        """Columns that may have a long tail share a factor.

        Otherwise, in a wide table, nearly every point would lie far out in one tail or another, as few real rows do.
        """
        scores = super().normal_scores(size, rng)
        if tailed := [at for at, one in self._guesses.items() if _may_have_tail(one)]:
            scores[:, tailed] = _LOADING * rng.standard_normal((size, 1)) + (1 - _LOADING**2) ** 0.5 * scores[:, tailed]
        return scores

    def revised(self, feedback: Feedback) -> Self:
        """The same guesses, with weights that take in the copy's responses and the labels' shares."""
        if not self._guesses:
            return self
        points = self.draw(max(_FOR_RESPONSES // len(self._guesses), _LEAST_FOR_RESPONSES), feedback.rng)
        weights = by_responses(self._guesses, feedback.copy, points)
        return self._with(by_shares(self._guesses, weights, self._with, feedback) if feedback.real_shares else weights)

    def one(self, rng: np.random.Generator) -> Copula:
        """One of the populations: a single guess at each column's shape, and a single one at its correlation."""
        chosen = {at: rng.multinomial(1, weights) for at, weights in self._weights.items()}
        link = np.arange(len(self._parents))[:, None], rng.integers(GUESSES, size=(len(self._parents), 1))
        parents, strengths = (np.repeat(guessed[link], GUESSES, axis=1) for guessed in (self._parents, self._strengths))
        return Copula(_mixed(self.space, self._guesses, chosen), parents, strengths)

    def _with(self, weights: Mapping[int, Array]) -> Self:
        return attrs.evolve(self, space=_mixed(self.space, self._guesses, weights), weights=weights)


def _may_have_tail(one: Guesses) -> bool:
    """A column that can be missing is left out, since its lowest normal scores stand for missing values."""
    return isinstance(one, NumberGuesses) and not one.column.missing and kind_of_range(one.column) in LONG_TAILED


def _mixed(space: Space, found: Mapping[int, Guesses], weights: Mapping[int, Array]) -> Space:
    return Space(tuple(found[at].mixed(weights[at]) if at in found else one for at, one in enumerate(space.columns)))
