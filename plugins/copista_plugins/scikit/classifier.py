"""A copy as a scikit-learn classifier."""

import copy
import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

import copista
from copista.features import as_frame
from copista.plugin import Array


class CopyClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Copies `original` when it is fitted. `X` shows where the traffic is, and `y` is not used.

    The parameters are those of `copista.copy`, with scikit-learn's names for `seed` and `threads`. Without a `space`,
    one is made from `X`. Once fitted it has `model_`, the copy, and `result_`, which says how faithful that is.
    `guess` is passed to the copy's `predict`, which otherwise refuses a row that the space rules out.
    """

    def __init__(
        self,
        original: Any,
        *,
        space: Any = None,
        budget: int = 100_000,
        learn_from: Literal["labels", "scores"] = "labels",
        hypothesis: Any = None,
        sampler: Any = None,
        loop: Any = None,
        capacity: Any = None,
        reference: Any = None,
        objective: Literal["overall", "balanced"] = "overall",
        exclude: Sequence[str] = (),
        target: Any = None,
        batch_size: int | None = None,
        guess: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.original = original
        self.space = space
        self.budget = budget
        self.learn_from = learn_from
        self.hypothesis = hypothesis
        self.sampler = sampler
        self.loop = loop
        self.capacity = capacity
        self.reference = reference
        self.objective = objective
        self.exclude = exclude
        self.target = target
        self.batch_size = batch_size
        self.guess = guess
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def from_model(cls, model: copista.Model | str | PathLike[str]) -> Self:
        """A finished copy, or the path of one, as a fitted classifier: for `sklearn.inspection` and scorers."""
        model = model if isinstance(model, copista.Model) else copista.load(model)
        return cls(model, space=model.space)._adopt(model, model.space.names, named=True)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Spend the budget on the original, and keep the copy."""
        settings = self.get_params(deep=False)
        del settings["guess"]
        original = settings.pop("original")
        space = _as_space(settings.pop("space"))
        settings["seed"] = _as_seed(settings.pop("random_state"))
        settings["threads"] = effective_n_jobs(settings.pop("n_jobs"))

        names = space.names if space else getattr(original, "feature_names_in_", None)
        rows = _as_frame(X)
        named = _has_names(rows) or (isinstance(X, pd.DataFrame) and _are_numbered_as(rows, names))
        if not named:
            rows = _named_by_position(rows, names)
            is_function = callable(original) and not hasattr(original, "forward")
            if names is None and is_function:
                original = _on_arrays(original)
        self.result_ = copista.copy(original, space or copista.Space.from_table(rows), rows=rows, **settings)
        return self._adopt(self.result_.model, [str(label) for label in rows.columns], named)

    def predict(self, X: Any) -> Array:
        """The copy's label for each row. A frame is read by its column names, and an array by position."""
        rows = self._rows(X)
        return np.asarray(self.model_.predict(rows, guess=self.guess))

    def _has_probabilities(self) -> bool:
        """Whether the copy has one probability for each class. Before a fit, it is taken to."""
        return getattr(self, "_gives_probabilities", True)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """A probability for each of `classes_`.

        With `learn_from="scores"` these estimate the original's. Otherwise they are only the copy's own confidence.
        A copy that has no such thing, as when its classes are bands of one score, does not have this method.
        """
        rows = self._rows(X)
        return self.model_.predict_proba(rows, guess=self.guess)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of the original are set on a duplicate of it, since clones share the original."""
        if any(key.startswith("original__") for key in params):
            params["original"] = copy.deepcopy(params.get("original", self.original))
        super().set_params(**params)
        return self

    def _adopt(self, model: copista.Model, names: list[str], named: bool) -> Self:
        if not model.labels:
            raise copista.InputError(
                "this copy predicts a plain number, so it is no classifier. Give the original a threshold, or use the "
                "copy itself: `copista.load` gives it, and after a fit it is `result_.model`."
            )
        self.model_ = model
        self.classes_ = model.classes_
        self.n_features_in_ = len(names)
        self._names = names
        self._gives_probabilities = _gives_probabilities(model)
        if named:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        rows = _as_frame(X)
        if not _has_names(rows):
            by_label = isinstance(X, pd.DataFrame) and _are_numbered_as(rows, self._names)
            return rows if by_label else _named_by_position(rows, self._names)
        if hasattr(self, "feature_names_in_") or not set(self._names).isdisjoint(map(str, rows.columns)):
            return rows
        message = "X has column names, but CopyClassifier was fitted on an array, so they are read by position."
        warnings.warn(message, copista.CopistaWarning, stacklevel=3)
        return _named_by_position(rows, self._names)

    def __sklearn_clone__(self) -> Self:
        # The usual clone would hand on an original that has forgotten its training.
        without_original = copy.copy(self)
        without_original.original = None
        cloned: Self = BaseEstimator.__sklearn_clone__(without_original)
        cloned.original = self.original
        return cloned

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _gives_probabilities(model: copista.Model) -> bool:
    row = model.space.decode(model.space.draw(1, np.random.default_rng(0)))
    try:
        return bool(model.predict_proba(row).shape[1] == len(model.classes_))
    except copista.CopistaError:
        return False


def _as_space(space: Any) -> Any:
    if isinstance(space, str | PathLike):
        return copista.Space.read(space)
    return copista.Space.from_dict(space) if isinstance(space, dict) else space


def _as_seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def _as_frame(X: Any) -> pd.DataFrame:
    """A table of any library as a pandas frame. A bare array is checked as scikit-learn checks one."""
    if not issparse(X):
        frame = as_frame(X)
        if frame is X or _has_names(frame):
            return frame
    return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))


def _has_names(frame: pd.DataFrame) -> bool:
    """As in scikit-learn, columns that are only numbered count as unnamed."""
    return not all(map(pd.api.types.is_integer, frame.columns))


def _are_numbered_as(frame: pd.DataFrame, names: Sequence[str] | None) -> bool:
    """Whether the expected names are the frame's own numbers, so that its columns can be found by them."""
    return names is not None and set(names) <= set(map(str, frame.columns))


def _named_by_position(frame: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    if names is not None and len(names) != frame.shape[1]:
        raise copista.InputError(f"X has {frame.shape[1]} features, but CopyClassifier is expecting {len(names)}")
    headings = [f"x{at}" for at in range(frame.shape[1])] if names is None else list(names)
    return frame.set_axis(headings, axis=1).infer_objects()


def _on_arrays(function: Any) -> Any:
    return lambda frame: function(frame.to_numpy())
