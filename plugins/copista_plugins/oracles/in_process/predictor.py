"""Ask any Python model for labels or for scores."""

from collections.abc import Callable
from typing import Any

from .booster import Booster
from .columns import MismatchError, as_numbers, has_numeric_dtype, labels_for
from .nested import as_booster, with_prepared_boosters
from .targets import is_regressor, several_targets
from .xgboost_model import XGBoostModel

_SCORING_METHODS = ("predict_proba", "decision_function")


class Predictor:
    """Calls a function, a bound method, or an object with `predict`. Each warning is given to `warn` once."""

    def __init__(self, model: Any, warn: "Callable[[str], None]", scores: bool, missing: Any, specials: Any) -> None:
        """`missing` is the oracle's setting, and `specials` are the special values of the space's columns."""
        self._scores, self._warn = scores, warn
        self._warned: set[str] = set()
        owner, method = _owner_and_method(model, scores)
        self._owner, self._method = owner, method
        self._booster = as_booster(owner, self._warn_once)
        if isinstance(self._booster, XGBoostModel):
            self._booster.set_missing(missing, specials)
        self._is_native = bool(self._booster and self._booster.is_native() and method == "predict")
        self._inner_boosters: list[Booster] = []
        if not self._booster:
            owner, self._inner_boosters = with_prepared_boosters(owner, self._warn_once)
        self._function = getattr(owner, method) if method else model

    @property
    def classes(self) -> Any:
        """The label of each class that is scored, or None if the model does not name them."""
        classes = getattr(self._owner, "classes_", None)
        return classes if classes is not None and len(classes) and not _has_several_targets(self._owner) else None

    @property
    def score_kind(self) -> str:
        """What the scores are known to be: "probability" or "margin" for a classifier, and otherwise "number"."""
        if self._booster and self._is_native:
            return self._booster.score_kind()
        return "probability" if self._method == "predict_proba" else "number"

    def __call__(self, data: Any) -> Any:
        answer = self._answer(data)
        if self._scores:
            self._refuse_several_targets(answer)
        return answer

    def _answer(self, data: Any) -> Any:
        if self._booster and self._is_native:
            data = self._booster.prepared(data)
            return self._booster.native_scores(data) if self._scores else self._booster.native_labels(data)
        if self._booster:
            return self._function(self._booster.prepared(data))
        return self._function(self._as_fitted(data) if hasattr(data, "columns") else data)

    def _refuse_several_targets(self, scores: Any) -> None:
        if _has_several_targets(self._owner) and isinstance(scores, list):
            raise MismatchError(several_targets(range(len(scores)), "label"))
        gives_amounts = self.score_kind == "number" if self._is_native else is_regressor(self._owner)
        shape: Any = getattr(scores, "shape", ())
        if gives_amounts and len(shape) == 2 and shape[1] > 1:
            raise MismatchError(several_targets(getattr(scores, "columns", range(shape[1])), "number"))

    def _as_fitted(self, frame: Any) -> Any:
        """The batch as a scikit-learn model was fitted: in its order of columns, or as an array if it saw no names."""
        names = getattr(self._owner, "feature_names_in_", None)
        if names is not None:
            labels = labels_for([str(name) for name in names], frame)
            # With other columns than these, the model itself knows best which it needs, and says so.
            return frame[labels] if labels and len(labels) == frame.shape[1] else frame
        # A user's subclass of a CatBoost model has its names under another attribute.
        labels = labels_for(self._owner.feature_names_ or [], frame) if self._is_catboost() else None
        if labels:
            return frame[labels]
        if not hasattr(self._owner, "n_features_in_") or self._passes_frame_to_booster():
            return frame
        if not all(has_numeric_dtype(column) for _, column in frame.items()):
            return frame
        return frame.apply(as_numbers).to_numpy() if _has_missing_marker(frame) else frame.to_numpy()

    def _is_catboost(self) -> bool:
        return any(cls.__module__.startswith("catboost.") for cls in type(self._owner).__mro__)

    def _passes_frame_to_booster(self) -> bool:
        """scikit-learn does not see CatBoost's names, so a model around it seems to have been fitted on an array."""
        steps = getattr(self._owner, "steps", None)
        if steps and not any(booster.model is steps[0][1] for booster in self._inner_boosters):
            return False
        return any(booster.has_names() for booster in self._inner_boosters)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)


def can_score(model: Any) -> bool:
    """Whether the model can give scores as well as labels."""
    return any(hasattr(model, name) for name in _SCORING_METHODS) or as_booster(model, lambda _: None) is not None


def _has_several_targets(model: Any) -> bool:
    """Such a classifier has a list of classes for each target."""
    classes = getattr(model, "classes_", None)
    return isinstance(classes, list) and any(hasattr(one, "shape") and one.shape for one in classes)


def _owner_and_method(model: Any, scores: bool) -> "tuple[Any, str]":
    """The object to ask and the name of its method. With no name, the model itself is called."""
    for name in (*_SCORING_METHODS, "predict") if scores else ("predict",):
        if hasattr(model, name):
            return model, name
    owner, name = getattr(model, "__self__", model), getattr(model, "__name__", "")
    return owner, name if owner is not model and getattr(owner, name, None) == model else ""


def _has_missing_marker(frame: Any) -> bool:
    """Whether a column has a nullable or Arrow dtype, from which `to_numpy` would make objects and pd.NA."""
    return any(hasattr(dtype, "numpy_dtype") for dtype in frame.dtypes)
