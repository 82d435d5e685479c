"""A copy as a scikit-learn classifier."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

import copista
from copista.plugin import Array


class CopyClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Copies `original` when it is fitted. `X` shows where the traffic is, and `y` is not used.

    The parameters are those of `copista.copy`, with scikit-learn's names for `seed` and `threads`. Without a `space`,
    one is made from `X`. Once fitted it has `model_`, the copy, and `result_`, which says how faithful that is.
    """

    def __init__(
        self,
        original: Any,
        *,
        space: Any = None,
        budget: int = 100_000,
        hypothesis: Any = None,
        sampler: Any = None,
        loop: Any = None,
        capacity: Any = None,
        reference: Any = None,
        objective: Literal["overall", "balanced"] = "overall",
        exclude: Sequence[str] = (),
        target: Any = None,
        batch_size: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.original = original
        self.space = space
        self.budget = budget
        self.hypothesis = hypothesis
        self.sampler = sampler
        self.loop = loop
        self.capacity = capacity
        self.reference = reference
        self.objective = objective
        self.exclude = exclude
        self.target = target
        self.batch_size = batch_size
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
        original, space, jobs, seed = map(settings.pop, ("original", "space", "n_jobs", "random_state"))
        space = copista.Space.read(space) if isinstance(space, str | PathLike) else space
        space = copista.Space.from_dict(space) if isinstance(space, dict) else space
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        names = space.names if space else getattr(original, "feature_names_in_", None)
        rows = X if named else _framed(X, names)
        if not named and names is None and callable(original) and not hasattr(original, "forward"):
            original = _on_arrays(original)
        self.result_ = copista.copy(
            original,
            space or copista.Space.from_table(rows),
            rows=rows,
            seed=int(seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)),
            threads=effective_n_jobs(jobs),
            **settings,
        )
        return self._adopt(self.result_.model, list(rows.columns), named)

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        return self.model_.predict(rows)

    def predict_proba(self, X: Any) -> Array:
        """The copy's own confidence in each of `classes_`. These are not the original's probabilities."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows)

    def _adopt(self, model: copista.Model, names: list[str], named: bool) -> Self:
        self.model_, self.classes_, self.n_features_in_, self._names = model, model.classes_, len(names), names
        if named:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        named = isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)
        return X if named and hasattr(self, "feature_names_in_") else _framed(X, self._names)

    def __sklearn_clone__(self) -> Self:
        # The usual clone would hand on an original that has forgotten its training.
        settings = self.get_params(deep=False)
        return type(self)(settings.pop("original"), **{key: clone(item, safe=False) for key, item in settings.items()})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _framed(X: Any, names: Sequence[str] | None) -> pd.DataFrame:
    """Rows whose columns are known by their position."""
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
    if names is not None and len(names) != frame.shape[1]:
        raise copista.InputError(f"X has {frame.shape[1]} features, but CopyClassifier is expecting {len(names)}")
    headings = [f"x{at}" for at in range(frame.shape[1])] if names is None else list(names)
    return frame.set_axis(headings, axis=1).infer_objects()


def _on_arrays(function: Any) -> Any:
    return lambda frame: function(frame.to_numpy())
