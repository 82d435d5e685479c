"""LightGBM reads columns by position, and turns each pandas category into the codes that it had in training."""

from collections.abc import Callable
from typing import Any

from .booster import Booster
from .columns import (
    MismatchError,
    as_categories,
    as_numbers,
    distinct_values,
    is_categorical,
    listed,
    spelling,
    unknown_values,
)

_CLASSIFICATION = ("binary", "multiclass", "multiclassova", "cross_entropy")


class LightGBMModel(Booster):
    library = "LightGBM"
    placeholder = "Column_"

    def __init__(self, model: Any, warn: "Callable[[str], None]") -> None:
        super().__init__(model, warn)
        self._booster = getattr(model, "booster_", model)
        header = self._booster.model_to_string(num_iteration=1).partition("\nTree=")[0]
        self._header = dict(line.split("=", 1) for line in header.split("\n") if "=" in line)
        self._levels: dict[int, list[Any]] | None = None

    def stored_names(self) -> "list[str]":
        return list(self._booster.feature_name())

    def is_native(self) -> bool:
        return self._booster is self.model

    def native_scores(self, data: Any) -> Any:
        return self._booster.predict(data)

    def score_kind(self) -> str:
        objective = self._header.get("objective", "").partition(" ")[0]
        return "probability" if objective in _CLASSIFICATION else "number"

    def converted(self, frame: Any) -> Any:
        if self._levels is None:
            self._levels = self._levels_by_position(frame)
        for at, label in enumerate(frame.columns):
            column = frame[label]
            frame[label] = self._categories(column, self._levels[at]) if at in self._levels else self.numbers(column)
        return frame

    def _categories(self, column: Any, levels: "list[Any]") -> Any:
        categories = as_categories(column, levels)
        if unknown_values(column, categories):
            self.warn(
                f'the space has levels in the column "{column.name}" that the LightGBM model was not trained on, '
                f"and it reads them as missing. It knows {listed(levels)}."
            )
        return categories

    def _levels_by_position(self, frame: Any) -> "dict[int, list[Any]]":
        """The model lists the levels of its category columns in order, but does not say which columns they were."""
        level_lists = self._booster.pandas_categorical or []
        count = len(level_lists)
        if not count:
            return {}
        known = {spelling(level) for levels in level_lists for level in levels}
        ranges = self._header["feature_infos"].split(" ")
        signs = [_signs_of_a_category(frame.iloc[:, at], ranges[at], known) for at in range(frame.shape[1])]
        ranked = sorted(range(len(signs)), key=signs.__getitem__, reverse=True)
        if count < len(ranked) and signs[ranked[count - 1]] == signs[ranked[count]]:
            tied = [frame.columns[at] for at in ranked if signs[at] == signs[ranked[count]]]
            raise MismatchError(
                f"the LightGBM model was trained on {count} pandas category column(s), and it is unclear which of "
                f"{listed(tied)} were among them. In the space, make those categorical, and the others numbers."
            )
        return {at: level_lists[rank] for rank, at in enumerate(sorted(ranked[:count]))}


def _signs_of_a_category(column: Any, trained_range: str, known_levels: "set[str]") -> "tuple[bool, ...]":
    """The evidence that a column was a pandas category in training, the strongest first.

    `trained_range` is "[low:high]" for numbers and ordered categories, a list of codes for unordered categories, or
    "none" for a column that never varied.
    """
    is_range = trained_range.startswith("[")
    bounds = [float(bound) for bound in trained_range[1:-1].split(":")] if is_range else []
    could_be_codes = all(bound.is_integer() and 0 <= bound < len(known_levels) for bound in bounds)
    values = list(column.cat.categories) if is_categorical(column) else distinct_values(column)
    has_known_levels = 2 * sum(spelling(value) in known_levels for value in values) >= len(values)
    is_unordered = not is_range and trained_range != "none"
    is_ordered = is_categorical(column) and bool(column.cat.ordered)
    return (
        could_be_codes,
        _holds_text(column),
        has_known_levels,
        is_unordered or is_ordered,
        is_categorical(column),
    )


def _holds_text(column: Any) -> bool:
    try:
        as_numbers(column)
    except (TypeError, ValueError):
        return True
    return False
