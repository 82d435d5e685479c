"""What xgboost, LightGBM and CatBoost models have in common: they record their columns, and which are categories."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .columns import MismatchError, as_numbers, labels_for, listed, unmatched_names


class Booster(ABC):
    """A fitted model of one of the three libraries, as a scikit-learn wrapper or as the library's own object."""

    library = ""
    placeholder = ""
    """What the library puts before a column's position to name it, when it is trained on an array."""

    def __init__(self, model: Any, warn: "Callable[[str], None]") -> None:
        self.model = model
        self.warn = warn

    @abstractmethod
    def stored_names(self) -> "list[str]":
        """The name of each feature, in the model's order."""

    @abstractmethod
    def converted(self, frame: Any) -> Any:
        """A frame that has the model's columns in its order, with the types that the model was trained on."""

    @abstractmethod
    def is_native(self) -> bool:
        """Whether the model is the library's own object, whose `predict` gives scores and not labels."""

    @abstractmethod
    def native_scores(self, data: Any) -> Any:
        """A native model's scores: one for each row, or one for each row and class."""

    @abstractmethod
    def score_kind(self) -> str:
        """What those scores are: "probability" or "margin" for a classifier, and otherwise "number"."""

    def native_labels(self, data: Any) -> Any:
        """The most likely class of each row. A model that is no classifier gives its numbers."""
        scores, kind = self.native_scores(data), self.score_kind()
        if kind == "number":
            return scores
        if scores.ndim == 2:
            return scores.argmax(axis=1)
        return (scores > (0.5 if kind == "probability" else 0)).astype(int)

    def has_names(self) -> bool:
        """Whether the model was trained on named columns."""
        names = self.stored_names()
        return names != [f"{self.placeholder}{at}" for at in range(len(names))]

    def prepared(self, data: Any) -> Any:
        """The data as the model was trained on it. An array has no names or types to go by, and is left as it is."""
        return self.converted(self._selected(data)) if hasattr(data, "columns") and hasattr(data, "iloc") else data

    def _selected(self, frame: Any) -> Any:
        names = self.stored_names()
        labels = labels_for(names, frame)
        if labels is not None:
            return frame[labels].copy()
        if self.has_names():
            raise MismatchError(
                f"the {self.library} model was trained on the columns {listed(unmatched_names(names, frame))}, and the "
                f"space has no single match for them among {listed(frame.columns)}. Give the space the model's names."
            )
        if len(names) != frame.shape[1]:
            raise MismatchError(
                f"the {self.library} model was trained on an array of {len(names)} columns, and the space has "
                f"{frame.shape[1]}. Give the space the same columns, in the same order."
            )
        return frame.copy()

    def numbers(self, column: Any) -> Any:
        """A column that the model reads as numbers."""
        try:
            return as_numbers(column)
        except (TypeError, ValueError) as error:
            raise MismatchError(
                f'the {self.library} model reads the column "{column.name}" as numbers, and the space has something '
                f"else there ({error}). If the column was encoded before training, give the model with that step."
            ) from None
