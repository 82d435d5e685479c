"""Find a model's columns in a frame, and convert them to numbers or categories."""

from typing import Any


class MismatchError(Exception):
    """The space's columns are not those that the model was trained on, whatever the rows."""


def listed(values: Any) -> str:
    """Names or levels for a message, cut short if there are many."""
    quoted = [f'"{value}"' for value in values]
    return ", ".join(quoted[:12]) + (", ..." if len(quoted) > 12 else "")


def labels_for(names: "list[str]", frame: Any) -> "list[Any] | None":
    """The frame's column label for each of a model's names, or None unless each has exactly one."""
    matches = [*map(_labels_by_name(frame).get, names)]
    if not all(labels and len(labels) == 1 for labels in matches):
        return None
    return [labels[0] for labels in matches if labels]


def unmatched_names(names: "list[str]", frame: Any) -> "list[str]":
    """Those of a model's names that no column has, or that several have."""
    labels = _labels_by_name(frame)
    return [name for name in names if len(labels.get(name, ())) != 1]


def _labels_by_name(frame: Any) -> "dict[str, list[Any]]":
    found: dict[str, list[Any]] = {}
    for label in frame.columns:
        # LightGBM stores a name with "_" in place of each space.
        found.setdefault(str(label).replace(" ", "_"), []).append(label)
    found.update({str(label): [label] for label in frame.columns})
    return found


def is_categorical(column: Any) -> bool:
    return bool(column.dtype.name == "category")


def distinct_values(column: Any) -> "list[Any]":
    """The values that occur in the column, without the missing ones."""
    return list(column.dropna().astype(object).unique())


def has_numeric_dtype(column: Any) -> bool:
    """Whether the column's dtype, or that of its levels, is one of numbers or booleans."""
    dtype = column.cat.categories.dtype if is_categorical(column) else column.dtype
    return dtype.kind in "biuf"


def as_numbers(column: Any) -> Any:
    """The column in a numpy dtype, with NaN for missing. Raises ValueError or TypeError if it holds other things."""
    import numpy as np

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column
    if column.dtype.kind == "M":
        raise TypeError("it holds dates")
    return column.astype(object).where(column.notna(), np.nan).astype(float)


def spelling(value: Any) -> str:
    """One text for the ways in which a table can hold a level: 1, 1.0 and "1"; True and "true"."""
    value = value.item() if hasattr(value, "item") else value
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lower() if text.lower() in ("true", "false") else text


def as_categories(column: Any, levels: Any, ordered: bool = False) -> Any:
    """The column as a Categorical with exactly these levels. A value that is none of them becomes missing."""
    import numpy as np
    import pandas as pd

    exact = {level: code for code, level in enumerate(levels)}
    spelled = {spelling(level): code for level, code in exact.items()}
    positions, values = pd.factorize(column.astype(object))
    codes = np.array([exact.get(value, spelled.get(spelling(value), -1)) for value in values] + [-1])
    return pd.Series(pd.Categorical.from_codes(codes[positions], levels, ordered), index=column.index)


def unknown_values(column: Any, categories: Any) -> "list[Any]":
    """The values of a column that `as_categories` did not find among the levels."""
    return distinct_values(column[categories.isna()])
