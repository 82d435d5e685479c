"""The refusal of an original whose columns are separate targets, and not the scores of one decision."""

import json
from typing import Any


def several_targets(names: Any, kind: str) -> str:
    """The message, with the setting that copies such an original filled in. `kind` is "label" or "number"."""
    outputs = {name if isinstance(name, str) else f"output_{at + 1}": kind for at, name in enumerate(names)}
    what = "flags or labels" if kind == "label" else "targets"
    return (
        f"the original gives {len(outputs)} separate {what} for each row, which are not the scores of classes. "
        f"To copy them all, leave out learn_from, and set outputs={json.dumps(outputs, ensure_ascii=False)}."
    )


def is_regressor(model: Any) -> bool:
    """Whether scikit-learn, in any of its releases, takes the model for a regressor."""
    if getattr(model, "_estimator_type", None) == "regressor":
        return True
    try:
        return bool(model.__sklearn_tags__().estimator_type == "regressor")
    except AttributeError:
        return False
