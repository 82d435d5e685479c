from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import InputError
from copista.plugin import Oracle, imported, resolve, setting
from copista_plugins.oracles.base import Scoring


@attrs.frozen
class Python(Scoring):
    model: Any = setting(help='a function, an object with predict, or "module:attribute"')

    @contextmanager
    def opened(self) -> Iterator[Oracle]:
        if not isinstance(self.model, str):
            yield self
            return
        with opened_object(imported(self.model), f'"{self.model}"', self) as oracle:
            yield oracle

    def predict(self, frame: pd.DataFrame) -> Any:
        names = ("predict_proba", "decision_function", "predict") if self.decision else ("predict",)
        function = next((getattr(self.model, name) for name in names if hasattr(self.model, name)), self.model)
        owner = getattr(function, "__self__", self.model)
        answer = function(_as_fitted(frame, owner))
        return named_scores(answer, getattr(owner, "classes_", None)) if self.decision else answer


def named_scores(scores: Any, classes: Any) -> Any:
    """Scores under the names of the original's classes, where it has them."""
    if classes is None or isinstance(scores, pd.DataFrame):
        return scores
    scores = np.asarray(scores)
    if scores.ndim == 1 and len(classes) == 2 and scores.dtype.kind == "f":  # a margin in favour of the second class
        scores = np.column_stack([-scores, scores])
    return pd.DataFrame(scores, columns=list(classes)) if scores.shape[1:] == (len(classes),) else scores


@contextmanager
def opened_object(model: Any, source: str, like: Scoring) -> Iterator[Oracle]:
    """The oracle for an object that an import or a file gave, which takes scores as `like` does."""
    if not (callable(model) or hasattr(model, "predict")):
        raise InputError(f"oracle: {source} holds a {type(model).__name__}, which is no function and has no predict")
    oracle = resolve("oracle", model)
    if like.decision and isinstance(oracle, Scoring):
        oracle = attrs.evolve(oracle, threshold=like.threshold, argmax=like.argmax, labels=like.labels)
    with oracle.opened() as opened:
        yield opened


def _as_fitted(frame: pd.DataFrame, model: Any) -> Any:
    """The batch as a scikit-learn model was fitted: in its order of columns, or as an array if it saw no names."""
    names = getattr(model, "feature_names_in_", None)
    if names is not None:
        return frame[list(names)] if set(names) == set(frame.columns) else frame
    return frame.to_numpy() if hasattr(model, "n_features_in_") and _is_numeric(frame) else frame


def _is_numeric(frame: pd.DataFrame) -> bool:
    dtypes = (dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype for dtype in frame.dtypes)
    return all(dtype.kind in "biuf" for dtype in dtypes)
