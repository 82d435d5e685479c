"""Where to look for a rule: at answers that a model of the other answers finds surprising."""

import numpy as np

from copista import Space
from copista.forms import Encoder
from copista.plugin import Array, Labelled, Labels, Points

_TREES, _LEAST_LEAF, _MOST_POINTS = 40, 3, 6_000


class Surrogate:
    """A small forest. Its chances for its own points come from the trees that did not see them."""

    def __init__(self, space: Space, points: Points, labels: Labels, classes: int, rng: np.random.Generator) -> None:
        from sklearn.ensemble import RandomForestClassifier  # it is slow to load

        points, labels = points[-_MOST_POINTS:], labels[-_MOST_POINTS:]
        self.points, self.labels, self._classes = points, labels, classes
        self._encoder = Encoder.for_trees(space, Labelled(points, labels), most_levels=12)
        self._forest = RandomForestClassifier(
            _TREES, min_samples_leaf=_LEAST_LEAF, max_features=0.3, oob_score=True, random_state=rng.integers(2**31)
        ).fit(self._encoder.encode(points), labels)
        self.own_chances = self._widened(self._forest.oob_decision_function_)
        """For each of its points, the chance of each class."""

    def chances(self, points: Points) -> Array:
        return self._widened(self._forest.predict_proba(self._encoder.encode(points)))

    def _widened(self, chances: Array) -> Array:
        wide = np.zeros((len(chances), self._classes))
        wide[:, self._forest.classes_] = chances
        return wide
