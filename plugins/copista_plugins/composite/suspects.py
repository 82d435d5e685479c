"""Where to look for a rule: at answers that a model of the other answers finds surprising."""

import numpy as np

from copista import Space
from copista.forms import Encoder
from copista.plugin import Array, Labelled, Labels, Points

_TREES, _LEAST_LEAF, _MOST_POINTS, _MOST_FEATURES = 30, 3, 6_000, 8


class Surrogate:
    """A small forest. Its chances for its own points come from the trees that did not see them."""

    def __init__(self, space: Space, points: Points, labels: Labels, classes: int, rng: np.random.Generator) -> None:
        from sklearn.ensemble import RandomForestClassifier  # it is slow to load

        self.fitted_to = self._read = len(points)
        points, labels = points[-_MOST_POINTS:], labels[-_MOST_POINTS:]
        self.points, self.labels, self.classes = points, labels, classes
        self._encoder = Encoder.for_trees(space, Labelled(points, labels), most_levels=12)
        features = int(np.clip(0.3 * self._encoder.width, 1, _MOST_FEATURES))
        self._forest = RandomForestClassifier(
            _TREES,
            min_samples_leaf=_LEAST_LEAF,
            max_features=features,
            oob_score=True,
            random_state=rng.integers(2**31),
        ).fit(self._encoder.encode(points), labels)
        self.own_chances = self._widened(self._forest.oob_decision_function_)
        """For each of its points, the chance of each class."""

    def extend(self, points: Points, labels: Labels) -> None:
        """Take in the points that follow those which it was given before, with no new fit."""
        points, labels, self._read = points[self._read :], labels[self._read :], len(points)
        if len(points):
            self.points, self.labels = np.concatenate([self.points, points]), np.concatenate([self.labels, labels])
            self.own_chances = np.concatenate([self.own_chances, self.chances(points)])

    def chances(self, points: Points) -> Array:
        return self._widened(self._forest.predict_proba(self._encoder.encode(points)))

    def _widened(self, chances: Array) -> Array:
        wide = np.zeros((len(chances), self.classes))
        wide[:, self._forest.classes_] = chances
        return wide
