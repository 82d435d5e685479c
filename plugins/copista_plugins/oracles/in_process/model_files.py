"""Load a file that the `save_model` of xgboost, LightGBM or CatBoost wrote."""

import json
import re
from pathlib import Path
from typing import Any

OWN_SUFFIXES = (".bst", ".cbm", ".lgb", ".ubj", ".xgb")
SHARED_SUFFIXES = (".bin", ".json", ".model", ".txt")

# The libraries share suffixes such as .json and .model, so a file's first bytes decide.
_BEGINNINGS = {
    "xgboost": rb'\s*\{\s*"learner"|\{.{2,9}learner|binf',
    "lightgbm": rb"tree\r?\nversion=",
    "catboost": rb"CBM1",
    "catboost-json": rb'\s*\{\s*"(ctr_data|features_info|model_info)"',
    # xgboost's old binary format has no mark, but 136 bytes of settings and then the name of the objective.
    "xgboost-binary": rb".{136}[\x01-\x20]\x00{7}(binary|multi|reg|count|rank|survival):",
}
_XGBOOST_WRAPPERS = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}


def format_of(path: Path) -> "str | None":
    """The file's format, which begins with the library's name, or None if it is no such file."""
    with path.open("rb") as file:
        head = file.read(256)
    return next((name for name, pattern in _BEGINNINGS.items() if re.match(pattern, head, re.DOTALL)), None)


def load(path: Path, file_format: str) -> Any:
    """The model in a file of this format."""
    library, _, variant = file_format.partition("-")
    if library == "catboost":
        return _load_catboost(path, variant or "cbm")
    return _load_lightgbm(path) if library == "lightgbm" else _load_xgboost(path)


def _load_xgboost(path: Path) -> Any:
    import xgboost

    # Given a path, xgboost would choose the format by its suffix.
    content = bytearray(path.read_bytes())
    booster = xgboost.Booster(model_file=content)
    # A file that a wrapper saved is loaded as one, since only a wrapper stops at the best round of early stopping.
    saved_by = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if saved_by not in _XGBOOST_WRAPPERS:
        return booster
    wrapper = getattr(xgboost, _XGBOOST_WRAPPERS[saved_by])()
    wrapper.load_model(content)
    wrapper.copista_from_file = True  # and so without the `missing` that it was trained with
    return wrapper


def _load_lightgbm(path: Path) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8")
    # LightGBM ends the whole process when it meets a tree that is cut short.
    if "\nend of trees" not in text:
        raise ValueError("the file is cut short")
    return lightgbm.Booster(model_str=text)


def _load_catboost(path: Path, variant: str) -> Any:
    import catboost

    model = catboost.CatBoost().load_model(str(path), variant)
    # Only the wrappers give probabilities, and amounts on the scale of the target.
    wrapper = catboost.CatBoostClassifier() if len(model.classes_) else catboost.CatBoostRegressor()
    return wrapper.load_model(str(path), variant)
