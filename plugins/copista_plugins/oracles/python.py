from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import pandas as pd

from copista import InputError
from copista.plugin import Oracle, imported, resolve, setting


@attrs.frozen
class Python(Oracle):
    model: Any = setting(help='a function, an object with predict, or "module:attribute"')

    @contextmanager
    def opened(self) -> Iterator[Oracle]:
        if not isinstance(self.model, str):
            yield self
            return
        with opened_object(imported(self.model), f'"{self.model}"') as oracle:
            yield oracle

    def predict(self, frame: pd.DataFrame) -> Any:
        function = getattr(self.model, "predict", self.model)
        return function(_as_fitted(frame, getattr(function, "__self__", self.model)))


@contextmanager
def opened_object(model: Any, source: str) -> Iterator[Oracle]:
    """The oracle for an object that an import or a file gave."""
    if not (callable(model) or hasattr(model, "predict")):
        raise InputError(f"oracle: {source} holds a {type(model).__name__}, which is no function and has no predict")
    with resolve("oracle", model).opened() as oracle:
        yield oracle


def _as_fitted(frame: pd.DataFrame, model: Any) -> Any:
    """The batch as a scikit-learn model was fitted: in its order of columns, or as an array if it saw no names."""
    names = getattr(model, "feature_names_in_", None)
    if names is not None:
        return frame[list(names)] if set(names) == set(frame.columns) else frame
    return frame.to_numpy() if hasattr(model, "n_features_in_") and _is_numeric(frame) else frame


def _is_numeric(frame: pd.DataFrame) -> bool:
    dtypes = (dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype for dtype in frame.dtypes)
    return all(dtype.kind in "biuf" for dtype in dtypes)
