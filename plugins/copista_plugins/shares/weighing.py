"""Draw the points that judge a copy so that their labels have the run's `shares`."""

from typing import Self

import attrs
import numpy as np

from copista.plugin import Array, Copy, Distribution, Feedback, Points

_TRIAL = 2_000
_MOST_DRAWS = 50  # for each point that is kept


@attrs.frozen(eq=False)
class Weighed(Distribution):
    """A reference, less some of the points to which the copy gives a label that is commoner there than in real life."""

    whole: Distribution
    copy: Copy
    found: Array
    """Each class's share of the reference's points."""
    kept: Array
    """For each class, the chance that a point is kept."""

    @classmethod
    def of(cls, reference: Distribution, feedback: Feedback) -> Self:
        assert feedback.real_shares
        classes = feedback.copy.predict(reference.draw(_TRIAL, feedback.rng))
        found = np.bincount(classes, minlength=feedback.classes) / _TRIAL
        wanted = feedback.real_shares(found) / np.maximum(found, 1 / _TRIAL)
        kept = np.minimum(wanted / min(wanted[found > 0].max(), _MOST_DRAWS * (wanted @ found)), 1)
        return cls(reference, feedback.copy, found, kept)

    @property
    def description(self) -> str:
        return f"{self.whole.description}, and weighed by the given shares"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        parts, lacking = [self.whole.draw(0, rng)], size
        while lacking:
            ample = int(1.1 * lacking / (self.kept @ self.found)) + 10
            points = self.whole.draw(min(ample, max(size, _TRIAL)), rng)
            is_kept = rng.random(len(points)) < self.kept[self.copy.predict(points)]
            # Shuffled first, as a reference may give its points in groups.
            parts.append(points[rng.permutation(np.flatnonzero(is_kept))[:lacking]])
            lacking -= len(parts[-1])
        return np.concatenate(parts)
