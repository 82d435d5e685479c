"""What every form can do."""

from abc import ABC, abstractmethod
from typing import ClassVar

from copista._base.arrays import Array


class Form(ABC):
    """A function from features to one score for each class. The first of the highest scores decides."""

    kind: ClassVar[str]

    @abstractmethod
    def scores(self, features: Array) -> Array:
        """One row for each row of features, and one column for each class."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves, or parameters other than zero."""

    def log_scores(self, features: Array) -> Array:
        """Scores whose softmax gives the form's probabilities."""
        return self.scores(features)
