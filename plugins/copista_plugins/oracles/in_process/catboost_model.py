"""CatBoost finds a category by its value, which must be text or an integer."""

from typing import Any

from .booster import Booster
from .columns import is_categorical


class CatBoostModel(Booster):
    library = "CatBoost"

    def stored_names(self) -> "list[str]":
        return list(self.model.feature_names_)

    def is_native(self) -> bool:
        return bool(type(self.model).predict.__qualname__ == "CatBoost.predict")

    def native_scores(self, data: Any) -> Any:
        return self.model.predict(data)

    def score_kind(self) -> str:
        return "margin" if len(self.model.classes_) else "number"

    def native_labels(self, data: Any) -> Any:
        return self.model.predict(data, "Class") if len(self.model.classes_) else self.native_scores(data)

    def converted(self, frame: Any) -> Any:
        categories = self.model.get_cat_feature_indices()
        texts = self.model.get_text_feature_indices() if hasattr(self.model, "get_text_feature_indices") else []
        for at, label in enumerate(frame.columns):
            if at in categories or at in texts:
                frame[label] = _text_or_integers(frame[label])
            else:
                frame[label] = self.numbers(frame[label])
        frame.columns = self.stored_names()
        return frame


def _text_or_integers(column: Any) -> Any:
    if column.isna().any():
        raise ValueError(
            f'CatBoost takes no missing value in the category "{column.name}". '
            "In the space, replace it with the level that stood for it in training."
        )
    values = column.astype(column.cat.categories.dtype) if is_categorical(column) else column
    if values.dtype.kind == "f" and (values.astype(float) % 1 == 0).all():
        return values.astype("int64")
    return values.astype(object)
