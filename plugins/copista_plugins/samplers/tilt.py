"""Guess from a tree ensemble's scores which columns vary together in its training rows, and draw points that do too.

There are three clues, each weak by itself:

- Trees split where they had rows. If two columns rise together in those rows, the score is rougher where both are high
  or both are low, and a copy errs more there.
- For the same reason, a sum of one curve for each column fits the score worse there.
- Two columns that move the score the same way tend to rise together, since both follow the class.
"""

import attrs
import numpy as np

from copista.plugin import Array, Distribution, Labelled, Points
from copista_plugins.hypotheses.regression import scores_of
from copista_plugins.hypotheses.scale import Scale
from copista_plugins.samplers.correlations import GaussianCopula
from copista_plugins.samplers.roughness import MOST_POINTS, Roughness, quadratic_fit

_CLUE_WEIGHTS = (1.0, 0.2, 0.15)
_GUESSES, _CONFIDENCE = 24, 3  # each guess weighs the clues by draws from a gamma distribution of this shape
_CONTRAST = 3.5  # the log of the usual factor by which the strongest direction's variance is changed
_LEAST_SHARE = 0.2  # of the draws: with too few points to tilt so many, none is tilted


def tilted(reference: Distribution, roughness: Roughness, seen: Labelled, rng: np.random.Generator) -> Distribution:
    """The reference, with most of its draws given guessed correlations, if it is a Gaussian copula."""
    pairs = np.count_nonzero(_pairs(roughness.coefficients)) / 2
    share = roughness.points / (roughness.points + pairs) if pairs else 0
    if not isinstance(reference, GaussianCopula) or share < _LEAST_SHARE:
        return reference
    clues, roots = _clues(roughness, seen[-MOST_POINTS:]), []
    for weights in _CLUE_WEIGHTS * rng.gamma(_CONFIDENCE, size=(_GUESSES, len(clues))):
        evidence = np.tensordot(weights, clues, 1)
        strengths, directions = np.linalg.eigh(evidence * np.abs(evidence))  # weak evidence is mostly noise
        deviations = np.exp(_CONTRAST / 2 * rng.uniform(0.5, 1.5) * strengths / np.abs(strengths).max())
        root = (directions * deviations).T
        roots.append(root / np.linalg.norm(root, axis=0))
    return _Tilted(reference, np.array(roots), share)


def _clues(roughness: Roughness, seen: Labelled) -> Array:
    """For each clue, a matrix with a number for each pair of columns. The regressions grow with the points."""
    features, scores = roughness.features(seen.points), scores_of(seen)
    values, curves = Scale.of(scores).targets(scores).values, np.hstack([features, features**2, features**3])
    misfits = np.linalg.norm(values - curves @ _ridge(curves, values), axis=1)
    of_misfits = _pairs(quadratic_fit(features, (misfits - misfits.mean()) / (misfits.std() or 1)))
    effects = _ridge(features, scores - scores.mean(axis=0))
    effects /= np.sqrt(np.linalg.norm(effects, axis=1, keepdims=True)) + 1e-30
    of_effects = _pairs(effects @ effects.T)
    of_effects *= np.sqrt(np.count_nonzero(of_effects)) / (np.linalg.norm(of_effects) or 1)
    of_errors = _pairs(roughness.coefficients)
    return np.array([of_errors * np.sqrt(roughness.points), of_misfits * np.sqrt(len(seen)), of_effects])


def _ridge(features: Array, values: Array) -> Array:
    return np.linalg.solve(features.T @ features + 0.01 * np.eye(features.shape[1]), features.T @ values)


def _pairs(coefficients: Array) -> Array:
    """The entries for two different columns, of a matrix whose last row and column are for a constant."""
    among_columns = coefficients[:-1, :-1]
    return np.asarray(among_columns - np.diag(np.diag(among_columns)))


@attrs.frozen(eq=False)
class _Tilted(Distribution):
    reference: GaussianCopula
    roots: Array
    """For each guess, a matrix that gives its correlations to independent normal scores."""
    share: float

    @property
    def description(self) -> str:
        return "with correlations guessed from the original's scores"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.points(self.normal_scores(size, rng))

    def normal_scores(self, size: int, rng: np.random.Generator) -> Array:
        scores = self.reference.normal_scores(size, rng)
        guesses = np.where(rng.random(size) < self.share, rng.integers(len(self.roots), size=size), -1)
        for at, root in enumerate(self.roots):
            scores[guesses == at] = rng.standard_normal((np.count_nonzero(guesses == at), len(root))) @ root
        return scores

    def points(self, scores: Array) -> Points:
        return self.reference.points(scores)

    def rough_points(self, scores: Array) -> Points:
        return self.reference.rough_points(scores)
