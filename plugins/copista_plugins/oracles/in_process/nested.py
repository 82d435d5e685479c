"""Find the boosters in a model: the model itself, or the parts of a pipeline, a search or an ensemble."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from .booster import Booster
from .catboost_model import CatBoostModel
from .lightgbm_model import LightGBMModel
from .xgboost_model import XGBoostModel

_LIBRARIES: "dict[str, type[Booster]]" = {
    "catboost": CatBoostModel,
    "lightgbm": LightGBMModel,
    "xgboost": XGBoostModel,
}
_PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def as_booster(model: Any, warn: "Callable[[str], None]") -> "Booster | None":
    """The model as a `Booster`, if it is a fitted one. A subclass with its own `predict` does not count."""
    module = getattr(getattr(type(model), "predict", None), "__module__", None) or ""
    kind = _LIBRARIES.get(module.partition(".")[0])
    return kind(model, warn) if kind and _is_fitted(model) else None


def _is_fitted(model: Any) -> bool:
    if hasattr(model, "is_fitted"):
        return bool(model.is_fitted())
    return not hasattr(model, "fit") or getattr(model, "_Booster", None) is not None


def with_prepared_boosters(model: Any, warn: "Callable[[str], None]") -> "tuple[Any, list[Booster]]":
    """A stand-in for a scikit-learn model, in which each booster prepares its own input; and those boosters.

    The user's model is not changed. The stand-in shares with it every part that holds no booster.
    """
    boosters: list[Booster] = []
    seen: dict[int, Any] = {}

    def replaced(part: Any) -> Any:
        if id(part) not in seen:
            seen[id(part)] = part  # for a part that refers to itself
            seen[id(part)] = rebuilt(part)
        return seen[id(part)]

    def rebuilt(part: Any) -> Any:
        if type(part) in (list, tuple):
            items = [replaced(item) for item in part]
            return part if all(item is part[at] for at, item in enumerate(items)) else type(part)(items)
        if not hasattr(part, "__dict__"):
            return part
        booster = as_booster(part, warn)
        if booster and not booster.is_native():
            boosters.append(booster)
            return _preparing(booster)
        if not any(cls.__module__.startswith("sklearn.") for cls in type(part).__mro__):
            return part
        changed = {name: replaced(value) for name, value in list(vars(part).items()) if replaced(value) is not value}
        return _copy_with(part, changed) if changed else part

    return replaced(model), boosters


def _preparing(booster: Booster) -> Any:
    def prepared(method: Any) -> Any:
        @wraps(method)
        def call(data: Any, *args: Any, **options: Any) -> Any:
            return method(booster.prepared(data), *args, **options)

        return call

    methods = {name: prepared(getattr(booster.model, name)) for name in _PREDICTING if hasattr(booster.model, name)}
    return _copy_with(booster.model, methods)


def _copy_with(part: Any, attributes: "dict[str, Any]") -> Any:
    copied = object.__new__(type(part))
    vars(copied).update(vars(part), **attributes)
    return copied
