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
_SIGN_WEIGHT: int = 10_000  # more than a model has columns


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
            stores_levels = self._booster.pandas_categorical is not None
            self._levels = self._levels_by_position(frame) if stores_levels else self._levels_of_the_space(frame)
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
        level_lists, ranges = self._booster.pandas_categorical, self._header["feature_infos"].split(" ")
        fits = [
            [_fit_of_levels(frame.iloc[:, at], ranges[at], levels) for at in range(frame.shape[1])]
            for levels in level_lists
        ]
        earliest = _best_positions(fits)
        # The same search from the other end breaks ties the other way.
        latest = [frame.shape[1] - 1 - at for at in _best_positions([row[::-1] for row in fits[::-1]])][::-1]
        if earliest != latest:
            tied = [frame.columns[at] for at in sorted(set(earliest) ^ set(latest))]
            raise MismatchError(
                f"the LightGBM model was trained on {len(fits)} pandas category column(s), and it is unclear which of "
                f"{listed(tied)} were among them. In the space, make those categorical, and the others numbers."
            )
        return {at: level_lists[rank] for rank, at in enumerate(earliest)}

    def _levels_of_the_space(self, frame: Any) -> "dict[int, list[Any]]":
        """A model from an array or a saved Dataset has no levels. Its predict reads a pandas category by its codes."""
        found = {}
        for at, trained_range in enumerate(self._header["feature_infos"].split(" ")):
            column = frame.iloc[:, at]
            if is_categorical(column) and _was_trained_on_codes(column, trained_range):
                found[at] = list(column.cat.categories)
                self.warn(
                    f'the LightGBM model reads the column "{column.name}" by its codes, and has not stored the levels. '
                    "Its answers are right only if the space has the levels of training, in their order."
                )
        return found


def _trained_values(trained_range: str) -> "list[float]":
    """The ends of "[low:high]", as for numbers and ordered categories; the codes of "0:2:1"; or nothing for "none"."""
    if trained_range == "none":
        return []
    values = [float(value) for value in trained_range.strip("[]").split(":")]
    return values if trained_range.startswith("[") else [value for value in values if value >= 0]


def _could_be_codes(trained: "list[float]", count: int) -> bool:
    return all(value.is_integer() and 0 <= value < count for value in trained)


def _was_trained_on_codes(column: Any, trained_range: str) -> bool:
    """Whether the values that the model saw are positions among the column's levels, and not the levels themselves."""
    trained, levels = _trained_values(trained_range), column.cat.categories
    if _holds_text(levels.to_series()):
        return _could_be_codes(trained, len(levels))
    return _could_be_codes(trained, len(levels)) and not set(trained) <= set(levels.astype(float))


def _fit_of_levels(column: Any, trained_range: str, levels: "list[Any]") -> int:
    """The evidence that a column was the pandas category with these levels. Each sign outweighs all the later ones."""
    known = {spelling(level) for level in levels}
    values = list(column.cat.categories) if is_categorical(column) else distinct_values(column)
    found = sum(spelling(value) in known for value in values)
    is_unordered = not trained_range.startswith("[") and trained_range != "none"
    signs = (
        _could_be_codes(_trained_values(trained_range), len(levels)),
        _holds_text(column),
        2 * found >= len(values),
        found == len(values),
        is_unordered or (is_categorical(column) and bool(column.cat.ordered)),
        is_categorical(column) and len(values) == len(levels),
        is_categorical(column),
    )
    return sum(sign * _SIGN_WEIGHT**rank for rank, sign in enumerate(reversed(signs)))


def _best_positions(fits: "list[list[int]]") -> "list[int]":
    """A position for each list of levels, in rising order, with the highest total fit. A tie goes to the earliest."""
    best: list[Any] = [(0, [])] * (len(fits[0]) + 1 if fits else 1)  # among the first 0, 1, ... columns
    for row in fits:
        extended: list[Any] = [None]
        for at, fit in enumerate(row):
            taken = best[at] and (best[at][0] + fit, [*best[at][1], at])
            extended.append(taken if taken and (not extended[-1] or taken[0] > extended[-1][0]) else extended[-1])
        best = extended
    return list(best[-1][1])


def _holds_text(column: Any) -> bool:
    try:
        as_numbers(column)
    except (TypeError, ValueError):
        return True
    return False
