"""xgboost splits on a category's code. Since 3.1 a model stores the levels that the codes stood for."""

import json
from collections.abc import Callable
from typing import Any

from .booster import Booster
from .columns import MismatchError, as_categories, has_numeric_dtype, is_categorical, listed, unknown_values
from .xgboost_levels import stored_levels, trained_levels
from .xgboost_missing import lost_missing_code

_SCORE_KINDS = {
    "binary:logistic": "probability",
    "binary:hinge": "probability",
    "binary:logitraw": "margin",
    "multi:softprob": "probability",
    "multi:softmax": "probability",
}


class XGBoostModel(Booster):
    library = "xgboost"
    placeholder = "f"

    def __init__(self, model: Any, warn: "Callable[[str], None]") -> None:
        super().__init__(model, warn)
        self._booster = model.get_booster() if hasattr(model, "get_booster") else model
        self._types = getattr(self._booster, "feature_types", None) or []
        self._stored_levels = stored_levels(self._booster) if "c" in self._types else []
        self._objective = _objective(self._booster) if self.is_native() else ""
        self._missing: Any = None

    def set_missing(self, missing: Any, specials: Any) -> None:
        """Read this number as missing. With None, look for it among the special values, if the model has lost it."""
        has_lost_it = self.is_native() or getattr(self.model, "copista_from_file", False)
        if missing is None and has_lost_it and specials and any(one and one[0] for one in specials.values()):
            missing = lost_missing_code(self._booster, self.stored_names(), specials, self.warn)
        self._missing = None if missing == "nan" else missing

    def stored_names(self) -> "list[str]":
        names = getattr(self._booster, "feature_names", None)
        if names is None and hasattr(self._booster, "num_features"):
            return [f"f{at}" for at in range(self._booster.num_features())]
        return list(names or ())

    def is_native(self) -> bool:
        return self._booster is self.model

    def native_scores(self, data: Any) -> Any:
        import numpy as np
        import xgboost

        options: dict[str, Any] = {"enable_categorical": True} if "c" in self._types else {}
        if not hasattr(data, "columns"):
            options["feature_names"] = self._booster.feature_names
        matrix = xgboost.DMatrix(data, **options)
        if self._objective != "multi:softmax":
            return self._booster.predict(matrix)
        # This objective predicts a class, so the probabilities come from its margins.
        margins = self._booster.predict(matrix, output_margin=True)
        weights = np.exp(margins - margins.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def score_kind(self) -> str:
        return _SCORE_KINDS.get(self._objective, "number")

    def native_labels(self, data: Any) -> Any:
        if not self._objective:
            raise MismatchError("this old xgboost does not tell the Booster's objective. Set a threshold, or argmax.")
        if self._objective.startswith("binary:"):  # which has a column for each flag, if there are several
            return (self.native_scores(data) > (0.5 if self.score_kind() == "probability" else 0)).astype(int)
        return super().native_labels(data)

    def prepared(self, data: Any) -> Any:
        # An old booster that was loaded from its own file knows neither its columns nor their number.
        data = super().prepared(data) if self.stored_names() else data
        return data if self._missing is None else _with_nan_for(self._missing, data)

    def converted(self, frame: Any) -> Any:
        for at, label in enumerate(frame.columns):
            is_category = at < len(self._types) and self._types[at] == "c"
            frame[label] = self._categories(frame[label], at) if is_category else self.numbers(frame[label])
        frame.columns = self.stored_names()
        return frame

    def _categories(self, column: Any, at: int) -> Any:
        levels = trained_levels(self._stored_levels[at], column) if self._stored_levels else None
        if levels is None:
            return self._by_codes(column)
        categories = as_categories(column, levels)
        unknown = unknown_values(column, categories)
        if unknown:
            raise ValueError(
                f'the xgboost model was not trained on {listed(unknown)} in the column "{column.name}". '
                f"It knows {listed(levels)}."
            )
        return categories

    def _by_codes(self, column: Any) -> Any:
        """A category whose levels the model does not know, so that only the user can vouch for its codes."""
        cause = f'the xgboost model reads the column "{column.name}" by its codes, and has not stored all the levels'
        if is_categorical(column):
            self.warn(f"{cause}. Its answers are right only if the space has the levels of training, in their order.")
            return column
        if has_numeric_dtype(column):
            self.warn(f"{cause}. Its answers are right only if the numbers in the space are those codes.")
            return self.numbers(column)
        raise MismatchError(f'{cause}. Give the space the levels of training, in their order, and dtype = "category".')


def _with_nan_for(code: float, data: Any) -> Any:
    import numpy as np

    if not hasattr(data, "columns"):
        return np.where(data == code, np.nan, data)
    return data.apply(lambda column: column if is_categorical(column) else column.mask(column == code))


def _objective(booster: Any) -> str:
    if not hasattr(booster, "save_config"):  # before xgboost 1.0
        return ""
    return str(json.loads(booster.save_config())["learner"]["objective"]["name"])
